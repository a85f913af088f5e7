//! `gprint diff`: the first value at which two runs differ.

mod faults;
mod judge;
mod launches;
mod matching;
mod outcome;
mod run;
mod scalar;
mod segment;
mod side;
mod sorter;
mod survey;
mod threads;

use std::path::PathBuf;
use std::process::ExitCode;

use gprint_decode::{Counted, Record};

use self::faults::Faults;
use self::launches::Launches;
use self::outcome::{Difference, Outcome, Swap};
use self::run::{Missing, Run};
use self::scalar::Tolerance;
use self::survey::Survey;
use crate::error::{Error, Result};
use crate::filter::Filter;
use crate::input::Dump;
use crate::leaves::{Paths, as_float, indexed};
use crate::terminal::{self, abridged, launch_title, one_line, whence};
use crate::unseen::Unseen;

#[derive(clap::Args)]
pub struct Diff {
    /// The first dump, or - for stdin
    a: PathBuf,
    /// The second dump
    b: PathBuf,
    /// Count it as a difference when launches, or the calls of a thread, come in another order
    #[arg(long)]
    strict_order: bool,
    #[command(flatten)]
    tolerance: Tolerance,
    #[command(flatten)]
    filter: Filter,
}

impl Diff {
    /// Pairs the launches, and sorts both runs by them.
    fn read(&self, unseen: &mut Unseen) -> Result<[Run; 2]> {
        let (mut a, mut b) = (Dump::open(&self.a, false)?, Dump::open(&self.b, false)?);
        a.keep().and_then(|()| b.keep())?;
        let mut launches = Launches::default();
        let survey_a = Survey::of(&a, &self.filter, 0, &mut launches)?;
        let survey_b = Survey::of(&b, &self.filter, 1, &mut launches)?;
        let [places_a, places_b] = launches.pair();
        let mut filter_b = self.filter.clone();
        filter_b.picked_partners = places_b.picked_partners(&places_a);
        Ok([
            Run::read((a, survey_a, places_a), &self.filter, unseen)?,
            Run::read((b, survey_b, places_b), &filter_b, unseen)?,
        ])
    }

    pub fn execute(mut self) -> Result<ExitCode> {
        self.filter.picks_any_value = true;
        let mut unseen = Unseen::default();
        let runs = self.read(&mut unseen)?;
        self.filter.check()?;
        let outcome = matching::compare(&runs, &self.tolerance, self.filter.record_by_record)?;
        let mut report = self.report(&runs, &outcome)?;
        if report.is_empty() {
            let [a, b] = runs.map(|run| run.found.filtered);
            return if a.passed + b.passed == 0 && a.seen + b.seen > 0 {
                Err(Error::NothingCompared)
            } else if a.seen + b.seen == 0 && (a.run_was_filtered || b.run_was_filtered) {
                Err(Error::AllHidden)
            } else if !unseen.is_empty() {
                let reasons: Vec<_> = unseen.reasons().collect();
                Err(Error::Inconclusive(reasons.join(", and ")))
            } else {
                Ok(ExitCode::SUCCESS)
            };
        }
        for reason in unseen.reasons() {
            report += &format!("Not all could be compared: {reason}.\n");
        }
        let faults_differ = !fault_differences(&runs).is_empty();
        match terminal::print(&report).map_err(Error::from) {
            Err(error) if !error.is_closed_pipe() => Err(error),
            _ if runs.iter().any(|run| run.found.missing == Missing::Any) && !faults_differ => {
                Err(Error::Misaligned)
            }
            _ => Ok(ExitCode::FAILURE),
        }
    }

