//! Kernels that hang until the host raises a flag. Each gives up by itself in the end.

use gprint_device::compat::{kernel, thread};
use gprint_device::gprintln;

/// Whether the flag was raised within some tens of seconds.
#[cfg(target_os = "cuda")]
unsafe fn spin(flag: *mut u32) -> bool {
    // SAFETY: the flag is in the host's memory, where a read takes about a microsecond.
    (0..1u32 << 24).any(|_| unsafe { flag.read_volatile() } != 0)
}

#[cfg(not(target_os = "cuda"))]
unsafe fn spin(flag: *mut u32) -> bool {
    use core::sync::atomic::{AtomicU32, Ordering};
    // SAFETY: the host holds the flag as an atomic too. It guards no memory.
    let flag = unsafe { AtomicU32::from_ptr(flag) };
    (0..30_000).any(|_| {
        std::thread::sleep(core::time::Duration::from_millis(1));
        flag.load(Ordering::Relaxed) != 0
    })
}

/// Says that it waits, and then how the wait ended.
#[kernel]
pub unsafe fn wait_for(flag: *mut u32) {
    gprintln!("waiting");
    // SAFETY: the caller's promise.
    let raised = unsafe { spin(flag) };
    gprintln!("raised: {raised}");
}

/// The line at which most threads of [`deadlock`] last log.
pub const BARRIER_LINE: u32 = line!() + 9;
/// The line at which the others do.
pub const SPIN_LINE: u32 = BARRIER_LINE + 2;

/// Needs a block of 1,024. The last warp keeps the others waiting at the barrier.
#[kernel]
pub unsafe fn deadlock(flag: *mut u32) {
    gprintln!("started");
    if thread::thread_idx_x() < 992 {
        gprintln!("at the barrier");
    } else {
        gprintln!("spinning");
        // SAFETY: the caller's promise.
        unsafe { spin(flag) };
    }
    thread::sync_threads();
}
