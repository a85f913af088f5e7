//! A logger's ring in one context, and the modules that write to it.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use gprint_wire::ring::{control, handle};

use super::context::Context;
use super::driver::{Driver, call};
use super::marker::Marker;
use super::memory::GpuMemory;
use super::stream::StreamRef;
use crate::model::{Error, Fault, FaultCause, FaultKind, Memory, Source};
use crate::pipeline::Outlet;
use crate::ring::{Device, Drain, Filters, Handle, Place, Region, Ring, Shape, Step};
use crate::sink::warn;
use crate::util::lock;

/// How long a copy may take before it counts as held up by a hung kernel.
const COPY_WAIT: Duration = Duration::from_millis(500);
/// How long a logger that is being dropped waits for kernels that log nothing.
const QUIET_WAIT: Duration = Duration::from_secs(2);
/// The same, once a sync has timed out.
const HUNG_WAIT: Duration = Duration::from_millis(100);

/// The flags are relaxed: each stands alone.
pub(crate) struct Gpu {
    context: Context,
    drain: Drain,
    ring: Arc<Ring>,
    outlet: Arc<Outlet>,
    /// The address of each module's handle, and what was last written there.
    modules: Mutex<Vec<(u64, Handle)>>,
    marker: Marker,
    marks_captured: AtomicBool,
    timed_out: AtomicBool,
    /// Where the copy goes that tests whether copies get through.
    probe: Region,
    memory: Arc<GpuMemory>,
}

