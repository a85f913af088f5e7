//! Compares two runs, a group of threads at a time.
//!
//! While a group's segments have the same sites and threads in both runs, they are compared whole and
//! in step, whatever the order in which the warps arrived. From where they don't, [its threads are taken
//! apart](super::threads), which takes several times as long.

use gprint_decode::lanes_of;

use super::judge::Judge;
use super::outcome::{Difference, Outcome};
use super::run::Run;
use super::segment::SHARDS;
use super::side::{Past, Side};
use super::survey::KnownSite;
use super::threads;
use crate::error::Result;
use crate::input::Progress;
use crate::workers;

/// Compares the sides' next segments if they are in step, and returns whether they are.
fn compare_in_step(
    sides: &[Side<'_>; 2],
    judge: Judge,
    past: &mut Past,
    outcome: &mut Outcome,
) -> bool {
    let [Some(a), Some(b)] = sides.each_ref().map(Side::segment) else {
        return false;
    };
    let sites = [
        &sides[0].run.survey.sites[a.site],
        &sides[1].run.survey.sites[b.site],
    ];
    let site = sites[0].key;
    if (a.group, a.threads, site) != (b.group, b.threads, sites[1].key) || judge.record_by_record {
        return false;
    }
    let compared = a.passing | b.passing;
    let differing = compared & judge.segments_differ(sites, [&a, &b]);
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
    true
}

fn compare_shard(mut sides: [Side<'_>; 2], judge: Judge) -> Result<Outcome> {
    let (mut past, mut outcome) = (Past::default(), Outcome::default());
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
        if compare_in_step(&sides, judge, &mut past, &mut outcome) {
            sides.iter_mut().try_for_each(Side::advance)?;
        } else {
            threads::compare(&mut sides, judge, &mut past, &mut outcome)?;
        }
    }
    outcome.differing_threads += u64::from(past.differing.count_ones());
    Ok(outcome)
}

/// Compares the records of the sites that both runs have.
pub fn compare(runs: &[Run; 2], judge: Judge) -> Result<Outcome> {
    let is_shared = |site: &KnownSite| {
        runs.iter()
            .all(|run| run.found.sites.contains_key(&site.key))
    };
    let shared = runs
        .each_ref()
        .map(|run| Vec::from_iter(run.survey.sites.iter().map(is_shared)));
    let compare = |shard: usize| {
        let side = |side: usize| Side::new(&runs[side], &shared[side], shard);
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
