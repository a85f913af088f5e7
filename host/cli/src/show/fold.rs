//! Gathers the same line from many threads, however their lines are interleaved.

use std::io;
use std::sync::Arc;

use gprint_decode::{Record, Site};
use rustc_hash::FxHashMap;

use super::threads::{self, Warp};
use crate::terminal::kernel_title;

/// The gathered lines are printed once they take about this much memory.
const HELD_BYTES: usize = 48 << 20;
/// The memory that a line and a warp take, counting the tables' spare capacity.
const LINE_BYTES: usize = 384;
const WARP_BYTES: usize = 96;

/// What makes two lines the same: their launch, site and text.
type Key = (u64, Arc<Site>, Arc<str>);

/// It does not keep its record, which can be far larger than its text.
struct Line {
    site: Arc<Site>,
    /// The kernel and its launch, if they are to be shown.
    kernel: Option<String>,
    block_dim: [u32; 3],
    text: Arc<str>,
    times: u64,
}

#[derive(Default)]
pub struct Fold {
    indices: FxHashMap<Key, usize>,
    /// The distinct lines, in the order in which they first came.
    lines: Vec<Line>,
    /// For an index into `lines` and a warp, the mask of the lanes that logged the line.
    lanes: FxHashMap<(usize, Warp), u32>,
    bytes: usize,
}

impl Fold {
    /// Counts one thread's line. Returns whether memory is full, so that it is time to `drain`.
    pub fn add(&mut self, first: &Record, text: &str, names_kernel: bool) -> bool {
        let text: Arc<str> = match first.site().properties().names_origin {
            true => (text.replacen(&format!(" {}]", first.origin()), "]", 1)).into(),
            false => text.into(),
        };
        let key = (
            first.which_launch().arrival(),
            Arc::clone(first.site()),
            Arc::clone(&text),
        );
        let index = *self.indices.entry(key).or_insert_with(|| {
            let kernel = names_kernel.then(|| kernel_title(first)).flatten();
            self.bytes += LINE_BYTES + text.len() + kernel.as_ref().map_or(0, String::len);
            self.lines.push(Line {
                site: Arc::clone(first.site()),
                kernel,
                block_dim: first.block_dim(),
                text,
                times: 0,
            });
            self.lines.len() - 1
        });
        self.lines[index].times += 1;
        let (warp, lane) = Warp::of(first);
        *self.lanes.entry((index, warp)).or_default() |= 1 << lane;
        self.bytes + self.lanes.len() * WARP_BYTES > HELD_BYTES
    }

    /// Gives each line's site, its threads in words, and its text.
    pub fn drain(
        &mut self,
        mut print: impl FnMut(&Site, &str, &str) -> io::Result<()>,
    ) -> io::Result<()> {
        let Self { lines, lanes, .. } = std::mem::take(self);
        let mut lanes: Vec<_> = lanes.into_iter().collect();
        lanes.sort_unstable();
        for (line, lanes) in lines.iter().zip(lanes.chunk_by(|a, b| a.0.0 == b.0.0)) {
            let warps: Vec<_> = lanes
                .iter()
                .map(|&((_, warp), mask)| (warp, mask))
                .collect();
            let mut who = threads::describe(&warps, line.block_dim, line.times);
            if let Some(kernel) = &line.kernel {
                who = format!("{kernel} {who}");
            }
            print(&line.site, &who, &line.text)?;
        }
        Ok(())
    }
}