    /// Every kind of difference that was found. Empty if there is none.
    fn report(&self, runs: &[Run; 2], outcome: &Outcome) -> Result<String> {
        let mut report = String::new();
        if let Some((_, first)) = outcome.first {
            report += &self.first(runs, first)?;
            report += &format!(
                "In all, they differ in {} from {}.\n",
                Counted(outcome.differing_records, "record"),
                Counted(outcome.differing_threads, "thread")
            );
        }
        let mut changes = Vec::from_iter(launch_change(runs)?);
        if let Some((_, swap)) = outcome.first_swap {
            let threads = Counted(outcome.reordered_threads, "thread");
            changes.push(self.swap(runs, swap)? + &format!("In all, it changed in {threads}"));
        }
        for change in changes {
            if self.strict_order {
                report += &format!("{change}.\n");
            } else {
                let change = format!("{change}; --strict-order counts that as a difference.");
                change.lines().for_each(terminal::warn);
            }
        }
        let shared_sites_agree = report.is_empty();
        report += &one_sided_sites(runs);
        report += &fault_differences(runs);
        if shared_sites_agree && !report.is_empty() {
            let [a, b] = runs.each_ref().map(|run| &run.found.sites);
            report += &match outcome.pairs {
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

    fn first(&self, runs: &[Run; 2], difference: Difference) -> Result<String> {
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
            let mut encoded = [Vec::new(), Vec::new()];
            for (record, out) in [a, b].into_iter().zip(&mut encoded) {
                scalar::encode_record(record, &mut Paths::default(), out)?;
            }
            let number = self.tolerance.first_difference(&encoded[0], &encoded[1]);
            let number = number.ok_or_else(|| Error::Changed("a dump".to_owned()))?;
            report += &values(leaf(a, number)?.as_ref(), leaf(b, number)?.as_ref());
        }
        Ok(report + &lines)
    }

    fn swap(&self, runs: &[Run; 2], swap: Swap) -> Result<String> {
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
}

/// Tells of the first two compared launches that came in opposite orders, or else of the first that is
/// unnamed and whose partner has another number.
fn launch_change([a, b]: &[Run; 2]) -> Result<Option<String>> {
    let sample = |run: &Run, launch: u64| *run.found.compared_launches.get(launch as usize)?;
    // Each pair's arrivals, and a record of each.
    let mut pairs =
        (a.places.pairs()).filter_map(|[x, y]| Some(([x, y], [sample(a, x)?, sample(b, y)?])));
    let titles = |[x, y]: [u64; 2]| -> Result<[String; 2]> {
        Ok([a.record(x)?, b.record(y)?].map(|(record, _)| launch_title(&record)))
    };
    let (name_a, name_b) = (&a.dump.name, &b.dump.name);
    let mut neighbours = pairs.clone().zip(pairs.clone().skip(1));
    if let Some((last, later)) = neighbours.find(|(last, later)| later.0[1] < last.0[1]) {
        let ([last_a, last_b], [later_a, later_b]) = (titles(last.1)?, titles(later.1)?);
        return Ok(Some(format!(
            "The order of launches changed: {last_a} came before {later_a} in {name_a}, but their \
             partners came as {later_b} and then {last_b} in {name_b}"
        )));
    }
    let numbers = |[x, y]: [u64; 2]| a.places.unnamed_number(x).zip(b.places.unnamed_number(y));
    let Some((_, records)) = pairs.find(|pair| numbers(pair.0).is_some_and(|(x, y)| x != y)) else {
        return Ok(None);
    };
    let [in_a, in_b] = titles(records)?;
    Ok(Some(format!(
        "The launches' numbers changed: {in_a} of {name_a} is paired with {in_b} of {name_b}"
    )))
}

fn fault_differences(runs: &[Run; 2]) -> String {
    Faults::differences(
        runs.each_ref()
            .map(|run| (&*run.dump.name, &run.found.faults)),
    )
}

/// A leaf as the report shows it.
struct Shown {
    label: String,
    text: String,
    float: Option<f64>,
}

/// The `number`-th of a record's leaves that are compared.
fn leaf(record: &Record, number: usize) -> Result<Option<Shown>> {
    let (mut paths, mut numbers, mut found) = (Paths::default(), 0.., None);
    paths.walk(record, |leaf| {
        if scalar::is_compared(&leaf) && numbers.next() == Some(number) {
            let text = abridged(format_args!("{:?}", leaf.value));
            found = Some((leaf.id, leaf.index.to_vec(), text, as_float(leaf.value)));
        }
    })?;
    Ok(found.map(|(id, index, text, float)| Shown {
        label: one_line(&indexed(&paths.path(id).label, &index)),
        text,
        float,
    }))
}

fn values(a: Option<&Shown>, b: Option<&Shown>) -> String {
    let label = a.or(b).map_or("", |leaf| &leaf.label);
    let shown = [a, b].map(|leaf| leaf.map_or("nothing", |leaf| &leaf.text));
    let mut line = format!("  {label}: {} against {}", shown[0], shown[1]);
    if let [Some(a), Some(b)] = [a, b].map(|leaf| leaf?.float)
        && (a - b).is_finite()
        && a != b
    {
        let gap = (a - b).abs();
        line += &format!(
            " (absolute {gap:.2e}, relative {:.2e})",
            gap / a.abs().max(b.abs())
        );
    }
    line + "\n"
}

/// A line for each site that one run has and the other lacks.
fn one_sided_sites([a, b]: &[Run; 2]) -> String {
    let mut report = String::new();
    for (run, other) in [(a, b), (b, a)] {
        let mut sites: Vec<_> = (run.found.sites.iter())
            .filter_map(|(key, logged)| (!other.found.sites.contains_key(key)).then_some(logged))
            .filter(|logged| logged.count > 0)
            // The other run may have lost all of a site's records, but never a failure's report.
            .filter(|logged| other.found.missing == Missing::Nothing || logged.failure.is_some())
            .collect();
        sites.sort_by_key(|logged| (logged.site.file(), logged.site.line()));
        for logged in sites {
            let (name, site) = (&run.dump.name, &logged.site);
            let what = logged.failure.clone().unwrap_or_else(|| {
                let level = site.level().map(|level| format!(" {level}"));
                let (level, count) = (level.unwrap_or_default(), Counted(logged.count, "record"));
                let call = abridged(format_args!("{site}{level} {:?}", site.format()));
                format!("{call}, {count}")
            });
            report += &format!("Only in {name}: {what}\n");
        }
    }
    report
}
