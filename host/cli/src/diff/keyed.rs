//! `diff --key`: pairs a call's records by some of their arguments, whichever launch and thread logged them.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use gprint_decode::compare::{self, Tolerance};
use gprint_decode::{Counted, Notice, Record, Site, Value};

use super::calls::hash;
use super::report::values;
use super::survey::Survey;
use crate::error::{Error, Result};
use crate::filter::Filter;
use crate::input::{Counts, Cursor, Dump, Pass, Seen, Taken};
use crate::terminal::{self, abridged, whence};
use crate::unseen::Unseen;

/// The memory for the records that are paired at once. More are taken in several passes.
const PASS_BYTES: u64 = 96 << 20;

/// One argument of a key. Integers are equal and ordered whatever their types.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Part {
    Integer(i128),
    Other(String),
}

/// The arguments, and then what both runs know the call by.
type Key = (Vec<Part>, u64);

/// What one run has for a key.
#[derive(Default)]
struct Found {
    first: Option<Box<Record>>,
    count: u64,
}

/// What one run has for a key under each [`Width`] of filter.
type Finds = [Found; 3];

/// How much of the filters a reading applies.
#[derive(Clone, Copy)]
enum Width {
    Picked,
    /// Only those of launches, blocks and threads.
    Placed,
    All,
}

/// How many keys have something in common, and an account of the lowest.
#[derive(Default)]
struct Finding {
    count: u64,
    lowest: Option<(Key, String)>,
}

impl Finding {
    fn add(&mut self, key: &Key, account: impl FnOnce() -> String) {
        self.count += 1;
        if self.lowest.as_ref().is_none_or(|lowest| *key < lowest.0) {
            self.lowest = Some((key.clone(), account()));
        }
    }

    fn told(&self) -> Option<(Counted<'_>, &str)> {
        (self.lowest.as_ref()).map(|lowest| (Counted(self.count, "key"), &*lowest.1))
    }
}

#[derive(Default)]
struct Findings {
    pairs: u64,
    different: Finding,
    /// For each run, the keys that only it has, and those that it has twice.
    alone: [Finding; 2],
    repeated: [Finding; 2],
    /// The keys of the second run that the picked launches and threads of the first lack: those that no
    /// others have, and those that others have.
    nowhere: Finding,
    elsewhere: Finding,
    /// Whether the others have a key of the picked ones. Then their keys tell nothing of what those lack.
    keys_recur: bool,
}

pub struct Keyed<'a> {
    pub names: &'a [String],
    pub dumps: [Dump; 2],
    pub surveys: [Survey; 2],
    pub tolerance: Tolerance,
}

/// A key as `row=3, column=0`.
struct Named<'a>(&'a [String], &'a Key);

impl fmt::Display for Named<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, (name, part)) in self.0.iter().zip(&self.1.0).enumerate() {
            let comma = if index == 0 { "" } else { ", " };
            match part {
                Part::Integer(integer) => write!(f, "{comma}{name}={integer}")?,
                Part::Other(text) => write!(f, "{comma}{name}={}", abridged(text))?,
            }
        }
        Ok(())
    }
}

