//! What a ring's parts have in common.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use gprint_decode::{Event, FaultCause, Source};
use gprint_wire::batch::Header;
use gprint_wire::ring::mailbox;

use super::config::{Config, WATCHDOG_WAIT};
use super::control::Control;
use super::described::Described;
use super::filters::{Filters, Places};

use super::kernels::{Kernels, grids_in};
use super::mailbox::Mailbox;
use super::memory::{Device, Region};
use crate::model::Error;
use crate::pipeline::Outlet;
use crate::util::{SPIN, lock, lock_within};

pub(super) struct Shared {
    pub(super) source: Source,
    pub(super) config: Config,
    pub(super) outlet: Arc<Outlet>,
    pub(super) control: Control,
    pub(super) mailbox: Mailbox,
    pub(super) kernels: Kernels,
    /// A thread that also needs the reader or the feed locks this last.
    places: Mutex<Places>,
    /// The drain thread needs it, so it is never held over a copy. It is locked after the places.
    described: Mutex<Described>,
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
        let mailbox = Mailbox::new(device)?;
        let patience = match config.has_watchdog {
            true => outlet.patience.min(WATCHDOG_WAIT),
            false => outlet.patience,
        };
        if config.has_watchdog && source.device.is_some() {
            outlet.make_urgent();
        }
        let addresses = (words.address_of(0), mailbox.address());
        Ok(Self {
            source,
            config,
            control: Control::new(device, config, addresses, patience)?,
            outlet,
            mailbox,
            kernels: Kernels::default(),
            places: Mutex::new(Places::new()),
            described: Mutex::default(),
            has_budgets: AtomicBool::new(false),
        })
    }

    pub(super) fn places(&self) -> MutexGuard<'_, Places> {
        lock(&self.places)
    }

    /// The sites that writers have described so far. The decoder has been told of them.
    pub(super) fn described(&self) -> MutexGuard<'_, Described> {
        let mut described = lock(&self.described);
        described.learn(&self.mailbox, &self.outlet);
        described
    }

    pub(super) fn note_limit(&self, filters: &Filters) {
        self.has_budgets
            .fetch_or(filters.limit.is_some(), Ordering::Relaxed);
    }

    pub(super) fn has_budgets(&self) -> bool {
        self.has_budgets.load(Ordering::Relaxed)
    }

    /// Whether the places can be had soon. A thread whose copy is held up may be holding them.
    pub(super) fn are_places_free(&self, wait: Duration) -> bool {
        lock_within(&self.places, wait).is_some()
    }

    fn hiding_filters(&self) -> String {
        let places = lock_within(&self.places, SPIN);
        places
            .map(|places| places.hiding_filters())
            .unwrap_or_default()
    }

    /// Queues the kernels of these batches, ahead of the batches themselves.
    pub(super) fn queue_kernels_of(&self, batches: &[u64]) -> Result<(), Error> {
        let grids = grids_in(if self.kernels.is_used() { batches } else { &[] });
        let queue = |event| self.outlet.queue(event).map(|()| true);
        self.kernels
            .announce((self.source, &self.mailbox), &grids, queue)
            .map(drop)
    }

    /// Reports a fault, with the failed asserts and panics that are in the mailbox. `last_lines` gives the
    /// batches of a failed thread's last lines.
    pub(super) fn deliver_fault(
        &self,
        cause: FaultCause,
        ring_lost: bool,
        last_lines: impl FnOnce(&Header) -> Vec<u64>,
    ) -> Error {
        let is_hang = matches!(cause, FaultCause::Timeout(_));
        let mut failures = self.mailbox.failures();
        // This tells the decoder of their sites.
        drop(self.described());
        let lines = Header::read(&failures).map(last_lines).unwrap_or_default();
        if failures.len() + lines.len() <= mailbox::FAILURE_SLOTS * mailbox::FAILURE_WORDS {
            failures.extend(lines);
        }
        // If the sinks are stuck, the report is still due, and only lacks the kernels' names.
        let _ = self.queue_kernels_of(&failures);
        self.outlet.deliver_fault(Event::Fault {
            source: self.source,
            cause,
            ring_lost,
            failures,
            filters: if is_hang {
                self.hiding_filters()
            } else {
                String::new()
            },
        })
    }
}
