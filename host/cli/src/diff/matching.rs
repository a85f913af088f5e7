//! Pairs the records of two runs, and finds the first pair that differs and the first change of order.

use std::io;

use super::run::{Missing, PART_LEAVES, Run, Thread};
use super::scalar::Tolerance;
use super::sorter::Sorter;
use crate::input::Progress;

/// How many of a thread's records are counted when finding how early its difference came. The limit
/// bounds memory.
const MAX_STEPS: usize = 1 << 21;
/// The memory for sorting one thread's pairs back into program order.
const ORDER_BYTES: usize = 8 << 20;

#[derive(Clone, Copy)]
pub struct Difference {
    /// The record's number in each run that has it.
    pub numbers: [Option<u64>; 2],
    /// If both runs have it, the index of the first leaf that differs.
    pub leaf: usize,
    /// How many records the thread had logged at this site before.
    pub occurrence: u64,
}

/// Two records that a thread logged in opposite orders: for each run their numbers, the earlier first.
pub type Swap = [[u64; 2]; 2];

#[derive(Default)]
pub struct Outcome {
    /// The first difference, after its launch and how many records its thread had logged before it.
    pub first: Option<((u64, usize), Difference)>,
    pub pairs: u64,
    pub differing_records: u64,
    pub differing_threads: u64,
    /// The first swap in the lowest thread that has one.
    pub first_swap: Option<Swap>,
    pub reordered_threads: u64,
}

/// The thread that is being compared. Its records come site by site, but each has its number in the
/// order of arrival, which within one thread is program order.
struct Current {
    thread: Thread,
    numbers: [Vec<u64>; 2],
    /// The earliest difference in each run's program order. A record that both have counts for run 0.
    earliest: [Option<Difference>; 2],
    /// Each pair's two numbers, as a key.
    pairs: Sorter,
    sites: u64,
    /// Whether one run lacks a record. That shifts the pairs, which would look like a change of order.
    has_unpaired: bool,
}

impl Current {
    fn note(&mut self, difference: Difference) {
        let side = usize::from(difference.numbers[0].is_none());
        let is_later = |known: Difference| known.numbers[side] > difference.numbers[side];
        if self.earliest[side].is_none_or(is_later) {
            self.earliest[side] = Some(difference);
        }
    }

    /// Goes through the pairs in the first run's order, until one steps back in the second's.
    fn first_swap(&mut self) -> io::Result<Option<Swap>> {
        let (mut pairs, mut last) = (self.pairs.finish()?, None);
        while let Some([a, b, ..]) = pairs.peek() {
            match last.replace([a, b]) {
                Some([last_a, last_b]) if b < last_b => {
                    return Ok(Some([[last_a, a], [b, last_b]]));
                }
                _ => pairs.pop(&mut Vec::new())?,
            }
        }
        Ok(None)
    }

    /// Adds this thread's differences to `outcome`. Threads come lowest first, so that one wins a tie.
    fn end(&mut self, outcome: &mut Outcome) -> io::Result<()> {
        outcome.differing_threads += u64::from(self.earliest.iter().any(Option::is_some));
        for side in 0..2 {
            if let Some(difference) = self.earliest[side].take() {
                let is_before = |number: &&u64| Some(**number) < difference.numbers[side];
                let rank = (
                    self.thread[0],
                    self.numbers[side].iter().filter(is_before).count(),
                );
                if outcome.first.is_none_or(|(first, _)| rank < first) {
                    outcome.first = Some((rank, difference));
                }
            }
            self.numbers[side].clear();
        }
        if self.sites > 1
            && !self.has_unpaired
            && let Some(swap) = self.first_swap()?
        {
            outcome.first_swap.get_or_insert(swap);
            outcome.reordered_threads += 1;
        }
        self.pairs.clear();
        (self.sites, self.has_unpaired) = (0, false);
        Ok(())
    }
}

/// Takes the records with these numbers from the runs, and returns the first leaf at which they differ.
fn take_records(
    runs: &mut [Run; 2],
    numbers: [Option<u64>; 2],
    [a, b]: &mut [Vec<u8>; 2],
    tolerance: &Tolerance,
) -> io::Result<Option<usize>> {
    let (mut first, mut start) = (None, 0);
    while runs[0].next_part(numbers[0], a)? | runs[1].next_part(numbers[1], b)? {
        first = first.or_else(|| Some(start + tolerance.first_difference(a, b)?));
        start += PART_LEAVES;
    }
    Ok(first)
}

/// Compares the records of the sites that both runs have.
pub fn compare(runs: &mut [Run; 2], tolerance: &Tolerance) -> io::Result<Outcome> {
    let progress = Progress::new("comparing", Some(runs[0].count + runs[1].count));
    let mut current = Current {
        thread: Thread::default(),
        numbers: Default::default(),
        earliest: [None; 2],
        pairs: Sorter::new(ORDER_BYTES),
        sites: 0,
        has_unpaired: false,
    };
    let (mut outcome, mut payloads, mut taken) = (Outcome::default(), Default::default(), 0);
    let (mut last_call, mut occurrence) = (None, 0);
    for round in 0u64.. {
        let heads = runs.each_ref().map(Run::peek);
        let Some(call @ (thread, site)) = heads.iter().flatten().map(|head| head.0).min() else {
            break;
        };
        let numbers = heads.map(|head| head.filter(|head| head.0 == call).map(|head| head.1));
        let mut leaf = take_records(runs, numbers, &mut payloads, tolerance)?;
        taken += numbers.iter().flatten().count() as u64;
        if round.is_multiple_of(1 << 16) && progress.draw_if_long() {
            progress.bar.set_position(taken);
        }
        if !runs.iter().all(|run| run.sites.contains_key(&site)) {
            continue;
        }
        if thread != current.thread {
            current.end(&mut outcome)?;
            current.thread = thread;
        }
        if last_call.replace(call) == Some(call) {
            occurrence += 1;
        } else {
            occurrence = 0;
            current.sites += 1;
        }
        for (known, number) in current.numbers.iter_mut().zip(numbers) {
            known.extend(number.filter(|_| known.len() < MAX_STEPS));
        }
        if let [Some(a), Some(b)] = numbers {
            outcome.pairs += 1;
            current.pairs.push([a, b, 0, 0, 0], &[])?;
        } else {
            // A record that a run may have lost is no difference.
            let lacking = &runs[usize::from(numbers[0].is_some())];
            leaf = (lacking.missing == Missing::Nothing).then_some(0);
            current.has_unpaired = true;
        }
        if let Some(leaf) = leaf {
            outcome.differing_records += 1;
            current.note(Difference {
                numbers,
                leaf,
                occurrence,
            });
        }
    }
    current.end(&mut outcome)?;
    Ok(outcome)
}
