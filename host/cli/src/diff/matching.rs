//! Compares two runs, a group of threads at a time.
//!
//! While a group's segments have the same sites and threads in both runs, they are compared whole and
//! in step. From where they don't, [its threads are taken apart](super::threads).

use gprint_decode::lanes_of;
use rustc_hash::FxHashMap;

use super::outcome::{Difference, Outcome};
use super::run::Run;
use super::scalar::{Tolerance, encode_record};
use super::segment::{Group, SHARDS, Segment};
use super::sorter::{Key, Sorted};
use super::survey::KnownSite;
use super::threads;
use crate::error::{Error, Result};
use crate::input::Progress;
use crate::leaves::Paths;
use crate::workers;

/// One run's segments in one shard, from the sites that both runs have.
pub struct Side<'a> {
    pub run: &'a Run,
    /// By the site's index.
    is_shared: &'a [bool],
    sorted: Sorted,
    key: Option<Key>,
    item: Vec<u64>,
}

impl Side<'_> {
    pub fn segment(&self) -> Option<Segment<'_>> {
        self.key.map(|key| Segment::new(key, &self.item))
    }

    pub fn advance(&mut self) -> Result<()> {
        loop {
            self.key = self.sorted.pop(&mut self.item).map_err(Error::Temporary)?;
            if self.segment().is_none_or(|next| self.is_shared[next.site]) {
                return Ok(());
            }
        }
    }
}

/// What a group's threads have logged so far, which is alike in both runs.
#[derive(Default)]
pub struct Past {
    pub group: Group,
    /// By site key, each thread's count of records.
    counts: FxHashMap<u64, [u64; 32]>,
    /// A bit for each thread that has had a difference.
    pub differing: u32,
}

impl Past {
    pub fn occurrences(&self, site: u64, thread: u32) -> u64 {
        (self.counts.get(&site)).map_or(0, |counts| counts[thread as usize])
    }

    pub fn steps(&self, thread: u32) -> u64 {
        self.counts
            .values()
            .map(|counts| counts[thread as usize])
            .sum()
    }
}

/// Tells whether records differ.
pub struct Judge<'a> {
    tolerance: &'a Tolerance,
    /// Take no short cut.
    record_by_record: bool,
    paths: [Paths; 2],
    encoded: [Vec<u8>; 2],
}

impl Judge<'_> {
    pub fn records_differ(&mut self, sites: [&KnownSite; 2], words: [Vec<u64>; 2]) -> Result<bool> {
        let [a, b] = sites.map(|site| site.sample.site());
        if !self.record_by_record && words[0] == words[1] && a.has_same_types(b) {
            return Ok(false);
        }
        for (side, words) in words.into_iter().enumerate() {
            let record = sites[side].sample.with_words(words);
            encode_record(&record, &mut self.paths[side], &mut self.encoded[side])?;
        }
        let [a, b] = &self.encoded;
        Ok(self.tolerance.first_difference(a, b).is_some())
    }

    /// A bit for each thread whose records differ, of two segments that have the same threads.
    fn segments_differ(
        &mut self,
        sites: [&KnownSite; 2],
        [a, b]: [&Segment<'_>; 2],
    ) -> Result<u32> {
        let (threads, mut differing) = (lanes_of(a.threads).enumerate(), 0);
        let are_alike = sites[0]
            .sample
            .site()
            .has_same_types(sites[1].sample.site());
        match &sites[0].columns {
            _ if are_alike && a.payload.words == b.payload.words => {}
            Some(columns) if are_alike && a.is_columns && b.is_columns => {
                for &column in columns {
                    let [x, y] = &mut [[0; 32]; 2];
                    let (x, y) = (a.payload.cells(column, x), b.payload.cells(column, y));
                    for (thread, (&x, &y)) in lanes_of(a.threads).zip(x.iter().zip(&*y)) {
                        differing |=
                            u32::from(!self.tolerance.allows_bits(column.scalar, x, y)) << thread;
                    }
                }
            }
            _ => {
                for (rank, thread) in threads {
                    let words = [a, b].map(|segment| segment.payload.record(rank).collect());
                    differing |= u32::from(self.records_differ(sites, words)?) << thread;
                }
            }
        }
        Ok(differing)
    }
}

