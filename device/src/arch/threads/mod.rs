//! What threads do together: barriers, warp operations and shared memory.
#![cfg_attr(
    all(target_os = "cuda", feature = "cuda_std"),
    allow(dead_code, reason = "`compat` takes some of these from cuda_std")
)]

#[cfg(not(target_os = "cuda"))]
mod emulated;
#[cfg(not(target_os = "cuda"))]
pub use emulated::*;

#[cfg(target_os = "cuda")]
mod ptx;
#[cfg(target_os = "cuda")]
pub use ptx::*;

/// How a shuffle finds its source lane.
#[doc(hidden)]
#[repr(u32)]
#[derive(Clone, Copy)]
pub enum WarpShuffleMode {
    Idx,
    Up,
    Down,
    Xor,
}

/// How [`warp_reduce`](crate::compat::warp::warp_reduce) combines the lanes' values.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WarpReductionOp {
    /// The sum, which wraps.
    Add,
    /// The least.
    Min,
    /// The greatest.
    Max,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
}

/// Flipping it maps the order of `i32` onto that of `u32`.
const SIGN: u32 = 1 << 31;

/// As [`reduce`], for signed values.
///
/// # Safety
/// As for [`sync_warp`].
#[inline(always)]
#[track_caller]
pub unsafe fn reduce_signed(mask: u32, value: i32, op: WarpReductionOp) -> i32 {
    let flip = match op {
        WarpReductionOp::Min | WarpReductionOp::Max => SIGN,
        _ => 0,
    };
    // SAFETY: the caller's promise.
    (unsafe { reduce(mask, value as u32 ^ flip, op) } ^ flip) as i32
}
