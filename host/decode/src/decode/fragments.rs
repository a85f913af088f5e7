//! Joins the fragments of long records.
//!
//! A device that drops a fragment counts the record as lost and sends no more of it. So a broken
//! record is counted here only when its last fragment arrives, and is counted exactly once.

use gprint_wire::batch::Header;
use rustc_hash::FxHashMap;

use super::spill::{Files, Spilled};
use crate::model::Source;

/// The most words of unfinished records that are kept in memory. Past it they move to a temporary file.
const MEMORY_WORDS: usize = (32 << 20) / 8;
/// The most unfinished records in all sources' tables: over three times the threads that a GPU
/// runs at once.
const MAX_ENTRIES: usize = 1 << 20;
/// How many long records of one thread can be unfinished. A function that a record calls to encode
/// a field may itself log.
const MAX_DEPTH: u16 = 16;

/// Identifies an unfinished record: grid, block, thread in the block, and depth, which is how many
/// other unfinished records of that thread it is nested in.
type Key = (u32, u64, u16, u16);

#[derive(Default)]
struct Unfinished {
    site: u64,
    next_fragment: u32,
    spilled: Spilled,
    /// The words that follow those in the files.
    words: Vec<u64>,
}

pub(super) enum Joined {
    Unfinished,
    /// The record's words have been appended to the buffer's.
    Whole,
    Broken,
}

#[derive(Default)]
pub(super) struct Fragments {
    /// Each source's unfinished records. A source that has none has no table.
    tables: FxHashMap<Source, FxHashMap<Key, Unfinished>>,
    /// The sum of the tables' capacities.
    entries: usize,
    /// Words added since the last spill, less those of finished records.
    in_memory: usize,
    files: Files,
}

impl Fragments {
    /// Takes one lane's fragment, which is at `indices` in `buffer`.
    pub(super) fn add(
        &mut self,
        source: Source,
        header: &Header,
        lane: u32,
        indices: impl Iterator<Item = usize>,
        buffer: &mut Vec<u64>,
    ) -> Joined {
        let table = self.tables.entry(source).or_default();
        let key = |depth| {
            (
                header.grid,
                header.block,
                (header.warp() * 32 + lane) as u16,
                depth,
            )
        };
        let open = (0..MAX_DEPTH)
            .take_while(|&depth| table.contains_key(&key(depth)))
            .count() as u16;
        self.entries -= table.capacity();
        // A fragment belongs to the innermost record of its site. Any inside that one are broken off.
        let is_own = |&depth: &u16| table[&key(depth)].site == header.site();
        let (depth, record) = match (header.fragment, (0..open).rfind(is_own)) {
            (0, _) => (
                open,
                Some(Unfinished {
                    site: header.site(),
                    ..Unfinished::default()
                }),
            ),
            (_, Some(own)) => (
                own,
                (own..open)
                    .rev()
                    .filter_map(|depth| table.remove(&key(depth)))
                    .last(),
            ),
            (_, None) => (open, None),
        };
        let mut record = record.filter(|record| record.next_fragment == header.fragment);
        if let Some(record) = &mut record {
            self.in_memory = self.in_memory.saturating_sub(record.words.capacity());
            record.words.extend(indices.map(|index| buffer[index]));
            record.next_fragment = header.fragment.wrapping_add(1);
        }
        let fits =
            table.len() < table.capacity() || self.entries + 2 * table.capacity() < MAX_ENTRIES;
        let joined = match record {
            Some(record) if !header.has_more() => match self.files.read(record.spilled, buffer) {
                Ok(()) => {
                    buffer.extend(record.words);
                    Joined::Whole
                }
                Err(_) => Joined::Broken,
            },
            Some(record) if fits && depth < MAX_DEPTH => {
                self.in_memory += record.words.capacity();
                table.insert(key(depth), record);
                Joined::Unfinished
            }
            _ if header.has_more() => {
                // This fragment can't be kept. Drop the records that it is nested in too, or its later
                // fragments could be taken for theirs.
                (0..open).for_each(|depth| _ = table.remove(&key(depth)));
                Joined::Unfinished
            }
            _ => Joined::Broken,
        };
        if table.len() < table.capacity() / 8 {
            table.shrink_to(2 * table.len());
        }
        self.entries += table.capacity();
        if table.is_empty() {
            self.abandon(source);
        }
        if self.in_memory > MEMORY_WORDS {
            self.spill();
        }
        joined
    }

    fn spill(&mut self) {
        let records = self
            .tables
            .values_mut()
            .flat_map(|table| table.values_mut());
        let parts = records.map(|record| (&mut record.spilled, &mut record.words));
        // If the file can't be written, the words stay in memory, which is better than losing a record.
        let _ = self.files.spill(parts.collect());
        self.in_memory = 0;
    }

    /// Forgets a source's unfinished records, and says how many there were.
    pub(super) fn abandon(&mut self, source: Source) -> u64 {
        let table = self.tables.remove(&source).unwrap_or_default();
        self.entries -= table.capacity();
        if self.tables.is_empty() {
            (self.files, self.in_memory) = Default::default();
        }
        table.len() as u64
    }

    /// The same for every source.
    pub(super) fn abandon_all(&mut self) -> u64 {
        std::mem::take(self)
            .tables
            .values()
            .map(|table| table.len() as u64)
            .sum()
    }
}
