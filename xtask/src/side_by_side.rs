//! Runs checks two at a time, each in a process of its own. Much of a check, such as a download or the
//! compilation of one large crate, keeps only one core busy.

use std::io::{Read, Seek, Write};
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;

use anyhow::Result;

/// How a check ended.
pub struct Outcome<'a> {
    pub name: &'a str,
    pub has_failed: bool,
    /// Its line in the summary.
    pub line: String,
}

/// Starts the checks in this order.
pub fn run<'a>(names: &[&'a str]) -> Result<Vec<Outcome<'a>>> {
    let (xtask, waiting) = (std::env::current_exe()?, Mutex::new(names.iter()));
    let work = || -> Result<Vec<_>> {
        std::iter::from_fn(|| waiting.lock().ok()?.next())
            .map(|name| run_one(&xtask, name))
            .collect()
    };
    std::thread::scope(|scope| {
        let (other, own) = (scope.spawn(work), work());
        let other = other
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        Ok(own?.into_iter().chain(other?).collect())
    })
}

fn run_one<'a>(xtask: &Path, name: &'a str) -> Result<Outcome<'a>> {
    eprintln!("== {name} starts");
    let (mut file, mut output) = (tempfile::tempfile()?, Vec::new());
    let mut check = Command::new(xtask);
    check.args(["test", name]).stdout(file.try_clone()?);
    let status = check.stderr(file.try_clone()?).status()?;
    file.rewind()?;
    file.read_to_end(&mut output)?;
    let output = String::from_utf8_lossy(&output);
    write!(std::io::stderr().lock(), "\n== {name}\n{output}")?;
    let line = output
        .lines()
        .rfind(|line| line.starts_with(&format!("{name:9}")));
    Ok(Outcome {
        name,
        has_failed: !status.success(),
        line: line.map_or_else(|| format!("{name:9}         FAILED: {status}"), Into::into),
    })
}
