//! A kernel whose records a host thread reads as numbers.

use gprint_device::compat::{kernel, thread};
use gprint_device::gprintln;

/// Each thread counts the steps of the Collatz sequence from its index plus one down to 1.
///
/// # Safety
/// It touches no memory.
#[kernel]
pub unsafe fn collatz() {
    let start = thread::index_1d() + 1;
    let (mut n, mut steps) = (u64::from(start), 0u32);
    while n != 1 {
        n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
        steps += 1;
    }
    gprintln!("{start} takes {steps} steps");
}
