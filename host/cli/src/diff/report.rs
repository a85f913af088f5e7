//! What a comparison has found, in words.

use gprint_decode::Counted;
use gprint_decode::compare::{self, Tolerance};

use super::faults::Faults;
use super::launches::Timing;
use super::outcome::{Difference, Outcome, Swap};
use super::run::{Lack, Run};
use crate::error::{Error, Result};
use crate::terminal::{abridged, launch_title, one_line, whence};

/// Why runs in which no difference was found may still differ.
const CUT_SHORT: &str =
    "a fault cut launches short, and their threads got further in one run than in the other";

#[derive(Default)]
pub struct Report {
    /// The lines on all that differs.
    pub differences: String,
    pub faults_differ: bool,
    /// What came in another order. These lack their full stop.
    pub reorderings: Vec<String>,
    /// A clause for each thing that may differ.
    pub doubts: Vec<String>,
}

impl Report {
    pub fn new(runs: &[Run; 2], outcome: &Outcome, tolerance: Tolerance) -> Result<Self> {
        let mut report = Self::default();
        if let Some((_, first)) = outcome.first {
            report.differences = first_difference(runs, first, tolerance)?;
            report.differences += &format!(
                "In all, they differ in {} from {}.\n",
                Counted(outcome.differing_records, "record"),
                Counted(outcome.differing_threads, "thread")
            );
        }
        let shared_sites_agree = report.differences.is_empty();
        report.add_launches(runs)?;
        if let Some((_, first)) = outcome.first_swap {
            let threads = Counted(outcome.reordered_threads, "thread");
            (report.reorderings)
                .push(swap(runs, first)? + &format!("In all, it changed in {threads}"));
        }
        let lacks_a_site = report.add_sites(runs);
        let faults = Faults::compare(
            runs.each_ref()
                .map(|run| (&*run.dump.name, &run.found.faults)),
        );
        report.faults_differ = !faults.report.is_empty();
        report.differences += &faults.report;
        if outcome.has_cut_records || lacks_a_site || faults.met_other_threads {
            report.doubts.push(CUT_SHORT.into());
        }
        if shared_sites_agree && !report.differences.is_empty() {
            let [a, b] = runs.each_ref().map(|run| &run.found.sites);
            report.differences += &match outcome.pairs {
                0 if !a.keys().any(|key| b.contains_key(key)) => {
                    "The runs have no site in common, so no values were compared.\n".to_owned()
                }
                pairs => {
                    let pairs = Counted(pairs, "record");
                    format!("The sites that both runs have agree, in {pairs}.\n")
                }
            };
        }
        Ok(report)
    }

    /// Tells of the first compared launches that came in opposite orders, or at other times.
    fn add_launches(&mut self, [a, b]: &[Run; 2]) -> Result<()> {
        let sample = |run: &Run, launch: u64| *run.found.compared_launches.get(launch as usize)?;
        // Each pair's arrivals, and a record of each.
        let pairs =
            (a.places.pairs()).filter_map(|[x, y]| Some(([x, y], [sample(a, x)?, sample(b, y)?])));
        let titles = |[x, y]: [u64; 2]| -> Result<[String; 2]> {
            Ok([a.record(x)?, b.record(y)?].map(|(record, _)| launch_title(&record)))
        };
        let (name_a, name_b) = (&a.dump.name, &b.dump.name);
        let mut neighbours = pairs.clone().zip(pairs.clone().skip(1));
        if let Some((last, later)) = neighbours.find(|(last, later)| later.0[1] < last.0[1]) {
            let ([last_a, last_b], [later_a, later_b]) = (titles(last.1)?, titles(later.1)?);
            self.reorderings.push(format!(
                "The order of launches changed: {last_a} came before {later_a} in {name_a}, but their \
                 partners came as {later_b} and then {last_b} in {name_b}"
            ));
        }
        let first = |timing| {
            let mut pairs = pairs.clone();
            let pair = pairs.find(|pair| a.places.timing(&b.places, pair.0) == timing);
            let logged =
                |[x, y]: [String; 2]| format!("{name_a} logs in {x}, {name_b} logs in {y}");
            pair.map(|pair| titles(pair.1).map(logged)).transpose()
        };
        if let Some(moved) = first(Timing::Moved)? {
            self.differences +=
                &format!("What {moved}. Name the launches if others may come between them.\n");
        } else if let Some(moved) = first(Timing::Uncounted)? {
            self.doubts.push(format!(
                "what {moved}, and the two don't count launches alike (name the launches in both)"
            ));
        } else if let Some(moved) = first(Timing::MaybeReplayed)? {
            self.doubts.push(format!(
                "what {moved} after another number of syncs and marks, which in a graph is another \
                 replay (if it is in none, name the launch)"
            ));
        }
        Ok(())
    }

