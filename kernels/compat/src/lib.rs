//! The kernels of tests/suite/compat. Most check themselves: each calls functions of `compat`,
//! works out the right results in plain arithmetic, and logs a line for every one that differs.
#![no_std]
#![allow(
    clippy::missing_safety_doc,
    reason = "every kernel asks the same: the launch that it names, and pointers that the device can reach"
)]

#[cfg(not(target_os = "cuda"))]
extern crate std;

/// Compares two numbers, and names the call that gave the first.
macro_rules! check {
    ($checks:expr, $got:expr, $expected:expr) => {
        $checks.compare(stringify!($got), $got as u64, $expected as u64)
    };
}

pub mod atomics;
pub mod floats;
pub mod shared;
pub mod threads;
pub mod warps;

use gprint_device::compat::thread;

gprint_device::panic_handler!(report);

/// Counts a thread's comparisons in its element of the kernel's first parameter.
struct Checks(*mut u32);

impl Checks {
    /// # Safety
    /// `counts` has an element for each thread of the launch.
    #[inline(always)]
    unsafe fn new(counts: *mut u32) -> Self {
        Self(counts.wrapping_add(thread::index() as usize))
    }

    #[inline(never)]
    fn compare(&self, what: &str, got: u64, expected: u64) {
        // SAFETY: see `new`.
        unsafe { *self.0 += 1 };
        if got != expected {
            gprint_device::gprintln!("{what} gave {got:#x}, not {expected:#x}");
        }
    }
}
