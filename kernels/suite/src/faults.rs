//! Kernels that crash.

use gprint_device::__private::trap;
use gprint_device::compat::{kernel, thread};
use gprint_device::{gassert, gassert_eq, gassert_ne, gindex, gpanic, gprintln};

use crate::{index, numbered};

/// Stores to `address`, which is not mapped, or traps if that is null.
#[inline(always)]
unsafe fn crash(address: *mut u32) {
    if address.is_null() {
        trap();
    }
    // SAFETY: it isn't safe, and only a GPU is asked to, where it ends the context.
    unsafe { address.write_volatile(1) };
}

/// The line of the call in [`log_then_crash`].
pub const IDX_LINE: u32 = line!() + 5;

/// One line, and then a crash.
#[kernel]
pub unsafe fn log_then_crash(address: *mut u32) {
    gprintln!("idx={}", index() + 7);
    // SAFETY: see `crash`.
    unsafe { crash(address) };
}

/// Logs the numbered records before `end`. The thread that logs `fatal` says so, and crashes.
#[kernel]
pub unsafe fn crash_while_logging(end: u32, fatal: u32, address: *mut u32) {
    let mut n = index();
    while n < end {
        numbered::log(n);
        if n == fatal {
            gprintln!("last words after {n}");
            // SAFETY: see `crash`.
            unsafe { crash(address) };
        }
        n += numbered::threads();
    }
}

/// The line of the first arm in [`fail`]. The others follow it, a line each.
pub const FIRST_FAILURE_LINE: u32 = line!() + 11;

/// Thread 5 of block 2 logs a line, and fails in the way that `how` picks. `x` has 3 elements.
#[kernel]
pub unsafe fn fail(how: u32, x: &[u32]) {
    let i = thread::thread_idx_x() as usize;
    if thread::block_idx_x() != 2 || i != 5 {
        return;
    }
    gprintln!("about to fail");
    match how {
        0 => gassert!(i < x.len(), "{i} is past {x:?}"),
        1 => gassert_eq!(&x[..2], [1, i as u32]),
        2 => gassert_ne!(i + 1, 6, "in step {}", x.len()),
        3 => gprintln!("{}", gindex!(x, i)),
        4 => panic!("bad {}", i + 4),
        5 => gprintln!("{}", x[i]),
        6 => gprintln!("{}", x.iter().position(|&n| n > 9).unwrap()),
        7 => gprintln!("{:?}", &gindex!(x, 1..i)),
        8 => gpanic!("no {} in {x:?}", i + 4),
        _ => gassert_eq!(gindex!(x, i - 3), 3),
    }
    gprintln!("survived");
}

/// Each thread logs this many lines, and then fails an assert.
#[kernel]
pub unsafe fn all_fail(lines: u32) {
    for line in 0..lines {
        gprintln!("filler {line}");
    }
    gassert!(index() == u32::MAX, "thread {}", index());
}
