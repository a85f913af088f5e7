//! What comparing has found. The shards' outcomes add up to the same in any order.

use super::segment::Group;

/// A group, and a thread's x % 32.
pub type Thread = (Group, u32);

#[derive(Clone, Copy)]
pub struct Difference {
    /// The record's number in each run that has it.
    pub numbers: [Option<u64>; 2],
    /// How many records the thread had logged at this site before.
    pub occurrence: u64,
}

/// Two records that a thread logged in opposite orders: for each run their numbers, the earlier first.
pub type Swap = [[u64; 2]; 2];

/// The first difference is the one whose rank is lowest: its launch's place, how many records its
/// thread had logged before it, the thread, and whether only the second run has the record.
type Rank = (u64, u64, Thread, bool);

#[derive(Default)]
pub struct Outcome {
    pub first: Option<(Rank, Difference)>,
    pub pairs: u64,
    pub differing_records: u64,
    pub differing_threads: u64,
    /// The first swap in the lowest thread that has one.
    pub first_swap: Option<(Thread, Swap)>,
    pub reordered_threads: u64,
    /// Whether one run has a record that a fault may have kept the other from logging.
    pub has_cut_records: bool,
}

fn keep_lowest<K: Ord, T>(known: &mut Option<(K, T)>, other: Option<(K, T)>) {
    if (other.as_ref()).is_some_and(|other| known.as_ref().is_none_or(|known| other.0 < known.0)) {
        *known = other;
    }
}

impl Outcome {
    /// `steps` is how many records the thread had logged before, in the first run that has this one.
    pub fn offer(&mut self, thread: Thread, steps: u64, difference: Difference) {
        let rank = (thread.0[0], steps, thread, difference.numbers[0].is_none());
        keep_lowest(&mut self.first, Some((rank, difference)));
    }

    pub fn add_swap(&mut self, thread: Thread, swap: Swap) {
        self.reordered_threads += 1;
        keep_lowest(&mut self.first_swap, Some((thread, swap)));
    }

    pub fn absorb(&mut self, other: Self) {
        keep_lowest(&mut self.first, other.first);
        keep_lowest(&mut self.first_swap, other.first_swap);
        self.pairs += other.pairs;
        self.has_cut_records |= other.has_cut_records;
        self.differing_records += other.differing_records;
        self.differing_threads += other.differing_threads;
        self.reordered_threads += other.reordered_threads;
    }
}
