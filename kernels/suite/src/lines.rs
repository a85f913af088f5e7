//! The macros that make lines of text.

use gprint_device::compat::kernel;
use gprint_device::{gbreak, gdebug, gerror, ginfo, gprint, gprintln, gtrace, gwarn};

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
