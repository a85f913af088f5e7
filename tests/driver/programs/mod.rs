//! Made-up programs. A seed gives a [`program::Program`], whose `script` lists every log call of
//! every thread. `host` runs it, and `oracle` judges what came out. See docs/testing.md.

mod endings;
mod entries;
mod host;
mod oracle;
mod program;
mod script;
mod sinks;

use std::ops::Range;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngAlgorithm, TestCaseError, TestRng, TestRunner};

use program::{BackEnd, Program};

const QUICK_SEEDS: Range<u64> = 0..150;
/// How long a line, a sink or a writer may take. Only a fault of gprint's takes so long.
const PATIENCE: Duration = Duration::from_secs(20);
/// A long run stops after so many failures.
const MAX_FAILURES: usize = 10;

/// `Err` says which promise was broken, and how.
type Verdict = Result<(), String>;

/// Fails the verdict with this message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}
use ensure;

#[test]
fn on_the_emulator() {
    run_seeds(BackEnd::Emulator);
}

#[test]
fn on_the_fake_driver() {
    run_seeds(BackEnd::FakeDriver);
}

#[test]
fn to_the_end_of_the_process() {
    if let Ok(seed) = std::env::var(endings::SEED).map(|seed| seed.parse().unwrap()) {
        let back_end = if seed % 5 == 0 {
            BackEnd::Emulator
        } else {
            BackEnd::FakeDriver
        };
        let program = program::programs(back_end).new_tree(&mut runner(seed));
        endings::run_to_the_end(seed, &program.unwrap().current());
    }
    let failure = |seed| Some(format!("seed {seed}: {}", endings::judge(seed).err()?));
    let failures: Vec<String> = seeds().filter_map(failure).take(MAX_FAILURES).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// `GPRINT_TEST_SEEDS` is a range such as `0..10000`, or one seed.
fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("GPRINT_TEST_SEEDS") else {
        return QUICK_SEEDS;
    };
    let number = |part: &str| {
        let parsed = part.trim().parse();
        parsed.unwrap_or_else(|_| {
            panic!("GPRINT_TEST_SEEDS is {text:?}; give a seed, or a range such as 0..10000")
        })
    };
    let seeds = match text.split_once("..") {
        Some((start, end)) => number(start)..number(end),
        None => number(&text)..number(&text) + 1,
    };
    assert!(
        !seeds.is_empty(),
        "GPRINT_TEST_SEEDS is {text:?}, which holds no seed"
    );
    seeds
}

fn run_seeds(back_end: BackEnd) {
    let (seeds, programs) = (seeds(), program::programs(back_end));
    if seeds.end - seeds.start == 1 {
        return examine(seeds.start, &programs);
    }
    let failure = |seed| {
        let program = programs.new_tree(&mut runner(seed)).unwrap().current();
        judge(&program)
            .err()
            .map(|broken| format!("seed {seed}: {broken}"))
    };
    let failures: Vec<String> = seeds.filter_map(failure).take(MAX_FAILURES).collect();
    assert!(
        failures.is_empty(),
        "{}\nSet GPRINT_TEST_SEEDS to one seed to see its program, shrunk.",
        failures.join("\n")
    );
}

/// Runs one seed's program many times, as its threads interleave anew in each run, and shrinks it
/// if it fails.
fn examine(seed: u64, programs: &impl Strategy<Value = Program>) {
    const RUNS: usize = 20;
    let mut runner = runner(seed);
    let program = programs.new_tree(&mut runner).unwrap();
    let test = |program| {
        (0..RUNS)
            .try_for_each(|_| judge(&program))
            .map_err(TestCaseError::fail)
    };
    if let Err(failure) = runner.run_one(program, test) {
        panic!("seed {seed}: {failure}");
    }
}

fn runner(seed: u64) -> TestRunner {
    let config = Config {
        failure_persistence: None,
        max_shrink_time: 30_000,
        ..Config::default()
    };
    let bytes = seed.to_le_bytes().repeat(4);
    TestRunner::new_with_rng(config, TestRng::from_seed(RngAlgorithm::ChaCha, &bytes))
}

/// Runs the program on a thread of its own, so that a hang or a panic is a verdict too.
fn judge(program: &Program) -> Verdict {
    let (program, (sender, verdict)) = (program.clone(), channel());
    std::thread::spawn(move || {
        sender.send(host::run(&program).and_then(|run| oracle::check(&run)))
    });
    verdict
        .recv_timeout(PATIENCE * 4)
        .unwrap_or_else(|error| match error {
            RecvTimeoutError::Timeout => Err("the program hung".into()),
            RecvTimeoutError::Disconnected => Err("the program panicked".into()),
        })
}
