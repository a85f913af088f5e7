//! A kernel to stop in.

use gprint_device::compat::{kernel, thread};
use gprint_device::{gbreak, gprintln};

/// Stores the reciprocals of `x` in `y`, and offers to stop where one is infinite.
///
/// # Safety
/// `y` has as many elements as `x`. On a GPU, both are in device memory.
#[kernel]
pub unsafe fn invert(x: &[f32], y: *mut f32) {
    let index = thread::index_1d() as usize;
    let Some(&value) = x.get(index) else { return };
    let reciprocal = 1.0 / value;
    if reciprocal.is_infinite() {
        gprintln!("1 / x[{index}] = {reciprocal}");
        gbreak!();
    }
    // SAFETY: the caller's promise; each thread has its own element.
    unsafe { *y.add(index) = reciprocal };
}
