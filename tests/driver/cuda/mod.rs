//! Tests of gprint's CUDA back end, and what they share.

mod attach;
mod capture;
mod crashes;
mod drops;
mod fake_itself;
mod filters;
mod kernels;
mod marks;
mod neighbours;
mod no_image;
pub mod oxide;
mod program;
mod resize;
mod settings;
mod silence;
mod sinks;
mod sync;
mod timeouts;
mod unusual;
mod wraps;

use std::process::Command;
use std::time::{Duration, Instant};

use gprint::sink::Capture;
use gprint::{Builder, Entry, Error, Fault, Logger, Loss, Memory, Notice};
use gprint_device::compat::thread;
use gprint_device::gprintln;

use crate::fake::{Context, Flag, Gpu, Module, Stream};

const PLACEMENTS: [Memory; 2] = [Memory::Mapped, Memory::Device];
const SMALLEST_RING: u64 = 64 << 10;
/// A time-out that is meant to run out.
const BRIEF: Duration = Duration::from_millis(20);
/// A time that only a hang takes.
const AGES: Duration = Duration::from_secs(100);

/// A logger's options, with patience enough for a loaded machine.
fn builder() -> Builder {
    Logger::builder()
        .ignore_environment()
        .ring_size(1 << 20)
        .patience(AGES)
}

/// A program with one attached module. The fields are dropped in this order.
struct Rig {
    logger: Logger,
    out: Capture,
    stream: Stream,
    module: Module,
    context: Context,
    gpu: Gpu,
}

impl Rig {
    fn new(builder: Builder) -> Self {
        let rig = Self::unattached(builder);
        rig.module.attach(&rig.logger).unwrap();
        rig
    }

    fn unattached(builder: Builder) -> Self {
        let (gpu, out) = (Gpu::new(), Capture::new());
        let context = gpu.context();
        Self {
            logger: builder.sink(out.clone()).build().unwrap(),
            out,
            stream: context.stream(),
            module: context.module(),
            context,
            gpu,
        }
    }

    fn start(&self, blocks: u32, threads: u32, kernel: impl Fn() + Send + Sync + 'static) {
        self.stream.launch(&self.module, blocks, threads, kernel);
    }

    fn sync(&self) -> Result<(), Error> {
        self.logger.sync(&self.stream)
    }

    fn run(
        &self,
        blocks: u32,
        threads: u32,
        kernel: impl Fn() + Send + Sync + 'static,
    ) -> Result<(), Error> {
        self.start(blocks, threads, kernel);
        self.sync()
    }

    /// Starts a kernel that logs "waiting", spins until the flag is raised, and logs "raised".
    /// Returns once it spins.
    fn hang(&self, stream: &Stream) -> Flag {
        let (flag, spins) = (Flag::default(), Flag::default());
        let flags = (flag.clone(), spins.clone());
        stream.launch(&self.module, 1, 1, move || {
            gprintln!("waiting");
            flags.1.raise();
            flags.0.wait();
            gprintln!("raised");
        });
        spins.wait();
        flag
    }
}

/// A kernel.
fn hi() {
    gprintln!("hi");
}

/// A kernel in which each thread logs its index.
fn numbered() {
    gprintln!("{}", thread::index_1d());
}

/// What `numbered` logged, in rising order.
fn numbers(out: &Capture) -> Vec<u32> {
    let mut numbers: Vec<u32> = out
        .text()
        .lines()
        .map(|line| line.parse().unwrap())
        .collect();
    numbers.sort_unstable();
    numbers
}

fn lost(out: &Capture) -> u64 {
    out.losses().iter().map(Loss::count).sum()
}

/// The faults that reached the sink.
fn faults(out: &Capture) -> Vec<Fault> {
    let fault = |notice| match notice {
        Notice::Fault(fault) => Some(fault),
        _ => None,
    };
    out.notices().into_iter().filter_map(fault).collect()
}

/// The messages and notices in a dump, or in all of it that is whole.
fn dumped(path: impl AsRef<std::path::Path>) -> Vec<String> {
    let text = |entry: Result<Entry, _>| match entry.unwrap() {
        Entry::Record(record) => Some(record.to_string()),
        Entry::Notice(notice) => Some(notice.to_string()),
        _ => None,
    };
    gprint::dump::Reader::open(path)
        .unwrap()
        .filter_map(text)
        .collect()
}

/// Each launch's name and number of records.
fn launches(out: &Capture) -> Vec<(String, usize)> {
    let records = out.records();
    let runs = records.chunk_by(|a, b| a.which_launch().arrival() == b.which_launch().arrival());
    runs.map(|run| (run[0].launch_name().unwrap_or("").to_owned(), run.len()))
        .collect()
}

#[track_caller]
fn fault_of(outcome: Result<(), Error>) -> Fault {
    match outcome {
        Err(Error::Fault(fault)) => fault,
        other => panic!("expected a fault, and got {other:?}"),
    }
}

#[track_caller]
fn assert_contains(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

#[track_caller]
fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < AGES, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Runs `body` in a process of its own with these variables, and gives its stderr. The process runs
/// the calling test again, so a test calls this once, before it does anything else.
fn stderr_of(variables: &[(&str, &str)], body: impl FnOnce()) -> String {
    const IS_CHILD: &str = "DRIVER_TEST_CHILD";
    if std::env::var_os(IS_CHILD).is_some() {
        body();
        std::process::exit(0);
    }
    let test = std::thread::current().name().unwrap().to_owned();
    let output = Command::new(std::env::current_exe().unwrap())
        .args([&test, "--exact", "--nocapture"])
        .env(IS_CHILD, "1")
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success(), "the child failed:\n{stderr}");
    stderr
}
