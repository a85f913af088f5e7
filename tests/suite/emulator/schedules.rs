//! The orders in which the emulator runs threads, and comparing them.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use gprint::emulator::{Schedule, compare_schedules, compare_schedules_with};
use gprint::sink::Capture;
use gprint::{Logger, Memory};
use gprint_device::compat::atomic::AtomicF32;
use gprint_device::compat::shared::dynamic_shared_mem;
use gprint_device::compat::shared_array;
use gprint_device::compat::thread::{block_idx_x, index, sync_threads, thread_idx_x};
use gprint_device::compat::warp::warp_shuffle_down;
use gprint_device::gprintln;

use crate::harness::{Children, assert_contains, builder};

/// The threads of 3 blocks of 70, in the order in which they log.
fn order_under(builder: gprint::Builder) -> Vec<u32> {
    let out = Capture::new();
    let logger = builder.sink(out.clone()).build().unwrap();
    // SAFETY: the kernel touches no memory.
    unsafe { logger.emulate(3, 70, || gprintln!("{}", index())) }.unwrap();
    out.text()
        .lines()
        .map(|line| line.parse().unwrap())
        .collect()
}

#[test]
fn a_seed_shuffles_blocks_warps_and_lanes_and_repeats() {
    let orders = [1, 1, 2, 3, 4].map(|seed| order_under(builder().schedule(Schedule::Seed(seed))));
    assert!(orders[0] == orders[1] && orders[1] != orders[2]);
    let parts: [fn(&u32) -> u32; 3] = [|i| i / 70, |i| i % 70 / 32, |i| i % 70 % 32];
    for part in parts {
        assert!(
            orders
                .iter()
                .any(|order| part(&order[0]) != part(&orders[0][0]))
        );
    }
    for mut order in orders {
        order.sort_unstable();
        assert!(order.into_iter().eq(0..210));
    }
}

#[test]
fn the_variables_set_the_schedule_and_forbid_early_returns() {
    let cases: [&[_]; 2] = [
        &[
            ("GPRINT_SCHEDULE", " Reverse "),
            ("GPRINT_EARLY_RETURN", "No"),
        ],
        &[("GPRINT_SCHEDULE", "-1")],
    ];
    Children::with_variables(&cases).run(|case| {
        if case == 1 {
            return assert_contains(
                Logger::new().unwrap_err(),
                &["GPRINT_SCHEDULE", "a seed such as"],
            );
        }
        assert!(
            order_under(Logger::builder())
                .into_iter()
                .eq((0..210).rev())
        );
        let kernel = || (thread_idx_x() == 0).then(sync_threads).unwrap_or(());
        // SAFETY: the kernel touches no memory.
        unsafe { Logger::new().unwrap().emulate(1, 2, kernel) }.unwrap_err();
    });
}

#[test]
fn a_log_call_hides_no_race_within_a_warp() {
    // SAFETY: the indices are within the array.
    let kernel = || unsafe {
        let (tile, t) = (shared_array![f32; 32], thread_idx_x() as usize);
        *tile.add(t) = 1.0;
        gprintln!("written");
        gprintln!("{:.0}", *tile.add(31 - t));
    };
    // SAFETY: the kernel touches only shared memory.
    let failed = compare_schedules(|logger| unsafe { logger.emulate(1, 32, kernel) }).unwrap_err();
    assert_eq!(failed.schedule(), Schedule::Reverse);
    assert_contains(
        failed,
        &["block 0 thread 16", "schedules.rs:", ": 1\n", ": 3"],
    );
}

#[test]
fn a_seed_finds_an_update_that_is_not_atomic_and_repeats_it() {
    // Threads 0 and 64 are in two warps, which only a seed switches between at these atomics.
    let run = |logger: &Logger| {
        let (total, steps) = (AtomicF32::new(0.0), AtomicF32::new(0.0));
        let kernel = || {
            for _ in 0..if thread_idx_x().is_multiple_of(64) {
                4
            } else {
                0
            } {
                let seen = total.fetch_add(1.0, Relaxed);
                steps.fetch_add(1.0, Relaxed);
                total.store(seen + 2.0, Relaxed);
            }
        };
        // SAFETY: the kernel touches only atomics.
        unsafe { logger.emulate(1, 65, kernel) }?;
        Ok(total.into_inner())
    };
    let failed = compare_schedules(run).unwrap_err();
    assert!(matches!(failed.schedule(), Schedule::Seed(_)), "{failed}");
    let again = run(&builder().schedule(failed.schedule()).build().unwrap()).unwrap();
    assert_contains(
        failed,
        &[
            "the result depends",
            "forward: 16.0\n",
            &format!(": {again:?}"),
        ],
    );
}

