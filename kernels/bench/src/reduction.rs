//! A sum as GPUs do it: by shuffles in each warp, through shared memory in each block, and then atomically.

use core::sync::atomic::Ordering;

use gprint_device::compat::atomic::mid::atomic_fetch_add_u32_device;
use gprint_device::compat::{kernel, shared_array, thread, warp};

/// In lane 0, the sum of the warp's values.
///
/// # Safety
/// All 32 lanes call it.
#[inline(always)]
unsafe fn warp_sum(value: u32) -> u32 {
    [16, 8, 4, 2, 1].into_iter().fold(value, |sum, distance| {
        // SAFETY: the caller's promise.
        sum.wrapping_add(unsafe { warp::warp_shuffle_down(u32::MAX, sum, distance, 32) }.0)
    })
}

/// Adds the elements of `x` to `total`.
///
/// # Safety
/// `x` has an element for each thread, and blocks are whole warps.
#[kernel]
pub unsafe fn sum(x: *const u32, total: *mut u32) {
    let (partials, t) = (shared_array![u32; 32], thread::thread_idx_x() as usize);
    // SAFETY: the caller's promise. The barrier parts the writes of `partials` from its reads.
    unsafe {
        let partial = warp_sum(*x.add(thread::index_1d() as usize));
        if t.is_multiple_of(32) {
            *partials.add(t / 32) = partial;
        }
        thread::sync_threads();
        if t < 32 {
            let is_set = t < thread::block_dim_x() as usize / 32;
            let sum = warp_sum(if is_set { *partials.add(t) } else { 0 });
            if t == 0 {
                atomic_fetch_add_u32_device(total, Ordering::Relaxed, sum);
            }
        }
    }
}
