//! Checks what this process prints, through Rust's stdout or C's.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::sync::LazyLock;

use anyhow::{Result, ensure};

use crate::child::{note, sample};
use crate::text::Digest;
use crate::work::{rate, repeat, wall_time};

/// CUDA's printf leaves its text in C's buffer.
pub fn flush_c() {
    // SAFETY: a null stream means all of them.
    unsafe { libc::fflush(std::ptr::null_mut()) };
}

fn point_at(file: &File) -> Result<()> {
    // SAFETY: both descriptors are open, and stdout stays so.
    let status = unsafe { libc::dup2(file.as_raw_fd(), libc::STDOUT_FILENO) };
    ensure!(status >= 0, io::Error::last_os_error());
    Ok(())
}

/// Runs with stdout in a file, and checks all that it holds then.
pub fn checked<T>(expected: Digest, run: impl FnOnce() -> Result<T>) -> Result<T> {
    let null = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let mut file = tempfile::tempfile()?;
    point_at(&file)?;
    let outcome = run();
    point_at(&null)?;
    let outcome = outcome?;
    let (mut text, mut digest) = (Vec::new(), Digest::default());
    file.rewind()?;
    file.read_to_end(&mut text)?;
    digest.add(&text);
    digest.check(expected).map(|()| outcome)
}

/// All that the process has passed to `write`.
fn bytes_written() -> Option<u64> {
    let counters = fs::read_to_string("/proc/self/io").ok()?;
    let mut lines = counters.lines();
    lines.find_map(|line| line.strip_prefix("wchar: ")?.parse().ok())
}

/// Times a run that should write `bytes` to /dev/null. The count is a lower bound, since the
/// driver makes small writes of its own.
pub fn timed(bytes: u64, run: impl FnOnce() -> Result<()>) -> Result<f64> {
    static COUNTS: LazyLock<bool> = LazyLock::new(|| {
        let before = bytes_written();
        let counts = io::stdout().write_all(b"\n").is_ok() && bytes_written() > before;
        if !counts {
            note("this system does not count bytes written, so runs to /dev/null are unchecked");
        }
        counts
    });
    let before = COUNTS.then(bytes_written).flatten();
    let seconds = wall_time(run)?;
    if let Some((before, after)) = before.zip(bytes_written()) {
        let written = after - before;
        ensure!(written >= bytes, "{written} of {bytes} bytes were written");
    }
    Ok(seconds)
}

/// Samples the rate at which `run` prints to /dev/null, after one run whose text is checked.
pub fn text_rate(row: &str, expected: Digest, run: impl Fn() -> Result<()>) -> Result<()> {
    checked(expected, &run)?;
    repeat(|| timed(expected.bytes, &run).map(|time| sample(row, rate(expected.lines, time))))
}

/// Gives the microseconds of `bare` and what `print` adds to them, for each round of both.
pub fn latencies(
    line: Digest,
    bare: impl Fn() -> Result<()>,
    print: impl Fn() -> Result<()>,
) -> Result<Vec<(f64, f64)>> {
    const LAUNCHES: u32 = 200;
    let all = (0..LAUNCHES).fold(Digest::default(), |all, _| all.plus(line));
    let bare = || (0..LAUNCHES).try_for_each(|_| bare());
    let print = || (0..LAUNCHES).try_for_each(|_| print());
    bare()?;
    checked(all, print)?;
    let round = |_| {
        let each = |seconds| seconds * 1e6 / f64::from(LAUNCHES);
        let (bare, print) = (each(wall_time(bare)?), each(timed(all.bytes, print)?));
        Ok((bare, print - bare))
    };
    (0..21).map(round).collect()
}
