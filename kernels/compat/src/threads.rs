//! Indices, barriers and fences.

use gprint_device::compat as cuda_std;

use cuda_std::prelude::*;
use cuda_std::warp;

use crate::Checks;

/// The words that [`indices`] writes for each thread.
pub const INDEX_WORDS: usize = 33;

/// Writes every index and size, where the thread's `index` says.
#[kernel]
pub unsafe fn indices(out: *mut [u32; INDEX_WORDS]) {
    use thread::*;
    let (thread, block, size, grid) = (thread_idx(), block_idx(), block_dim(), grid_dim());
    let (plane, space) = (index_2d(), index_3d());
    #[rustfmt::skip]
    let words = [
        thread_idx_x(), thread_idx_y(), thread_idx_z(), thread.x, thread.y, thread.z,
        block_idx_x(), block_idx_y(), block_idx_z(), block.x, block.y, block.z,
        block_dim_x(), block_dim_y(), block_dim_z(), size.x, size.y, size.z,
        grid_dim_x(), grid_dim_y(), grid_dim_z(), grid.x, grid.y, grid.z,
        index_1d(), plane.x, plane.y, space.x, space.y, space.z,
        first().into(), warp_size(), warp::lane_id(),
    ];
    // SAFETY: `out` has an element for each thread.
    unsafe { out.add(index() as usize).write(words) };
}

/// Needs blocks of 70.
#[kernel]
pub unsafe fn counting_barriers(counts: *mut u32) {
    // SAFETY: the caller's promise.
    let (checks, t) = (unsafe { Checks::new(counts) }, thread::thread_idx_x());
    check!(checks, thread::sync_threads_count(t % 3), 46);
    check!(checks, thread::sync_threads_count(0), 0);
    check!(checks, thread::sync_threads_and(t + 2), 1);
    check!(checks, thread::sync_threads_and(69 - t), 0);
    check!(checks, thread::sync_threads_or(t / 69 * 8), 1);
    check!(checks, thread::sync_threads_or(0), 0);
}

/// The threads from 40 on return before the barriers, which a GPU allows.
#[kernel]
pub unsafe fn early_return(counts: *mut u32) {
    // SAFETY: the caller's promise.
    let (checks, t) = (unsafe { Checks::new(counts) }, thread::thread_idx_x());
    if t >= 40 {
        return;
    }
    let tile = cuda_std::shared_array![u32; 40];
    // SAFETY: each thread writes its own element, and reads after the barrier.
    unsafe {
        tile.add(t as usize).write(t);
        thread::sync_threads();
        check!(checks, tile.add(39 - t as usize).read(), 39 - t);
    }
}
