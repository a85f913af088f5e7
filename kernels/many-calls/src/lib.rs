//! A kernel with 100 log calls of mixed types. The benchmark times its loading.
#![cfg_attr(target_os = "cuda", no_std)]

use gprint_device::compat::{kernel, thread};
use gprint_device::gprintln;

/// How many elements the kernel reads. It logs ten lines about each.
pub const ROUNDS: usize = 10;

/// The round is in each format, so that no two calls are the same.
macro_rules! ten_calls {
    ($x:ident, $i:ident, $($round:literal)*) => {$(
        let v = $x[$round];
        let (w, u) = (v * 3.0, v + 5.0);
        let (n, d) = ($i + $round, $i as i32 - $round);
        let at = 1_000_003 * u64::from(n);
        let letter = char::from(b'a' + (n % 26) as u8);
        let parity = if n % 2 == 1 { "odd" } else { "even" };
        gprintln!(concat!($round, " begins"));
        gprintln!(concat!($round, " n={}"), n);
        gprintln!(concat!($round, " v={:.3}"), v);
        gprintln!(concat!($round, " x[{}]={:.3}"), n + 1, v * 2.0);
        gprintln!(concat!($round, " d={} wide={:.6}"), d, f64::from(w));
        gprintln!(concat!($round, " at={:x}"), at);
        gprintln!(concat!($round, " p=({:.2}, {:.2}, {:.2})"), v, w, u);
        gprintln!(concat!($round, " {} {} {}"), n as u8, d as i16, letter);
        gprintln!(concat!($round, " {}: {:.1} {:.1} {}"), at, f64::from(v), f64::from(u), d);
        gprintln!(concat!($round, " {} is {}"), n, parity);
    )*};
}

/// Logs 100 lines from each thread.
///
/// # Safety
/// `x` can be read.
#[kernel]
#[allow(clippy::identity_op, reason = "the first round is 0")]
pub unsafe fn many_calls(x: *const [f32; ROUNDS]) {
    // SAFETY: the caller's promise.
    let (x, i) = (unsafe { &*x }, thread::index_1d());
    ten_calls!(x, i, 0 1 2 3 4 5 6 7 8 9);
}

gprint_device::panic_handler!(trap);
