//! The logger: one set of sinks and filters, and a ring for each context that it meets.

mod advice;
mod builder;
mod capture;
mod compare;
#[cfg(feature = "cust")]
pub(crate) mod cust;
mod emulate;
mod environment;
mod launches;
mod listing;
mod program;

use std::ffi::c_void;
use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use log::LevelFilter;
use rustc_hash::FxHashMap;

use crate::cuda::{Context, Gpu, StreamRef, image, retire};
use crate::emulator::launch::Emulator;
use crate::model::{Emulation, Error, Event, FaultCause, Focus, KernelCounts, Site, Sites, Source};
use crate::pipeline::Outlet;
use crate::ring::{self, Config, Filters, Subject};
use crate::sink::warn;
use crate::text::DispFormat;
use crate::util::lock;
pub use builder::Builder;
pub use capture::{CaptureError, capture};
pub use compare::{ScheduleError, compare_schedules, compare_schedules_with};
pub use listing::{Listing, Unit};
pub use program::ProgramLogger;

/// The stack for a kernel that runs `core::fmt`. CUDA can't tell how deep its indirect calls go, and
/// the default of 1 KiB is too little for a small struct.
const FORMATTING_STACK_BYTES: usize = 4 << 10;

/// Drains what kernels log, and delivers it to sinks.
///
/// It can be shared between threads, and serves any number of modules, streams and contexts. They
/// and the logger may be dropped in any order. Dropping it delivers what has been logged, but waits
/// only briefly for kernels that are still running.
pub struct Logger {
    outlet: Arc<Outlet>,
    timeout: Option<Duration>,
    emulation: Emulation,
    /// The format of an array that names none.
    disp: DispFormat,
    /// The id of the process that made it.
    process: u32,
    /// It may be held over calls that a hung kernel holds up, so no sync waits for it.
    state: Mutex<State>,
    /// Never held over a call.
    gpus: Mutex<Vec<Arc<Gpu>>>,
    /// The emulators that are running a launch. Never held over a call.
    busy_emulators: Mutex<Vec<Arc<Emulator>>>,
    /// The last id that was given to a source. Relaxed: it is only a ticket.
    last_source: AtomicU32,
}

#[derive(Default)]
struct State {
    config: Config,
    filters: Filters,
    /// `log::max_level()` when the filters were last sent to the GPUs.
    log_level: Option<LevelFilter>,
    idle_emulators: Vec<Arc<Emulator>>,
    /// The last ids that were given to an emulated grid and to a launch's name.
    last_grid: u32,
    last_name: u32,
    emulated_kernels: KernelCounts,
    name_ids: FxHashMap<Arc<str>, u32>,
    /// Whether a module was ever attached, or a kernel emulated.
    used: bool,
    is_closed: bool,
}

impl Logger {
    /// A logger with the default options, and those that `GPRINT_*` variables set.
    pub fn new() -> Result<Self, Error> {
        Self::builder().build()
    }

    /// Starts choosing options.
    pub fn builder() -> Builder {
        Builder::new()
    }

    pub(crate) fn from_parts(
        outlet: Outlet,
        config: Config,
        filters: Filters,
        timeout: Option<Duration>,
        emulation: Emulation,
        disp: DispFormat,
    ) -> Self {
        outlet.note_filters(filters.narrowing());
        let state = State {
            config,
            filters,
            log_level: Some(log::max_level()),
            ..State::default()
        };
        Self {
            outlet: Arc::new(outlet),
            timeout,
            emulation,
            disp,
            process: std::process::id(),
            state: Mutex::new(state),
            gpus: Mutex::default(),
            busy_emulators: Mutex::default(),
            last_source: AtomicU32::new(0),
        }
    }

