//! The checker, on Rust kernels. `cargo xtask test checked` builds this with `gprint-rustc`.

use std::sync::Mutex;

use gprint::emulator::{Schedule, capture};
use gprint::{Error, FaultKind, Logger};
use gprint_device::compat::atomic::mid;
use gprint_device::compat::shared_array;
use gprint_device::compat::thread::{block_idx_x, device_fence, sync_threads, thread_idx_x};
use gprint_device::compat::warp::sync_warp;
use gprint_device::gprintln;

fn report(kind: FaultKind, grid: u32, block: u32, kernel: impl Fn()) -> String {
    // SAFETY: it isn't, and the checker says so. One block's threads take turns.
    let error = unsafe { Logger::new().unwrap().emulate(grid, block, kernel) }.unwrap_err();
    assert_eq!(error.fault().unwrap().kind(), kind, "{error}");
    error.to_string()
}

#[track_caller]
fn assert_names(report: &str, deeds: [(&str, u32); 2]) {
    for (deed, line) in deeds {
        let wanted = format!("{deed} it at checked/main.rs:{line}\n");
        assert!(report.contains(&wanted), "no {wanted} in {report}");
    }
}

#[test]
#[ignore = "it needs gprint-rustc"]
fn a_missing_barrier_is_named_with_both_lines_and_threads() {
    for (other, cure) in [(32, "put `sync_threads`"), (1, "put `sync_warp`")] {
        let line = line!() + 5;
        let report = report(FaultKind::Race, 1, 64, || {
            let (tile, t) = (shared_array![f32; 64], thread_idx_x() as usize);
            // SAFETY: both are within the array.
            unsafe {
                tile.add(t).write(1.0);
                std::hint::black_box(*tile.add(t ^ other));
            }
        });
        let writer = format!("block 0 thread {other} wrote");
        assert_names(
            &report,
            [(&writer, line), ("block 0 thread 0 read", line + 1)],
        );
        assert!(
            report.contains(cure)
                && report.contains(&format!("declared at {}:{}", file!(), line - 3))
        );
    }
}

#[test]
#[ignore = "it needs gprint-rustc"]
fn a_shared_sum_is_a_race_though_it_comes_out_right() {
    let line = line!() + 6;
    // SAFETY: it is within the array.
    let report = report(FaultKind::Race, 1, 64, || unsafe {
        let n = shared_array![u32; 1];
        *n = 0;
        sync_threads();
        *n += thread_idx_x() + 1;
    });
    assert_names(&report, [("thread 0 wrote", line), ("thread 1 read", line)]);
}

#[test]
#[ignore = "it needs gprint-rustc"]
fn unwritten_and_missed_shared_memory_are_reported() {
    for (kind, index) in [(FaultKind::Undefined, 3), (FaultKind::SharedMemory, -1)] {
        // SAFETY: the emulator's arrays have margins.
        let read = || _ = std::hint::black_box(unsafe { *shared_array![u32; 4].offset(index) });
        let wanted = format!("main.rs:{}: byte {} of the 16", line!() - 1, 4 * index);
        let report = report(kind, 1, 1, read);
        assert!(report.contains(&wanted), "{report}");
    }
}

#[test]
#[ignore = "it needs gprint-rustc"]
fn a_flag_orders_blocks_only_after_a_fence() {
    use std::sync::atomic::Ordering::Relaxed;
    for fences in [true, false] {
        let mut words = [0u32; 2];
        let words = words.as_mut_ptr();
        // SAFETY: on the emulator's CPU, the flag orders the value with no fence too.
        let outcome = unsafe {
            capture(2, 1, || {
                if block_idx_x() == 1 {
                    *words = 7;
                    fences.then(device_fence);
                    mid::atomic_store_32_device(words.add(1), Relaxed, 1);
                } else {
                    while mid::atomic_load_32_device(words.add(1), Relaxed) == 0 {}
                    gprintln!("{}", *words);
                }
            })
        };
        match outcome {
            Ok(out) => assert!(fences && out.text() == "7\n"),
            Err(error) => assert!(
                !fences && error.to_string().contains("`device_fence`"),
                "{error}"
            ),
        }
    }
}

#[test]
#[ignore = "it needs gprint-rustc"]
fn locks_allocations_and_log_calls_are_no_races() {
    let all = Mutex::new(Vec::new());
    // SAFETY: the lock guards all that is shared.
    let out = unsafe {
        capture(4, 64, || {
            let own = std::hint::black_box(vec![thread_idx_x(); 5]);
            gprintln!("{:?}", &own[..]);
            all.lock().unwrap().push(own[4]);
        })
    };
    assert_eq!(out.unwrap().text().lines().count(), 256);
    assert_eq!(all.lock().unwrap().len(), 256);
}

