//! A blur along rows, through a tile in shared memory. Its planted bug: the tile's right halo cell is
//! loaded from one column too far.

use gprint_device::compat as cuda_std;

use cuda_std::prelude::*;
use cuda_std::shared_array;
use gprint_device::gdebug;

/// The threads of a block, and the cells of its tile without the halo.
pub const TILE: usize = 32;
/// The length of a row.
pub const COLUMNS: usize = 4 * TILE;

/// One cell's result. The kernel and the CPU's loop both call it.
pub fn blurred(row: usize, column: usize, [left, centre, right]: [f32; 3]) -> f32 {
    let mean = (left + centre + right) / 3.0;
    gdebug!("[{row}][{column}]: {left} {centre} {right} give {mean}");
    mean
}

/// The cell, or 0 outside the row.
pub fn cell(x: &[f32], row: usize, column: usize) -> f32 {
    let index = (column < COLUMNS).then(|| row * COLUMNS + column);
    index.and_then(|index| x.get(index)).copied().unwrap_or(0.0)
}

/// Blurs `x` into `y`.
///
/// # Safety
/// Blocks have [`TILE`] threads, and `y` has an element for each. On a GPU, both are in device memory.
#[kernel]
pub unsafe fn blur(x: &[f32], y: *mut f32, is_fixed: bool) {
    let tile = shared_array![f32; TILE + 2];
    let (i, t) = (thread::index_1d() as usize, thread::thread_idx_x() as usize);
    let (row, column) = (i / COLUMNS, i % COLUMNS);
    // SAFETY: every index is within its array, and the barrier parts the writes from the reads.
    unsafe {
        *tile.add(t + 1) = cell(x, row, column);
        if t == 0 {
            *tile = cell(x, row, column.wrapping_sub(1));
            *tile.add(TILE + 1) = cell(x, row, column + TILE + usize::from(!is_fixed));
        }
        thread::sync_threads();
        *y.add(i) = blurred(
            row,
            column,
            [*tile.add(t), *tile.add(t + 1), *tile.add(t + 2)],
        );
    }
}
