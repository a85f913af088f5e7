//! The mistakes that the emulator finds in a kernel: overruns of shared arrays, and bad masks.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use gprint::emulator::{Schedule, compare_schedules};
use gprint::{Builder, Fault, FaultKind};
use gprint_device::compat::atomic::AtomicF32;
use gprint_device::compat::shared::dynamic_shared_mem;
use gprint_device::compat::thread::{block_idx_x, sync_threads, thread_idx_x};
use gprint_device::compat::warp::*;
use gprint_device::compat::{address_space, kernel, shared_array};
use gprint_device::{gassert, gprintln};

use crate::harness::{assert_contains, builder};

const ALL: u32 = u32::MAX;

/// The fault of two blocks of 64, with 24 bytes of dynamic shared memory.
#[track_caller]
fn fault_of(builder: Builder, kind: FaultKind, kernel: impl Fn()) -> Fault {
    let logger = builder.writer(std::io::sink()).build().unwrap();
    // SAFETY: the kernels touch only shared memory and atomics.
    let error = unsafe { logger.emulate_shared(2, 64, 24, kernel) }.unwrap_err();
    assert_eq!(error.fault().map(Fault::kind), Some(kind), "{error}");
    error.fault().unwrap().clone()
}

fn is_thread(block: u32, thread: u32) -> bool {
    (block_idx_x(), thread_idx_x()) == (block, thread)
}

#[test]
fn a_write_just_outside_a_shared_array_names_its_thread() {
    for block in [0, 1] {
        for (index, side) in [(10, "past the end"), (-1, "before the start")] {
            let line = line!() + 2;
            let fault = fault_of(builder(), FaultKind::SharedMemory, || {
                let tile = shared_array![u32; 10];
                if is_thread(block, 37) {
                    // SAFETY: it isn't, and the emulator keeps that memory for such an access.
                    unsafe { *tile.offset(index) = u32::MAX };
                }
                sync_threads();
            });
            let (origin, byte) = (
                format!("block {block} thread 37"),
                format!("byte {} of the 40", 4 * index),
            );
            assert_contains(
                fault,
                &[&origin, side, &byte, &format!("mistakes.rs:{line}")],
            );
        }
    }
}

#[test]
#[cfg_attr(not(unix), ignore = "needs guard pages")]
fn a_read_outside_either_end_is_found_by_comparing_schedules() {
    for (index, schedule) in [(10, Schedule::Forward), (-1, Schedule::Reverse)] {
        // SAFETY: it isn't, and the emulator keeps that memory for such an access.
        let kernel = || gprintln!("{}", unsafe { *shared_array![f32; 10].offset(index) });
        // SAFETY: as above.
        let failed =
            compare_schedules(|logger| unsafe { logger.emulate(1, 1, kernel) }).unwrap_err();
        assert_eq!(failed.schedule(), schedule);
        assert_contains(failed, &["block 0 thread 0 read or wrote"]);
    }
}

#[test]
fn a_write_far_into_the_margin_is_found_when_the_block_ends() {
    let fault = fault_of(builder(), FaultKind::SharedMemory, || {
        if is_thread(0, 3) {
            // SAFETY: it isn't, and the emulator keeps that memory for such an access.
            unsafe { *shared_array![u32; 10].sub(200) = 1 };
        }
    });
    assert_contains(fault, &["a thread of block 0", "byte -800"]);
}

#[test]
fn an_overrun_is_the_cause_of_the_assert_that_follows_it() {
    let fault = fault_of(builder(), FaultKind::SharedMemory, || {
        if is_thread(0, 3) {
            // SAFETY: it isn't, and the emulator keeps that memory for such an access.
            unsafe { *dynamic_shared_mem::<u64>().add(3) = 1 };
            gassert!(false, "too late");
        }
    });
    assert_contains(fault, &["byte 24 of the 24", "emulate_shared", "too late"]);
}

#[test]
fn too_much_dynamic_shared_memory_is_refused() {
    let logger = builder().build().unwrap();
    // SAFETY: the kernel does nothing.
    let error = unsafe { logger.emulate_shared(1, 1, u32::MAX, || ()) }.unwrap_err();
    assert_contains(error, &["no thread ran", "dynamic shared memory", "232448"]);
}

#[test]
fn a_mask_that_names_a_lane_at_a_barrier() {
    let line = line!() + 4;
    let fault = fault_of(builder(), FaultKind::Warp, || {
        if block_idx_x() == 1 && (32..48).contains(&thread_idx_x()) {
            // SAFETY: it isn't, and the emulator says so.
            unsafe { warp_shuffle_down(ALL, 1.0f64, 1, 32) };
        }
        sync_threads();
    });
    let waited = "in block 1, threads 32 to 47 waited in `warp_shuffle_down` at";
    let absent = "0xffffffff, but threads 48 to 63 waited at";
    assert_contains(fault, &[waited, &format!("mistakes.rs:{line}"), absent]);
}

