//! A record whose call was reached comes out, whatever its thread or another does next.

use std::hint::black_box;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::time::Duration;

use gprint::emulator::capture;
use gprint::sink::Capture;
use gprint::{FaultKind, Overflow};
use gprint_device::compat::thread::{first, index, nanosleep, sync_threads};
use gprint_device::{gassert, gprintln};

use crate::harness::{Children, Flag, assert_contains, builder, isolated, lost, wait_until};

/// Three fragments.
const LONG: &[u64] = &[7; 140];

/// Thread 0 logs a short line, and thread 1 a long one.
fn log_two_lines() {
    match index() {
        0 => gprintln!("len=1"),
        1 => gprintln!("{:?}", LONG),
        _ => {}
    }
}

fn two_lines() -> String {
    format!("len=1\n{LONG:?}\n")
}

fn sorted(text: &str) -> Vec<&str> {
    crate::harness::sorted_lines(text)
}

#[test]
fn a_line_before_another_thread_s_panic_or_assert() {
    let endings: [fn(); 2] = [|| _ = [0][black_box(1)], || gassert!(false)];
    for (end, kind) in endings
        .into_iter()
        .zip([FaultKind::Panic, FaultKind::Assert])
    {
        let kernel = || {
            log_two_lines();
            if index() == 2 {
                end();
            }
        };
        // SAFETY: the kernel touches no memory.
        let failed = unsafe { capture(1, 32, kernel) }.unwrap_err();
        assert_eq!(failed.error().fault().unwrap().kind(), kind);
        assert_eq!(failed.output().text(), two_lines());
    }
}

#[test]
fn every_call_that_was_reached_before_a_panic_is_delivered_or_counted() {
    for overflow in [Overflow::Wait, Overflow::KeepLast] {
        let (out, reached) = (Capture::new(), AtomicU32::new(0));
        let small = builder().ring_size(64 << 10).overflow(overflow);
        let logger = small.sink(out.clone()).build().unwrap();
        let kernel = || {
            for round in 0..50 {
                assert!((index(), round) != (75, 30));
                reached.fetch_add(1, Relaxed);
                gprintln!("{:?}", &LONG[..(index() + round) as usize % 3 * 70]);
            }
        };
        // SAFETY: the kernel touches only an atomic.
        unsafe { logger.emulate(4, 40, kernel) }.unwrap_err();
        let losses: u64 = out.losses().iter().map(gprint::Loss::count).sum();
        assert_eq!(
            out.records().len() as u64 + losses,
            reached.into_inner().into()
        );
        assert!(overflow != Overflow::Wait || lost(&out.losses()) == 0);
    }
}

#[test]
fn a_line_before_the_warp_spins_on_a_host_flag() {
    let (out, flag) = (Capture::new(), AtomicBool::new(false));
    let logger = builder().sink(out.clone()).build().unwrap();
    let kernel = || {
        log_two_lines();
        while !flag.load(Relaxed) {
            std::thread::sleep(Duration::from_millis(1));
        }
    };
    isolated(|| {
        std::thread::scope(|scope| {
            scope.spawn(|| {
                wait_until("the lines", || sorted(&out.text()) == sorted(&two_lines()));
                flag.store(true, Relaxed);
            });
            // SAFETY: the kernel touches only an atomic.
            unsafe { logger.emulate(1, 32, kernel) }.unwrap();
        });
        assert_eq!(sorted(&out.text()), sorted(&two_lines()));
    });
}

#[test]
fn a_time_out_knows_of_a_line_before_a_spin() {
    isolated(|| {
        let flag = Flag::new();
        let logger = builder()
            .timeout(Duration::from_secs(2))
            .sink(flag)
            .build()
            .unwrap();
        // SAFETY: the flag is never freed.
        let raised = unsafe { AtomicU32::from_ptr(flag.address()) };
        let kernel = || {
            if first() {
                gprintln!("waiting");
            }
            while raised.load(Relaxed) == 0 {
                std::thread::sleep(Duration::from_millis(1));
            }
        };
        // SAFETY: the kernel touches only an atomic.
        let error = unsafe { logger.emulate(1, 32, kernel) }.unwrap_err();
        assert_contains(error, &["1 thread last at", "block 0 thread 0: waiting"]);
    });
}

struct Guard(fn());

impl Drop for Guard {
    fn drop(&mut self) {
        self.0();
    }
}