impl Keyed<'_> {
    /// Where the site has the key's arguments, if it has them all.
    fn indices(&self, site: &Site) -> Option<Vec<usize>> {
        let bare = |name: &str| String::from_iter(name.split_whitespace());
        let index = |name: &String| {
            site.argument_labels()
                .position(|label| bare(label) == bare(name))
        };
        self.names.iter().map(index).collect()
    }

    /// Fails unless each run has a call with the key's arguments, and tells of the calls that lack them.
    fn check_names(&self) -> Result<()> {
        for (dump, survey) in self.dumps.iter().zip(&self.surveys) {
            let sites = survey.sites.iter().map(|known| known.sample.site());
            let (keyed, others): (Vec<_>, Vec<_>) =
                sites.partition(|site| self.indices(site).is_some());
            if keyed.is_empty() {
                let calls = others.iter().take(10).map(|site| {
                    format!(
                        "{site} ({})",
                        Vec::from_iter(site.argument_labels()).join(", ")
                    )
                });
                let calls = Vec::from_iter(calls.map(abridged)).join(", ");
                return Err(Error::NoKey {
                    name: dump.name.clone(),
                    calls,
                });
            } else if let Some(first) = others.first() {
                let calls = Counted(others.len() as u64, "call");
                terminal::warn(format_args!(
                    "{}: left out {calls} without the key's arguments, first {}",
                    dump.name,
                    abridged(first)
                ));
            }
        }
        Ok(())
    }

    /// Adds one run's records whose key is in this share, which is a number and how many there are.
    fn gather(
        &self,
        (side, width): (usize, Width),
        filter: &Filter,
        [share, shares]: [u64; 2],
        (keys, unseen): (&mut BTreeMap<Key, [Finds; 2]>, &mut Unseen),
        has_fault: &mut bool,
    ) -> Result<Counts> {
        let is_first = share == 0 && matches!(width, Width::Picked);
        let survey = &self.surveys[side];
        let indices = Vec::from_iter(
            survey
                .sites
                .iter()
                .map(|known| self.indices(known.sample.site())),
        );
        let mut add = |record: &Record, unseen: &mut Unseen| {
            let known = *survey.indices.get(&record.site().id())?;
            let (indices, arguments) = (indices[known].as_ref()?, record.arguments());
            let part = |value: &Value| {
                value
                    .as_i128()
                    .map_or_else(|| Part::Other(format!("{value:?}")), Part::Integer)
            };
            let parts = indices.iter().map(|index| arguments.get(*index).map(part));
            if is_first && !compare::is_whole(record) {
                unseen.partial_record(record.site());
            }
            let key = (parts.collect::<Option<_>>()?, survey.sites[known].key);
            let finds =
                &mut (hash(&key) % shares == share).then(|| keys.entry(key).or_default())?[side];
            // Only the narrowest width's record is ever compared, and `PASS_BYTES` allows for one.
            if finds.iter().all(|found| found.count == 0) {
                finds[width as usize].first = Some(record.clone().into());
            }
            finds[width as usize].count += 1;
            Some(())
        };
        let pass = Pass {
            progress: Some("pairing"),
            silent: !is_first,
            ..Pass::default()
        };
        let work = |cursor: &mut Cursor<'_>| cursor.feed(&mut ());
        let counts = self.dumps[side].scan(filter, pass, work, |taken| match taken {
            Taken::Part((), replay) => replay.visit(|seen| {
                if let Seen::Record(record) = seen {
                    add(record, unseen);
                }
                Ok(())
            }),
            Taken::Notice(notice, _) => {
                unseen.notice(notice);
                *has_fault |= matches!(notice, Notice::Fault(_));
                Ok(())
            }
        })?;
        unseen.filtered(counts);
        Ok(counts)
    }

    /// Judges a key that the filters pick in either run. `is_narrowed` says that they hide some of the first
    /// run's launches or threads.
    fn pick(&self, key: &Key, finds: [[&Found; 3]; 2], is_narrowed: bool, findings: &mut Findings) {
        let [[picked_a, placed_a, all_a], [picked_b, _, all_b]] = finds;
        findings.keys_recur |= placed_a.count > 0 && all_a.count > placed_a.count;
        let named = || Named(self.names, key).to_string();
        if picked_a.count + picked_b.count == 0 {
        } else if placed_a.count > 0 || !is_narrowed {
            let found = [[picked_a, placed_a], [picked_b, all_b]];
            let found = found.map(|[picked, rest]| if picked.count > 0 { picked } else { rest });
            self.judge(key, found, findings);
        } else if all_a.count == 0 {
            findings.nowhere.add(key, named);
        } else {
            findings.elsewhere.add(key, named);
        }
    }

    fn judge(&self, key: &Key, found: [&Found; 2], findings: &mut Findings) {
        let named = Named(self.names, key);
        let line = |side: usize, record: &Record| {
            format!(
                "  {}: {} {}: {}\n",
                self.dumps[side].name,
                abridged(record.site()),
                whence(record),
                abridged(record.to_string().trim_end())
            )
        };
        for (side, own) in found.iter().enumerate() {
            let Some(record) = own.first.as_deref() else {
                continue;
            };
            if own.count > 1 {
                findings.repeated[side]
                    .add(key, || format!("{named} at {}", abridged(record.site())));
            }
            if found[1 - side].count == 0 {
                findings.alone[side].add(key, || format!("{named}:\n{}", line(side, record)));
            }
        }
        if let [Some(a), Some(b)] = found.map(|own| own.first.as_deref().filter(|_| own.count == 1))
        {
            findings.pairs += 1;
            if let Some(difference) = self.tolerance.first_difference([a, b]) {
                findings.different.add(key, || {
                    format!(
                        "{named}:\n{}{}{}",
                        values(difference),
                        line(0, a),
                        line(1, b)
                    )
                });
            }
        }
    }

    /// The lines on all that differs, and a clause for each thing that may.
    pub fn compare(&self, filter: &Filter) -> Result<(String, Vec<String>)> {
        self.check_names()?;
        let bytes: u64 = self.surveys.iter().map(|survey| survey.record_bytes).sum();
        let (mut findings, mut unseen, mut has_fault) =
            (Findings::default(), Unseen::default(), false);
        let shares = bytes / PASS_BYTES + 1;
        // The second run may have other launches and threads, so it is picked only by its calls and values.
        let filters = [
            [filter.clone(), filter.places(), Filter::default()],
            [filter.contents(), Filter::default(), Filter::default()],
        ];
        let (mut was_filtered, mut is_whole) = ([false; 2], true);
        for share in 0..shares {
            // For each run, the narrowest width that hides nothing. No wider one is read.
            let (mut keys, mut widest) = (BTreeMap::new(), [0; 2]);
            for side in [0, 1] {
                for width in [Width::Picked, Width::Placed, Width::All] {
                    let counts = self.gather(
                        (side, width),
                        &filters[side][width as usize],
                        [share, shares],
                        (&mut keys, &mut unseen),
                        &mut has_fault,
                    )?;
                    (widest[side], was_filtered[side]) = (width as usize, counts.run_was_filtered);
                    if counts.passed == counts.seen {
                        break;
                    }
                }
            }
            is_whole = widest[0] == Width::Picked as usize;
            for (key, finds) in &keys {
                let finds =
                    [0, 1].map(|side| [0, 1, 2].map(|width| &finds[side][widest[side].min(width)]));
                self.pick(key, finds, widest[0] == Width::All as usize, &mut findings);
            }
        }
        filters[0][0].check()?;
        let mut doubts = Vec::from_iter(unseen.reasons());
        doubts.extend(has_fault.then(|| "a fault cut a run short".into()));
        let (mut report, may_be_missing) = (String::new(), !doubts.is_empty());
        if let Some((keys, first)) = findings.different.told() {
            let pairs = Counted(findings.pairs, "");
            // Writing to a `String` can't fail.
            let _ = writeln!(
                report,
                "The runs part at {first}In all, they differ at {keys} of {pairs}."
            );
        }
        for (side, dump) in self.dumps.iter().enumerate() {
            match findings.alone[side].told() {
                Some((keys, _)) if was_filtered[1 - side] && !was_filtered[side] => {
                    doubts.push(format!(
                        "only {} has {keys}, as the other run was recorded with filters",
                        dump.name
                    ))
                }
                Some((keys, _)) if may_be_missing => {
                    doubts.push(format!("only {} has {keys}", dump.name))
                }
                Some((keys, first)) => {
                    report += &format!("Only in {}: {keys}, first {first}", dump.name)
                }
                None => {}
            }
            doubts.extend(findings.repeated[side].told().map(|(keys, first)| {
                format!("{} has several records for {keys}, first {first} (add an argument to --key, or pick one launch)", dump.name)
            }));
        }
        if findings.pairs == 0 && report.is_empty() && doubts.is_empty() && !is_whole {
            return Err(Error::NothingCompared);
        }
        let elsewhere = findings.elsewhere.told().filter(|_| findings.keys_recur);
        doubts.extend(findings.nowhere.told().or(elsewhere).map(|(keys, first)| {
            format!(
                "the launches and threads that are picked lack {keys} of {}, first {first}",
                self.dumps[1].name
            )
        }));
        Ok((report, doubts))
    }
}
