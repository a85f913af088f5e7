//! A histogram in shared memory. Its planted bug: the greatest value falls past the last bin.

use core::sync::atomic::Ordering::Relaxed;

use gprint_device::compat as cuda_std;

use cuda_std::atomic::mid::{atomic_fetch_add_u32_block, atomic_fetch_add_u32_device};
use cuda_std::prelude::*;
use cuda_std::shared_array;

/// The number of bins.
pub const BINS: usize = 10;

/// Adds percentages, from 0 to 100, to `counts`.
///
/// # Safety
/// Blocks have at least [`BINS`] threads, and `counts` has that many elements. On a GPU, both arrays
/// are in device memory.
#[kernel]
pub unsafe fn histogram(percentages: &[u32], counts: *mut u32, is_fixed: bool) {
    let bins = shared_array![u32; BINS];
    let t = thread::thread_idx_x() as usize;
    // SAFETY: barriers part the plain accesses from the atomic ones. Only the bug is out of bounds.
    unsafe {
        if t < BINS {
            *bins.add(t) = 0;
        }
        thread::sync_threads();
        if let Some(&percentage) = percentages.get(thread::index_1d() as usize) {
            // The bug: 100 gives `BINS`.
            let mut bin = percentage as usize * BINS / 100;
            if is_fixed {
                bin = bin.min(BINS - 1);
            }
            atomic_fetch_add_u32_block(bins.add(bin), Relaxed, 1);
        }
        thread::sync_threads();
        if t < BINS {
            atomic_fetch_add_u32_device(counts.add(t), Relaxed, *bins.add(t));
        }
    }
}
