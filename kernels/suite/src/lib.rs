//! The kernels of the end-to-end tests in tests/. Upstream rustc, rust-cuda and the emulator all
//! run this one source.
#![no_std]
#![allow(
    clippy::missing_safety_doc,
    reason = "every kernel asks the same: that the device can reach what its parameters point to"
)]

#[cfg(not(target_os = "cuda"))]
extern crate std;

/// `gprintln!`, and under [`reference::text`] std's `format!` of the same tokens.
macro_rules! say {
    ($($call:tt)+) => {{
        gprint_device::gprintln!($($call)+);
        #[cfg(not(target_os = "cuda"))]
        $crate::reference::push_line(|| std::format!($($call)+));
    }};
}

#[cfg(feature = "formats")]
pub mod arrays;
pub mod faults;
pub mod flow;
pub mod hangs;
pub mod lines;
pub mod numbered;
#[cfg(not(target_os = "cuda"))]
pub mod reference;
#[cfg(feature = "formats")]
pub mod types;

gprint_device::panic_handler!(report);

/// The thread's index in its launch.
#[inline(always)]
fn index() -> u32 {
    #[cfg(not(target_os = "cuda"))]
    if let Some(index) = reference::index() {
        return index;
    }
    gprint_device::compat::thread::index()
}

/// A hash, for values that neither a compiler nor stale bytes would come up with.
#[inline(always)]
pub fn scramble(n: u32) -> u32 {
    let n = (n ^ n >> 15).wrapping_add(1).wrapping_mul(0x9E37_79B1);
    (n ^ n >> 13).wrapping_mul(0x85EB_CA6B) ^ n >> 16
}