#[test]
#[ignore = "it needs gprint-rustc"]
fn memory_that_std_has_filled_is_written() {
    // SAFETY: there is one thread.
    let out = unsafe {
        capture(1, 1, || {
            let table = std::slice::from_raw_parts_mut(shared_array![u32; 64], 64);
            table.fill(u32::MAX);
            gprintln!("{:x}", std::hint::black_box(table)[9]);
        })
    };
    assert_eq!(out.unwrap().text(), "ffffffff\n");
}

#[derive(Clone, Copy, Debug)]
enum Step {
    Access {
        thread: usize,
        word: usize,
        writes: bool,
    },
    Barrier,
    Meet {
        warp: usize,
        mask: u32,
    },
}

const THREADS: usize = 64;

/// Whether two accesses race, by a vector clock for each thread.
fn has_race(steps: &[Step]) -> bool {
    let (mut seen, mut past) = (
        [[0; THREADS]; THREADS],
        Vec::<(usize, usize, bool, usize)>::new(),
    );
    steps.iter().zip(1..).any(|(step, now)| {
        let group = match *step {
            Step::Access {
                thread,
                word,
                writes,
            } => {
                seen[thread][thread] = now;
                past.push((thread, word, writes, now));
                let races = |&(by, at, wrote, then): &(usize, usize, bool, usize)| {
                    at == word && (writes || wrote) && seen[thread][by] < then
                };
                return past.iter().any(races);
            }
            Step::Barrier => Vec::from_iter(0..THREADS),
            Step::Meet { warp, mask } => Vec::from_iter(
                (0..32)
                    .filter(|lane| mask >> lane & 1 == 1)
                    .map(|lane| 32 * warp + lane),
            ),
        };
        let joined = std::array::from_fn(|other| {
            group
                .iter()
                .map(|&thread| seen[thread][other])
                .max()
                .unwrap()
        });
        group.iter().for_each(|&thread| seen[thread] = joined);
        false
    })
}

#[test]
#[ignore = "it needs gprint-rustc"]
fn made_up_kernels_get_the_verdict_of_vector_clocks() {
    let mut verdicts = [0; 2];
    for seed in 0..600 {
        let mut random = fastrand::Rng::with_seed(seed);
        let masks = if seed % 2 == 0 {
            &[u32::MAX][..]
        } else {
            &[u32::MAX, 3, 5, 6]
        };
        let steps = Vec::from_iter((0..14).map(|_| match random.u8(..10) {
            0 | 1 => Step::Barrier,
            2..5 => Step::Meet {
                warp: random.usize(..4) / 3,
                mask: *random.choice(masks).unwrap(),
            },
            _ => Step::Access {
                thread: random.choice([0, 1, 2, 32]).unwrap(),
                word: random.usize(..2),
                writes: random.u8(..3) == 0,
            },
        }));
        let mut words = [0u32; 2];
        let words = words.as_mut_ptr();
        let kernel = || {
            let t = thread_idx_x() as usize;
            for (step, value) in steps.iter().zip(1..) {
                // SAFETY: a block's threads take turns, and all of a mask's lanes make its call.
                unsafe {
                    match *step {
                        Step::Access {
                            thread,
                            word,
                            writes: true,
                        } if thread == t => *words.add(word) = value,
                        Step::Access { thread, word, .. } if thread == t => {
                            _ = std::hint::black_box(*words.add(word))
                        }
                        Step::Barrier => sync_threads(),
                        Step::Meet { warp, mask }
                            if t / 32 == warp && mask >> (t % 32) & 1 == 1 =>
                        {
                            sync_warp(mask)
                        }
                        _ => {}
                    }
                }
            }
        };
        let logger = Logger::builder()
            .ring_size(64 << 10)
            .schedule(Schedule::Seed(seed))
            .build()
            .unwrap();
        // SAFETY: as above.
        let outcome = unsafe { logger.emulate(1, THREADS as u32, kernel) };
        let is_reported =
            matches!(&outcome, Err(Error::Fault(fault)) if fault.kind() == FaultKind::Race);
        // Of three reads that only masks tell apart, the checker keeps two.
        let may_be_missed = masks.len() > 1 && outcome.is_ok();
        assert!(
            is_reported == has_race(&steps) || may_be_missed,
            "seed {seed}: {outcome:?} for {steps:?}"
        );
        verdicts[usize::from(is_reported)] += 1;
    }
    assert!(verdicts.iter().all(|&count| count > 150), "{verdicts:?}");
}