#[test]
fn lanes_with_another_mask_or_in_another_operation() {
    // SAFETY: it isn't, and the emulator says so.
    let fault = fault_of(builder(), FaultKind::Warp, || unsafe {
        match thread_idx_x() {
            0..8 => _ = warp_vote_any(ALL, true),
            8 => _ = warp_vote_any(0x1FF, true),
            _ => sync_warp(ALL),
        }
    });
    let others = [
        "thread 8 waited in `warp_vote_any`",
        "0x000001ff",
        "threads 9 to 31 waited in `sync_warp`",
    ];
    assert_contains(fault, &others);
}

#[test]
fn a_mask_that_lacks_its_own_lane() {
    // SAFETY: it isn't, and the emulator says so.
    let fault = fault_of(builder(), FaultKind::Warp, || unsafe { sync_warp(!4) });
    assert_contains(
        fault,
        &["thread 2 waited in `sync_warp`", "lacks its own lane"],
    );
}

#[test]
fn a_mask_that_names_a_lane_that_spins_for_ever() {
    let flag = AtomicF32::new(0.0);
    let hasty = builder().patience(Duration::from_secs(1));
    let fault = fault_of(hasty, FaultKind::Warp, || {
        while is_thread(1, 5) && flag.load(Relaxed) == 0.0 {}
        // SAFETY: it isn't, and the emulator says so.
        unsafe { sync_warp(ALL) };
    });
    assert_contains(fault, &["in block 1", "thread 5 kept spinning"]);
}

#[test]
fn a_bad_width_panics_at_the_kernel_s_line() {
    let fault = fault_of(builder(), FaultKind::Panic, || {
        // SAFETY: all lanes make the call.
        _ = unsafe { warp_shuffle_up(ALL, 1u8, 1, 12) }
    });
    assert_contains(fault, &["mistakes.rs:", "width must be"]);
}

#[test]
fn an_early_return_is_an_error_only_if_the_setting_says_so() {
    let kernel = || {
        if thread_idx_x() < 40 {
            sync_threads();
        }
    };
    // SAFETY: the kernel touches no memory.
    unsafe { builder().build().unwrap().emulate(1, 64, kernel) }.unwrap();
    assert_contains(
        fault_of(builder().early_return(false), FaultKind::Barrier, kernel),
        &["GPRINT_EARLY_RETURN is off"],
    );
    // No thread may be at another barrier.
    let kernel = || match thread_idx_x() {
        0 => {}
        1 => sync_threads(),
        _ => sync_threads(),
    };
    let fault = fault_of(builder(), FaultKind::Barrier, kernel);
    assert_contains(fault, &["62 threads", "threads 2 to 63 waited at"]);
}

#[test]
fn scattered_lanes_are_listed_with_their_line_once() {
    // SAFETY: it isn't, and the emulator says so.
    let fault = fault_of(builder(), FaultKind::Warp, || unsafe {
        match thread_idx_x() % 2 {
            0 => sync_warp(ALL),
            _ => sync_threads(),
        }
    });
    let lists = [
        "threads 0, 2, 4, 6 and 12 more waited in",
        "threads 1, 3, 5, 7 and 12 more waited at",
    ];
    assert_contains(&fault, &lists);
    assert_eq!(fault.to_string().matches("mistakes.rs").count(), 2);
}

#[test]
fn an_index_past_a_shared_static_panics_at_its_line() {
    const LINE: u32 = line!() + 6;
    #[kernel]
    unsafe fn overrun() {
        #[address_space(shared)]
        static mut TILE: [u32; 4] = [0; 4];
        // SAFETY: each thread has its own element.
        unsafe { TILE[thread_idx_x() as usize] = 1 };
    }
    // SAFETY: the kernel touches only shared memory.
    let fault = fault_of(builder(), FaultKind::Panic, || unsafe { overrun() });
    assert_eq!(fault.failures()[0].line(), LINE);
}

#[test]
#[cfg_attr(
    not(all(target_os = "linux", debug_assertions)),
    ignore = "needs Linux, and debug information"
)]
fn a_guard_names_the_line_of_a_plain_read() {
    const LINE: u32 = line!() + 4;
    fn copy(out: *mut u32) {
        let tile = shared_array![u32; 32];
        // SAFETY: it isn't, and the emulator keeps that memory for such an access.
        unsafe { *out = *tile.add(32) };
    }
    let fault = fault_of(builder(), FaultKind::SharedMemory, || {
        if is_thread(0, 0) {
            copy(&mut 0);
        }
    });
    assert_contains(fault, &[&format!("mistakes.rs:{LINE}:")]);
}
