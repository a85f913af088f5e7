//! An emulated launch while it runs: what was asked for, and what its OS threads share.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::model::{Dim, Error, FaultCause};
use crate::ring::{Filters, Handle, Ring};
use crate::util::lock;

/// A launch that is to be emulated.
pub(crate) struct Request {
    pub(crate) grid: Dim,
    pub(crate) block: Dim,
    pub(crate) grid_id: u32,
    pub(crate) name: u32,
    pub(crate) filters: Filters,
    pub(crate) timeout: Option<Duration>,
}

/// Why a launch ended early.
pub(super) enum Ending {
    Fault(FaultCause),
    Error(Error),
}

/// What a launch's workers share.
pub(super) struct Running {
    pub(super) launch: Request,
    pub(super) handle: Handle,
    pub(super) ring: Arc<Ring>,
    /// Both atomics are relaxed: the one is a ticket, and the other's reason is behind a lock.
    next_block: AtomicU64,
    ended: AtomicBool,
    ending: Mutex<Option<Ending>>,
}

impl Running {
    pub(super) fn new(launch: Request, ring: &Arc<Ring>) -> Result<Self, Error> {
        Ok(Self {
            handle: ring.apply(&launch.filters)?,
            launch,
            ring: Arc::clone(ring),
            next_block: AtomicU64::new(0),
            ended: AtomicBool::new(false),
            ending: Mutex::new(None),
        })
    }

    /// Why the launch ended early, if it did.
    pub(super) fn take_ending(&self) -> Option<Ending> {
        lock(&self.ending).take()
    }

    /// Stops every thread at its next log call or barrier. The first reason stands.
    pub(super) fn end(&self, ending: Ending) {
        lock(&self.ending).get_or_insert(ending);
        self.ended.store(true, Ordering::Relaxed);
    }

    pub(super) fn has_ended(&self) -> bool {
        self.ended.load(Ordering::Relaxed)
    }

    pub(super) fn next_block(&self) -> Option<[u32; 3]> {
        let (index, [x, y, z]) = (
            self.next_block.fetch_add(1, Ordering::Relaxed),
            self.launch.grid.0.map(u64::from),
        );
        (index < x * y * z && !self.has_ended())
            .then(|| [index % x, index / x % y, index / x / y].map(|axis| axis as u32))
    }
}