/// Compares the sides' next segments if they are in step, and returns whether they are.
fn compare_in_step(
    sides: &[Side<'_>; 2],
    judge: &mut Judge<'_>,
    past: &mut Past,
    outcome: &mut Outcome,
) -> Result<bool> {
    let [Some(a), Some(b)] = sides.each_ref().map(Side::segment) else {
        return Ok(false);
    };
    let sites = [
        &sides[0].run.survey.sites[a.site],
        &sides[1].run.survey.sites[b.site],
    ];
    let site = sites[0].key;
    if (a.group, a.threads, site) != (b.group, b.threads, sites[1].key) || judge.record_by_record {
        return Ok(false);
    }
    let compared = a.passing | b.passing;
    let differing = compared & judge.segments_differ(sites, [&a, &b])?;
    // Only a thread's earliest difference can be the first of all.
    for thread in lanes_of(differing & !past.differing) {
        let difference = Difference {
            numbers: [&a, &b].map(|segment| Some(segment.number(thread))),
            occurrence: past.occurrences(site, thread),
        };
        outcome.offer((past.group, thread), past.steps(thread), difference);
    }
    past.differing |= differing;
    outcome.differing_records += u64::from(differing.count_ones());
    outcome.pairs += u64::from(compared.count_ones());
    for (thread, count) in past.counts.entry(site).or_default().iter_mut().enumerate() {
        *count += u64::from(a.threads >> thread & 1);
    }
    Ok(true)
}

fn compare_shard(mut sides: [Side<'_>; 2], mut judge: Judge<'_>) -> Result<Outcome> {
    let (mut past, mut outcome) = (Past::default(), Outcome::default());
    sides.iter_mut().try_for_each(Side::advance)?;
    while let Some(group) = sides
        .iter()
        .filter_map(|side| Some(side.segment()?.group))
        .min()
    {
        if group != past.group {
            outcome.differing_threads += u64::from(past.differing.count_ones());
            past.counts.clear();
            (past.group, past.differing) = (group, 0);
        }
        if compare_in_step(&sides, &mut judge, &mut past, &mut outcome)? {
            sides.iter_mut().try_for_each(Side::advance)?;
        } else {
            threads::compare(&mut sides, &mut judge, &mut past, &mut outcome)?;
        }
    }
    outcome.differing_threads += u64::from(past.differing.count_ones());
    Ok(outcome)
}

/// Compares the records of the sites that both runs have.
pub fn compare(runs: &[Run; 2], tolerance: &Tolerance, record_by_record: bool) -> Result<Outcome> {
    let is_shared = |site: &KnownSite| {
        runs.iter()
            .all(|run| run.found.sites.contains_key(&site.key))
    };
    let shared = runs
        .each_ref()
        .map(|run| Vec::from_iter(run.survey.sites.iter().map(is_shared)));
    let compare = |shard: usize| {
        let side = |side: usize| -> Result<_> {
            Ok(Side {
                run: &runs[side],
                is_shared: &shared[side],
                sorted: runs[side].shards[shard]
                    .finish()
                    .map_err(Error::Temporary)?,
                key: None,
                item: Vec::new(),
            })
        };
        let judge = Judge {
            tolerance,
            record_by_record,
            paths: Default::default(),
            encoded: Default::default(),
        };
        compare_shard([side(0)?, side(1)?], judge)
    };
    // Only one pair of large records is to be in memory at a time.
    let is_parallel = !runs.iter().any(|run| run.survey.has_large_record);
    let mut progress = Progress::new(Some("comparing"), Some(SHARDS as u64));
    rayon_core::in_place_scope_fifo(|scope| {
        let start = |shard| is_parallel.then(|| workers::spawn(scope, move || compare(shard)));
        let (started, mut outcome) = (Vec::from_iter((0..SHARDS).map(start)), Outcome::default());
        for (shard, result) in started.iter().enumerate() {
            outcome.absorb(
                result
                    .as_ref()
                    .map_or_else(|| compare(shard), workers::join)?,
            );
            progress.advance_to(shard as u64 + 1);
        }
        Ok(outcome)
    })
}
