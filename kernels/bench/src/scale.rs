//! `y[i] = 2 * x[i]`, with each way of logging it.

use gprint_device::compat::{kernel, thread};
use gprint_device::{gdebug, gprintln};

/// How many elements [`scale_slice`] logs.
pub const SLICE: usize = 64;

/// Does the work, and then `log(i, y[i])`.
///
/// # Safety
/// `x` and `y` have `n` elements, and nothing else uses `y`.
#[inline(always)]
unsafe fn scale_and(x: *const f32, y: *mut f32, n: u32, log: impl FnOnce(u32, f32)) {
    let i = thread::index_1d();
    if i < n {
        // SAFETY: the caller's promise, and no other thread has this index.
        let value = unsafe { 2.0 * x.add(i as usize).read() };
        // SAFETY: the same.
        unsafe { y.add(i as usize).write(value) };
        log(i, value);
    }
}

macro_rules! scale_kernels {
    ($($(#[$doc:meta])* $name:ident: $log:expr;)*) => {$(
        $(#[$doc])*
        ///
        /// # Safety
        /// `x` and `y` have `n` elements, and nothing else uses `y`.
        #[kernel]
        pub unsafe fn $name(x: *const f32, y: *mut f32, n: u32) {
            let log = $log;
            // SAFETY: the caller's promise.
            unsafe { scale_and(x, y, n, log) }
        }
    )*};
}

scale_kernels! {
    /// With no log call.
    scale: |_, _| ();
    /// Every thread prints.
    scale_print: |i: u32, y: f32| gprintln!("i={i} x={y:.6}");
    /// Every thread logs at a level that can be switched off.
    scale_debug: |i: u32, y: f32| gdebug!("i={i} x={y:.6}");
    /// One lane of each warp prints.
    scale_lane: |i: u32, y: f32| if i.is_multiple_of(32) { gprintln!("i={i} x={y:.6}") };
    /// One thread in 1,024 prints.
    scale_sparse: |i: u32, y: f32| if i.is_multiple_of(1024) { gprintln!("i={i} x={y:.6}") };
    /// Every thread prints a number and a string.
    scale_string: |i: u32, y: f32| gprintln!("i={i} is {}", if y < 1.0 { "small" } else { "large enough" });
    /// Every thread prints eight integers and eight floats.
    scale_arguments: |i: u32, y: f32| gprintln!(
        "{} {:.6} {} {:.6} {} {:.6} {} {:.6} {} {:.6} {} {:.6} {} {:.6} {} {:.6}",
        i, y, i + 1, y + 1.0, i + 2, y + 2.0, i + 3, y + 3.0,
        i + 4, y + 4.0, i + 5, y + 5.0, i + 6, y + 6.0, i + 7, y + 7.0,
    );
}

/// Every thread prints the [`SLICE`] elements of `x` that its own is among.
///
/// # Safety
/// As for [`scale`], and `n` is a multiple of [`SLICE`].
#[kernel]
pub unsafe fn scale_slice(x: *const f32, y: *mut f32, n: u32) {
    // SAFETY: the caller's promise.
    unsafe {
        scale_and(x, y, n, |i, _| {
            let row = core::slice::from_raw_parts(x.add(i as usize / SLICE * SLICE), SLICE);
            gprintln!("i={i} x={row:.6?}");
        })
    }
}

/// The floor: every thread stores the 8 bytes that [`scale_print`] logs.
///
/// # Safety
/// As for [`scale`], and `out` is like `y`.
#[kernel]
pub unsafe fn scale_store(x: *const f32, y: *mut f32, n: u32, out: *mut u64) {
    // SAFETY: the caller's promise.
    unsafe {
        scale_and(x, y, n, |i, y| {
            let payload = u64::from(i) | u64::from(y.to_bits()) << 32;
            out.add(i as usize).write(payload);
        })
    }
}
