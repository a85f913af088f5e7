//! A logger's ring in one context: attaching modules to it, and waiting for their kernels.

mod naming;
mod program;
mod resize;
mod teardown;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

pub(crate) use teardown::{KernelWait, retire, wait_at_exit};

use super::context::Context;
use super::marker::Marker;
use super::memory::GpuMemory;
use super::modules::Modules;
use super::stream::StreamRef;
use crate::model::Error;
use crate::pipeline::Outlet;
use crate::ring::{Config, Drain, Filters, Ring, Step, Subject};
use gprint_decode::{FaultCause, KernelCounts, Source};

/// How long a copy may take before it counts as held up by a hung kernel.
const COPY_WAIT: Duration = Duration::from_millis(500);

/// It is ended with [`retire`], which frees nothing that the device may still use.
pub(crate) struct Gpu {
    context: Context,
    drain: Drain,
    ring: Arc<Ring>,
    modules: Arc<Modules>,
    /// `None` if the driver can't compile PTX.
    marker: Option<Arc<Marker>>,
    /// The GPU's ordinal.
    device: u32,
    /// It outlives a ring that is resized.
    kernel_counts: Arc<Mutex<KernelCounts>>,
    memory: Arc<GpuMemory>,
    /// Whether the last sync timed out. Relaxed: it guards nothing.
    timed_out: AtomicBool,
}

impl Gpu {
    pub(crate) fn new(
        context: Context,
        source: Source,
        mut config: Config,
        outlet: Arc<Outlet>,
    ) -> Result<Self, Error> {
        config.has_watchdog &= context.has_watchdog()?;
        let memory = Arc::new(GpuMemory::new(context)?);
        let ring = Arc::new(Ring::new(source, config, memory.clone(), outlet)?);
        let marker = match Marker::new(&context, &(memory.clone() as _)) {
            Err(Error::Ptx { .. }) => None,
            marker => Some(Arc::new(marker?)),
        };
        let gpu = Self {
            context,
            drain: Drain::start(&ring)?,
            ring,
            modules: Arc::new(Modules::new(memory.clone())),
            marker,
            device: context.device()?,
            kernel_counts: Arc::default(),
            memory,
            timed_out: AtomicBool::new(false),
        };
        gpu.aim_marks(true)?;
        gpu.find_first_grid().map(|()| gpu)
    }

    /// Sends later marks to this ring if `here`, and else nowhere.
    fn aim_marks(&self, here: bool) -> Result<(), Error> {
        // SAFETY: a ring is only freed by `retire` and `resize`. Each first aims the marks elsewhere,
        // and then waits for the context.
        let aim = |marker: &Arc<Marker>| unsafe { marker.aim_at(here.then_some(&self.ring)) };
        self.marker.as_ref().map_or(Ok(()), aim)
    }

    pub(crate) fn serves(&self, context: &Context) -> bool {
        self.context.id == context.id
    }

    pub(crate) fn context(&self) -> Context {
        self.context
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

    /// Waits for a stream of `context`, which is this one or a green context within it.
    pub(crate) fn sync(
        &self,
        context: Context,
        stream: StreamRef<'_>,
        timeout: Option<Duration>,
    ) -> Result<(), Error> {
        let (spans, on) = (self.ring.outlet().spans(), Some(stream.handle.addr()));
        let sync = || self.try_sync(context, stream, timeout);
        (spans.around_wait(self.ring.source().id, on, sync)).map_err(|error| self.explain(error))
    }

    fn try_sync(
        &self,
        context: Context,
        stream: StreamRef<'_>,
        timeout: Option<Duration>,
    ) -> Result<(), Error> {
        let (driver, start) = (context.enter()?, timeout.map(|_| Instant::now()));
        stream.refuse_if_capturing(&driver)?;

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
        let delivery = match (self.ring.sync_without_copies(), timeout.zip(start)) {
            (Some(delivery), _) => delivery?,
            // Another stream's hung kernel may hold up the copies.
            (None, Some((timeout, start)))
                if !self.can_copy(timeout.saturating_sub(start.elapsed())) =>
            {
                self.timed_out.store(true, Ordering::Relaxed);
                return Err(self.ring.time_out(timeout, false));
            }
            (None, _) => self.ring.sync_with_copies()?,
        };
        // What the kernels gave to CUDA's printf is only sure to be printed by the driver's blocking
        // wait, which has no time limit. The sinks work meanwhile.
        let waited = (has_ended && timeout.is_none()).then(|| stream.wait(&driver, None));
        delivery.wait().and(waited.transpose()).map(drop)
    }

    /// Whether a copy ends within `wait`, or within [`COPY_WAIT`] if that is longer.
    fn can_copy(&self, wait: Duration) -> bool {
        let word = self.ring.control().address();
        // SAFETY: see the type.
        let can_copy = unsafe { self.memory.copies_get_through(word, wait.max(COPY_WAIT)) };
        // A call that fails does so at once, and the next one gives the error again.
        can_copy.unwrap_or(true)
    }

    pub(crate) fn time_out(&self, waited: Duration) -> Error {
        self.ring.time_out(waited, self.can_copy(Duration::ZERO))
    }

    pub(crate) fn flush(&self) -> Result<(), Error> {
        if self.is_alive() {
            match self.ring.flush().map_err(|error| self.explain(error)) {
                // Another thread has destroyed the context meanwhile.
                Err(_) if !self.is_alive() => {}
                outcome => return outcome,
            }
        }
        if self.ring.has_crashed() {
            // The report of the crash has delivered all there is.
            Ok(())
        } else if self.ring.has_failures() {
            Err(self
                .ring
                .crash(FaultCause::Cuda("CUDA_ERROR_CONTEXT_IS_DESTROYED".into())))
        } else {
            self.ring.orphan()
        }
    }

    /// Turns a failed call's error into the report of a crash, if there was one.
    fn explain(&self, error: Error) -> Error {
        match error {
            Error::Cuda { .. } => self.report_crash().unwrap_or(error),
            _ => error,
        }
    }

    /// Delivers and gives the report of a crash, if there was one. A kernel's fault fails every
    /// later call in its context, which tells it from other errors.
    pub(crate) fn report_crash(&self) -> Option<Error> {
        match self.ring.control().cursor() {
            Err(Error::Cuda { name, .. }) => Some(self.ring.crash(FaultCause::Cuda(name))),
            _ => None,
        }
    }

    /// See [`Ring::deliver_so_far`].
    pub(crate) fn deliver_so_far(&self) -> Result<(), Error> {
        let delivered = self.ring.deliver_so_far(|| self.can_copy(Duration::ZERO));
        delivered.map_err(|error| self.explain(error))
    }
}
