//! Device functions that log, for the suite's kernels to call from another crate.
#![no_std]

use logging::{Format, gprintln};

/// A type that is derived here and logged elsewhere.
#[derive(Format)]
pub struct Metres(pub u32);

/// Is compiled in this crate.
#[inline(never)]
pub fn compiled_here(i: u32) {
    gprintln!("compiled in the dependency {i}");
}

/// Is compiled in the caller's crate, once for each type.
pub fn instantiated_there<T: Format>(value: T) {
    gprintln!("instantiated {value:?}");
}