    /// The state, unless the logger can no longer be used.
    fn state(&self) -> Result<MutexGuard<'_, State>, Error> {
        // A lock that another thread held at the fork would never be released.
        if self.process != std::process::id() {
            return Err(Error::Forked);
        }
        Some(lock(&self.state))
            .filter(|state| !state.is_closed)
            .ok_or(Error::Closed)
    }

    fn new_source(&self, device: Option<u32>) -> Source {
        let id = self
            .last_source
            .fetch_add(1, Ordering::Relaxed)
            .wrapping_add(1);
        Source { id, device }
    }

    fn gpus(&self) -> Vec<Arc<Gpu>> {
        lock(&self.gpus).clone()
    }

    /// The ring that the kernels of `context` write to, if there is one.
    fn gpu(&self, context: Context) -> Result<Option<Arc<Gpu>>, Error> {
        let find = |context| {
            lock(&self.gpus)
                .iter()
                .find(|gpu| gpu.serves(&context))
                .cloned()
        };
        find(context).map_or_else(|| context.owner().map(find), |gpu| Ok(Some(gpu)))
    }

    fn send_filters(&self, state: &mut State) -> Result<(), Error> {
        state.log_level = Some(log::max_level());
        self.gpus()
            .iter()
            .try_for_each(|gpu| gpu.apply(&state.filters))
    }

    /// Attaches a module of the current context by its `CUmodule`, for bindings other than cust.
    /// `image` is the PTX or cubin that it was loaded from.
    ///
    /// # Safety
    /// `module` is a loaded module.
    pub unsafe fn attach_raw(
        &self,
        module: *mut c_void,
        image: impl AsRef<[u8]>,
    ) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        self.attach_with(image.as_ref(), |context| unsafe {
            context.find_handle(module)
        })
    }

    /// `find_handle` gives the address of the module's handle, if it has one.
    pub(crate) fn attach_with(
        &self,
        image: &[u8],
        find_handle: impl FnOnce(&Context) -> Result<Option<u64>, Error>,
    ) -> Result<(), Error> {
        self.note_use()?;
        let sites = image::sites(image)?;
        let context = Context::current()?;
        let Some(handle) = find_handle(&context)? else {
            let reason = "it has log calls, and the module has none; pass the image that this module was loaded from";
            return if sites.is_empty() {
                Ok(())
            } else {
                Err(Error::Image { reason })
            };
        };
        let mut types = sites.iter().flat_map(|site| &site.types);
        if types.any(|argument| argument.is_formatted_in_kernel()) {
            let reserved = context.owner()?.reserve_stack(FORMATTING_STACK_BYTES);
            reserved.unwrap_or_else(advice::on_short_stack);
        }
        let sites: Vec<Arc<Site>> = sites
            .into_iter()
            .map(|site| self.outlet.register(site))
            .collect::<Result<_, _>>()?;
        let places = sites.iter().map(|site| Subject::from(&**site));

        let state = self.state()?;
        self.gpu_or_new(context, &state)?
            .attach(handle, places, &state.filters)
    }

    /// The ring of `context`, which is made on first use.
    fn gpu_or_new(&self, context: Context, state: &State) -> Result<Arc<Gpu>, Error> {
        if let Some(gpu) = self.gpu(context)? {
            return Ok(gpu);
        }
        advice::on_blocking_launches(self.timeout);
        let (context, source) = (context.owner()?, self.new_source(Some(context.device()?)));
        let gpu = Gpu::new(context, source, state.config, self.outlet.clone()).map(Arc::new)?;
        lock(&self.gpus).push(Arc::clone(&gpu));
        Ok(gpu)
    }

    pub(crate) fn note_use(&self) -> Result<(), Error> {
        self.state().map(|mut state| state.used = true)
    }

    /// Waits for the stream. On return, all that its kernels logged has reached the sinks, or has
    /// been reported lost.
    ///
    /// If a kernel crashed or failed an assert, that is so too, and the error is an
    /// [`Error::Fault`]. On a stream that is being captured, it fails and leaves the capture valid.
    pub fn sync<'a>(&self, stream: impl Into<StreamRef<'a>>) -> Result<(), Error> {
        self.sync_within(stream.into(), self.timeout)
    }

    /// As [`Logger::sync`], but after `timeout` it reports where the threads last logged, on stderr
    /// and in the error. The kernel is left running.
    pub fn sync_timeout<'a>(
        &self,
        stream: impl Into<StreamRef<'a>>,
        timeout: Duration,
    ) -> Result<(), Error> {
        self.sync_within(stream.into(), Some(timeout))
    }

    fn sync_within(&self, stream: StreamRef<'_>, timeout: Option<Duration>) -> Result<(), Error> {
        self.outlet.rouse();
        let Some((context, gpu)) = self.gpu_of(stream)? else {
            // No kernel can log in this context, but the wait and its limit still hold.
            let late = (!stream.wait_unlogged(timeout)?)
                .then_some(timeout)
                .flatten();
            return late.map_or_else(
                || self.follow_log_level(),
                |waited| Err(self.time_out_unlogged(waited)),
            );
        };
        gpu.sync(context, stream, timeout)?;
        self.follow_log_level()
    }

    /// Reports a time-out in a context that has no ring.
    fn time_out_unlogged(&self, waited: Duration) -> Error {
        self.outlet.deliver_fault(Event::Fault {
            source: self.new_source(None),
            cause: FaultCause::Timeout(waited),
            ring_lost: false,
            failures: Vec::new(),
            filters: String::new(),
        })
    }

    /// The stream's context, and the ring that its kernels write to.
    fn gpu_of(&self, stream: StreamRef<'_>) -> Result<Option<(Context, Arc<Gpu>)>, Error> {
        let found = stream
            .context()
            .and_then(|context| Ok(self.gpu(context)?.map(|gpu| (context, gpu))));
        // After a fault the driver may refuse even this, and the rings have the better report.
        // Healthy contexts are then left alone: a flush would end their kernels' unfinished lines.
        found.or_else(|error| {
            let crashes = self.gpus().into_iter().filter_map(|gpu| gpu.report_crash());
            first_error(crashes.collect())?;
            self.flush().and(Err(error))
        })
    }

    /// Sends the filters again if the program has installed its `log` logger, or changed its level,
    /// since attaching. If another thread has the state, that is left to the next call.
    pub(crate) fn follow_log_level(&self) -> Result<(), Error> {
        match self.state.try_lock() {
            Ok(state) if state.is_closed => Err(Error::Closed),
            Ok(mut state)
                if state.filters.follows_log && state.log_level != Some(log::max_level()) =>
            {
                self.send_filters(&mut state)
            }
            _ => Ok(()),
        }
    }

    /// Delivers all that has been logged so far, and waits for no stream. It is for programs that
    /// wait for their kernels in their own way.
    pub fn flush(&self) -> Result<(), Error> {
        if self.process != std::process::id() {
            return Err(Error::Forked);
        }
        let mut errors = Vec::new();
        for gpu in self.gpus() {
            let (was_alive, outcome) = (gpu.is_alive(), gpu.flush());
            if !was_alive && !matches!(outcome, Err(Error::SinkStuck { .. })) {
                lock(&self.gpus).retain(|kept| !Arc::ptr_eq(kept, &gpu));
            }
            match outcome {
                Err(Error::Sink(error)) if !errors.is_empty() => self.outlet.keep_error(error),
                outcome => errors.extend(outcome.err()),
            }
        }
        first_error(errors).and_then(|()| self.follow_log_level())
    }

    /// Waits until the GPUs are idle, delivers what they logged, and gives every ring this size, as
    /// [`Builder::ring_size`] takes it.
    ///
    /// A kernel that another thread launches meanwhile loses nothing. If it writes to both the old
    /// ring and the new, it shows as two launches.
    pub fn set_ring_size(&mut self, bytes: u64) -> Result<(), Error> {
        let words = ring::words_for(bytes)?;
        let mut state = self.state()?;
        for gpu in lock(&self.gpus).iter_mut() {
            let source = self.new_source(None).id;
            Gpu::resize(gpu, (source, words), &state.filters)?;
        }
        state
            .idle_emulators
            .drain(..)
            .try_for_each(|emulator| emulator.deliver_rest())?;
        state.config.words = words;
        Ok(())
    }

    /// Changes [`Builder::level`]. Like the other filters, it holds for launches that start later.
    /// A running kernel may see the old setting or the new.
    pub fn set_level(&self, level: LevelFilter) -> Result<(), Error> {
        self.change_filters(|filters| filters.level = level)
    }

    /// Changes [`Builder::focus`].
    pub fn set_focus(&self, focus: Focus) -> Result<(), Error> {
        self.change_filters(|filters| filters.focus = focus)
    }

    /// Changes [`Builder::sites`].
    pub fn set_sites(&self, sites: Sites) -> Result<(), Error> {
        self.change_filters(|filters| filters.sites = sites)
    }

    /// Changes [`Builder::limit`], or lifts it.
    pub fn set_limit(&self, records: Option<u64>) -> Result<(), Error> {
        self.change_filters(|filters| filters.limit = records)
    }

    fn change_filters(&self, change: impl FnOnce(&mut Filters)) -> Result<(), Error> {
        let mut state = self.state()?;
        change(&mut state.filters);
        self.outlet.note_filters(state.filters.narrowing());
        self.send_filters(&mut state)
    }

    /// Ends the logger as dropping it does, and returns the error that a drop can only print. It is
    /// for a logger that is never dropped, such as one in a `static`.
    ///
    /// It delivers what is left, detaches the modules and finishes the dump. Later calls on the
    /// logger give [`Error::Closed`], and closing again does nothing.
    pub fn close(&self) -> Result<(), Error> {
        let mut state = match self.state() {
            Err(Error::Closed) => return Ok(()),
            state => state?,
        };
        state.is_closed = true;
        let _shedding = self.outlet.start_shedding();
        let gpus = std::mem::take(&mut *lock(&self.gpus));
        let emulators = std::mem::take(&mut state.idle_emulators);
        let retired = gpus
            .iter()
            .map(retire)
            .chain(emulators.iter().map(|idle| idle.deliver_rest()));
        let mut errors: Vec<Error> = retired.filter_map(Result::err).collect();
        errors.extend(self.outwait_emulations());
        // The pipeline's own word on a stuck sink has the count.
        errors.retain(|error| !matches!(error, Error::SinkStuck { .. }));
        errors.extend(self.outlet.close());
        let rings = gpus
            .iter()
            .map(|gpu| gpu.ring())
            .chain(emulators.iter().map(|idle| idle.ring()));
        advice::on_silence(
            state.used,
            self.outlet.arrivals() > 0,
            &state.filters,
            &Vec::from_iter(rings),
        );
        first_error(errors)
    }
}

/// Returns the first error, and prints the others, which no one would else hear of.
fn first_error(mut errors: Vec<Error>) -> Result<(), Error> {
    errors.dedup_by_key(|error| error.to_string());
    errors.iter().skip(1).for_each(warn);
    errors.into_iter().next().map_or(Ok(()), Err)
}

impl Drop for Logger {
    fn drop(&mut self) {
        match self.close() {
            // The threads are the parent's, and so are the rings and the dump.
            Err(Error::Forked) => {
                let (state, gpus) = (
                    std::mem::take(&mut self.state),
                    std::mem::take(&mut self.gpus),
                );
                std::mem::forget((state, gpus, Arc::clone(&self.outlet)));
            }
            outcome => outcome.unwrap_or_else(warn),
        }
    }
}

impl fmt::Debug for Logger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Logger").finish_non_exhaustive()
    }
}
