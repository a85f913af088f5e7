//! Failed asserts and panics. They bypass the ring and its filters: the first few failing threads
//! each get a slot of host memory, and every failing thread waits for those reports before it traps.

use gprint_wire::ring::{control, mailbox};

use super::frame::{Frame, POSITION};
use super::room::VOID;
use crate::arch;

/// How many pauses a thread waits for the reports of others. The bound covers a reporter that
/// never finishes, as when one of its conversions hangs.
pub(crate) const MAX_PAUSES: u32 = 1 << 20;

/// Takes the next slot, or drops the report if other threads have taken them all.
#[inline(always)]
pub(super) fn claim_slot(frame: Frame) {
    let Some(control) = frame.attached() else {
        return;
    };
    // SAFETY: the word is within the control block. The ticket guards no memory.
    let ticket = unsafe { arch::fetch_add(control.word(control::FAILURES_BEGUN), 1) };
    frame.set::<POSITION>((mailbox::FAILURES + ticket as usize * mailbox::SLOT_WORDS) as u64);
    if ticket >= mailbox::FAILURE_SLOTS as u64 {
        frame.drop_rest();
    }
}

/// The position of the slot's next `len` words, or a void one. The host reports a failure whose record
/// doesn't fit without its values.
#[inline(always)]
pub(super) fn reserve(frame: Frame, len: u32) -> u64 {
    let position = frame.get::<POSITION>();
    let used = (position as u32 - mailbox::FAILURES as u32) % mailbox::SLOT_WORDS as u32;
    if used + len < mailbox::SLOT_WORDS as u32 {
        position
    } else {
        VOID
    }
}

/// Counts the report as done, and waits for the threads that are still writing theirs.
#[inline(always)]
pub(super) fn finish(frame: Frame) {
    let Some(control) = frame.attached() else {
        return;
    };
    // The report must be with the host before another thread learns that it may trap.
    arch::fence();
    // SAFETY: both words are within the control block. The acquire pairs with the fence above.
    unsafe {
        arch::fetch_add(control.word(control::FAILURES_DONE), 1);
        let mut pauses = 0;
        while arch::load_acquire(control.word(control::FAILURES_DONE))
            < arch::load(control.word(control::FAILURES_BEGUN))
            && pauses < MAX_PAUSES
        {
            arch::pause();
            pauses = arch::opaque(pauses + 1);
        }
    }
}
