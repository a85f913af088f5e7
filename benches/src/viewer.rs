//! The viewer's commands, beside `md5sum` on the same dump. They need no GPU.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use gprint::Logger;
use gprint_device::compat::thread;
use gprint_device::gprintln;
use tempfile::TempDir;

use crate::child::{Measurement, sample};
use crate::work::{BLOCK, input};

/// How many records each launch logs.
const LAUNCH_RECORDS: u32 = 1_000_000;

/// Each row's name and arguments. `diff` exits with 0 only if it has seen all of both runs.
const COMMANDS: [(&str, &str); 4] = [
    ("stats", "stats a"),
    ("show", "show a"),
    ("parquet", "export a -o a.parquet"),
    ("diff", "diff a b"),
];

pub fn measurements() -> [Measurement; 2] {
    // A child's peak memory starts at its parent's, so that must be a fresh process.
    let slow = |name, run: fn() -> Result<()>| Measurement {
        alone: true,
        time_limit: Duration::from_secs(300),
        ..Measurement::new(name, run)
    };
    [slow("viewer", time), slow("viewer-memory", memory)]
}

/// The viewer is beside this program, or in a bundle's folder for it.
fn viewer() -> Result<PathBuf> {
    let own = std::env::current_exe()?;
    let mut paths = ["gprint", "../viewer/gprint"]
        .map(|path| own.with_file_name(path))
        .into_iter();
    (paths.find(|path| path.is_file())).context(
        "the viewer is missing; use `cargo xtask bench`, or `cargo xtask bundle benches viewer`",
    )
}

fn record(dump: &Path, launches: u32) -> Result<()> {
    let x = input(LAUNCH_RECORDS);
    let logger = Logger::builder().ignore_environment().dump(dump).build()?;
    let kernel = || {
        let i = thread::index_1d();
        if let Some(&x) = x.get(i as usize) {
            gprintln!("i={i} x={x}");
        }
    };
    for _ in 0..launches {
        // SAFETY: the kernel only reads.
        unsafe { logger.emulate(LAUNCH_RECORDS.div_ceil(BLOCK), BLOCK, kernel) }?;
    }
    Ok(())
}

/// What all the finished children have used: their CPU seconds, and the greatest peak in MiB.
fn used_by_children() -> Result<(f64, f64)> {
    // SAFETY: `rusage` is all integers, for which zeros are valid.
    let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
    // SAFETY: it only writes `usage`.
    let status = unsafe { libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage) };
    ensure!(status == 0, std::io::Error::last_os_error());
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let cpu = seconds(usage.ru_utime) + seconds(usage.ru_stime);
    Ok((cpu, usage.ru_maxrss as f64 / 1024.0))
}

/// Returns the CPU and wall seconds. The viewer tells of any missing record on stderr, which fails it.
fn run(program: &Path, arguments: &str, folder: &TempDir) -> Result<(f64, f64)> {
    let mut command = Command::new(program);
    command.args(arguments.split(' ')).current_dir(folder);
    let (start, (before, _)) = (Instant::now(), used_by_children()?);
    let status = command.stdout(Stdio::null()).status()?;
    ensure!(status.success(), "{command:?} ended with {status}");
    Ok((
        used_by_children()?.0 - before,
        start.elapsed().as_secs_f64(),
    ))
}

fn time() -> Result<()> {
    let (viewer, folder) = (viewer()?, TempDir::new()?);
    for name in ["a", "b"] {
        record(&folder.path().join(name), 10)?;
    }
    for _ in 0..5 {
        let (md5sum, _) = run(Path::new("md5sum"), "a", &folder)?;
        for (row, arguments) in COMMANDS {
            // Replacing a file would wait for the disk.
            let _ = std::fs::remove_file(folder.path().join("a.parquet"));
            let (cpu, wall) = run(&viewer, arguments, &folder)?;
            sample(row, cpu / md5sum);
            sample(&format!("{row}-wall"), 100.0 * wall / cpu);
        }
    }
    Ok(())
}

fn memory() -> Result<()> {
    let (viewer, folder) = (viewer()?, TempDir::new()?);
    record(&folder.path().join("a"), 100)?;
    std::fs::hard_link(folder.path().join("a"), folder.path().join("b"))?;
    for (_, arguments) in COMMANDS {
        run(&viewer, arguments, &folder)?;
    }
    sample("viewer-memory", used_by_children()?.1);
    Ok(())
}
