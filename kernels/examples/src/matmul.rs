//! Looking into shared memory in the middle of a tiled matrix product.

use gprint_device::compat::{kernel, shared_array, thread};
use gprint_device::{View, gdisp, gprintln};

/// The matrices are N×N, stored by rows.
pub const N: usize = 16;
/// A block is TILE×TILE threads.
pub const TILE: usize = 8;

/// c = a × b. The first block shows its tile of `a` at each step.
///
/// # Safety
/// The launch has one thread for each element of `c`, in blocks of TILE×TILE. All three arrays have
/// N×N elements, and `c` overlaps neither of the others; on a GPU, they are in device memory.
#[kernel]
pub unsafe fn matmul(a: *const f32, b: *const f32, c: *mut f32) {
    let a_tile = shared_array![f32; TILE * TILE];
    let b_tile = shared_array![f32; TILE * TILE];
    let (x, y) = (
        thread::thread_idx_x() as usize,
        thread::thread_idx_y() as usize,
    );
    let row = thread::block_idx_y() as usize * TILE + y;
    let column = thread::block_idx_x() as usize * TILE + x;

    let mut sum = 0.0;
    for step in 0..N / TILE {
        // SAFETY: the indices are within the arrays, and each thread writes its own element.
        unsafe {
            *a_tile.add(y * TILE + x) = *a.add(row * N + step * TILE + x);
            *b_tile.add(y * TILE + x) = *b.add((step * TILE + y) * N + column);
        }
        thread::sync_threads();

        if thread::first() {
            gprintln!("a's tile in shared memory, step {step}:");
            // SAFETY: the tile is complete, and nothing writes it before the next barrier.
            gdisp!(unsafe { View::from_raw(a_tile, [TILE, TILE], [TILE as isize, 1]) });
        }
        for k in 0..TILE {
            // SAFETY: as above, for both tiles.
            sum += unsafe { *a_tile.add(y * TILE + k) * *b_tile.add(k * TILE + x) };
        }
        thread::sync_threads();
    }
    // SAFETY: this element is within `c`, and is this thread's own.
    unsafe { *c.add(row * N + column) = sum };
}
