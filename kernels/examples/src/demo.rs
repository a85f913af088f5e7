//! A first look: formatted lines, a struct, a warning and a matrix.

use gprint_device::compat::{kernel, thread};
use gprint_device::{Format, View, gdisp, gprintln, gwarn};

#[derive(Format)]
struct Sample {
    index: usize,
    value: f32,
}

/// Each thread prints its element of `x`, and the last shows them all as two rows.
///
/// # Safety
/// On a GPU, `x` is in device memory.
#[kernel]
pub unsafe fn check(x: &[f32]) {
    let index = thread::index_1d() as usize;
    let Some(&value) = x.get(index) else { return };
    gprintln!("x[{index}] = {value:8.3}");
    if value.is_nan() {
        gwarn!("not a number: {:?}", Sample { index, value });
    }
    if index == x.len() - 1 {
        gdisp!(View::row_major(x, [2, x.len() / 2]));
    }
}
