//! A tiled product of square matrices, with and without a log call in its inner loop.

use gprint_device::compat::{kernel, shared_array, thread};
use gprint_device::gdebug;

/// A block of `TILE * TILE` threads makes one square tile of the product.
pub const TILE: u32 = 16;

/// The row and column that the `index`-th thread of the launch computes.
#[inline(always)]
fn cell(index: u32, n: u32) -> (u32, u32) {
    let (tile, within) = (index / (TILE * TILE), index % (TILE * TILE));
    // No kernel here has a path that panics.
    let across = (n / TILE).max(1);
    (
        tile / across * TILE + within / TILE,
        tile % across * TILE + within % TILE,
    )
}

/// Defines a kernel that runs `log` after each term.
macro_rules! product {
    ($(#[$doc:meta])* $name:ident, |$k:ident, $sum:ident| $($log:expr)?) => {
        $(#[$doc])*
        ///
        /// # Safety
        /// Each matrix is `n` by `n`, a multiple of [`TILE`]. The launch has a thread for each
        /// element, in one-dimensional blocks of `TILE * TILE`.
        #[kernel]
        pub unsafe fn $name(a: *const f32, b: *const f32, c: *mut f32, n: u32) {
            let tile_a = shared_array![f32; (TILE * TILE) as usize];
            let tile_b = shared_array![f32; (TILE * TILE) as usize];
            let (row, column) = cell(thread::index_1d(), n);
            let (y, x) = (row % TILE, column % TILE);
            let at = |row: u32, column: u32, width: u32| (row * width + column) as usize;
            let mut $sum = 0.0;
            // SAFETY: every index is within its matrix or tile, and barriers part a tile's writes
            // from its reads.
            unsafe {
                for start in (0..n / TILE).map(|tile| tile * TILE) {
                    *tile_a.add(at(y, x, TILE)) = *a.add(at(row, start + x, n));
                    *tile_b.add(at(y, x, TILE)) = *b.add(at(start + y, column, n));
                    thread::sync_threads();
                    for k in 0..TILE {
                        $sum += *tile_a.add(at(y, k, TILE)) * *tile_b.add(at(k, x, TILE));
                        let $k = start + k;
                        $($log;)?
                    }
                    thread::sync_threads();
                }
                *c.add(at(row, column, n)) = $sum;
            }
        }
    };
}

#[inline(always)]
fn log_term(k: u32, sum: f32) {
    gdebug!("k={k} sum={sum:.1}");
}

product! {
    /// `c = a * b`, by rows.
    matmul, |_k, sum|
}
product! {
    /// As [`matmul`], and logs every partial sum.
    matmul_debug, |k, sum| gdebug!("k={k} sum={sum:.1}")
}
product! {
    /// As [`matmul_debug`], with the call in another function.
    matmul_helper, |k, sum| log_term(k, sum)
}