#[test]
fn a_difference_that_the_format_hides_or_a_missing_line_is_found() {
    for is_hidden in [true, false] {
        let failed = compare_schedules(|logger| {
            let tickets = AtomicU32::new(0);
            let kernel = || match tickets.fetch_add(1, Relaxed) {
                ticket if is_hidden => gprintln!("{:.0}", ticket as f32 / 8.0),
                0 => gprintln!("first"),
                _ => {}
            };
            // SAFETY: the kernel touches only an atomic.
            unsafe { logger.emulate(1, 2, kernel) }
        });
        assert_contains(
            failed.unwrap_err(),
            &[if is_hidden { "[0.125]" } else { "nothing more" }],
        );
    }
}

#[test]
fn addresses_and_nans_are_no_difference() {
    let mut inputs = Vec::new();
    let result = compare_schedules(|logger| {
        let x = vec![f32::NAN];
        // SAFETY: the kernel only reads.
        unsafe { logger.emulate(2, 2, || gprintln!("{:p} {}", x.as_ptr(), x[0])) }?;
        inputs.push(x);
        Ok(f32::NAN)
    });
    assert!(result.unwrap().is_nan() && inputs.len() == 8);
}

#[test]
fn what_was_not_seen_is_not_called_the_same() {
    // SAFETY: the kernels touch no memory.
    let silent = compare_schedules(|logger| unsafe { logger.emulate(1, 2, || ()) });
    assert_contains(silent.unwrap_err(), &["nothing was compared"]);
    let small = |builder: gprint::Builder| builder.memory(Memory::Device).ring_size(64 << 10);
    // SAFETY: as above.
    let flood = |logger: &Logger| unsafe { logger.emulate(8, 1024, || gprintln!("{}", 1u64)) };
    assert_contains(
        compare_schedules_with(small, flood).unwrap_err(),
        &["not every record"],
    );
}

#[test]
fn a_result_that_rests_on_an_undefined_value_is_found_with_its_index() {
    // SAFETY: the one lane makes the shuffle, and the emulator keeps the memory past the array.
    let reads: [fn() -> u32; 3] = unsafe {
        [
            || *shared_array![u32; 4],
            || warp_shuffle_down(1, 0, 1, 32).0,
            || *dynamic_shared_mem::<u32>().add(33),
        ]
    };
    for read in reads {
        let failed = compare_schedules(|logger| {
            let out = AtomicU32::new(0);
            // SAFETY: see above.
            unsafe { logger.emulate_shared(1, 1, 132, || out.store(read(), Relaxed)) }?;
            Ok([[0, 0, 0], [0, 0, out.into_inner()]])
        });
        assert_contains(failed.unwrap_err(), &["the result[1][2] depends"]);
    }
}

#[test]
fn a_stall_names_its_line_and_the_blocks_that_cannot_start() {
    let line = line!() + 5;
    let run = |logger: &Logger| {
        let flag = AtomicF32::new(0.0);
        let kernel = || match block_idx_x() {
            0 => flag.store(1.0, Relaxed),
            _ => while flag.load(Relaxed) == 0.0 {},
        };
        // SAFETY: the kernel touches only an atomic.
        unsafe { logger.emulate(600, 1, kernel) }
    };
    let output = &Children::one().run(|_| {
        let hasty = |builder: gprint::Builder| builder.timeout(Duration::from_secs(5));
        let failed = compare_schedules_with(hasty, run).unwrap_err();
        assert_contains(
            failed,
            &["reverse", "still running", "compare_schedules_with"],
        );
    })[0];
    let place = format!("schedules.rs:{line}:");
    assert_contains(
        &output.stderr,
        &["thread 0 kept spinning at", &place, "16,384 threads"],
    );
}

#[test]
fn only_addresses_may_differ_between_schedules() {
    let mut data = vec![0u8; 70_000];
    // The first thread to come gets ticket 0.
    let mut race = |log: &dyn Fn(usize, &mut [u8])| {
        let data = std::ptr::from_mut(&mut data[..]);
        compare_schedules(|logger| {
            let tickets = AtomicU32::new(0);
            // SAFETY: a block's threads take turns on the emulator.
            let kernel = || {
                // SAFETY: the array is this block's.
                log(tickets.fetch_add(1, Relaxed) as usize, unsafe {
                    &mut *data
                })
            };
            // SAFETY: as above.
            unsafe { logger.emulate(1, 2, kernel) }
        })
    };
    race(&|ticket, data| gprintln!("{:p}", &data[ticket])).unwrap();
    race(&|ticket, _| gprintln!("{}", ["0xa", "0xb"][ticket])).unwrap_err();
    race(&|ticket, data| gprintln!("{:p}", [std::ptr::null(), data.as_ptr()][ticket])).unwrap_err();
    let past_the_cut = race(&|ticket, data| {
        data[69_999] = ticket as u8;
        gprintln!("{:?}", &*data);
    });
    assert_contains(past_the_cut.unwrap_err(), &["is cut short"]);

    let mut calls = 0;
    let mut next = || (calls += 1, calls).1;
    compare_schedules(|_| Ok((data.as_ptr().wrapping_add(next()), "0xa"))).unwrap();
    compare_schedules(|_| Ok(format!("{:#x}", next()))).unwrap_err();
}
