//! Tells what a block means by `printf`s that don't end their line.
//!
//! Each thread may be building a line of its own, whose pieces belong together. Or the threads may be
//! building one row, which one of them ends, and whose pieces belong in the order of arrival. So a block's
//! records wait until all its lines have ended, which settles the first, or until its launch has.

use std::collections::{BTreeMap, BTreeSet};

use super::lines::write_piece;
use crate::model::{Grid, Line, Record};

/// The most memory for records that wait. Past it, each thread is taken to build its own line.
const HELD_BYTES: usize = 64 << 20;

/// How a record's text is to be written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Joining {
    /// As a piece of its thread's line.
    ByThread,
    /// Straight after the text before it.
    AsItCame,
}

#[derive(Default)]
struct Block {
    /// Each with its number in the order of arrival.
    records: Vec<(u64, Record)>,
    /// The threads that are in the middle of a line, and those that have ended one.
    unfinished: BTreeSet<u32>,
    enders: BTreeSet<u32>,
}

impl Block {
    fn joining(&self) -> Joining {
        let never_end = self.unfinished.difference(&self.enders).count();
        let is_all_printf = self.records.iter().all(|held| held.1.site.is_drop_in());
        match is_all_printf && never_end >= self.enders.len() {
            true => Joining::AsItCame,
            false => Joining::ByThread,
        }
    }
}

#[derive(Default)]
pub(super) struct Pieces {
    blocks: BTreeMap<(Grid, [u32; 3]), Block>,
    arrivals: u64,
    bytes: usize,
    scratch: String,
}

fn bytes_of(record: &Record) -> usize {
    2 * size_of::<Record>() + size_of_val(&record.words[..])
}

impl Pieces {
    pub(super) fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    /// Gives `emit` the records that need wait no longer, which may be this one.
    pub(super) fn push(&mut self, record: &Record, mut emit: impl FnMut(&Record, Joining)) {
        let key = (record.launch.grid, record.block);
        let is_waiting = self.blocks.contains_key(&key);
        if !is_waiting && !record.site.is_drop_in() {
            return emit(record, Joining::ByThread);
        }
        self.scratch.clear();
        write_piece(record, &mut self.scratch);
        let ends = self.scratch.ends_with('\n');
        if !is_waiting && (ends || self.scratch.is_empty()) {
            return emit(record, Joining::ByThread);
        }
        let block = self.blocks.entry(key).or_default();
        (self.arrivals, self.bytes) = (self.arrivals + 1, self.bytes + bytes_of(record));
        block.records.push((self.arrivals, record.clone()));
        if record.site.properties().line != Line::Apart && !self.scratch.is_empty() {
            match ends {
                true => _ = block.unfinished.remove(&record.thread),
                false => _ = block.unfinished.insert(record.thread),
            }
            block
                .enders
                .extend(self.scratch.contains('\n').then_some(record.thread));
        }
        if block.unfinished.is_empty() {
            let block = self.blocks.remove(&key);
            self.release(block, |_| Joining::ByThread, emit);
        } else if self.bytes > HELD_BYTES {
            let blocks = std::mem::take(&mut self.blocks);
            self.release(blocks.into_values(), |_| Joining::ByThread, emit);
        }
    }

    /// At a sync: gives `emit` the records of the launches that were waited for.
    pub(super) fn end_finished(&mut self, emit: impl FnMut(&Record, Joining)) {
        let blocks = std::mem::take(&mut self.blocks).into_iter();
        let (ended, running): (BTreeMap<_, _>, _) =
            blocks.partition(|(_, block)| block.records[0].1.launch.has_ended());
        self.blocks = running;
        self.release(ended.into_values(), Block::joining, emit);
    }

    fn release(
        &mut self,
        blocks: impl IntoIterator<Item = Block>,
        joining: impl Fn(&Block) -> Joining,
        mut emit: impl FnMut(&Record, Joining),
    ) {
        let mut records = Vec::new();
        for block in blocks {
            let how = joining(&block);
            records.extend(block.records.into_iter().map(|held| (held, how)));
        }
        records.sort_unstable_by_key(|((arrival, _), _)| *arrival);
        for ((_, record), how) in records {
            self.bytes -= bytes_of(&record);
            emit(&record, how);
        }
    }
}
