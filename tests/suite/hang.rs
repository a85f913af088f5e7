//! Kernels that don't end.

use std::thread;

use gprint::{Error, FaultKind, Logger};
use suite_kernels::hangs::{BARRIER_LINE, SPIN_LINE};

use crate::harness::*;

#[cfg(feature = "gpu")]
mod streams;
#[cfg(not(feature = "gpu"))]
skipped!("needs a GPU": streams);

/// The lines that `hangs::deadlock` logs.
const DEADLOCK_LINES: usize = 2 * 1024;

fn deadlock_report() -> String {
    let file = "kernels/suite/src/hangs.rs";
    format!("992 threads last at {file}:{BARRIER_LINE}, 32 at {file}:{SPIN_LINE}")
}

#[track_caller]
fn assert_finds_the_deadlock(outcome: Result<(), Error>) {
    let error = outcome.expect_err("the kernel should have hung");
    assert_contains(
        &error,
        &["still running", &deadlock_report(), "block 0 thread 992"],
    );
    let fault = error.fault().unwrap();
    assert_eq!(fault.kind(), FaultKind::Timeout);
    let groups = fault
        .whereabouts()
        .iter()
        .map(|group| (group.threads(), group.site().line()));
    assert_eq!(
        groups.collect::<Vec<_>>(),
        [(992, BARRIER_LINE), (32, SPIN_LINE)]
    );
}

#[test]
fn a_line_is_out_while_the_kernel_runs() {
    isolated(|| {
        let ((rig, out), flag) = (Rig::capturing(builder()), Flag::new());
        // A drain that has been idle must notice too.
        thread::sleep(std::time::Duration::from_millis(300));
        thread::scope(|scope| {
            scope.spawn(|| {
                wait_until("the line", || out.text() == "waiting\n");
                flag.raise();
            });
            rig.run(1, 1, &kernel!(hangs::wait_for(flag.address())))
                .unwrap();
        });
        assert_eq!(out.text(), "waiting\nraised: true\n");
    });
}

#[test]
fn the_timeout_variable_finds_a_deadlock() {
    let timeout = ("GPRINT_TIMEOUT", "3s");
    let cases: [&[_]; 3] = [
        &[timeout],
        &[timeout, ("GPRINT_ORDER", "thread")],
        &[timeout, ("GPRINT_OVERFLOW", "keep-last")],
    ];
    let outputs = Children::with_variables(&cases).run(|_| {
        let flag = Flag::new();
        // An emulation can only return once its threads have stopped spinning.
        let (rig, out) = Rig::capturing(Logger::builder().sink(flag));
        let outcome = rig.run(1, 1024, &kernel!(hangs::deadlock(flag.address())));
        eprintln!("returned");
        assert_finds_the_deadlock(outcome);
        assert_eq!(out.records().len(), DEADLOCK_LINES);
    });
    for output in outputs {
        assert_contains(
            output.stderr.split_once("returned").unwrap().0,
            &[&deadlock_report()],
        );
    }
}

#[test]
fn a_timeout_leaves_a_quick_kernel_alone() {
    shared(|| {
        let patient = builder().timeout(std::time::Duration::from_secs(30));
        assert_eq!(
            capture_with(patient, 1, 1, &kernel!(lines::hi())).text(),
            "hi\n"
        );
    });
}
