//! Tests in processes of their own: this program again, asked for the one test.

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{Condvar, Mutex};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

/// In a child, the number of its case.
const CASE: &str = "GPRINT_TEST_CASE";
/// Ends what libtest writes to a child's stdout.
const START: &str = "-- the test starts --\n";

#[cfg(feature = "gpu")]
pub fn is_child() -> bool {
    env::var_os(CASE).is_some()
}

/// How long a test may take before it counts as hung.
pub fn deadline() -> Duration {
    let default = if super::GPU { 40 } else { 300 };
    let seconds = env::var("GPRINT_TEST_DEADLINE").map_or(default, |text| {
        text.parse()
            .expect("GPRINT_TEST_DEADLINE is a number of seconds")
    });
    Duration::from_secs(seconds)
}

/// Runs a test in a process of its own.
pub fn isolated(test: impl FnOnce()) {
    Children::one().run(|_| test());
}

/// What a child wrote.
pub struct Output {
    pub stdout: String,
    pub stderr: String,
    pub status: ExitStatus,
    /// The folder in which it ran.
    pub folder: tempfile::TempDir,
}

/// The processes of one test, which run side by side. A test can have only one such set.
pub struct Children {
    /// The variables of each.
    cases: Vec<Vec<(String, String)>>,
    stdout_lines: usize,
    seats: usize,
    may_die: bool,
}

impl Children {
    pub fn new(count: usize) -> Self {
        Self {
            cases: vec![Vec::new(); count],
            stdout_lines: usize::MAX,
            seats: 1,
            may_die: false,
        }
    }

    pub fn one() -> Self {
        Self::new(1)
    }

    /// One child for each set of variables.
    pub fn with_variables(cases: &[&[(&str, &str)]]) -> Self {
        let owned = |&(name, value): &(&str, &str)| (name.to_owned(), value.to_owned());
        Self {
            cases: cases
                .iter()
                .map(|case| case.iter().map(owned).collect())
                .collect(),
            ..Self::one()
        }
    }

    /// Closes stdout after this many lines, as `head` does.
    pub fn head(self, stdout_lines: usize) -> Self {
        Self {
            stdout_lines,
            ..self
        }
    }

    /// A child may end with any status.
    pub fn dying(self) -> Self {
        Self {
            may_die: true,
            ..self
        }
    }

    /// No other child runs meanwhile. A GPU runs one process at a time, in slices.
    pub fn exclusive(self) -> Self {
        Self {
            seats: Seats::total(),
            ..self
        }
    }

    /// Calls `test` in each child with the child's number, and fails unless all return.
    pub fn run(self, test: impl FnOnce(usize)) -> Vec<Output> {
        if let Ok(case) = env::var(CASE) {
            print!("{START}");
            test(case.parse().unwrap());
            std::process::exit(0);
        }
        #[cfg(feature = "gpu")]
        super::gpu::warm_cache();
        let current = thread::current();
        let (this, name) = (
            &self,
            current.name().expect("libtest names a test's thread"),
        );
        let outcomes: Vec<_> = thread::scope(|scope| {
            let spawn = |case| scope.spawn(move || this.run_case(name, case));
            let waiters: Vec<_> = (0..self.cases.len()).map(spawn).collect();
            waiters
                .into_iter()
                .map(|waiter| waiter.join().unwrap())
                .collect()
        });
        let failures: Vec<_> = outcomes
            .iter()
            .filter_map(|outcome| outcome.as_ref().err())
            .collect();
        if !failures.is_empty() {
            failures
                .iter()
                .take(2)
                .for_each(|failure| eprintln!("{failure}"));
            let endings: Vec<_> = failures
                .iter()
                .filter_map(|failure| failure.lines().next())
                .collect();
            panic!("of {} children:\n{}", outcomes.len(), endings.join("\n"));
        }
        outcomes.into_iter().flatten().collect()
    }

