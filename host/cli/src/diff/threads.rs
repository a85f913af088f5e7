//! Compares a group whose segments are out of step: its records are sorted by thread and site, and the
//! n-th of each is paired with the n-th.

use std::io;
use std::mem::take;

use gprint_decode::lanes_of;

use super::judge::Judge;
use super::outcome::{Difference, Outcome, Swap};
use super::run::Lack;
use super::side::{Past, Side};
use super::sorter::{Items, Key, Sorted, Sorter};
use crate::error::{Error, Result};

/// The memory for each of a group's three sorts.
const SORT_BYTES: usize = 512 << 10;

/// A sorter that one thread fills item by item.
struct Filling {
    sorter: Sorter,
    items: Items,
}

impl Filling {
    fn new() -> Self {
        Self {
            sorter: Sorter::new(SORT_BYTES),
            items: Items::default(),
        }
    }

    fn push(&mut self, key: Key, write: impl FnOnce(&mut Vec<u64>)) -> io::Result<()> {
        self.items.push(key, write);
        match self.items.bytes() >= SORT_BYTES {
            true => self.sorter.push(take(&mut self.items)),
            false => Ok(()),
        }
    }

    fn finish(mut self) -> io::Result<Sorted> {
        self.sorter.push(take(&mut self.items))?;
        self.sorter.finish()
    }
}

/// One run's records in the rest of a group.
struct Records {
    sorted: Sorted,
    /// The next one's thread, its site key, how many records the thread had logged before, and its number.
    key: Option<Key>,
    /// Its words, and then its site's index.
    item: Vec<u64>,
    /// Whether its values pass the filter.
    passes: bool,
}

impl Records {
    fn take_group(side: &mut Side<'_>, past: &Past) -> Result<Self> {
        let mut steps: [u64; 32] = std::array::from_fn(|thread| past.steps(thread as u32));
        let mut records = Filling::new();
        while let Some(segment) = side.segment().filter(|next| next.group == past.group) {
            let site = side.run.survey.sites[segment.site].key;
            for (rank, thread) in lanes_of(segment.threads).enumerate() {
                let key = [
                    thread.into(),
                    site,
                    steps[thread as usize],
                    segment.number(thread),
                ];
                steps[thread as usize] += 1;
                let passes = segment.passing >> thread & 1;
                let item =
                    (segment.payload.record(rank)).chain([segment.site as u64, passes.into()]);
                records
                    .push(key, |out| out.extend(item))
                    .map_err(Error::Temporary)?;
            }
            side.advance()?;
        }
        let mut records = Self {
            sorted: records.finish().map_err(Error::Temporary)?,
            key: None,
            item: Vec::new(),
            passes: false,
        };
        records.advance().map(|()| records)
    }

    fn advance(&mut self) -> Result<()> {
        self.key = self.sorted.pop(&mut self.item).map_err(Error::Temporary)?;
        self.passes = self.item.pop() == Some(1);
        Ok(())
    }

    /// The next one's thread and site key.
    fn call(&self) -> Option<[u64; 2]> {
        self.key.map(|[thread, site, ..]| [thread, site])
    }
}

/// Goes through a thread's pairs in the first run's order, until one steps back in the second's.
fn first_swap(pairs: Filling) -> io::Result<Option<Swap>> {
    let (mut pairs, mut last) = (pairs.finish()?, None);
    while let Some([a, b, ..]) = pairs.pop(&mut Vec::new())? {
        if let Some([last_a, last_b]) = last.replace([a, b]).filter(|last| b < last[1]) {
            return Ok(Some([[last_a, a], [b, last_b]]));
        }
    }
    Ok(None)
}

/// Takes and compares all that is left of `past`'s group.
pub fn compare(
    sides: &mut [Side<'_>; 2],
    judge: Judge,
    past: &mut Past,
    outcome: &mut Outcome,
) -> Result<()> {
    let runs = sides.each_ref().map(|side| side.run);
    let mut records = [
        Records::take_group(&mut sides[0], past)?,
        Records::take_group(&mut sides[1], past)?,
    ];
    let next_call = |records: &[Records; 2]| records.iter().filter_map(Records::call).min();
    while let Some([first, _]) = next_call(&records) {
        let (thread, mut pairs) = (first as u32, Filling::new());
        let (mut last_site, mut occurrence, mut sites) = (None, 0, 0);
        // A record that one run lacks shifts the pairs, which would look like a change of order.
        let mut has_unpaired = false;
        while let Some(call @ [_, site]) = next_call(&records).filter(|call| call[0] == first) {
            occurrence += 1;
            if last_site.replace(site) != Some(site) {
                (occurrence, sites) = (past.occurrences(site, thread), sites + 1);
            }
            let keys =
                (records.each_ref()).map(|side| side.key.filter(|_| side.call() == Some(call)));
            let numbers = keys.map(|key| Some(key?[3]));
            has_unpaired |= numbers.contains(&None);
            let passes = |side: usize| keys[side].is_some() && records[side].passes;
            let differs = if !passes(0) && !passes(1) {
                false
            } else if let [Some(a), Some(b)] = numbers {
                outcome.pairs += 1;
                pairs.push([a, b, 0, 0], |_| {}).map_err(Error::Temporary)?;
                let mut words = records.each_mut().map(|side| take(&mut side.item));
                let indices = words
                    .each_mut()
                    .map(|item| item.pop().unwrap_or_default() as usize);
                let sites = [0, 1].map(|side| &runs[side].survey.sites[indices[side]]);
                judge.records_differ(sites, words)
            } else {
                let lack = runs[usize::from(numbers[0].is_some())].lack(past.group[0]);
                outcome.has_cut_records |= lack == Lack::Cut;
                lack == Lack::Real
            };
            if let Some([_, _, steps, _]) = keys[0].or(keys[1]).filter(|_| differs) {
                outcome.differing_records += 1;
                past.differing |= 1 << thread;
                outcome.offer(
                    (past.group, thread),
                    steps,
                    Difference {
                        numbers,
                        occurrence,
                    },
                );
            }
            for (side, _) in records.iter_mut().zip(keys).filter(|side| side.1.is_some()) {
                side.advance()?;
            }
        }
        if sites > 1
            && !has_unpaired
            && let Some(swap) = first_swap(pairs).map_err(Error::Temporary)?
        {
            outcome.add_swap((past.group, thread), swap);
        }
    }
    Ok(())
}
