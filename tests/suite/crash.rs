//! Traps, illegal addresses, failed asserts and panics. Each ends its context, so has a process.

use std::ptr::{null_mut, without_provenance_mut};

use gprint::{Error, Fault, FaultKind, Logger, Memory, Order, Overflow};
use suite_kernels::faults::{FIRST_FAILURE_LINE, IDX_LINE};

use crate::harness::*;

const FILE: &str = "kernels/suite/src/faults.rs";
/// GPUs differ in which of these a trap is.
const TRAP: &[&str] = &["CUDA_ERROR_LAUNCH_FAILED", "CUDA_ERROR_ILLEGAL_INSTRUCTION"];

/// Where a kernel's `crash` stores, and CUDA's names for what follows.
#[derive(Clone, Copy)]
struct Crash(*mut u32, &'static [&'static str]);

const BY_TRAP: Crash = Crash(null_mut(), TRAP);
const BY_ADDRESS: Crash = Crash(
    without_provenance_mut(0x1000),
    &["CUDA_ERROR_ILLEGAL_ADDRESS"],
);

#[track_caller]
fn fault_of(outcome: Result<(), Error>, kind: FaultKind) -> Fault {
    let error = outcome.expect_err("the kernel should have failed");
    eprintln!("the error: {error}");
    let fault = error.fault().expect("it should be a fault").clone();
    assert_eq!(fault.kind(), kind);
    fault
}

#[track_caller]
fn cuda_fault_of(outcome: Result<(), Error>, names: &[&str]) -> Fault {
    let fault = fault_of(outcome, FaultKind::Cuda);
    assert!(names.contains(&fault.cuda_error().unwrap()));
    fault
}

fn the_line_comes_and_then_the_error(Crash(address, names): Crash) {
    let output = &Children::one().run(|_| {
        let rig = Rig::new(Logger::builder());
        let fault = cuda_fault_of(
            rig.run(1, 1, &kernel!(faults::log_then_crash(address))),
            names,
        );
        println!("returned");
        assert_contains(
            &fault,
            &[
                fault.cuda_error().unwrap(),
                &format!("{FILE}:{IDX_LINE} block 0 thread 0: idx=7"),
            ],
        );
        eprintln!("dropping");
    })[0];
    assert_eq!(output.stdout, "idx=7\nreturned\n");
    assert!(output.stderr.ends_with("dropping\n"), "{}", output.stderr);
}

#[test]
fn the_line_before_a_trap() {
    the_line_comes_and_then_the_error(BY_TRAP);
}

#[test]
#[cfg_attr(not(feature = "gpu"), ignore = "needs a GPU")]
fn the_line_before_an_illegal_address() {
    the_line_comes_and_then_the_error(BY_ADDRESS);
}

/// Twenty runs, with a different thread crashing in each. In a quarter of them the ring is so small
/// that writers are waiting.
fn nothing_is_lost_while_others_log(Crash(address, names): Crash) {
    Children::new(20).run(|run| {
        let (run, grid, block) = (run as u32, scaled(128, 4), 256);
        let (threads, rounds) = (grid * block, scaled(2000, 20));
        let (end, fatal) = (threads * rounds, (2 + run % 8) * threads + 32 + run * 37);
        let ring = if run % 4 == 3 { 256 << 10 } else { 16 << 20 };
        let (rig, ledger) = Rig::with_ledger(builder().ring_size(ring), end);
        cuda_fault_of(
            rig.run(
                grid,
                block,
                &kernel!(faults::crash_while_logging(end, fatal, address)),
            ),
            names,
        );

        let (delivered, losses) = (ledger.delivered(), ledger.losses());
        eprintln!("{delivered} of {end} were delivered\n{}", list(&losses));
        assert_eq!(ledger.strays(), [format!("last words after {fatal}")]);
        assert!(ledger.has(fatal));
        ledger.assert_no_thread_skips(0..end, threads);
        assert!(
            delivered > rounds.min(32).into() && delivered < end.into(),
            "no others were logging"
        );
        assert!(losses.iter().all(|loss| !loss.is_exact()));
    });
}

#[test]
fn a_trap_while_others_log() {
    nothing_is_lost_while_others_log(BY_TRAP);
}

#[test]
#[cfg_attr(not(feature = "gpu"), ignore = "needs a GPU")]
fn an_illegal_address_while_others_log() {
    nothing_is_lost_while_others_log(BY_ADDRESS);
}

#[test]
fn what_is_held_back_comes_out_at_a_crash() {
    Children::new(2).run(|case| {
        let holding = [
            builder().order(Order::Thread),
            builder().overflow(Overflow::KeepLast),
        ];
        let (rig, out) = Rig::capturing(holding.into_iter().nth(case).unwrap());
        cuda_fault_of(
            rig.run(1, 1, &kernel!(faults::log_then_crash(BY_TRAP.0))),
            TRAP,
        );
        assert_eq!(out.text(), "idx=7\n");
    });
}

#[test]
#[cfg_attr(not(feature = "gpu"), ignore = "needs a GPU")]
fn a_device_ring_is_lost_and_the_error_says_so() {
    isolated(|| {
        let (rig, _) = Rig::capturing(builder().memory(Memory::Device));
        let fault = cuda_fault_of(
            rig.run(1, 1, &kernel!(faults::log_then_crash(BY_TRAP.0))),
            TRAP,
        );
        assert_contains(fault, &["is lost", "GPRINT_MEMORY=mapped"]);
    });
}