    fn run_case(&self, name: &str, case: usize) -> Result<Output, String> {
        let _seats = Seats::take(self.seats);
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new(env::current_exe().unwrap());
        for (variable, _) in env::vars_os() {
            let text = variable.to_string_lossy();
            if text.starts_with("GPRINT_") && !text.starts_with("GPRINT_TEST_") {
                command.env_remove(&variable);
            }
        }
        let mut child = command
            .args([name, "--exact", "--nocapture", "--include-ignored"])
            .env(CASE, case.to_string())
            .envs(self.cases[case].iter().cloned())
            .current_dir(&folder)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let (stdout, mut stderr) = (child.stdout.take().unwrap(), child.stderr.take().unwrap());
        let (start, lines) = (Instant::now(), self.stdout_lines);
        let stdout = thread::spawn(move || after_start(stdout, lines));
        let stderr = thread::spawn(move || {
            let mut bytes = Vec::new();
            stderr.read_to_end(&mut bytes).unwrap();
            String::from_utf8_lossy(&bytes).into_owned()
        });
        let failure = loop {
            match child.try_wait().unwrap() {
                Some(status) => {
                    break (!status.success() && !self.may_die)
                        .then(|| format!("ended with {status}"));
                }
                None if start.elapsed() > deadline() => {
                    let threads = threads_of(child.id());
                    child.kill().unwrap();
                    child.wait().unwrap();
                    break Some(format!(
                        "was still running after {:?}: {threads}",
                        deadline()
                    ));
                }
                None => thread::sleep(Duration::from_millis(5)),
            }
        };
        let (stdout, stderr) = (stdout.join().unwrap(), stderr.join().unwrap());
        let failure = failure.or(stdout.is_none().then(|| "never started the test".into()));
        let stdout = stdout.unwrap_or_default();
        match failure {
            None => Ok(Output {
                stdout,
                stderr,
                status: child.wait().unwrap(),
                folder,
            }),
            Some(failure) => Err(format!(
                "child {case} {:?} {failure}\n-- its stdout ends:\n{}\n-- its stderr ends:\n{}",
                self.cases[case],
                ending(&stdout, 5),
                ending(&stderr, 30)
            )),
        }
    }
}

/// On Linux, each thread's name and what it waits for. That tells our hang from the driver's.
fn threads_of(process: u32) -> String {
    let tasks = fs::read_dir(format!("/proc/{process}/task")).into_iter();
    let describe = |task: fs::DirEntry| {
        let read = |name| fs::read_to_string(task.path().join(name)).unwrap_or_default();
        format!("{} in {}", read("comm").trim(), read("wchan"))
    };
    let threads: Vec<_> = tasks.flatten().flatten().map(describe).collect();
    threads.join(", ")
}

fn after_start(stdout: impl Read, most_lines: usize) -> Option<String> {
    let mut lines = BufReader::new(stdout)
        .lines()
        .map(|line| line.unwrap() + "\n");
    lines.find(|line| line.ends_with(START))?;
    Some(lines.take(most_lines).collect())
}

fn ending(text: &str, lines: usize) -> String {
    let kept = text
        .lines()
        .skip(text.lines().count().saturating_sub(lines));
    kept.map(|line| format!("{line:.300}"))
        .collect::<Vec<_>>()
        .join("\n")
}

/// Keeps the children of all tests together to about one for each core.
struct Seats(usize);

static TAKEN: Mutex<usize> = Mutex::new(0);
static FREED: Condvar = Condvar::new();

impl Seats {
    /// The driver makes and ends contexts one at a time, so more would only wait nearer the deadline.
    fn total() -> usize {
        thread::available_parallelism()
            .map_or(2, usize::from)
            .clamp(2, 8)
    }

    fn take(count: usize) -> Self {
        let is_short = |taken: &mut usize| *taken + count > Self::total();
        *FREED.wait_while(TAKEN.lock().unwrap(), is_short).unwrap() += count;
        Self(count)
    }
}

impl Drop for Seats {
    fn drop(&mut self) {
        *TAKEN.lock().unwrap() -= self.0;
        FREED.notify_all();
    }
}
