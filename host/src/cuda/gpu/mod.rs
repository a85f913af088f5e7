//! A logger's ring in one context: attaching modules to it, and waiting for their kernels.

mod teardown;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub(crate) use teardown::retire;

use super::context::Context;
use super::marker::Marker;
use super::memory::GpuMemory;
use super::modules::Modules;
use super::stream::StreamRef;
use crate::model::{Error, FaultCause, Source};
use crate::pipeline::Outlet;
use crate::ring::{Config, Drain, Filters, Ring, Step, Subject};

/// How long a copy may take before it counts as held up by a hung kernel.
const COPY_WAIT: Duration = Duration::from_millis(500);

/// It is ended with [`retire`], which frees nothing that the device may still use.
pub(crate) struct Gpu {
    context: Context,
    drain: Drain,
    ring: Arc<Ring>,
    modules: Modules,
    marker: Marker,
    memory: Arc<GpuMemory>,
    /// Whether the last sync timed out. Relaxed: it guards nothing.
    timed_out: AtomicBool,
}

impl Gpu {
    pub(crate) fn new(
        context: Context,
        source: Source,
        config: Config,
        outlet: Arc<Outlet>,
    ) -> Result<Self, Error> {
        let memory = Arc::new(GpuMemory::new(context)?);
        let ring = Arc::new(Ring::new(source, config, memory.clone(), outlet)?);
        Ok(Self {
            context,
            drain: Drain::start(&ring)?,
            ring,
            modules: Modules::new(memory.clone()),
            marker: Marker::new(&context)?,
            memory,
            timed_out: AtomicBool::new(false),
        })
    }

    pub(crate) fn serves(&self, context: &Context) -> bool {
        self.context.id == context.id
    }

    pub(crate) fn is_alive(&self) -> bool {
        self.context.is_alive()
    }

    pub(crate) fn ring(&self) -> &Ring {
        &self.ring
    }

    /// Attaches the module whose handle the caller has just found at `address`.
    pub(crate) fn attach(
        &self,
        address: u64,
        places: impl Iterator<Item = Subject>,
        filters: &Filters,
    ) -> Result<(), Error> {
        self.ring.add_places(places, filters)?;
        let words = self.ring.apply(filters)?;
        self.modules.update(&words)?;
        // SAFETY: the caller has just found a handle at this address.
        unsafe { self.modules.add(address, words) }
    }

    pub(crate) fn apply(&self, filters: &Filters) -> Result<(), Error> {
        if !self.is_alive() {
            return Ok(());
        }
        self.modules.update(&self.ring.apply(filters)?)
    }

    pub(crate) fn sync(
        &self,
        stream: StreamRef<'_>,
        timeout: Option<Duration>,
    ) -> Result<(), Error> {
        self.try_sync(stream, timeout)
            .map_err(|error| self.explain(error))
    }

    fn try_sync(&self, stream: StreamRef<'_>, timeout: Option<Duration>) -> Result<(), Error> {
        let driver = self.context.enter()?;
        stream.refuse_if_capturing(&driver)?;
        if self.ring.has_budgets() {
            // A graph's next replay has the same grid id, and is due a new budget.
            self.mark(stream, 0)?;
        }
        self.drain.rouse();
        // A short launch's lines reach host memory before its end is known. The first are sent on
        // from here, to be written during the driver's wait.
        let has_lines = || !matches!(self.ring.poll(), Step::Nothing);
        let has_ended = stream.spin(&driver, has_lines)?;
        let finished = has_ended || stream.wait(&driver, timeout)?;
        self.timed_out.store(!finished, Ordering::Relaxed);
        if let Some(timeout) = timeout.filter(|_| !finished) {
            return Err(self.time_out(timeout));
        }
        let delivery = self.ring.sync()?;
        // What the kernels gave to CUDA's printf is only sure to be printed by the driver's blocking
        // wait, which has no time limit. The sinks work meanwhile.
        let waited = (has_ended && timeout.is_none()).then(|| stream.wait(&driver, None));
        delivery.wait().and(waited.transpose()).map(drop)
    }

    fn time_out(&self, waited: Duration) -> Error {
        let word = self.ring.control().mark_address();
        // SAFETY: see the type.
        let can_copy = unsafe { self.memory.copies_get_through(word, COPY_WAIT) };
        // A call that fails does so at once, and the next one gives the error again.
        self.ring.time_out(waited, can_copy.unwrap_or(true))
    }

    pub(crate) fn flush(&self) -> Result<(), Error> {
        match self.is_alive() {
            true => self.ring.flush().map_err(|error| self.explain(error)),
            // The report of the crash has delivered all there is.
            false if self.ring.has_crashed() => Ok(()),
            false => self.ring.orphan(),
        }
    }

    /// Turns a failed call's error into the report of a crash, if there was one. A kernel's fault
    /// fails every later call in its context, which tells it from other errors.
    fn explain(&self, error: Error) -> Error {
        match matches!(error, Error::Cuda { .. }).then(|| self.ring.control().cursor()) {
            Some(Err(Error::Cuda { name, .. })) => self.ring.crash(FaultCause::Cuda(name)),
            _ => error,
        }
    }

    pub(crate) fn mark(&self, stream: StreamRef<'_>, name: u32) -> Result<(), Error> {
        // SAFETY: see the type.
        unsafe {
            self.marker
                .launch(&*self.context.enter()?, stream, &self.ring, name)
        }
    }

    pub(crate) fn resize(&self, words: usize, filters: &Filters) -> Result<(), Error> {
        if !self.is_alive() {
            return Ok(());
        }
        self.context
            .synchronize()
            .map_err(|error| self.explain(error))?;
        self.flush()?;
        let old = self.ring.resize(words)?;
        // If a handle may still name the old words, they must stay.
        self.apply(filters).inspect_err(|_| std::mem::forget(old))
    }
}
