//! What only the emulator does. These run on it in either build.

mod crashes;
mod mistakes;
mod schedules;

use std::thread;

use gprint::emulator::capture;
use gprint::{FaultKind, Order};
use gprint_device::compat::thread::{sync_threads, thread_idx_x};
use gprint_device::gprintln;
use suite_kernels::reference;

use crate::harness::{Kernel, assert_contains, assert_text, builder};

#[test]
fn a_barrier_that_some_never_reach_names_them() {
    let line = line!() + 4;
    let kernel = || {
        gprintln!("here");
        if !(40..50).contains(&thread_idx_x()) {
            return sync_threads();
        }
        sync_threads();
    };
    // SAFETY: the kernel touches no memory.
    let failed = unsafe { capture(1, 64, kernel) }.unwrap_err();
    assert_eq!(failed.error().fault().unwrap().kind(), FaultKind::Barrier);
    assert_contains(
        &failed,
        &[
            "10 threads of block 0",
            &format!("emulator.rs:{line}"),
            "threads 40 to 49 waited at",
        ],
    );
    assert_text(&failed.output().text(), &"here\n".repeat(64));
}

#[test]
fn threads_at_two_barriers_are_an_error() {
    let line = line!() + 5;
    let kernel = || {
        if thread_idx_x() != 33 {
            return sync_threads();
        }
        sync_threads();
    };
    // SAFETY: the kernel touches no memory.
    let failed = unsafe { capture(1, 64, kernel) }.unwrap_err();
    assert_contains(
        failed,
        &["thread 33 waited at", &format!("emulator.rs:{line}")],
    );
}

#[test]
fn several_emulations_run_at_once() {
    thread::scope(|scope| {
        for grid in 1..=4 {
            scope.spawn(move || {
                let kernel = kernel!(flow::uneven_loops());
                // SAFETY: the kernel touches no memory.
                let out = unsafe { capture(grid, 100, &kernel.on_cpu) }.unwrap();
                assert_text(&out.text(), &reference::text(grid * 100, &kernel.on_cpu));
            });
        }
    });
}

#[test]
fn a_logger_serves_again_after_a_fault() {
    let out = gprint::sink::Capture::new();
    let logger = builder()
        .order(Order::Thread)
        .sink(out.clone())
        .build()
        .unwrap();
    // SAFETY: the kernels touch no memory.
    let run = |kernel: Kernel| unsafe { logger.emulate(1, 1, kernel.on_cpu) };
    run(kernel!(faults::all_fail(1))).unwrap_err();
    run(kernel!(lines::hi())).unwrap();
    assert_eq!(out.text(), "filler 0\nhi\n");
}

#[test]
fn a_report_has_the_failing_threads_own_last_lines() {
    let kernel = || {
        let thread = thread_idx_x();
        (0..10)
            .filter(|_| thread.is_multiple_of(5))
            .for_each(|step| gprintln!("{thread} in step {step}"));
        sync_threads();
        if thread != 25 {
            gprintln!("another");
        }
        sync_threads();
        assert_ne!(thread, 25);
    };
    // SAFETY: the kernel touches no memory.
    let failed = unsafe { capture(1, 64, kernel) }.unwrap_err();
    let last = failed
        .error()
        .fault()
        .unwrap()
        .last_records()
        .iter()
        .map(ToString::to_string);
    let own = (2..10).map(|step| format!("25 in step {step}"));
    assert_eq!(
        Vec::from_iter(last),
        Vec::from_iter(own.chain(vec!["another".into(); 8]))
    );
}
