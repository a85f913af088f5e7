//! The macros that make lines of text.

use gprint_device::compat::kernel;
use gprint_device::{
    gassert, gbreak, gdbg, gdebug, geprintln, gerror, ginfo, gprint, gprintln, gtrace, gwarn,
};

use crate::index;

/// The least that a kernel can say.
#[kernel]
pub unsafe fn hi() {
    gprintln!("hi");
}

/// The line of the call in [`tagged`].
pub const TAGGED_LINE: u32 = line!() + 5;

/// One line for each thread.
#[kernel]
pub unsafe fn tagged(tag: u32) {
    gprintln!("tag {tag} thread {}", index());
}

/// Two lines for each thread.
#[kernel]
pub unsafe fn letter_then_index() {
    gprintln!("a");
    gprintln!("{}", index());
}

/// A line in pieces, an empty line, and a line that is never ended.
#[kernel]
pub unsafe fn pieces() {
    let i = index();
    gprint!("{i}:");
    for k in 0..i % 4 {
        gprint!(" {k}");
    }
    gprintln!(" end");
    gprintln!();
    gprint!("open {i}");
}

/// The line of the first call in [`levels`]. The others follow it, a line each.
pub const ERROR_LINE: u32 = line!() + 6;

/// Each level macro, and a plain line.
#[kernel]
pub unsafe fn levels() {
    let i = index();
    gerror!("error {i}");
    gwarn!("warn {i}");
    ginfo!("info {i}");
    gdebug!(target: "solver", "debug {i}");
    gtrace!("trace {i}");
    gprintln!("plain {i}");
}

/// Passes a breakpoint.
#[kernel]
pub unsafe fn past_a_breakpoint() {
    gbreak!();
    gprintln!("past");
}

/// One info and one warning.
#[kernel]
pub unsafe fn info_and_warning() {
    ginfo!("fine");
    gwarn!("odd");
}

/// An info from every thread, and then an error from the thread `last`.
#[kernel]
pub unsafe fn infos_then_error(last: u32) {
    ginfo!("info {}", index());
    if index() == last {
        gerror!("the error");
    }
}

/// Needs one thread. Each of the four macros counts its argument's evaluations in `counts`.
#[kernel]
pub unsafe fn side_effects(counts: *mut u32) {
    // SAFETY: `counts` has four elements.
    let count = |which| unsafe {
        *counts.add(which) += 1;
        *counts.add(which)
    };
    ginfo!("{0} {0}", count(0));
    gprintln!("{}", count(1));
    gdbg!(count(2));
    gassert!(count(3) > 0);
}

/// A line for stderr, in the middle of one for stdout.
#[kernel]
pub unsafe fn both_streams() {
    gprint!("out ");
    geprintln!("err {}", index());
    gprintln!("{}", index());
}
