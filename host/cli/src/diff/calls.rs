//! Pairs the calls of two runs, whose source may have been edited in between.
//!
//! A call is known by what it says, and not by where it stands. Only *twins*, which say the same, are told
//! apart by their positions.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use gprint_decode::{Kind, Site};
use rustc_hash::{FxHashMap, FxHashSet};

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

/// One run's calls that say the same, each with whether it was reached.
type Twins<'a> = BTreeMap<Position<'a>, bool>;

/// Gives each site that was reached the key by which both runs know it.
pub fn pair(surveys: &mut [Survey; 2]) {
    let modules = (surveys.each_ref())
        .map(|survey| FxHashSet::from_iter(survey.listed.iter().map(|site| site.module())));
    let kind_of = |site: &Site| {
        // In C++ the module is the file's name, and a file that only one run has may have been renamed.
        let counts = !site.is_cpp() || modules.iter().all(|run| run.contains(site.module()));
        hash((wording(site), counts.then(|| site.module())))
    };
    let mut all = FxHashMap::<u64, [Twins<'_>; 2]>::default();
    for (side, survey) in surveys.iter().enumerate() {
        for site in &survey.listed {
            let twins = &mut all.entry(kind_of(site)).or_default()[side];
            *twins.entry(position(site)).or_default() |= survey.indices.contains_key(&site.id());
        }
    }
    // A dump lists all the calls that a program has, unless the emulator ran it in Rust.
    let has_gpus = surveys.iter().all(|survey| survey.gpu_count > 0);
    let keys = [0, 1].map(|side| {
        let key = |site: &Site| {
            let (kind, own) = (kind_of(site), position(site));
            let twins = &all[&kind];
            let is_within =
                |[a, b]: [usize; 2]| twins[a].keys().all(|at| twins[b].contains_key(at));
            if is_within([0, 1]) || is_within([1, 0]) {
                return (hash((kind, own)), false);
            }
            // They have moved, so the n-th is paired with the n-th.
            let are_as_many = twins[0].len() == twins[1].len();
            let earlier = twins[side].range(..own);
            let rank = earlier.filter(|twin| are_as_many || *twin.1).count();
            let is_bare = site.kind() == Kind::Dbg && site.argument_names().len() == 0;
            let is_sure = are_as_many && (has_gpus || site.is_cpp());
            (hash((kind, rank)), is_bare && !is_sure)
        };
        Vec::from_iter(
            surveys[side]
                .sites
                .iter()
                .map(|known| key(known.sample.site())),
        )
    });
    for (survey, keys) in surveys.iter_mut().zip(keys) {
        for (known, key) in survey.sites.iter_mut().zip(keys) {
            (known.key, known.is_guessed) = key;
        }
        survey.listed = Vec::new();
    }
}
