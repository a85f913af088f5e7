//! Pairs the records of two runs, and finds the first pair that differs.

use std::io;

use super::run::Run;
use super::scalar::Tolerance;
use super::sorter::Key;
use crate::input::Progress;

/// How many of a thread's records are counted when finding how early its difference came. The limit
/// bounds memory.
const MAX_STEPS: usize = 1 << 21;

/// Launch, block and thread.
type Thread = [u64; 3];

#[derive(Clone, Copy)]
pub struct Difference {
    /// The record's number in each run that has it.
    pub numbers: [Option<u64>; 2],
    /// If both runs have it, the index of the first leaf that differs.
    pub leaf: usize,
    /// How many records the thread had logged at this site before.
    pub occurrence: u64,
}

#[derive(Default)]
pub struct Outcome {
    /// The first difference, after its launch and how many records its thread had logged before it.
    pub first: Option<((u64, usize), Difference)>,
    pub pairs: u64,
    pub differing_records: u64,
    pub differing_threads: u64,
}

/// The thread that is being compared. Its records come site by site, but each has its number in the
/// order of arrival, which within one thread is program order.
#[derive(Default)]
struct Current {
    thread: Thread,
    numbers: [Vec<u64>; 2],
    /// The earliest difference in each run's program order. A record that both have counts for run 0.
    earliest: [Option<Difference>; 2],
}

impl Current {
    fn note(&mut self, difference: Difference) {
        let side = usize::from(difference.numbers[0].is_none());
        let is_later = |known: Difference| known.numbers[side] > difference.numbers[side];
        if self.earliest[side].is_none_or(is_later) {
            self.earliest[side] = Some(difference);
        }
    }

    /// Adds this thread's differences to `outcome`. Threads come lowest first, so that one wins a tie.
    fn end(&mut self, outcome: &mut Outcome) {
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
    }
}

/// Compares the records of the sites that both runs have.
pub fn compare(runs: &mut [Run; 2], tolerance: &Tolerance) -> io::Result<Outcome> {
    let progress = Progress::new("comparing", Some(runs[0].count + runs[1].count));
    let (mut outcome, mut current) = (Outcome::default(), Current::default());
    let (mut payloads, mut taken) = ([Vec::new(), Vec::new()], 0);
    let (mut last_slot, mut occurrence) = (None, 0);
    let slot_of = |[slot @ .., _]: Key| slot;
    for round in 0u64.. {
        let heads = runs.each_ref().map(|run| run.records.peek());
        let Some(slot) = heads.into_iter().flatten().map(slot_of).min() else {
            break;
        };
        let [thread @ .., site] = slot;
        let numbers = heads.map(|head| head.filter(|key| slot_of(*key) == slot).map(|[.., n]| n));
        for side in (0..2).filter(|&side| numbers[side].is_some()) {
            runs[side].records.pop(&mut payloads[side])?;
            taken += 1;
        }
        if round.is_multiple_of(1 << 16) && progress.draw_if_long() {
            progress.bar.set_position(taken);
        }
        if !runs.iter().all(|run| run.sites.contains_key(&site)) {
            continue;
        }
        if thread != current.thread {
            current.end(&mut outcome);
            current.thread = thread;
        }
        occurrence = if last_slot.replace(slot) == Some(slot) {
            occurrence + 1
        } else {
            0
        };
        for (known, number) in current.numbers.iter_mut().zip(numbers) {
            known.extend(number.filter(|_| known.len() < MAX_STEPS));
        }
        let leaf = match numbers {
            [Some(_), Some(_)] => {
                outcome.pairs += 1;
                tolerance.first_difference(&payloads[0], &payloads[1])
            }
            _ => Some(0),
        };
        if let Some(leaf) = leaf {
            outcome.differing_records += 1;
            current.note(Difference {
                numbers,
                leaf,
                occurrence,
            });
        }
    }
    current.end(&mut outcome);
    Ok(outcome)
}
