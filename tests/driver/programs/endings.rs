//! Made-up programs that end their process where they would have dropped the logger.
//!
//! Each runs in a child. The oracle runs there too, when gprint drops the last sink.

use std::io::{self, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use gprint::{Record, Sink};

use super::program::Program;
use super::{Verdict, ensure, host, oracle};

/// In a child, its seed.
pub const SEED: &str = "GPRINT_TEST_ENDING_SEED";
const PASSED: &str = "the oracle is content";

/// The signal that ends this seed's process, or 0 for `exit`.
fn signal_of(seed: u64) -> i32 {
    use libc::{SIGABRT, SIGHUP, SIGINT, SIGSEGV, SIGTERM};
    [0, SIGABRT, SIGINT, SIGTERM, SIGHUP, SIGSEGV][seed as usize % 6]
}

/// A sink that calls its function when the logger closes.
pub struct Last(pub Option<Box<dyn FnOnce() + Send>>);

impl Sink for Last {
    fn record(&mut self, _: &Record) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Last {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(|call| call());
    }
}

pub fn run_to_the_end(seed: u64, program: &Program) -> ! {
    let end = || {
        let no_core = libc::rlimit {
            rlim_cur: 0,
            rlim_max: 0,
        };
        // SAFETY: the write faults, which is its purpose.
        unsafe {
            libc::setrlimit(libc::RLIMIT_CORE, &no_core);
            match signal_of(seed) {
                0 => std::process::exit(3),
                libc::SIGABRT => std::process::abort(),
                libc::SIGSEGV => std::ptr::without_provenance_mut::<u64>(8).write_volatile(1),
                signal => _ = libc::raise(signal),
            }
        }
    };
    host::run_until(program, &end, |run| {
        let verdict = run.and_then(|run| oracle::check(&run));
        #[expect(clippy::explicit_write, reason = "libtest would capture `println!`")]
        writeln!(io::stdout(), "{}", verdict.err().unwrap_or(PASSED.into())).unwrap();
    })
}

/// Runs the calling test again for this seed.
pub fn judge(seed: u64) -> Verdict {
    let test = std::thread::current().name().unwrap().to_owned();
    let mut child = Command::new(std::env::current_exe().unwrap());
    let folder = tempfile::tempdir().unwrap();
    child
        .args([&test, "--exact", "--nocapture"])
        .env(SEED, seed.to_string());
    let output = child.env("TMPDIR", folder.path()).output().unwrap();
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    let signal = output
        .status
        .signal()
        .or((output.status.code() == Some(3)).then_some(0));
    ensure!(
        signal == Some(signal_of(seed)) && stdout.contains(PASSED),
        "it ended with {}:\n{stdout}\n{stderr}",
        output.status
    );
    Ok(())
}