    /// Tells of each site that one run has and the other lacks. Returns whether a fault may be why it
    /// lacks one.
    fn add_sites(&mut self, [a, b]: &[Run; 2]) -> bool {
        let mut is_cut = false;
        for (run, other) in [(a, b), (b, a)] {
            let mut sites = Vec::from_iter(run.found.sites.iter().filter(|site| site.1.count > 0));
            sites.sort_by_key(|(_, logged)| (logged.site.file(), logged.site.line()));
            for (key, logged) in sites {
                let (name, site) = (&run.dump.name, &logged.site);
                if let Some(partner) = other.found.sites.get(key) {
                    let [own, others] = [site, &partner.site].map(abridged);
                    if logged.is_guessed && std::ptr::eq(run, a) {
                        self.doubts.push(format!(
                            "the call at {own} shows only its place, and that at {others} may be \
                             another (give them values)"
                        ));
                    }
                    continue;
                }
                // The other run may have lost all of a site's records, but never a failure's report.
                let what = match (&logged.failure, other.lack(logged.first_place)) {
                    (Some(failure), _) => failure.clone(),
                    (None, Lack::Real) => {
                        let level = site.level().map(|level| format!(" {level}"));
                        let (level, count) =
                            (level.unwrap_or_default(), Counted(logged.count, "record"));
                        let call = abridged(format_args!("{site}{level} {:?}", site.format()));
                        format!("{call}, {count}")
                    }
                    (None, lack) => {
                        is_cut |= lack == Lack::Cut;
                        continue;
                    }
                };
                self.differences += &format!("Only in {name}: {what}\n");
            }
        }
        is_cut
    }
}

fn first_difference(
    runs: &[Run; 2],
    difference: Difference,
    tolerance: Tolerance,
) -> Result<String> {
    let (mut lines, mut records) = (String::new(), Vec::new());
    for (run, number) in runs.iter().zip(difference.numbers) {
        let name = &run.dump.name;
        let Some(number) = number else {
            lines += &format!("  {name}: the thread logged no such record\n");
            continue;
        };
        let (record, line) = run.record(number)?;
        lines += &format!("  {name}: {line}\n");
        records.push(record);
    }
    let mut report = format!("The runs part in {}", whence(&records[0]));
    if let [a, b] = &records[..]
        && launch_title(a) != launch_title(b)
    {
        report += &format!(" ({} in {})", launch_title(b), runs[1].dump.name);
    }
    if difference.occurrence > 0 {
        let before = Counted(difference.occurrence, "record");
        report += &format!(", after {before} from the same site");
    }
    report += ":\n";
    if let [a, b] = &records[..] {
        let found = tolerance.first_difference([a, b]);
        report += &values(found.ok_or_else(|| Error::Changed("a dump".to_owned()))?);
    }
    Ok(report + &lines)
}

pub fn values(
    compare::Difference {
        path,
        texts: [a, b],
        floats,
    }: compare::Difference,
) -> String {
    let mut line = one_line(&format!("  {path}: {a} against {b}"));
    if let Some([a, b]) = floats.filter(|[a, b]| (a - b).is_finite() && a != b) {
        let gap = (a - b).abs();
        let share = gap / a.abs().max(b.abs());
        line += &format!(" (absolute {gap:.2e}, relative {share:.2e})");
    }
    line + "\n"
}

fn swap(runs: &[Run; 2], swap: Swap) -> Result<String> {
    let (mut thread, mut lines) = (String::new(), String::new());
    for (run, numbers) in runs.iter().zip(swap) {
        for (when, number) in ["first", "later"].into_iter().zip(numbers) {
            let (record, line) = run.record(number)?;
            lines += &format!("  {}, {when}: {line}\n", run.dump.name);
            thread = whence(&record);
        }
    }
    Ok(format!("The order of calls changed in {thread}:\n{lines}"))
}
