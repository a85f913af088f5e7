//! Joins the fragments of long records.
//!
//! A device that drops a fragment counts the record as lost and sends no more of it. So a broken
//! record is counted here only when its last fragment arrives, and is counted exactly once.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::sync::Arc;

use gprint_wire::batch::Header;
use rustc_hash::FxHashMap;

/// Past this many words of unfinished records, they move to a temporary file.
const MEMORY_WORDS: usize = (32 << 20) / 8;
/// Several times the threads that a GPU runs at once.
const MAX_UNFINISHED: usize = 1 << 20;

/// Grid, block, and thread in the block.
type Thread = (u32, u64, u32);

#[derive(Default)]
struct Unfinished {
    site: u64,
    next_fragment: u32,
    /// A file, and the offset and number of words there. A file goes when its last user does.
    spilled: Vec<(Arc<File>, u64, usize)>,
    words: Vec<u64>,
}

pub(super) enum Progress {
    Unfinished,
    /// The record's words have been appended to the chunk's.
    Whole,
    Broken,
}

#[derive(Default)]
pub(super) struct Fragments {
    unfinished: FxHashMap<Thread, Unfinished>,
    /// Words added since the last spill, less those of finished records.
    in_memory: usize,
}

impl Fragments {
    /// Takes one lane's fragment, which is at `indices` in `chunk`.
    pub(super) fn add(
        &mut self,
        header: &Header,
        lane: u32,
        indices: impl Iterator<Item = usize>,
        chunk: &mut Vec<u64>,
    ) -> Progress {
        let thread = (header.grid, header.block, header.warp() * 32 + lane);
        let mut record = self.unfinished.remove(&thread).unwrap_or_default();
        self.in_memory = self.in_memory.saturating_sub(record.words.len());
        if header.fragment == 0 {
            record = Unfinished {
                site: header.site(),
                ..Unfinished::default()
            };
        }
        if (record.site, record.next_fragment) != (header.site(), header.fragment) {
            return if header.has_more() {
                Progress::Unfinished
            } else {
                Progress::Broken
            };
        }
        record.words.extend(indices.map(|index| chunk[index]));
        if !header.has_more() {
            return if record.append_to(chunk).is_ok() {
                Progress::Whole
            } else {
                Progress::Broken
            };
        }
        record.next_fragment = header.fragment.wrapping_add(1);
        self.in_memory += record.words.len();
        if self.unfinished.len() < MAX_UNFINISHED {
            self.unfinished.insert(thread, record);
        }
        if self.in_memory > MEMORY_WORDS {
            // Without a file the words stay in memory: a lost record is the greater harm.
            let _ = self.spill();
            self.in_memory = 0;
        }
        Progress::Unfinished
    }

    fn spill(&mut self) -> io::Result<()> {
        let file = Arc::new(tempfile::tempfile()?);
        let mut writer = BufWriter::new(&*file);
        for record in self.unfinished.values() {
            writer.write_all(bytemuck::cast_slice(&record.words))?;
        }
        writer.flush()?;
        let mut offset = 0;
        for record in self
            .unfinished
            .values_mut()
            .filter(|record| !record.words.is_empty())
        {
            let words = std::mem::take(&mut record.words).len();
            record.spilled.push((Arc::clone(&file), offset, words));
            offset += words as u64 * 8;
        }
        Ok(())
    }

    /// Forgets the unfinished records, and says how many there were.
    pub(super) fn abandon(&mut self) -> u64 {
        std::mem::take(self).unfinished.len() as u64
    }
}

impl Unfinished {
    fn append_to(self, chunk: &mut Vec<u64>) -> io::Result<()> {
        chunk.reserve(self.spilled.iter().map(|part| part.2).sum::<usize>() + self.words.len());
        for (file, offset, words) in self.spilled {
            let start = chunk.len();
            chunk.resize(start + words, 0);
            (&*file).seek(SeekFrom::Start(offset))?;
            (&*file).read_exact(bytemuck::cast_slice_mut(&mut chunk[start..]))?;
        }
        chunk.extend(self.words);
        Ok(())
    }
}
