//! One emulated launch: shares its blocks among OS threads, and ends it as a GPU's would end.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use crossbeam_channel::{RecvTimeoutError, bounded};

use super::memory::HostDevice;
use super::running::{Ending, Request, Running};
use super::{block, panics};
use crate::model::{Error, Source};
use crate::pipeline::Outlet;
use crate::ring::{Config, Drain, Ring};

/// Each may map a stack for every thread of a block, and a process has only so many mappings.
const MAX_WORKERS: usize = 16;

/// A ring that serves one emulation at a time.
pub(crate) struct Emulator {
    drain: Drain,
    ring: Arc<Ring>,
    /// A sync has failed, so there may be more to deliver. Only its owner touches it.
    has_rest: AtomicBool,
    /// A launch ended early, and may have left batches half written. Only its owner touches it.
    spent: AtomicBool,
}

struct SharedKernel<'a>(&'a dyn Fn());

// SAFETY: the caller of `Emulator::run` promises that the kernel may run on several threads.
unsafe impl Sync for SharedKernel<'_> {}

impl Emulator {
    pub(crate) fn new(source: Source, config: Config, outlet: Arc<Outlet>) -> Result<Self, Error> {
        let ring = Arc::new(Ring::new(source, config, Arc::new(HostDevice), outlet)?);
        Ok(Self {
            drain: Drain::start(&ring)?,
            ring,
            has_rest: AtomicBool::new(false),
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
    pub(crate) fn deliver_rest(&self) -> Result<(), Error> {
        if self.has_rest.load(Ordering::Relaxed) {
            self.ring.sync()?.wait()?;
            self.has_rest.store(false, Ordering::Relaxed);
        }
        Ok(())
    }

    /// # Safety
    /// `kernel` may be called on several threads at once.
    pub(crate) unsafe fn run(&self, launch: Request, kernel: &dyn Fn()) -> Result<(), Error> {
        panics::install_hook();
        self.ring.control().set_name(launch.name)?;
        let running = Arc::new(Running::new(launch, &self.ring)?);
        self.has_rest.store(true, Ordering::Relaxed);
        self.drain.rouse();
        self.run_blocks(&running, &SharedKernel(kernel));
        let ending = running.take_ending();
        self.spent.store(ending.is_some(), Ordering::Relaxed);
        match ending {
            None => self.deliver_rest(),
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
        let cores = crate::util::cores().min(MAX_WORKERS);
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
                    running.end(Ending::Error(Error::thread(cause)));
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