/// Runs the arm `how` of `faults::fail`.
fn assert_fails(how: usize, kind: FaultKind, message: &str) {
    let (rig, out) = Rig::capturing(builder());
    let outcome = rig.run(
        4,
        64,
        &kernel!(faults::fail(how as u32, pinned(&[1u32, 2, 3]))),
    );
    if cfg!(rust_cuda) && (4..7).contains(&how) {
        assert_contains(cuda_fault_of(outcome, TRAP), &["gindex!", "about to fail"]);
    } else {
        let (fault, line) = (fault_of(outcome, kind), FIRST_FAILURE_LINE + how as u32);
        let [failure] = fault.failures() else {
            panic!("one thread failed")
        };
        let record = failure.record();
        assert_eq!(record.to_string(), message);
        assert_eq!((failure.file(), failure.line()), (FILE, line));
        assert_eq!((record.block(), record.thread()), ([2, 0, 0], [5, 0, 0]));
        assert_contains(
            &fault,
            &[
                &format!("{FILE}:{line} block 2 thread 5"),
                message,
                "about to fail",
            ],
        );
    }
    assert_eq!(out.text(), "about to fail\n");
}

#[test]
fn asserts_report_expression_values_place_and_thread() {
    let messages = [
        "assertion `i < x.len()` failed: 5 is past [1, 2, 3]",
        "assertion `&x[..2] == [1, i as u32]` failed\n  left: [1, 2]\n right: [1, 5]",
        "assertion `i + 1 != 6` failed: in step 3\n  left: 6\n right: 6",
        "`x[i]` is out of bounds: the len is 3 but the index is 5",
    ];
    Children::new(messages.len()).run(|case| assert_fails(case, FaultKind::Assert, messages[case]));
}

#[test]
fn panics_are_reported_or_point_to_gindex() {
    let messages = [
        "bad 9",
        "index out of bounds: the len is 3 but the index is 5",
        "called `Option::unwrap()` on a `None` value",
    ];
    Children::new(messages.len())
        .run(|case| assert_fails(4 + case, FaultKind::Panic, messages[case]));
}

#[test]
fn a_range_out_of_bounds_and_gpanic_report_under_every_compiler() {
    let cases = [
        (
            FaultKind::Assert,
            "`x[1..i]` is out of bounds: the len is 3 but the index is 1..5",
        ),
        (FaultKind::Panic, "no 9 in [1, 2, 3]"),
    ];
    Children::new(cases.len()).run(|case| assert_fails(7 + case, cases[case].0, cases[case].1));
}

#[test]
fn an_assert_that_holds_is_silent() {
    shared(|| {
        let out = capture(4, 64, &kernel!(faults::fail(9, pinned(&[1u32, 2, 3]))));
        assert_eq!(out.text(), "about to fail\nsurvived\n");
    });
}

#[test]
fn a_million_failing_threads_give_a_few_lines() {
    isolated(|| {
        let (rig, _) = Rig::capturing(builder());
        let fault = fault_of(
            rig.run(4096, 256, &kernel!(faults::all_fail(0))),
            FaultKind::Assert,
        );
        assert!(fault.to_string().lines().count() <= 10);
        for record in fault.failures().iter().map(|failure| failure.record()) {
            let index = record.block()[0] * 256 + record.thread()[0];
            assert_eq!(
                record.to_string(),
                format!("assertion `index() == u32::MAX` failed: thread {index}")
            );
        }
    });
}

#[test]
fn no_full_ring_and_no_filter_hides_an_assert() {
    let small = || builder().ring_size(64 << 10);
    let hiding = [
        small(),
        small().overflow(Overflow::KeepFirst),
        small().overflow(Overflow::KeepLast),
        small().memory(Memory::Device),
        // The sink is stuck for good.
        small()
            .sink(Gate::default())
            .patience(std::time::Duration::from_millis(300)),
        small()
            .level(log::LevelFilter::Off)
            .focus("block=9".parse().unwrap())
            .sites("lines.rs".parse().unwrap())
            .limit(0),
    ];
    Children::new(hiding.len()).run(|case| {
        let (rig, _) = Rig::capturing(hiding.into_iter().nth(case).unwrap());
        let fault = fault_of(
            rig.run(2, 64, &kernel!(faults::all_fail(1000))),
            FaultKind::Assert,
        );
        assert_contains(fault, &["assertion `index() == u32::MAX` failed"]);
    });
}

#[cfg(not(feature = "gpu"))]
skipped!("needs a GPU": later_calls_give_the_same_fault, dropping_the_logger_reports_a_crash);

#[cfg(feature = "gpu")]
#[test]
fn later_calls_give_the_same_fault() {
    isolated(|| {
        let (rig, out) = Rig::capturing(builder());
        rig.start(1, 1, &kernel!(faults::all_fail(1)));
        rig.stream.synchronize().unwrap_err();
        let (module, stream) = (&rig.module, &rig.stream);
        // SAFETY: the kernel takes nothing.
        let launched = unsafe { gprint::launch!(rig.logger, module.hi<<<1, 1, 0, stream>>>()) };
        for outcome in [launched, rig.logger.sync(stream), rig.logger.flush()] {
            fault_of(outcome, FaultKind::Assert);
        }
        assert_eq!(out.text(), "filler 0\n");
    });
}

#[cfg(feature = "gpu")]
#[test]
fn dropping_the_logger_reports_a_crash() {
    let output = &Children::one().run(|_| {
        Rig::new(Logger::builder()).start(1, 1, &kernel!(faults::all_fail(1)));
    })[0];
    assert_eq!(output.stdout, "filler 0\n");
    assert_contains(&output.stderr, &["assertion `index() == u32::MAX` failed"]);
}
