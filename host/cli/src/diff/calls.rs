//! Pairs the calls of two runs, whose source may have been edited in between.
//!
//! A call is known by what it says, and not by where it stands. Only *twins*, which say the same, are told
//! apart by their positions.

use std::hash::{DefaultHasher, Hash, Hasher};

use gprint_decode::{Kind, Site};
use rustc_hash::FxHashSet;

use super::survey::Survey;

pub fn hash(what: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    what.hash(&mut hasher);
    hasher.finish()
}

/// A hash of the macro, the level, and the format's text with the order of its arguments. A call without
/// words adds its arguments' names. Spaces in what is copied from the source don't count.
pub fn wording(site: &Site) -> u64 {
    let without_spaces = |text: &str| text.split_whitespace().collect::<String>();
    let wording = match site.kind() {
        Kind::Assert => without_spaces(&site.wording()),
        _ => site.wording(),
    };
    let names = site.argument_names().filter(|_| !has_words(&wording));
    let names = Vec::from_iter(names.map(without_spaces));
    hash((site.kind(), site.level(), &wording, names))
}

fn has_words(wording: &str) -> bool {
    let mut texts = wording.split('\0').step_by(2);
    texts.any(|text| text.contains(char::is_alphanumeric))
}

type Position<'a> = (&'a str, u32, u32);

fn position(site: &Site) -> Position<'_> {
    (site.file(), site.line(), site.column())
}

/// A call of one run.
#[derive(Clone, Copy)]
struct Call<'a> {
    /// Twins have the same.
    kind: u64,
    side: usize,
    site: &'a Site,
    is_reached: bool,
}

/// Gives each site that was reached the key by which both runs know it.
pub fn pair(surveys: &mut [Survey; 2]) {
    let modules = (surveys.each_ref())
        .map(|survey| FxHashSet::from_iter(survey.listed.iter().map(|site| site.module())));
    let kind_of = |site: &Site| {
        // In C++ the module is the file's name, and a file that only one run has may have been renamed.
        let counts = !site.is_cpp() || modules.iter().all(|run| run.contains(site.module()));
        hash((wording(site), counts.then(|| site.module())))
    };
    let mut calls = Vec::from_iter(surveys.iter().enumerate().flat_map(|(side, survey)| {
        survey.listed.iter().map(move |site| {
            let is_reached = survey.indices.contains_key(&site.id());
            Call {
                kind: kind_of(site),
                side,
                site,
                is_reached,
            }
        })
    }));
    calls.sort_unstable_by_key(|call| (call.kind, call.side, position(call.site)));
    // A dump lists all the calls that a program has, unless the emulator ran it in Rust.
    let has_gpus = surveys.iter().all(|survey| survey.gpu_count > 0);
    let mut keys = surveys
        .each_ref()
        .map(|survey| vec![(0, false); survey.sites.len()]);
    for calls in calls.chunk_by(|a, b| a.kind == b.kind) {
        let (first, second) = calls.split_at(calls.partition_point(|call| call.side == 0));
        // A generic function's call has several sites.
        let twins = [first, second].map(|calls| {
            Vec::from_iter(calls.chunk_by(|a, b| position(a.site) == position(b.site)))
        });
        let at = |twin: &&[Call<'_>]| hash(position(twin[0].site));
        let places = twins
            .each_ref()
            .map(|twins| FxHashSet::from_iter(twins.iter().map(at)));
        let have_moved = !places[0].is_subset(&places[1]) && !places[1].is_subset(&places[0]);
        let are_as_many = twins[0].len() == twins[1].len();
        for twins in &twins {
            let counts =
                |twin: &&&[Call<'_>]| are_as_many || twin.iter().any(|call| call.is_reached);
            for (twin, rank) in twins.iter().filter(counts).zip(0..) {
                // Once they have moved, the n-th is paired with the n-th.
                let key = hash((calls[0].kind, if have_moved { rank } else { at(twin) }));
                for &Call { side, site, .. } in twin.iter().filter(|call| call.is_reached) {
                    let is_bare = site.kind() == Kind::Dbg && site.argument_names().len() == 0;
                    let is_sure = !have_moved || are_as_many && (has_gpus || site.is_cpp());
                    keys[side][surveys[side].indices[&site.id()]] = (key, is_bare && !is_sure);
                }
            }
        }
    }
    for (survey, keys) in surveys.iter_mut().zip(keys) {
        for (known, key) in survey.sites.iter_mut().zip(keys) {
            (known.key, known.is_guessed) = key;
        }
        survey.listed = Vec::new();
    }
}
