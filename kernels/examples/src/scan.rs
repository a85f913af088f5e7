//! A block's prefix sums. Its planted bug: either barrier of its loop can be left out.

use gprint_device::compat as cuda_std;

use cuda_std::prelude::*;
use cuda_std::shared_array;
use gprint_device::gdebug;

/// The threads of a block, and the elements that it sums.
pub const BLOCK: usize = 256;

/// Replaces each of a block's elements by the sum up to it. It is right only with both barriers.
///
/// # Safety
/// Blocks have [`BLOCK`] threads, and `x` has an element for each. On a GPU, it is in device memory.
#[kernel]
pub unsafe fn scan(x: *mut u32, syncs_before_write: bool, syncs_after_write: bool) {
    let sums = shared_array![u32; BLOCK];
    let (i, t) = (thread::index_1d() as usize, thread::thread_idx_x() as usize);
    // SAFETY: every index is within its array. With both barriers, no element is read and written at
    // once.
    unsafe {
        *sums.add(t) = *x.add(i);
        thread::sync_threads();
        for step in 0..BLOCK.ilog2() {
            let left = t.checked_sub(1 << step).map_or(0, |left| *sums.add(left));
            gdebug!("step {step} adds {left}");
            if syncs_before_write {
                thread::sync_threads();
            }
            *sums.add(t) = (*sums.add(t)).wrapping_add(left);
            if syncs_after_write {
                thread::sync_threads();
            }
        }
        *x.add(i) = *sums.add(t);
    }
}
