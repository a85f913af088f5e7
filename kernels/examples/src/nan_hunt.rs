//! A kernel that makes a NaN from one row of its input, and logs enough to find out why.

use gprint_device::compat::{kernel, thread};
use gprint_device::gdebug;

/// The length of a row.
pub const WIDTH: usize = 8;

/// Each thread scales one row of `x` to lie between 0 and 1. A row's span counts as at least
/// `least_span`.
///
/// # Safety
/// `y` has room for as many elements as `x`. On a GPU, both are in device memory.
#[kernel]
pub unsafe fn normalise(x: &[f32], y: *mut f32, least_span: f32) {
    let row = thread::index_1d() as usize;
    let Some(values) = x.get(row * WIDTH..(row + 1) * WIDTH) else {
        return;
    };
    let low = values.iter().copied().fold(f32::MAX, f32::min);
    let high = values.iter().copied().fold(f32::MIN, f32::max);
    let span = (high - low).max(least_span);
    gdebug!("row {row} starts at {low} and spans {span}");
    for (column, value) in values.iter().enumerate() {
        let scaled = (value - low) / span;
        gdebug!("y[{row}][{column}] = {scaled}");
        // SAFETY: the element is within `x`'s length, and only this thread writes its row.
        unsafe { y.add(row * WIDTH + column).write(scaled) };
    }
}
