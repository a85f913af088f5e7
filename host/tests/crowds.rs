//! Many emulations on one logger, and records inside records.

use std::sync::Barrier;

use gprint::sink::Capture;
use gprint::{Logger, Order, Overflow};
use gprint_device::compat::thread;
use gprint_device::{Format, gprint, gprintln};

fn capturing(builder: gprint::Builder) -> (Logger, Capture) {
    let out = Capture::new();
    (
        builder
            .ignore_environment()
            .sink(out.clone())
            .build()
            .unwrap(),
        out,
    )
}

/// Calls its function in the middle of the record that holds it, after the first fragment.
#[derive(Format)]
struct Interrupted<'a> {
    before: &'a [u64],
    #[gprint(with = |call: &&dyn Fn()| { call(); 0u8 }, as = u8)]
    call: &'a dyn Fn(),
    after: &'a [u64],
}

fn log_around(number: u64, call: &dyn Fn()) {
    let (before, after) = (&[number; 100], &[number + 1; 100]);
    gprintln!(
        "{:?}",
        Interrupted {
            before,
            call,
            after
        }
    );
}

fn text_around(number: u64) -> String {
    let (before, after) = ([number; 100], [number + 1; 100]);
    format!("Interrupted {{ before: {before:?}, call: 0, after: {after:?} }}")
}

#[test]
fn three_hundred_emulations_in_the_middle_of_long_records_lose_none() {
    let (logger, out) = capturing(Logger::builder().ring_size(64 << 10));
    let all_inside = Barrier::new(300);
    let kernel = || (0..3).for_each(|number| log_around(number, &|| _ = all_inside.wait()));
    std::thread::scope(|scope| {
        for _ in 0..300 {
            // SAFETY: the kernel shares only the barrier.
            scope.spawn(|| unsafe { logger.emulate(1, 1, kernel) }.unwrap());
        }
    });
    let mut found = Vec::from_iter(
        out.records()
            .iter()
            .map(|record| (record.launch(), record.to_string())),
    );
    found.sort();
    let expected =
        (0..300).flat_map(|launch| (0..3).map(move |number| (launch, text_around(number))));
    assert!(found == Vec::from_iter(expected), "{:?}", out.notices());
    assert!(out.notices().is_empty());
}

#[test]
fn a_long_record_inside_another_of_the_same_call_spoils_neither() {
    let kernel = || log_around(0, &|| log_around(10, &|| log_around(20, &|| ())));
    // SAFETY: the kernel touches no memory.
    let out = unsafe { gprint::emulator::capture(1, 2, kernel) }.unwrap();
    let thread = [20, 10, 0]
        .map(|number| text_around(number) + "\n")
        .concat();
    assert_eq!(out.text(), thread.repeat(2));
}

/// Runs `second` on another thread between the two halves of `first`, once the first half has come.
fn between(logger: &Logger, first: [fn(); 2], second: impl Fn() + Sync) {
    let meeting = Barrier::new(2);
    let halves = || {
        first[0]();
        if thread::index_1d() == 0 {
            meeting.wait();
            meeting.wait();
        }
        first[1]();
    };
    std::thread::scope(|scope| {
        // SAFETY: the kernel shares only the barrier.
        scope.spawn(|| unsafe { logger.emulate(1, 1, halves) }.unwrap());
        meeting.wait();
        // Long enough for the drain thread, which nothing else can wait for.
        std::thread::sleep(std::time::Duration::from_millis(100));
        // SAFETY: the callers' kernels touch no memory.
        unsafe { logger.emulate(1, 1, &second) }.unwrap();
        meeting.wait();
    });
}

#[test]
fn another_emulations_end_leaves_a_line_unfinished() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let (logger, out) = capturing(Logger::builder().writer(file.reopen().unwrap()));
    between(&logger, [|| gprint!("a"), || gprintln!("b")], || {
        gprint!("other")
    });
    assert_eq!(out.text(), "other\nab\n");
    assert_eq!(std::fs::read_to_string(file).unwrap(), out.text());
}

#[test]
fn another_emulations_loss_leaves_a_sort_whole() {
    let sorted = Logger::builder()
        .order(Order::Thread)
        .overflow(Overflow::KeepFirst);
    let (logger, out) = capturing(sorted.limit(1));
    between(&logger, [|| gprintln!("a"), || gprintln!("b")], || {
        (0..2).for_each(|_| gprintln!("other"))
    });
    assert_eq!(
        (out.text(), out.losses().len()),
        ("other\na\nb\n".into(), 1)
    );
}

#[test]
fn capture_sorts_more_than_a_logger_would_hold() {
    // Each thread logs 3 KiB twice, with the other threads' records between: 96 MiB in all.
    let kernel = || {
        for _ in 0..2 {
            gprintln!("{:?}", [0u128; 192].as_slice());
            thread::sync_threads();
        }
    };
    // SAFETY: the kernel touches no memory.
    let out = unsafe { gprint::emulator::capture(16, 1024, kernel) }.unwrap();
    assert!(out.notices().is_empty(), "{:?}", out.notices());
    let threads = Vec::from_iter(
        out.records()
            .iter()
            .map(|record| (record.block(), record.thread())),
    );
    assert!(threads.len() == 32 << 10 && threads.is_sorted());
}
