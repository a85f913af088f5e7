//! One emulated launch: shares its blocks among OS threads, and ends it as a GPU's would end.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use crossbeam_channel::{RecvTimeoutError, bounded};
use gprint_wire::ring::control;

use super::memory::HostDevice;
use super::{block, panics};
use crate::event::{FaultCause, Source};
use crate::pipeline::Outlet;
use crate::ring::{Device, Drain, Filters, Handle, Ring, Shape};
use crate::{Dim, Error, lock};

/// Each may map a stack for every thread of a block, and a process has only so many mappings.
const MAX_WORKERS: usize = 16;

pub(crate) struct Launch {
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
    pub(super) launch: Launch,
    pub(super) handle: Handle,
    pub(super) ring: Arc<Ring>,
    pub(super) outlet: Arc<Outlet>,
    /// Both atomics are relaxed: the one is a ticket, and the other's reason is behind a lock.
    next_block: AtomicU64,
    ended: AtomicBool,
    ending: Mutex<Option<Ending>>,
}

impl Running {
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

/// A ring that serves one emulation at a time.
pub(crate) struct Emulator {
    drain: Drain,
    ring: Arc<Ring>,
    outlet: Arc<Outlet>,
    /// A sync has failed, so there may be more to deliver. Only its owner touches it.
    unsettled: AtomicBool,
    /// A launch ended early, and may have left batches half written. Only its owner touches it.
    spent: AtomicBool,
}

struct SharedKernel<'a>(&'a dyn Fn());

// SAFETY: the caller of `Emulator::run` promises that the kernel may run on several threads.
unsafe impl Sync for SharedKernel<'_> {}

impl Emulator {
    pub(crate) fn new(source: Source, shape: Shape, outlet: Arc<Outlet>) -> Result<Self, Error> {
        let ring = Arc::new(Ring::new(
            source,
            shape,
            Arc::new(HostDevice),
            Arc::clone(&outlet),
        )?);
        Ok(Self {
            drain: Drain::start(&ring)?,
            ring,
            outlet,
            unsettled: AtomicBool::new(false),
            spent: AtomicBool::new(false),
        })
    }

    pub(crate) fn ring(&self) -> &Ring {
        &self.ring
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.spent.load(Ordering::Relaxed)
    }

    /// Delivers what a failed sync left.
    pub(crate) fn settle(&self) -> Result<(), Error> {
        if self.unsettled.load(Ordering::Relaxed) {
            self.ring.settle_finished(|| ())?;
            self.unsettled.store(false, Ordering::Relaxed);
        }
        Ok(())
    }

    /// # Safety
    /// `kernel` may be called on several threads at once.
    pub(crate) unsafe fn run(&self, launch: Launch, kernel: &dyn Fn()) -> Result<(), Error> {
        panics::install_hook();
        // SAFETY: the word is in the ring's control block.
        unsafe {
            HostDevice.write(
                self.ring.control_address(control::MARK),
                &[u64::from(launch.name) << 32],
            )
        }?;
        let running = Arc::new(Running {
            handle: self.ring.apply(&launch.filters)?,
            launch,
            ring: Arc::clone(&self.ring),
            outlet: Arc::clone(&self.outlet),
            next_block: AtomicU64::new(0),
            ended: AtomicBool::new(false),
            ending: Mutex::new(None),
        });
        self.unsettled.store(true, Ordering::Relaxed);
        self.drain.rouse();
        self.run_blocks(&running, &SharedKernel(kernel));
        let ending = lock(&running.ending).take();
        self.spent.store(ending.is_some(), Ordering::Relaxed);
        match ending {
            None => self.settle(),
            Some(Ending::Fault(cause)) => Err(self.ring.crash(cause)),
            Some(Ending::Error(error)) => self.ring.orphan().and(Err(error)),
        }
    }

    fn run_blocks(&self, running: &Arc<Running>, kernel: &SharedKernel<'_>) {
        let blocks: u64 = running
            .launch
            .grid
            .0
            .iter()
            .map(|&extent| u64::from(extent))
            .product();
        let cores = crate::cores().min(MAX_WORKERS);
        // Nothing is sent: the channel closes when the last worker is done.
        let (working, done) = bounded::<()>(0);
        thread::scope(|scope| {
            for _ in 0..blocks.min(cores as u64) {
                let working = working.clone();
                let work = move || {
                    let (kernel, _working) = (kernel, working);
                    block::work(running, kernel.0);
                };
                if let Err(cause) = thread::Builder::new()
                    .name("gprint emulator".into())
                    .spawn_scoped(scope, work)
                {
                    running.end(Ending::Error(Error::System {
                        action: "start a thread",
                        cause,
                    }));
                }
            }
            drop(working);
            if let Some(timeout) = running.launch.timeout
                && done.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout)
            {
                running.end(Ending::Error(self.ring.time_out(timeout, true)));
            }
        });
    }
}
