//! What is chosen for a ring when it is made.

use std::time::Duration;

use gprint_wire::ring::{MAX_RING_BYTES, MIN_RING_BYTES};

use crate::model::{Error, Memory, Overflow};

/// The longest that kernels wait for room on a GPU with a watchdog. Windows' watchdog ends a kernel
/// after 2 s.
pub(super) const WATCHDOG_WAIT: Duration = Duration::from_secs(1);

/// A ring's length, where it lives, and what happens when it is full.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Config {
    pub(crate) words: usize,
    pub(crate) memory: Memory,
    pub(crate) overflow: Overflow,
    /// Whether writers are to give up before a display's watchdog would end their kernel. The logger
    /// asks for it, and a GPU without a watchdog clears it.
    pub(crate) has_watchdog: bool,
}

impl Config {
    /// Whether writers wait for room in a full ring.
    pub(super) fn writers_wait(self) -> bool {
        self.is_live() && self.overflow == Overflow::Wait
    }

    /// Whether the ring is read while kernels run.
    pub(super) fn is_live(self) -> bool {
        self.memory == Memory::Mapped && self.overflow != Overflow::KeepLast
    }
}

/// The length of a ring of at least `bytes`.
pub(crate) fn words_for(bytes: u64) -> Result<usize, Error> {
    let in_range = (MIN_RING_BYTES..=MAX_RING_BYTES).contains(&bytes);
    in_range
        .then(|| (bytes.next_power_of_two() / 8) as usize)
        .ok_or(Error::RingSize { bytes })
}
