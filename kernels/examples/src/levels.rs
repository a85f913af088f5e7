//! The level macros, which the host's `log` logger filters and prints.

use gprint_device::compat::{kernel, thread};
use gprint_device::{gdebug, ginfo, gtrace, gwarn};

/// Each thread tests its element of `x` against `limit`.
///
/// # Safety
/// On a GPU, `x` is in device memory.
#[kernel]
pub unsafe fn screen(x: &[f32], limit: f32) {
    let index = thread::index_1d() as usize;
    gtrace!("started");
    if index == 0 {
        ginfo!("screening {} values against {limit}", x.len());
    }
    let Some(&value) = x.get(index) else { return };
    gdebug!("x[{index}] = {value}");
    if value > limit {
        gwarn!("x[{index}] = {value} is over the limit");
    }
}
