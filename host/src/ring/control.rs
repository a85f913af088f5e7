//! The control block: a ring's settings, and the words that writers update atomically. It is in
//! device memory, so the host reaches it only by copies.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use gprint_decode::Focus;
use gprint_wire::ring::{LAUNCH_SLOTS, control, picked_entry};

use super::config::Config;
use super::memory::{Device, Region};
use crate::model::{Error, Memory, Overflow};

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

impl Counts {
    /// Reads the counters of the control block, or their copies in the mailbox.
    pub(super) fn of(words: &[AtomicU64]) -> Vec<Self> {
        let read = |place: &[AtomicU64]| Self {
            dropped: place[control::DROPPED].load(Ordering::Relaxed),
            written: place[control::WRITTEN].load(Ordering::Relaxed),
            held: place[control::HELD].load(Ordering::Relaxed),
        };
        words.chunks(control::PLACE_COUNTERS).map(read).collect()
    }
}

pub(crate) struct Control(Region);

impl Control {
    /// Writes the settings that never change. `ring` and `mailbox` are addresses on the device.
    pub(super) fn new(
        device: &Arc<dyn Device>,
        config: Config,
        (ring, mailbox): (u64, u64),
        patience: Duration,
    ) -> Result<Self, Error> {
        let shape = (config.words as u64 - 1)
            | (u64::from(config.memory == Memory::Mapped) * control::MAPPED)
            | (u64::from(config.overflow == Overflow::KeepLast) * control::KEEP_LAST);
        let patience = u64::try_from(patience.as_nanos()).unwrap_or(u64::MAX);
        let mut words = [0; control::PATIENCE + 1];
        words[control::RING] = ring;
        words[control::SHAPE] = shape;
        words[control::MAILBOX] = mailbox;
        words[control::MAILBOX_SHAPE] = u32::MAX.into();
        words[control::PATIENCE] = if config.writers_wait() { patience } else { 0 };
        let block = Region::new(device, control::WORDS, Memory::Device)?;
        block.write(0, &words).map(|()| Self(block))
    }

    pub(super) fn device(&self) -> Arc<dyn Device> {
        Arc::clone(&self.0.device)
    }

    pub(crate) fn address(&self) -> u64 {
        self.0.address_of(0)
    }

    /// Carries the count of marks and the last one's name over from another ring of the device.
    pub(super) fn copy_mark(&self, from: &Self) -> Result<(), Error> {
        self.0.write(control::MARK, &[from.0.word(control::MARK)?])
    }

    pub(crate) fn cursor(&self) -> Result<Cursor, Error> {
        let word = self.0.word(control::CURSOR)?;
        Ok(Cursor {
            position: word & !control::CURSOR_CLOSED,
            is_closed: word & control::CURSOR_CLOSED != 0,
        })
    }

    /// Lets writers reserve `words` from `position`. The bound goes first: until the cursor follows,
    /// every reservation is still void.
    pub(super) fn open_at(&self, position: u64, words: u64) -> Result<(), Error> {
        self.0.write(control::BOUND, &[position + words])?;
        self.0.write(control::CURSOR, &[position])
    }

    pub(super) fn lay_tripwire(&self, position: u64) -> Result<(), Error> {
        self.0.write(control::TRIPWIRE, &[position])
    }

    /// Names the launches that follow, while none is running.
    pub(crate) fn set_name(&self, name: u32) -> Result<(), Error> {
        self.0.write(control::MARK, &[u64::from(name) << 32])
    }

    /// Writes what a tag would, or for `None` takes back what one has written.
    pub(super) fn set_picked(&self, grid: u32, is_picked: Option<bool>) -> Result<(), Error> {
        let entry = match is_picked {
            Some(true) => picked_entry(grid),
            Some(false) => grid.into(),
            None => 0,
        };
        self.0
            .write(control::PICKED + grid as usize % LAUNCH_SLOTS, &[entry])
    }

    /// Kernels only heed these where a handle's switches say so.
    pub(super) fn write_filters(
        &self,
        limit: Option<u64>,
        focus: &Focus,
        first_grid: Option<u32>,
    ) -> Result<(), Error> {
        const {
            assert!(
                control::UNTAGGED + 1 == control::BUDGET && control::BUDGET + 1 == control::FOCUS
            )
        };
        let untagged = focus
            .unnamed_launches()
            .zip(first_grid)
            .map_or(0, |(numbers, first)| {
                let (start, span) = (
                    first.wrapping_add(*numbers.start()),
                    numbers.end() - numbers.start(),
                );
                u64::from(start) | u64::from(span) << 32
            });
        let words = [&[untagged, limit.unwrap_or(u64::MAX)][..], &focus.words()].concat();
        self.0.write(control::UNTAGGED, &words)
    }

    /// Gives the first `places` places a new budget in every launch.
    pub(super) fn renew_budgets(&self, places: usize) -> Result<(), Error> {
        self.0
            .write(control::BUDGETS, &vec![0; control::BUDGET_WAYS * places])
    }

    pub(super) fn write_places(&self, first_slot: usize, entries: &[u64]) -> Result<(), Error> {
        self.0.write(control::PLACES + first_slot, entries)
    }

    /// The counts of the first `places` places, by index.
    pub(super) fn counts(&self, places: usize) -> Result<Vec<Counts>, Error> {
        let len = control::PLACE_COUNTERS * places;
        self.0.fetch(control::COUNTERS, len).map(Counts::of)
    }
}
