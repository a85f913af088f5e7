//! Reserving room in the ring, waiting for it, and giving up.
//!
//! A reservation may be written if and only if it ends at or below the limit. Reservations tile
//! the positions, so exactly one waiting writer holds the limit within its own. That one, the
//! head, polls the host and moves the limit; the others watch the limit, in device memory. If the
//! head gives up it closes the ring. The limit then stands still, so the dropped reservations are
//! one run, from the head's to the cursor as it was at closing.

use gprint_wire::ring::{control, gate, handle, mailbox};

use crate::arch::{self, switches};
use crate::gate::{control_word, mailbox_word, place_entry, place_index};

#[inline(always)]
fn ring_mask() -> u64 {
    arch::handle::<{ handle::RING_MASK }>()
}

/// Whether [`reserve`] gave no room.
#[inline(always)]
pub(super) fn is_void(position: u64) -> bool {
    position & control::CURSOR_CLOSED != 0
}

/// One comparison rejects an end past the limit, a void reservation, and a reservation from before
/// the ring reopened (a whole ring or more behind the limit).
#[inline(always)]
fn fits(start: u64, len: u32, limit: u64) -> bool {
    limit.wrapping_sub(start).wrapping_sub(len.into()) <= ring_mask()
}

/// The position of `len` words that the caller may write, or a void one.
///
/// # Safety
/// A logger is attached.
#[inline(always)]
pub(super) unsafe fn reserve(len: u32) -> u64 {
    // SAFETY: both words are within the control block. A stale limit only sends us to `wait`. The
    // batch's stores depend on the comparison, so they can't pass the load of the limit.
    unsafe {
        let limit = arch::load(control_word(control::LIMIT));
        let start = arch::fetch_add(control_word(control::CURSOR), len.into());
        if fits(start, len, limit)
            || switches() & gate::KEEP_LAST != 0
            || is_void(start)
            || wait(start, len)
        {
            start
        } else {
            control::CURSOR_CLOSED
        }
    }
}

/// Whether the reservation may be written, once the limit has passed it or is closed.
///
/// # Safety
/// A logger is attached, and the caller has reserved `len` words at `start`.
#[inline(always)]
unsafe fn wait(start: u64, len: u32) -> bool {
    // The host reopens the limit and then the cursor: having seen the one, see the other.
    arch::fence();
    let mut patience = Patience(0);
    // SAFETY: the words are within the control block and the mailbox.
    unsafe {
        loop {
            let limit = arch::load(control_word(control::LIMIT));
            let room = limit.wrapping_sub(start) as i64;
            if (limit & control::LIMIT_CLOSED != 0) | (room >= len.into()) {
                return fits(start, len, limit);
            }
            if room < 0 {
                arch::pause();
                continue;
            }
            // The head pauses too: the batch that the host awaits may be its own warp's.
            arch::pause();
            // The host releases the tail after its last read of the words below it.
            let tail = arch::load(mailbox_word(mailbox::TAIL));
            let freed = tail + ring_mask() + 1;
            if freed > limit {
                arch::store(control_word(control::LIMIT), freed);
            } else if tail == mailbox::TAIL_GONE || patience.is_spent() {
                break;
            }
        }
        close(start);
    }
    false
}

/// In one register: the ticks waited, above the low bits of the last heartbeat. The count follows
/// the parity of the clock's ticks. They are counted, not subtracted, so a stop in a debugger costs one at most.
struct Patience(u32);

impl Patience {
    const HEARTBEAT: u32 = 0x7F;
    const TICK: u32 = 0x80;

    /// # Safety
    /// A logger is attached.
    #[inline(always)]
    unsafe fn is_spent(&mut self) -> bool {
        // SAFETY: the word is within the mailbox.
        let heartbeat = unsafe { arch::load(mailbox_word(mailbox::HEARTBEAT)) } as u32;
        if (self.0 ^ heartbeat) & Self::HEARTBEAT != 0 {
            self.0 = heartbeat & Self::HEARTBEAT;
        }
        let clock = arch::now() as u32 >> (handle::TICK_SHIFT - Self::TICK.ilog2());
        self.0 += (self.0 ^ clock) & Self::TICK;
        self.0 / Self::TICK >= arch::handle::<{ handle::PATIENCE }>() as u32
    }
}

/// # Safety
/// The caller is the head, and its reservation begins at `start`.
#[inline(always)]
unsafe fn close(start: u64) {
    // SAFETY: the words are within the control block and the mailbox.
    unsafe {
        arch::fetch_or(control_word(control::LIMIT), control::LIMIT_CLOSED);
        arch::store(mailbox_word(mailbox::RUN_START), start);
        // Once the host sees the run's end it may read the start and reopen the ring.
        arch::fence();
        let end = arch::fetch_or(control_word(control::CURSOR), control::CURSOR_CLOSED);
        arch::store(mailbox_word(mailbox::RUN_END), end);
        arch::fence();
    }
}

/// Adds to the place's tally.
///
/// # Safety
/// A logger is attached.
#[inline(always)]
pub(super) unsafe fn tally(place: u64, records: u32) {
    // SAFETY: the index is below `MAX_PLACES`, so both words are in bounds.
    unsafe {
        let index = place_index(place_entry(place));
        let old = arch::fetch_add(
            control_word(control::COUNTERS + 2 * index + control::TALLY),
            records.into(),
        );
        let new = old + u64::from(records);
        // The host's copy is a lower bound for after a fault: refresh it at each power of two.
        if old ^ new > old {
            arch::store(mailbox_word(mailbox::TALLIES + index), new);
        }
    }
}
