//! The host's side of the tripwire, which saves a sync the copy of the cursor.
//!
//! The wire is a position a little ahead of the tail. A writer whose batch starts at or past it, or
//! is dropped, says so in the mailbox before its call returns. Until one does, every finished batch
//! that is still unread starts below the wire.

use super::mailbox::Mailbox;

/// How far ahead of the tail a wire is laid: few enough cache lines to search in a fraction of a
/// microsecond.
const REACH_WORDS: u64 = (16 << 10) / 8;

#[derive(Default)]
pub(super) struct Tripwire {
    /// The newest wire. Each is higher than the last, so a writer can't mistake one for another.
    position: u64,
    /// Whether everything that was reserved before that wire was in place has been read.
    is_trusted: bool,
    tail_at_last_sync: u64,
}

impl Tripwire {
    /// The wire, if it can be trusted and no writer has tripped it.
    pub(super) fn intact(&self, mailbox: &Mailbox) -> Option<u64> {
        (self.is_trusted && mailbox.tripped().is_none()).then_some(self.position)
    }

    /// Chooses a new wire for the caller to lay, unless launches log so much that the next would only
    /// trip it. If an older wire lands on top of this one, it only trips sooner.
    pub(super) fn next(&mut self, tail: u64, capacity: u64, mailbox: &Mailbox) -> Option<u64> {
        let reach = REACH_WORDS.min(capacity / 4);
        (tail.saturating_sub(self.tail_at_last_sync) <= reach).then(|| {
            (self.position, self.is_trusted) = ((tail + reach).max(self.position + 1), false);
            mailbox.set_tripped(None);
            self.position
        })
    }

    /// Moves the wire to the tail. Returns whether it moved, in which case the caller writes it to the
    /// device.
    pub(super) fn move_to(&mut self, tail: u64, mailbox: &Mailbox) -> bool {
        let has_moved = std::mem::replace(&mut self.position, tail) != tail;
        if has_moved {
            mailbox.set_tripped(None);
        }
        has_moved
    }

    /// Trusts the wire, if `laid` is still the newest. Call it once the reader has caught up with a
    /// cursor that was read after `laid` was in place.
    pub(super) fn trust(&mut self, laid: Option<u64>) {
        self.is_trusted |= laid == Some(self.position);
    }

    pub(super) fn note_sync(&mut self, tail: u64) {
        self.tail_at_last_sync = tail;
    }
}