impl Gpu {
    pub(crate) fn new(
        context: Context,
        source: Source,
        shape: Shape,
        outlet: Arc<Outlet>,
    ) -> Result<Self, Error> {
        let memory = Arc::new(GpuMemory::new(context)?);
        let ring = Arc::new(Ring::new(
            source,
            shape,
            memory.clone(),
            Arc::clone(&outlet),
        )?);
        Ok(Self {
            context,
            drain: Drain::start(&ring)?,
            ring,
            outlet,
            modules: Mutex::default(),
            marker: Marker::new(&context)?,
            marks_captured: AtomicBool::new(false),
            timed_out: AtomicBool::new(false),
            probe: memory.allocate(1, Memory::Mapped)?,
            memory,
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

    pub(crate) fn attach(
        &self,
        address: u64,
        places: impl Iterator<Item = Place>,
        filters: &Filters,
    ) -> Result<(), Error> {
        self.ring.add_places(places, filters)?;
        let mut words = self.ring.apply(filters)?;
        self.rewrite_handles(|old| *old = with_token(words, old[handle::TOKEN]))?;
        words = with_token(words, RandomState::new().hash_one(address));
        // SAFETY: the caller has just found a handle at this address.
        unsafe { self.memory.write(address, &words) }?;
        let mut modules = lock(&self.modules);
        modules.retain(|module| module.0 != address);
        modules.push((address, words));
        Ok(())
    }

    pub(crate) fn apply(&self, filters: &Filters) -> Result<(), Error> {
        if !self.is_alive() {
            return Ok(());
        }
        let words = self.ring.apply(filters)?;
        self.rewrite_handles(|old| *old = with_token(words, old[handle::TOKEN]))
    }

    /// The driver can't say whether a module is still loaded. So a handle is only changed while it
    /// holds just what we wrote, random token and all: then it is ours, or memory that no one uses.
    fn rewrite_handles(&self, change: impl Fn(&mut Handle)) -> Result<(), Error> {
        let mut outcome = Ok(());
        lock(&self.modules).retain_mut(|(address, words)| {
            let before = *words;
            change(words);
            if *words == before {
                return true;
            }
            let found = [const { AtomicU64::new(0) }; handle::WORDS];
            // SAFETY: the driver checks a copy's range, and fails if the module's memory is gone.
            let is_ours = unsafe { self.memory.read(*address, &found) }.is_ok()
                && found.map(AtomicU64::into_inner) == before;
            // SAFETY: see above.
            if is_ours && let Err(error) = unsafe { self.memory.write(*address, words) } {
                outcome = Err(error);
            }
            is_ours
        });
        outcome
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
            self.launch_marker(&driver, stream, 0)?;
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
        // A query is not sure to print what the kernels gave to CUDA's printf. The driver's wait is,
        // but has no time limit.
        let mut waited = Ok(true);
        self.ring.settle_finished(|| {
            if has_ended && timeout.is_none() {
                waited = stream.wait(&driver, None);
            }
        })?;
        waited.map(drop)
    }

    fn time_out(&self, waited: Duration) -> Error {
        // A call that fails does so at once, and the next one gives the error again.
        let can_copy = self.copies_get_through().unwrap_or(true);
        self.ring.time_out(waited, can_copy)
    }

    /// Streams share a few hardware queues, so the user's copies that wait behind a hung kernel can
    /// hold up ours for ever. A copy to pinned memory finds that out without blocking.
    fn copies_get_through(&self) -> Result<bool, Error> {
        let (driver, stream) = (self.context.enter()?, self.memory.stream());
        let (from, to) = (
            self.ring.control_address(control::CURSOR),
            self.probe.host[0].as_ptr().cast(),
        );
        // SAFETY: both words live until the context is idle, and no one reads the second.
        unsafe { call!(driver, cuMemcpyDtoHAsync_v2(to, from, 8, stream.handle)) }?;
        stream.wait(&driver, Some(COPY_WAIT))
    }

    pub(crate) fn flush(&self) -> Result<(), Error> {
        if !self.is_alive() {
            return self.deliver_remains();
        }
        self.ring.settle().map_err(|error| self.explain(error))
    }

    /// The context is gone, or of no more use. The report of a crash has delivered all there is.
    fn deliver_remains(&self) -> Result<(), Error> {
        if self.ring.has_crashed() {
            Ok(())
        } else {
            self.ring.orphan()
        }
    }

    /// A kernel's fault fails every later call in its context, which tells it from other errors.
    pub(crate) fn explain(&self, error: Error) -> Error {
        match (
            &error,
            matches!(error, Error::Cuda { .. }).then(|| self.ring.cursor()),
        ) {
            (_, Some(Err(Error::Cuda { name, .. }))) => self.ring.crash(FaultCause::Cuda(name)),
            _ => error,
        }
    }

    pub(crate) fn mark(&self, stream: StreamRef<'_>, name: u32) -> Result<(), Error> {
        let driver = self.context.enter()?;
        if stream.is_capturing(&driver)? && !self.marks_captured.swap(true, Ordering::Relaxed) {
            // The graph may outlive the logger, so the kernel and the word it writes must too.
            std::mem::forget((Arc::clone(&self.marker.module), self.ring.keep_control()));
        }
        self.launch_marker(&driver, stream, name)
    }

    fn launch_marker(
        &self,
        driver: &Driver,
        stream: StreamRef<'_>,
        name: u32,
    ) -> Result<(), Error> {
        // SAFETY: the control block is only freed once the context is idle, and never after a capture.
        unsafe {
            self.marker.launch(
                driver,
                stream,
                self.ring.control_address(control::MARK),
                name,
            )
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

    /// Delivers what is left and detaches the modules. A ring that may still be written is leaked.
    pub(crate) fn retire(self) -> Result<(), Error> {
        if self.ring.has_crashed() || !self.is_alive() {
            return self.deliver_remains();
        }
        // A kernel that is launched meanwhile must never find an open gate and no ring.
        let close_gates = || self.rewrite_handles(|words| words[handle::GATE] = 0);
        let idle = self
            .wait_briefly()
            .and_then(|idle| Ok(idle && close_gates().and_then(|()| self.wait_briefly())?));
        let outcome = match idle {
            Ok(true) => {
                return self
                    .rewrite_handles(|words| words.fill(0))
                    .and(self.flush());
            }
            Ok(false) => self.report_unfinished(),
            Err(error) => Err(self.explain(error)),
        };
        self.leak();
        outcome
    }

    /// Says where a kernel that outlasts the logger is, unless a sync has. It may crash meanwhile.
    fn report_unfinished(&self) -> Result<(), Error> {
        if !self.timed_out.load(Ordering::Relaxed) {
            let error = self.explain(self.time_out(QUIET_WAIT));
            if error.fault().map(Fault::kind) != Some(FaultKind::Timeout) {
                return Err(error);
            }
            warn(
                "the logger was dropped meanwhile, so whatever that kernel logs from now on is lost; sync first",
            );
        }
        Ok(())
    }

    /// Freeing anything would wait for the GPU, too.
    fn leak(self) {
        let Self {
            drain,
            ring,
            marker,
            probe,
            ..
        } = self;
        drop(drain);
        ring.abandon();
        std::mem::forget((ring, marker, probe));
    }

    /// Whether the context became idle. The driver's wait can't be interrupted, so a thread of its
    /// own does that, and is left behind if need be.
    fn wait_briefly(&self) -> Result<bool, Error> {
        let (context, (sender, idle)) = (self.context, crossbeam_channel::bounded(1));
        crate::util::spawn("gprint wait", move || {
            drop(sender.send(context.synchronize()))
        })
        .map_err(Error::thread)?;
        let (start, hung) = (Instant::now(), self.timed_out.load(Ordering::Relaxed));
        loop {
            let progress = self.outlet.progress();
            if let Ok(outcome) = idle.recv_timeout(if hung { HUNG_WAIT } else { QUIET_WAIT }) {
                return outcome.map(|()| true);
            }
            if hung || self.outlet.progress() == progress || start.elapsed() >= self.outlet.patience
            {
                return Ok(false);
            }
        }
    }
}

fn with_token(mut words: Handle, token: u64) -> Handle {
    words[handle::TOKEN] = token;
    words
}
