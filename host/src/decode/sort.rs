//! Sorts records for `Order::Thread`: by launch, block, thread and program order.

use std::sync::Arc;

use gprint_wire::batch::HEADER_WORDS;

use super::chunk::{Chunk, Run};
use crate::model::Site;

const CHUNK_BYTES: usize = 256 << 10;

/// Launch, block and warp.
type Warp = (u64, u64, u32);

/// Gives its chunks' records in thread order, as new chunks. Only the batches are sorted: a warp's
/// batches are then read once for each lane.
pub(super) struct Sorted {
    chunks: Vec<Chunk>,
    sites: Arc<Vec<Arc<Site>>>,
    /// Each batch's warp, chunk index and run index, sorted. The two indices keep a warp's batches in
    /// order of arrival.
    runs: Vec<(Warp, u32, u32)>,
    warp_start: usize,
    lane: u32,
    next: usize,
}

impl Sorted {
    pub(super) fn new(chunks: Vec<Chunk>, sites: &Arc<Vec<Arc<Site>>>) -> Self {
        let mut runs = Vec::with_capacity(chunks.iter().map(|chunk| chunk.runs.len()).sum());
        for (chunk, chunk_index) in chunks.iter().zip(0..) {
            for (run, run_index) in chunk.runs.iter().zip(0..) {
                let header = chunk.header(run);
                let launch = chunk.launches[run.launch as usize].ordinal;
                runs.push((
                    (launch, header.block, header.warp()),
                    chunk_index,
                    run_index,
                ));
            }
        }
        runs.sort_unstable();
        Self {
            chunks,
            sites: Arc::clone(sites),
            runs,
            warp_start: 0,
            lane: 0,
            next: 0,
        }
    }
}

impl Iterator for Sorted {
    type Item = Chunk;

    fn next(&mut self) -> Option<Chunk> {
        let mut out = Chunk::new(Vec::new(), &self.sites);
        while out.bytes() < CHUNK_BYTES && self.warp_start < self.runs.len() {
            let Some(&(_, chunk, run)) = self
                .runs
                .get(self.next)
                .filter(|run| run.0 == self.runs[self.warp_start].0)
            else {
                self.lane = (self.lane + 1) % 32;
                if self.lane == 0 {
                    self.warp_start = self.next;
                }
                self.next = self.warp_start;
                continue;
            };
            self.next += 1;
            let chunk = &self.chunks[chunk as usize];
            let run = &chunk.runs[run as usize];
            if run.lanes & 1 << self.lane != 0 {
                let (header, launch) = (
                    out.words.len(),
                    out.launch_index(&chunk.launches[run.launch as usize]),
                );
                out.words
                    .extend_from_slice(&chunk.words[run.header..][..HEADER_WORDS]);
                out.words.extend(chunk.lane_words(run, self.lane));
                out.runs.push(Run {
                    header,
                    payload: header + HEADER_WORDS,
                    lanes: 1 << self.lane,
                    launch,
                    ..*run
                });
            }
        }
        (!out.runs.is_empty()).then_some(out)
    }
}
