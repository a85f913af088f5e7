//! `gprint diff`: the first value at which two runs differ.
//!
//! A run is, for each GPU, launch and thread, the calls that it reached and their values. Launches that
//! log nothing count, in the numbers of the others.

mod allowed;
mod calls;
mod faults;
mod judge;
mod keyed;
mod launches;
mod matching;
mod outcome;
mod report;
mod run;
mod segment;
mod side;
mod sorter;
mod survey;
mod threads;

use std::path::PathBuf;
use std::process::ExitCode;

use self::allowed::Allowed;
use self::judge::Judge;
use self::keyed::Keyed;
use self::launches::Launches;
use self::report::Report;
use self::run::{Missing, Run};
use self::survey::Survey;
use crate::error::{Error, Result};
use crate::filter::Filter;
use crate::input::Dump;
use crate::terminal;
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
    /// Pair a call's records by these arguments, and not by launch and thread: `row,column`
    #[arg(
        long,
        value_name = "NAMES",
        value_delimiter = ',',
        conflicts_with = "strict_order"
    )]
    key: Vec<String>,
    #[command(flatten)]
    allowed: Allowed,
    #[command(flatten)]
    filter: Filter,
}

impl Diff {
    /// Opens the dumps, and pairs their calls.
    fn survey(&self) -> Result<([Dump; 2], [Survey; 2], Launches)> {
        let (mut a, mut b) = (Dump::open(&self.a, false)?, Dump::open(&self.b, false)?);
        a.keep().and_then(|()| b.keep())?;
        let mut launches = Launches::default();
        let mut surveys = [
            Survey::of(&a, &self.filter, 0, &mut launches)?,
            Survey::of(&b, &self.filter, 1, &mut launches)?,
        ];
        calls::pair(&mut surveys);
        Ok(([a, b], surveys, launches))
    }

    /// Pairs the launches too, and sorts both runs by them.
    fn read(&self, unseen: &mut Unseen) -> Result<[Run; 2]> {
        let ([a, b], surveys, launches) = self.survey()?;
        // A program with one GPU may have run on any, or on the emulator.
        let [places_a, places_b] = launches.pair(surveys.iter().any(|survey| survey.gpu_count > 1));
        let [survey_a, survey_b] = surveys;
        let mut filter_b = self.filter.clone();
        filter_b.picked_partners = places_b.picked_partners(&places_a);
        let mut runs = [
            Run::read((a, survey_a, places_a), &self.filter, unseen)?,
            Run::read((b, survey_b, places_b), &filter_b, unseen)?,
        ];
        // What only the other run has may have been hidden by this one's own filters.
        for side in [0, 1] {
            let [own, other] = [side, 1 - side].map(|side| &runs[side].found.filtered);
            if own.run_was_filtered && !other.run_was_filtered && own.passed != other.passed {
                runs[side].found.missing = runs[side].found.missing.max(Missing::Ends);
                unseen.filtered_unlike();
            }
        }
        // A launch that one run's fault cut short may not have begun before the other's.
        if let [Some(a), Some(b)] = runs.each_mut().map(|run| run.found.first_cut.as_mut()) {
            *a = u64::min(*a, *b);
            *b = *a;
        }
        Ok(runs)
    }

    fn execute_by_key(self) -> Result<ExitCode> {
        let (dumps, surveys, _) = self.survey()?;
        let names = &Vec::from_iter(self.key.iter().map(|name| name.trim().to_owned()));
        let keyed = Keyed {
            names,
            dumps,
            surveys,
            tolerance: self.allowed.into(),
        };
        match keyed.compare(&self.filter)? {
            (differences, doubts) if !differences.is_empty() => {
                tell(differences, doubts).map(|()| ExitCode::FAILURE)
            }
            (_, doubts) if !doubts.is_empty() => Err(Error::Inconclusive(doubts.join(", and "))),
            _ => Ok(ExitCode::SUCCESS),
        }
    }

    pub fn execute(mut self) -> Result<ExitCode> {
        if !self.key.is_empty() {
            return self.execute_by_key();
        }
        self.filter.picks_any_value = true;
        let mut unseen = Unseen::default();
        let runs = self.read(&mut unseen)?;
        self.filter.check()?;
        let judge = Judge {
            tolerance: self.allowed.into(),
            record_by_record: self.filter.record_by_record,
        };
        let outcome = matching::compare(&runs, judge)?;
        let mut report = Report::new(&runs, &outcome, judge.tolerance)?;
        for change in report.reorderings {
            if self.strict_order {
                report.differences += &format!("{change}.\n");
            } else {
                let change = format!("{change}; --strict-order counts that as a difference.");
                change.lines().for_each(terminal::warn);
            }
        }
        let doubts = Vec::from_iter(unseen.reasons().chain(report.doubts));
        if report.differences.is_empty() {
            let [a, b] = runs.map(|run| run.found.filtered);
            return if a.passed + b.passed == 0 && a.seen + b.seen > 0 {
                Err(Error::NothingCompared)
            } else if a.seen + b.seen == 0 && (a.run_was_filtered || b.run_was_filtered) {
                Err(Error::AllHidden)
            } else if !doubts.is_empty() {
                Err(Error::Inconclusive(doubts.join(", and ")))
            } else {
                Ok(ExitCode::SUCCESS)
            };
        }
        tell(report.differences, doubts)?;
        let may_be_misaligned = runs.iter().any(|run| run.found.missing == Missing::Any);
        match may_be_misaligned && !report.faults_differ {
            true => Err(Error::Misaligned),
            false => Ok(ExitCode::FAILURE),
        }
    }
}

fn tell(mut differences: String, doubts: Vec<String>) -> Result<()> {
    differences.extend(
        doubts
            .iter()
            .map(|doubt| format!("Not all could be compared: {doubt}.\n")),
    );
    match terminal::print(&differences).map_err(Error::from) {
        Err(error) if !error.is_closed_pipe() => Err(error),
        _ => Ok(()),
    }
}
