//! All that differs between a GPU and the emulator. Both modules have the same functions.
//!
//! Addresses are byte addresses of aligned 64-bit words. "The group" is the lanes in a mask that
//! `write_together` or `split` gave; each of them must make the same calls with it, in the same order.

pub mod atomics;
#[cfg(target_os = "cuda")]
pub mod math;
pub mod threads;

#[cfg(not(target_os = "cuda"))]
mod emulated;
#[cfg(not(target_os = "cuda"))]
pub mod emulation;
#[cfg(not(target_os = "cuda"))]
pub use emulated::*;

#[cfg(target_os = "cuda")]
mod ptx;
#[cfg(target_os = "cuda")]
pub use ptx::*;

use crate::unattached::Position;

/// Calls `write` with the lanes that are here together with the same key.
///
/// `write` runs none of the user's code. `ends_record` says that the thread's record is whole once
/// it returns. If that is false, the result is that of `write`: whether the record is to go on.
#[cfg(target_os = "cuda")]
#[inline(always)]
pub fn write_together(key: u64, _ends_record: bool, write: impl Fn(u32) -> bool + Sync) -> bool {
    write(gather(key))
}

/// A function that `call_if` can call.
#[rustfmt::skip]
pub trait Callee {
    /// The emulator stops a thread by unwinding through it.
    #[allow(clippy::too_many_arguments, reason = "an array would go through memory")]
    extern "C-unwind" fn call(
        _: u64, _: u64, _: Position, _: u32, _: u32, _: u32, _: u32, _: u32, _: u32, _: u32, _: u32,
    );
}

/// `call_if`, with an ordinary branch.
#[cfg(any(not(target_os = "cuda"), target_feature = "compute_50"))]
#[inline(always)]
pub fn branch_to<C: Callee>(
    condition: u32,
    ids: [u64; 2],
    position: Position,
    [a, b, c, d, e, f, g, h]: [u32; 8],
) {
    if condition != 0 {
        C::call(ids[0], ids[1], position, a, b, c, d, e, f, g, h);
    }
}

/// The address of the word `index` words past `base`.
#[inline(always)]
pub fn word_at(base: u64, index: usize) -> u64 {
    base.wrapping_add(index as u64 * 8)
}
