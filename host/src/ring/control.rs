//! The control block: the words in device memory that writers update atomically. The host reaches
//! them only by copies.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use gprint_wire::ring::control;

use super::memory::{Device, Region};
use crate::model::{Error, Memory};

/// The cursor as it was read: the position at which the next writer will reserve.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Cursor {
    pub(super) position: u64,
    /// A writer has given up on a full ring, so reservations are void until the host reopens it.
    pub(super) is_closed: bool,
}

/// What writers have counted of one place's records.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    /// Records that found no room.
    pub(super) dropped: u64,
    /// Records that were written. Only a ring that keeps the last ones counts them.
    pub(super) written: u64,
    /// Records past the limit.
    pub(super) held: u64,
}

pub(crate) struct Control(Region);

impl Control {
    pub(super) fn new(device: &Arc<dyn Device>) -> Result<Self, Error> {
        Region::new(device, control::WORDS, Memory::Device).map(Self)
    }

    pub(super) fn address(&self) -> u64 {
        self.0.address_of(0)
    }

    /// Where the device sees the word that holds the count of marks and the last one's name.
    pub(crate) fn mark_address(&self) -> u64 {
        self.0.address_of(control::MARK)
    }

    /// Keeps the block allocated for as long as the result lives.
    pub(crate) fn keep(&self) -> impl Sized + use<> {
        self.0.keep()
    }

    pub(crate) fn cursor(&self) -> Result<Cursor, Error> {
        let word = self.0.word(control::CURSOR)?;
        Ok(Cursor {
            position: word & !control::CURSOR_CLOSED,
            is_closed: word & control::CURSOR_CLOSED != 0,
        })
    }

    /// Lets writers reserve `words` from `position`. The limit goes first: until the cursor follows,
    /// every reservation is still void.
    pub(super) fn open_at(&self, position: u64, words: u64) -> Result<(), Error> {
        self.0.write(control::LIMIT, &[position + words])?;
        self.0.write(control::CURSOR, &[position])
    }

    pub(super) fn lay_tripwire(&self, position: u64) -> Result<(), Error> {
        self.0.write(control::TRIPWIRE, &[position])
    }

    /// Names the launches that follow, while none is running.
    pub(crate) fn set_name(&self, name: u32) -> Result<(), Error> {
        self.0.write(control::MARK, &[u64::from(name) << 32])
    }

    pub(super) fn write_places(&self, first_slot: usize, entries: &[u64]) -> Result<(), Error> {
        self.0.write(control::PLACES + first_slot, entries)
    }

    /// The counts of the first `places` places, by index.
    pub(super) fn counts(&self, places: usize) -> Result<Vec<Counts>, Error> {
        let words = self.0.fetch(control::COUNTERS, 2 * places)?.chunks(2);
        let count = |word: &AtomicU64| word.load(Ordering::Relaxed);
        let counts = words.map(|pair| Counts {
            dropped: count(&pair[control::TALLY]),
            written: count(&pair[control::TALLY]),
            held: count(&pair[control::HELD]),
        });
        Ok(counts.collect())
    }
}