#[test]
fn lanes_that_panic_with_guards_give_a_fault() {
    let drops: [fn(); 4] = [
        || gprintln!("dropped"),
        || (sync_threads(), gprintln!("dropped")).1,
        || (gprintln!("dropped"), gassert!(false, "in a guard")).1,
        || {
            gprintln!("dropped");
            loop {
                nanosleep(1);
            }
        },
    ];
    isolated(|| {
        for on_drop in drops {
            let kernel = || {
                let _guard = Guard(on_drop);
                gprintln!("holding");
                panic!("lane {}", index());
            };
            // SAFETY: the kernel touches no memory.
            let failed = unsafe { capture(1, 2, kernel) }.unwrap_err();
            assert_contains(&failed, &["block 0 thread 0 panicked: lane 0"]);
            assert_eq!(failed.output().text(), "holding\ndropped\nholding\n");
        }
    });
}

/// Each child ends with a signal, after its lines and its thread's name have reached stdout, stderr
/// and the dump.
#[cfg(unix)]
#[test]
fn the_lines_before_a_signal() {
    use std::os::unix::process::ExitStatusExt;

    const CASE: &str = "GPRINT_TEST_SIGNAL";
    fn recurse() {
        let frame = black_box([0u8; 1000]);
        if black_box(true) {
            recurse();
        }
        black_box(frame);
    }
    // SAFETY: it isn't: the child is to crash.
    let wild_store = || unsafe { std::ptr::without_provenance_mut::<u64>(8).write_volatile(1) };
    let panic_twice = || {
        let _guard = Guard(|| panic!("second"));
        panic!("first");
    };
    let (segmentation, abort) = (11, 6);
    let cases: [(fn(), i32, &str); 3] = [
        (wild_store, segmentation, "SIGSEGV at address 0x8"),
        (recurse, segmentation, "SIGSEGV: it overflowed its stack"),
        (panic_twice, abort, "panicked: first"),
    ];
    if let Ok(case) = std::env::var(CASE) {
        let crash = cases[case.parse::<usize>().unwrap()].0;
        let kernel = || {
            log_two_lines();
            if index() == 2 {
                crash();
            }
        };
        let logger = builder().stdout().dump("crash.gplog").build().unwrap();
        // SAFETY: see above.
        return unsafe { logger.emulate(1, 32, kernel) }.unwrap();
    }
    for (case, (_, signal, cause)) in cases.into_iter().enumerate() {
        let folder = tempfile::tempdir().unwrap();
        let output = std::process::Command::new(std::env::current_exe().unwrap())
            .args([
                std::thread::current().name().unwrap(),
                "--exact",
                "--nocapture",
            ])
            .env(CASE, case.to_string())
            .current_dir(&folder)
            .output()
            .unwrap();
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
        assert_eq!(output.status.signal(), Some(signal), "{stderr}");
        let dump = gprint::dump::Reader::open(folder.path().join("crash.gplog")).unwrap();
        let describe = |entry| match entry {
            gprint::Entry::Record(record) => format!("{record}\n"),
            gprint::Entry::Notice(notice) => format!("{notice}\n"),
            _ => String::new(),
        };
        let dumped: String = dump.flatten().map(describe).collect();
        let (lines, report) = (two_lines(), ["block 0 thread 2 crashed with", cause]);
        let lines: Vec<_> = lines.split_inclusive('\n').collect();
        assert_contains(stdout, &lines);
        assert_contains(stderr, &report);
        assert_contains(dumped, &[&lines[..], &report].concat());
    }
}

#[test]
fn a_panic_is_told_while_another_block_spins_on_it() {
    if std::thread::available_parallelism().unwrap().get() < 2 {
        return eprintln!("skipped: the two blocks need two cores");
    }
    let output = &Children::one().run(|_| {
        let (flag, has_started) = (Flag::new(), AtomicBool::new(false));
        let hasty = builder().patience(Duration::from_secs(2));
        let logger = hasty.sink(flag).build().unwrap();
        // SAFETY: the flag is never freed.
        let raised = unsafe { AtomicU32::from_ptr(flag.address()) };
        let kernel = || {
            if first() {
                wait_until("the other block", || has_started.load(Relaxed));
                panic!("too early");
            }
            has_started.store(true, Relaxed);
            wait_until("the report", || raised.load(Relaxed) != 0);
        };
        // SAFETY: the kernel touches only atomics.
        let error = unsafe { logger.emulate(2, 1, kernel) }.unwrap_err();
        assert_contains(error, &["panicked: too early"]);
    })[0];
    assert_contains(
        &output.stderr,
        &["panicked: too early", "returns this once"],
    );
}
