//! `gprint diff`: the first value at which two runs part.

mod matching;
mod run;
mod scalar;
mod sorter;

use std::path::PathBuf;
use std::process::ExitCode;

use gprint::__private::Counted;
use gprint::{Record, Value};

use self::matching::{Difference, Outcome};
use self::run::Run;
use self::scalar::Tolerance;
use crate::error::{Error, Result};
use crate::filter::Filter;
use crate::input::Dump;
use crate::leaves::{Paths, as_float, indexed};
use crate::terminal::{self, one_line, whence};

#[derive(clap::Args)]
pub struct Diff {
    /// The first dump, or - for stdin
    a: PathBuf,
    /// The second dump
    b: PathBuf,
    #[command(flatten)]
    tolerance: Tolerance,
    #[command(flatten)]
    filter: Filter,
}

impl Diff {
    pub fn run(mut self) -> Result<ExitCode> {
        let (a, b) = (Dump::open(&self.a, false)?, Dump::open(&self.b, false)?);
        let mut runs = [
            Run::read(a, &mut self.filter)?,
            Run::read(b, &mut self.filter)?,
        ];
        let outcome = matching::compare(&mut runs, &self.tolerance).map_err(Error::Temporary)?;
        let mut report = match outcome.first {
            Some((_, first)) => self.first(&runs, first)? + &extent(&outcome),
            None => String::new(),
        };
        report += &one_sided(&runs);
        let is_incomplete = runs.iter().any(|run| run.is_incomplete);
        if report.is_empty() {
            return match is_incomplete {
                true => Err(Error::Inconclusive),
                false => Ok(ExitCode::SUCCESS),
            };
        }
        if outcome.first.is_none() {
            let pairs = Counted(outcome.pairs, "record");
            report += &format!("The sites that both runs have agree, in {pairs}.\n");
        }
        if is_incomplete {
            report += "Some records were lost, held back or damaged, which may be the cause.\n";
        }
        match terminal::print(&report).map_err(Error::from) {
            Err(error) if !error.is_closed_pipe() => Err(error),
            _ => Ok(ExitCode::FAILURE),
        }
    }

    fn first(&mut self, runs: &[Run; 2], difference: Difference) -> Result<String> {
        let (mut head, mut lines, mut leaves) = (None, String::new(), Vec::new());
        for (run, number) in runs.iter().zip(difference.numbers) {
            let name = &run.dump.name;
            let Some(number) = number else {
                lines += &format!("  {name}: the thread logged no such record\n");
                continue;
            };
            let record = run.record(number, &mut self.filter)?;
            let message = one_line(format!("{record:.400}").trim_end());
            lines += &format!("  {name}: {}: {message}\n", record.site());
            leaves.push(leaf(&record, difference.leaf));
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
}

/// The label and value of a record's `number`-th leaf.
fn leaf(record: &Record, number: usize) -> Option<(String, Value)> {
    let (mut paths, mut count, mut found) = (Paths::default(), 0, None);
    paths.walk(record, |leaf| {
        if count == number {
            found = Some((leaf.id, leaf.index.to_vec(), leaf.value.clone()));
        }
        count += 1;
    });
    found.map(|(id, index, value)| (indexed(&paths.path(id).label, &index), value))
}

fn values(a: Option<&(String, Value)>, b: Option<&(String, Value)>) -> String {
    let label = one_line(a.or(b).map_or("", |leaf| &leaf.0));
    let shown =
        [a, b].map(|leaf| leaf.map_or("nothing".to_owned(), |leaf| format!("{:?}", leaf.1)));
    let mut line = format!("  {label}: {:.400} against {:.400}", shown[0], shown[1]);
    if let [Some(a), Some(b)] = [a, b].map(|leaf| as_float(&leaf?.1))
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

fn extent(outcome: &Outcome) -> String {
    format!(
        "In all, they differ in {} from {}.\n",
        Counted(outcome.differing_records, "record"),
        Counted(outcome.differing_threads, "thread")
    )
}

/// The sites and the fault that one run has and the other lacks.
fn one_sided([a, b]: &[Run; 2]) -> String {
    let mut report = String::new();
    for (run, other) in [(a, b), (b, a)] {
        let mut sites: Vec<_> = (run.sites.iter())
            .filter_map(|(key, site)| (!other.sites.contains_key(key)).then_some(site))
            .collect();
        sites.sort_by_key(|(site, _)| (site.file(), site.line()));
        for (site, count) in sites {
            let (name, count) = (&run.dump.name, Counted(*count, "record"));
            report += &format!("Only in {name}: {site} {:?}, {count}\n", site.format());
        }
        if let Some(fault) = run.fault.as_ref().filter(|_| run.fault != other.fault) {
            report += &format!("Only in {}: a fault ({fault})\n", run.dump.name);
        }
    }
    report
}
