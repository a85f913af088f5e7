//! The viewer of gprint's dumps. It needs no CUDA.
//!
//! The library serves the `gprint` program and gprint's Python package, and may change in any release.

mod condition;
mod diff;
mod error;
mod export;
mod filter;
mod input;
mod leaves;
mod runs;
mod show;
mod stats;
mod terminal;
mod unseen;
mod workers;

use std::process::ExitCode;

use clap::Parser;

pub use self::error::Error;
pub use self::export::{Call, Cells, Column, Group, HeatMap};
pub use self::runs::Runs;

/// Reads the dumps that a program writes when run with GPRINT_DUMP=run.gplog
#[derive(Parser)]
#[command(name = "gprint", version)]
enum Command {
    /// Print the run's text
    Show(show::Show),
    /// For each call site, the count and each argument's min, max, mean and NaNs
    Stats(stats::Stats),
    /// Find the first value at which two runs differ; exits with 0 if none does, 1 if one does, 2 if it can't tell
    Diff(diff::Diff),
    /// Write records as JSON Lines, CSV or Parquet, or saved arrays as .npy, .mat or PNG
    Export(export::Export),
}

/// The exit status of a command that could not do its work, as in the system's `diff` and `grep`.
const TROUBLE: u8 = 2;

/// Runs the command line.
pub fn main() -> ExitCode {
    let command = Command::parse();
    let outcome = workers::start().and_then(|()| match command {
        Command::Show(show) => show.execute().map(|()| ExitCode::SUCCESS),
        Command::Stats(stats) => stats.execute().map(|()| ExitCode::SUCCESS),
        Command::Diff(diff) => diff.execute(),
        Command::Export(export) => export.execute().map(|()| ExitCode::SUCCESS),
    });
    outcome.unwrap_or_else(|error| {
        if error.is_closed_pipe() {
            return ExitCode::SUCCESS;
        }
        terminal::warn(error);
        ExitCode::from(TROUBLE)
    })
}
