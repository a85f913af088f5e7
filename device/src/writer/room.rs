//! Reserving room in the ring, waiting for it, and giving up.
//!
//! A reservation may be written if and only if it ends at or below the bound. Reservations leave no
//! position out, so the bound lies within exactly one waiting writer's. That writer, the head, polls
//! the host and moves the bound; the others watch the bound, in device memory. If the head gives up
//! it closes the ring. The bound then stands still, so the dropped reservations are one range, from
//! the head's to the cursor as it was at closing.
//!
//! A batch's stores must follow the host's last read of the words that they replace. The host
//! releases the tail after that read, the head acquires the tail and releases the bound, and every
//! writer acquires the bound.

use gprint_wire::ring::{control, mailbox};

use super::control::Control;
use super::filters::{place_entry, place_index};
use super::frame::{Frame, SPARE};
use crate::arch;

/// In the head's frame: how long it has waited, and the heartbeat and the clock at its last poll.
const WAITED: usize = SPARE;
const LAST_POLL: usize = SPARE + 1;

/// A position that stands for no room.
pub(super) const VOID: u64 = control::CURSOR_CLOSED;

/// Whether [`reserve`] gave no room.
#[inline(always)]
pub(super) fn is_void(position: u64) -> bool {
    position & VOID != 0
}

/// Whether `len` words at `start` may be written. One comparison rejects an end past the bound, a
/// void reservation, and one from before the ring reopened (a whole ring or more behind the bound).
#[inline(always)]
fn fits(start: u64, len: u32, bound: u64, ring_mask: u32) -> bool {
    bound.wrapping_sub(start).wrapping_sub(len.into()) <= ring_mask.into()
}

/// The position of `len` words that the caller may write, or a void one.
#[inline(always)]
pub(super) fn reserve(frame: Frame, len: u32) -> u64 {
    let control = frame.control();
    let shape = control.shape();
    // SAFETY: both words are within the control block. A stale bound only sends us to `wait`. The
    // acquire comes second so that both are under way at once.
    let (start, bound) = unsafe {
        (
            arch::fetch_add(control.word(control::CURSOR), len.into()),
            arch::load_acquire(control.word(control::BOUND)),
        )
    };
    if fits(start, len, bound, shape.mask())
        || shape.keeps_last()
        || is_void(start)
        || wait(frame, start, len)
    {
        start
    } else {
        VOID
    }
}

/// Waits until the bound has passed the caller's reservation or is closed, and says whether the
/// reservation may be written.
#[inline(always)]
fn wait(frame: Frame, start: u64, len: u32) -> bool {
    // The host reopens the bound and then the cursor. Having seen the new cursor, we must see the
    // new bound.
    arch::fence();
    frame.set::<WAITED>(0);
    frame.set::<LAST_POLL>(0);
    let control = frame.control();
    // SAFETY: the words are within the control block and the mailbox.
    unsafe {
        loop {
            let bound = arch::load_acquire(control.word(control::BOUND));
            let room = bound.wrapping_sub(start) as i64;
            if (bound & control::BOUND_CLOSED != 0) | (room >= len.into()) {
                return fits(start, len, bound, control.shape().mask());
            }
            // The head pauses too: the batch that the host awaits may be its own warp's.
            arch::pause();
            if room < 0 {
                continue;
            }
            let tail = arch::load(control.mailbox_word(mailbox::TAIL));
            let freed = tail + u64::from(control.shape().mask()) + 1;
            if freed > bound {
                // It makes the load above an acquire, and the store below a release.
                arch::fence();
                arch::store(control.word(control::BOUND), freed);
            } else if tail == mailbox::TAIL_GONE || is_patience_spent(frame) {
                break;
            }
        }
    }
    close(control, start);
    false
}

/// Counts one poll, and says whether the head has waited long enough since the host's heartbeat last
/// changed.
#[inline(always)]
fn is_patience_spent(frame: Frame) -> bool {
    /// What a poll counts for if the clock has not moved: the length of its pause. So the wait ends
    /// on a GPU whose clock stands still.
    const STILL_POLL: u32 = 1_000;
    /// The most that a poll counts for, so that a stop in a debugger spends next to nothing.
    const LONGEST_POLL: u32 = 1_000_000;

    // SAFETY: the word is within the mailbox.
    let heartbeat = unsafe { arch::load(frame.control().mailbox_word(mailbox::HEARTBEAT)) } as u32;
    let (clock, last) = (arch::now() as u32, frame.get::<LAST_POLL>());
    frame.set::<LAST_POLL>(u64::from(heartbeat) << 32 | u64::from(clock));
    let poll = match clock.wrapping_sub(last as u32) {
        0 => STILL_POLL,
        passed => passed.min(LONGEST_POLL),
    };
    if heartbeat != (last >> 32) as u32 {
        frame.set::<WAITED>(0);
    }
    let nanoseconds = frame.get::<WAITED>() + u64::from(poll);
    frame.set::<WAITED>(nanoseconds);
    nanoseconds >= frame.control().setting::<{ control::PATIENCE }>()
}

/// Drops the head's reservation, which begins at `start`, and all later ones until the host reopens
/// the ring.
#[inline(always)]
fn close(control: Control, start: u64) {
    // SAFETY: the words are within the control block and the mailbox.
    unsafe {
        arch::fetch_or(control.word(control::BOUND), control::BOUND_CLOSED);
        arch::store(control.mailbox_word(mailbox::DROPPED_START), start);
        // Once the host sees the range's end it may read the start and reopen the ring.
        arch::fence();
        let end = arch::fetch_or(control.word(control::CURSOR), control::CURSOR_CLOSED);
        arch::store(control.mailbox_word(mailbox::DROPPED_END), end);
        arch::fence();
    }
}

/// Adds to one of the place's counters, `DROPPED` or `WRITTEN`.
#[inline(always)]
pub(super) fn count(control: Control, place: u64, counter: usize, records: u32) {
    let index = place_index(place_entry(control, place)) * control::PLACE_COUNTERS + counter;
    // SAFETY: the place's index is below `MAX_PLACES`, so both words are in bounds.
    unsafe {
        let old = arch::fetch_add(control.word(control::COUNTERS + index), records.into());
        let new = old + u64::from(records);
        // The host's copy is a lower bound for after a fault: refresh it at each power of two.
        if old ^ new > old {
            arch::store(control.mailbox_word(mailbox::COUNTERS + index), new);
        }
    }
}
