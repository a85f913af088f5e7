//! Inspecting a matrix in global memory as one would in MATLAB.

use gprint_device::compat::{kernel, thread};
use gprint_device::{View, gdisp, gfprintf, gsave};

/// The matrices are N×N, stored by columns as MATLAB's are.
pub const N: usize = 32;

/// y(i,j) = x(i,j)^2 / (i+j), with i and j counted from 1.
///
/// # Safety
/// `x` and `y` are two arrays of N×N elements; on a GPU, in device memory.
#[kernel]
pub unsafe fn square_over_sum(x: *const f64, y: *mut f64) {
    let i = (thread::block_idx_x() * thread::block_dim_x() + thread::thread_idx_x()) as usize + 1;
    let j = (thread::block_idx_y() * thread::block_dim_y() + thread::thread_idx_y()) as usize + 1;
    if i <= N && j <= N {
        let at = (i - 1) + (j - 1) * N;
        // SAFETY: `at` is below N×N, and no other thread has it.
        unsafe { *y.add(at) = *x.add(at) * *x.add(at) / (i + j) as f64 };
    }
}

/// Shows a tile of `y` and saves both matrices. It is a launch of its own, of one thread, since
/// only the end of a launch completes what several blocks write.
///
/// # Safety
/// On a GPU, `x` and `y` are in device memory.
#[kernel]
pub unsafe fn inspect(x: &[f64], y: &[f64]) {
    let (x, y) = (View::col_major(x, [N, N]), View::col_major(y, [N, N]));
    gdisp!("y(1:4,1:6) =");
    gdisp!(y.tile([0, 0], [4, 6]));
    gfprintf!("y(1:2,j) = %.6f, %.6f\n", y.tile([0, 0], [2, 3]));
    gsave!("x", x);
    gsave!("y", y);
}
