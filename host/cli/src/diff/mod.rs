//! `gprint diff`: the first value at which two runs differ.

mod faults;
mod matching;
mod run;
mod scalar;
mod sorter;

use std::path::PathBuf;
use std::process::ExitCode;

use gprint::__private::Counted;
use gprint::Record;

use self::faults::Faults;
use self::matching::{Difference, Outcome, Swap};
use self::run::{Missing, Run};
use self::scalar::Tolerance;
use crate::error::{Error, Result};
use crate::filter::Filter;
use crate::input::Dump;
use crate::leaves::{Paths, as_float, indexed};
use crate::terminal::{self, abridged, one_line, whence};
use crate::unseen::Unseen;

#[derive(clap::Args)]
pub struct Diff {
    /// The first dump, or - for stdin
    a: PathBuf,
    /// The second dump
    b: PathBuf,
    /// Count it as a difference when a thread reaches its call sites in another order
    #[arg(long)]
    strict_order: bool,
    #[command(flatten)]
    tolerance: Tolerance,
    #[command(flatten)]
    filter: Filter,
}

impl Diff {
    pub fn run(mut self) -> Result<ExitCode> {
        let (a, b) = (Dump::open(&self.a, false)?, Dump::open(&self.b, false)?);
        let mut unseen = Unseen::default();
        let mut runs = [
            Run::read(a, &mut self.filter, &mut unseen)?,
            Run::read(b, &mut self.filter, &mut unseen)?,
        ];
        self.filter.check()?;
        let outcome = matching::compare(&mut runs, &self.tolerance);
        let mut report = self.report(&runs, &outcome.map_err(Error::Temporary)?)?;
        if report.is_empty() {
            let [a, b] = runs.map(|run| run.filtered);
            return if a.passed + b.passed == 0 && a.seen + b.seen > 0 {
                Err(Error::NothingCompared)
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
            _ if runs.iter().any(|run| run.missing == Missing::Any) && !faults_differ => {
                Err(Error::Misaligned)
            }
            _ => Ok(ExitCode::FAILURE),
        }
    }

    /// Every kind of difference that was found. Empty if there is none.
    fn report(&mut self, runs: &[Run; 2], outcome: &Outcome) -> Result<String> {
        let mut report = String::new();
        if let Some((_, first)) = outcome.first {
            report += &self.first(runs, first)?;
            report += &format!(
                "In all, they differ in {} from {}.\n",
                Counted(outcome.differing_records, "record"),
                Counted(outcome.differing_threads, "thread")
            );
        }
        if let Some(swap) = outcome.first_swap {
            let threads = Counted(outcome.reordered_threads, "thread");
            let change = self.swap(runs, swap)? + &format!("In all, it changed in {threads}");
            if self.strict_order {
                report += &format!("{change}.\n");
            } else {
                for line in format!("{change}; --strict-order counts that as a difference.").lines()
                {
                    terminal::warn(line);
                }
            }
        }
        let shared_sites_agree = report.is_empty();
        report += &one_sided_sites(runs);
        report += &fault_differences(runs);
        if shared_sites_agree && !report.is_empty() {
            report += &match outcome.pairs {
                0 => "The runs have no site in common, so no values were compared.\n".to_owned(),
                pairs => {
                    let pairs = Counted(pairs, "record");
                    format!("The sites that both runs have agree, in {pairs}.\n")
                }
            };
        }
        Ok(report)
    }

    fn first(&mut self, runs: &[Run; 2], difference: Difference) -> Result<String> {
        let (mut head, mut lines, mut leaves) = (None, String::new(), Vec::new());
        for (run, number) in runs.iter().zip(difference.numbers) {
            let name = &run.dump.name;
            let Some(number) = number else {
                lines += &format!("  {name}: the thread logged no such record\n");
                continue;
            };
            let (record, line) = run.record(number, &mut self.filter)?;
            lines += &format!("  {name}: {line}\n");
            leaves.push(leaf(&record, difference.leaf)?);
            head.get_or_insert_with(|| whence(&record));
        }
        let mut report = format!("The runs part in {}", head.unwrap_or_default());
        if difference.occurrence > 0 {
            let before = Counted(difference.occurrence, "record");
            report += &format!(", after {before} from the same site");
        }
        report += ":\n";
        if let [a, b] = &leaves[..] {
            report += &values(a.as_ref(), b.as_ref());
        }
        Ok(report + &lines)
    }

    fn swap(&mut self, runs: &[Run; 2], swap: Swap) -> Result<String> {
        let (mut thread, mut lines) = (String::new(), String::new());
        for (run, numbers) in runs.iter().zip(swap) {
            for (when, number) in ["first", "later"].into_iter().zip(numbers) {
                let (record, line) = run.record(number, &mut self.filter)?;
                lines += &format!("  {}, {when}: {line}\n", run.dump.name);
                thread = whence(&record);
            }
        }
        Ok(format!("The order of calls changed in {thread}:\n{lines}"))
    }
}

fn fault_differences(runs: &[Run; 2]) -> String {
    Faults::differences(runs.each_ref().map(|run| (&*run.dump.name, &run.faults)))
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
        let mut sites: Vec<_> = (run.sites.iter())
            .filter_map(|(key, logged)| (!other.sites.contains_key(key)).then_some(logged))
            // The other run may have lost all of a site's records, but never a failure's report.
            .filter(|logged| other.missing == Missing::Nothing || logged.failure.is_some())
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
