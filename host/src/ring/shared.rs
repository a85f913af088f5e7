//! What a ring's parts have in common.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use gprint_wire::ring::{MAX_RING_BYTES, MIN_RING_BYTES};

use super::control::Control;
use super::filters::{Filters, Places};
use super::hold_up::WATCHDOG_WAIT;
use super::mailbox::Mailbox;
use super::memory::{Device, Region};
use crate::model::{Error, Event, FaultCause, Memory, Overflow, Source};
use crate::pipeline::Outlet;
use crate::util::{SPIN, lock, lock_within};

/// A ring's length at its start, where it lives, and what happens when it is full.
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

/// The settings for writers that can change. They have a lock of their own, since the reader's may be
/// held for long.
pub(super) struct Setup {
    pub(super) places: Places,
    /// The address and the length of the ring's words.
    pub(super) extent: (u64, usize),
}

pub(super) struct Shared {
    pub(super) source: Source,
    pub(super) config: Config,
    pub(super) outlet: Arc<Outlet>,
    pub(super) control: Control,
    pub(super) mailbox: Mailbox,
    /// The places and the buffer's address. A thread that also needs the reader or the feed locks this
    /// last.
    setup: Mutex<Setup>,
    /// Whether a limit has ever been set. Relaxed: a launch that could hold records back comes
    /// between its store and its load.
    has_budgets: AtomicBool,
}

impl Shared {
    pub(super) fn new(
        source: Source,
        config: Config,
        words: &Region,
        device: &Arc<dyn Device>,
        outlet: Arc<Outlet>,
    ) -> Result<Self, Error> {
        let (places, extent) = (Places::new(), words.extent());
        Ok(Self {
            source,
            config,
            outlet,
            control: Control::new(device)?,
            mailbox: Mailbox::new(device)?,
            setup: Mutex::new(Setup { places, extent }),
            has_budgets: AtomicBool::new(false),
        })
    }

    pub(super) fn setup(&self) -> MutexGuard<'_, Setup> {
        lock(&self.setup)
    }

    pub(super) fn note_limit(&self, filters: &Filters) {
        self.has_budgets
            .fetch_or(filters.limit.is_some(), Ordering::Relaxed);
    }

    pub(super) fn has_budgets(&self) -> bool {
        self.has_budgets.load(Ordering::Relaxed)
    }

    /// How long a writer waits for a host that makes no progress.
    pub(super) fn writers_patience(&self) -> Duration {
        match self.config.has_watchdog {
            true => self.outlet.patience.min(WATCHDOG_WAIT),
            false => self.outlet.patience,
        }
    }

    /// Whether the setup's lock can be taken within `wait`. Its holder may be blocked in a copy.
    pub(super) fn is_setup_free(&self, wait: Duration) -> bool {
        lock_within(&self.setup, wait).is_some()
    }

    fn hiding_filters(&self) -> String {
        let setup = lock_within(&self.setup, SPIN);
        setup
            .map(|setup| setup.places.hiding_filters())
            .unwrap_or_default()
    }

    /// Reports a fault, with the failed asserts and panics that are in the mailbox.
    pub(super) fn deliver_fault(&self, cause: FaultCause, ring_lost: bool) -> Error {
        let is_hang = matches!(cause, FaultCause::Timeout(_));
        self.outlet.deliver_fault(Event::Fault {
            source: self.source,
            cause,
            ring_lost,
            failures: self.mailbox.failures(),
            filters: if is_hang {
                self.hiding_filters()
            } else {
                String::new()
            },
        })
    }
}
