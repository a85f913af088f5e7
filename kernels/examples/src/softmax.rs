//! A softmax with a warp for each row. Its planted bug: a row that is masked whole comes out as NaN.

use gprint_device::compat as cuda_std;

// On the emulator `exp` is std's, and the import would be unused.
#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;
use cuda_std::prelude::*;
use cuda_std::warp::{lane_id, warp_shuffle_xor};
use gprint_device::gdebug;

/// The length of a row.
pub const WIDTH: usize = 32;

/// Combines the values of a whole warp, and gives every lane the result.
///
/// # Safety
/// All 32 lanes call it.
#[inline(always)]
unsafe fn across_warp(mut value: f32, combine: impl Fn(f32, f32) -> f32) -> f32 {
    for distance in [16, 8, 4, 2, 1] {
        // SAFETY: the caller's promise.
        let (theirs, _) = unsafe { warp_shuffle_xor(u32::MAX, value, distance, 32) };
        value = combine(value, theirs);
    }
    value
}

/// The softmax of the first `lengths[row]` elements of each row of `x`. The rest are masked.
///
/// # Safety
/// Blocks are whole warps. `y` is as long as `x`. On a GPU, all are in device memory.
#[kernel]
pub unsafe fn softmax(x: &[f32], lengths: &[u32], y: *mut f32, is_fixed: bool) {
    let i = thread::index_1d() as usize;
    let row = i / WIDTH;
    let Some(&length) = lengths.get(row) else {
        return;
    };
    let score = if lane_id() < length {
        x[i]
    } else {
        f32::NEG_INFINITY
    };
    // SAFETY: a warp has one row, so its lanes all return above or all come here.
    let greatest = unsafe { across_warp(score, f32::max) };
    // The bug: with no score left, this is -inf - -inf.
    let mut weight = (score - greatest).exp();
    if is_fixed && length == 0 {
        weight = 0.0;
    }
    gdebug!("row {row} of length {length}: exp({score} - {greatest}) = {weight}");
    // SAFETY: as above, and each thread writes its own element.
    unsafe { *y.add(i) = weight / across_warp(weight, |a, b| a + b).max(f32::MIN_POSITIVE) };
}
