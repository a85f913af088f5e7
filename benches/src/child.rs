//! Runs measurements in child processes, so that one that crashes or hangs costs no other.
//!
//! A child's stdout is /dev/null. It reports on stderr, where gprint's notices go too.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

pub const FLAG: &str = "--child";
const SAMPLE: &str = "@sample ";
const NOTE: &str = "@note ";
const DONE: &str = "@done";
const TIME_LIMIT: Duration = Duration::from_secs(30);

pub struct Measurement {
    pub name: &'static str,
    /// Which way of running it this is, where the best of several counts.
    pub setting: String,
    /// It changes its context for good, so it needs a process to itself.
    pub alone: bool,
    /// It loses records on purpose. In any other, a notice from gprint is a failure.
    pub overflows: bool,
    pub time_limit: Duration,
    pub run: Box<dyn Fn() -> Result<()>>,
}

impl Measurement {
    pub fn new(name: &'static str, run: impl Fn() -> Result<()> + 'static) -> Self {
        Self {
            name,
            setting: String::new(),
            alone: false,
            overflows: false,
            time_limit: TIME_LIMIT,
            run: Box::new(run),
        }
    }

    fn id(&self) -> String {
        format!("{} {}", self.name, self.setting).trim().to_owned()
    }
}

#[derive(Default)]
pub struct Outcome {
    pub name: &'static str,
    pub setting: String,
    /// By row.
    pub samples: BTreeMap<String, Vec<f64>>,
    pub notes: Vec<String>,
    pub failure: Option<String>,
}

/// In a child, reports one sample of a row.
pub fn sample(row: &str, value: f64) {
    eprintln!("{SAMPLE}{row} {value}");
}

/// In a child, adds a remark below the table.
#[cfg(feature = "gpu")]
pub fn note(text: &str) {
    eprintln!("{NOTE}{text}");
}

/// The child's side. It ends at the first failure, as a CUDA context may not outlive one.
pub fn serve(measurements: &[Measurement], ids: &[&str]) -> Result<()> {
    for id in ids {
        let measurement = measurements.iter().find(|known| known.id() == *id);
        (measurement.context("no such measurement")?.run)()?;
        eprintln!("{DONE}");
    }
    Ok(())
}

/// Gives an outcome for each. Starting CUDA is slow, so they share a child where they can.
pub fn measure(measurements: &[Measurement]) -> Result<Vec<Outcome>> {
    let mut outcomes = Vec::new();
    while let Some(group) = measurements[outcomes.len()..]
        .chunk_by(|a, b| !a.alone && !b.alone)
        .next()
    {
        let mut child = Command::new(std::env::current_exe()?)
            .arg(FLAG)
            .args(group.iter().map(Measurement::id))
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()?;
        let stderr = BufReader::new(child.stderr.take().context("the child has no stderr")?);
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            let mut lines = stderr.lines().map_while(Result::ok);
            lines.try_for_each(|line| sender.send(line))
        });
        for measurement in group {
            let start = Instant::now();
            let outcome = listen(measurement, &lines);
            eprintln!("{}: {:.1?}", measurement.id(), start.elapsed());
            let failed = outcome.failure.is_some();
            outcomes.push(outcome);
            if failed {
                child.kill()?;
                break;
            }
        }
        child.wait()?;
    }
    Ok(outcomes)
}

fn listen(measurement: &Measurement, lines: &Receiver<String>) -> Outcome {
    let mut outcome = Outcome {
        name: measurement.name,
        setting: measurement.setting.clone(),
        ..Outcome::default()
    };
    let (start, mut said) = (Instant::now(), Vec::new());
    let limit = measurement.time_limit;
    let is_done = loop {
        let line = match lines.recv_timeout(limit.saturating_sub(start.elapsed())) {
            Ok(line) if line == DONE => break true,
            Ok(line) => line,
            Err(RecvTimeoutError::Timeout) => {
                said.push(format!("it was stopped after {limit:?}"));
                break false;
            }
            Err(RecvTimeoutError::Disconnected) => {
                said.push("(its process ended)".to_owned());
                break false;
            }
        };
        if let Some((row, value)) = parse_sample(&line) {
            outcome.samples.entry(row.into()).or_default().push(value);
        } else if let Some(note) = line.strip_prefix(NOTE) {
            outcome.notes.push(note.to_owned());
        } else {
            said.push(line);
        }
    };
    let has_notice = said.iter().any(|line| line.starts_with("gprint:"));
    if !is_done || has_notice && !measurement.overflows {
        outcome.failure = Some(said.join(" "));
    }
    outcome
}

fn parse_sample(line: &str) -> Option<(&str, f64)> {
    let (row, value) = line.strip_prefix(SAMPLE)?.split_once(' ')?;
    Some((row, value.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_notice_or_an_early_end_is_a_failure() {
        let hear = |said: &[&str]| {
            let (sender, lines) = mpsc::channel();
            said.iter()
                .for_each(|line| sender.send(line.to_string()).unwrap());
            drop(sender);
            listen(&Measurement::new("m", || Ok(())), &lines)
        };
        let whole = hear(&["@sample a 1.5", "@sample a 2", DONE]);
        assert_eq!(whole.samples["a"], [1.5, 2.0]);
        assert_eq!(whole.failure, None);
        assert!(hear(&["gprint: 1 record lost", DONE]).failure.is_some());
        assert!(hear(&["@sample a 1.5"]).failure.is_some());
    }
}
