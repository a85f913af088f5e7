//! The host's side of the tripwire, which saves a sync the copy of the cursor.
//!
//! A writer whose batch starts at or past the wire, or is dropped, says so in the mailbox before
//! its call returns. Until one does, every finished batch that is still unread starts below the wire.

use std::sync::atomic::Ordering;

use gprint_wire::ring::{control, mailbox};

use super::Ring;
use crate::model::Error;
use crate::util::lock;

/// How far ahead of the tail a wire is laid: few enough lines to search in a fraction of a microsecond.
const REACH_WORDS: u64 = (16 << 10) / 8;

#[derive(Default)]
pub(super) struct Tripwire {
    /// The newest wire. Each is higher than the last, so a writer can't mistake one for another.
    position: u64,
    /// Everything that was reserved before that wire was in place has been read.
    is_trusted: bool,
    tail_at_last_sync: u64,
}

impl Ring {
    /// The wire, if it can be trusted and no writer has tripped it.
    pub(super) fn intact_wire(&self) -> Option<u64> {
        let wire = lock(&self.tripwire);
        // Relaxed: the end of the writer's launch comes between its store and this load.
        let is_tripped = self.mailbox.host[mailbox::TRIPPED].load(Ordering::Relaxed) != 0;
        (wire.is_trusted && !is_tripped).then_some(wire.position)
    }

    /// Lays a new wire, unless launches log so much that the next would only trip it.
    pub(super) fn lay_wire(&self) -> Result<Option<u64>, Error> {
        let reach = REACH_WORDS.min(lock(&self.extent).1 as u64 / 4);
        let (mut wire, tail) = (lock(&self.tripwire), self.published_tail());
        if tail.saturating_sub(wire.tail_at_last_sync) > reach {
            return Ok(None);
        }
        let position = (tail + reach).max(wire.position + 1);
        (wire.position, wire.is_trusted) = (position, false);
        // Relaxed: the copy below orders this before the store of any writer that sees the new wire.
        self.mailbox.host[mailbox::TRIPPED].store(0, Ordering::Relaxed);
        // No lock is held over a copy. If an older wire lands on top of this one, it only trips sooner.
        drop(wire);
        self.control()
            .write(control::TRIPWIRE, &[position])
            .map(|()| Some(position))
    }

    /// A sync has caught up, with a cursor that it read after laying `laid`, if it laid a wire.
    pub(super) fn note_sync(&self, laid: Option<u64>) {
        let mut wire = lock(&self.tripwire);
        wire.is_trusted |= laid == Some(wire.position);
        wire.tail_at_last_sync = self.published_tail();
    }
}
