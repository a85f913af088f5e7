//! The tests that come before a call's arguments are evaluated. Only that of the level is compiled into
//! the user's code. The writer applies the other filters.

use gprint_wire::call::{answer, request};
use gprint_wire::ring::gate;

use crate::arch::{self, switches};
use crate::call::filter;
use crate::site::Site;
use crate::unattached::Position;

/// Whether this thread is to write a record at `S`.
#[inline(always)]
pub fn admits<S: Site>() -> bool {
    #[cfg(not(target_os = "cuda"))]
    if crate::plain::is_running() {
        return crate::plain::admits::<S>();
    }
    if level_bit::<S>() == 0 {
        return false;
    }
    #[cfg(not(target_os = "cuda"))]
    arch::on_cpu(|| arch::announce_place(S::PLACE_ID, S::PLACE));
    switches() & (gate::FOCUS | gate::PLACES) == 0
        || Position::of::<S>().heed(filter(0, S::PLACE_ID))
}

/// Not zero if the level of `S` is switched on.
#[inline(always)]
pub(crate) fn level_bit<S: Site>() -> u32 {
    switches() & const { 1 << S::PLACE.level }
}

/// Loads the switches at the start of a kernel, so that all the calls in it share that load.
///
/// Upstream's LLVM moves no `asm!` across a barrier or out of a branch. A load in a loop costs
/// more than its instruction, as it queues behind the kernel's own. ptxas drops it if it is unused.
#[inline(always)]
pub fn load_switches() {
    arch::opaque(switches());
}

/// Runs a kernel's body, of which the compiler makes two copies: one for when all of `LEVELS` are
/// switched off, and which therefore has none of their calls.
///
/// Even a call that is never made keeps a loop's loads from being grouped. NVIDIA's compiler copies
/// such a loop by itself, and upstream's LLVM doesn't.
#[inline(always)]
#[allow(
    clippy::if_same_then_else,
    reason = "the compiler knows more in each arm"
)]
pub fn in_two_copies<const LEVELS: u32>(body: impl FnOnce()) {
    if switches() & LEVELS == 0 {
        // The arms must differ, or the compiler merges them again.
        arch::opaque(0);
        body();
        arch::opaque(0);
    } else {
        body();
    }
}

/// Whether this thread is to stop at a `gbreak!`.
#[inline(always)]
pub fn breaks() -> bool {
    !cfg!(feature = "off")
        && switches() & gate::BREAK != 0
        && filter(request::ONLY_FOCUS, 0) == answer::YES
}
