//! One time step of a solver that goes NaN after several. Water spreads along a ditch, seeps away, and
//! is pumped out of one cell faster than it comes.

use gprint_device::compat::{GpuFloat, kernel, thread};
use gprint_device::gdebug;

const SPREAD: f32 = 0.02;
const SEEPAGE: f32 = 0.01;
const GRAVITY: f32 = 9.81;

/// Each thread works out one cell's next depth.
///
/// # Safety
/// `next` has room for as many elements as `depths`. On a GPU, both are in device memory.
#[kernel]
pub unsafe fn step(depths: &[f32], next: *mut f32, pumped_cell: u32, pumped: f32) {
    let cell = thread::index_1d();
    let index = cell as usize;
    let Some(&own) = depths.get(index) else {
        return;
    };
    let beside = |index| depths.get(index).unwrap_or(&own) - own;
    let inflow = SPREAD * (beside(index.wrapping_sub(1)) + beside(index + 1));
    let depth = own + inflow - if cell == pumped_cell { pumped } else { 0.0 };
    let speed = GpuFloat::sqrt(2.0 * GRAVITY * depth);
    gdebug!("cell {cell} is {depth} deep, and seeps at {speed}");
    // SAFETY: the cell is within `depths`' length, and only this thread writes it.
    unsafe { next.add(index).write(depth - SEEPAGE * speed) };
}
