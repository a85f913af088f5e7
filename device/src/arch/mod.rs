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

#[cfg(all(not(target_os = "cuda"), feature = "cuda-oxide"))]
mod oxide;
#[cfg(all(not(target_os = "cuda"), feature = "cuda-oxide"))]
pub use oxide::{
    ask, breakpoint, control_address, in_array, on_cpu, pause, print_through_cuda, stack_address,
    switches, trap,
};

#[cfg(target_os = "cuda")]
mod generated;
#[cfg(target_os = "cuda")]
mod ptx;
#[cfg(target_os = "cuda")]
pub use {generated::*, ptx::*};

/// The address of the word `index` words past `base`.
#[inline(always)]
pub fn word_at(base: u64, index: usize) -> u64 {
    base.wrapping_add(index as u64 * 8)
}
