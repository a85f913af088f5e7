//! The logger: one set of sinks and filters, and a ring for each context that it meets.

mod builder;
mod capture;
mod compare;
#[cfg(feature = "cust")]
pub(crate) mod cust;

use std::ffi::c_void;
use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use log::LevelFilter;
use rustc_hash::FxHashMap;

use crate::cuda::{Context, Gpu, StreamRef, image, retire};
use crate::decode::MAX_NAMES;
use crate::emulator::launch::Emulator;
use crate::emulator::running::Request;
use crate::model::{Dim, Emulation, Error, Event, FaultCause, Focus, Site, Sites, Source, dim};
use crate::pipeline::Outlet;
use crate::ring::{self, Config, Filters, Subject};
use crate::sink::warn;
use crate::util::lock;
pub use builder::Builder;
pub use capture::{CaptureError, capture};
pub use compare::{ScheduleError, compare_schedules, compare_schedules_with};

/// Drains what kernels log, and delivers it to sinks.
///
/// It can be shared between threads, and serves any number of modules, streams and contexts. They
/// and the logger may be dropped in any order. Dropping it delivers what has been logged, but waits
/// only briefly for kernels that are still running.
pub struct Logger {
    outlet: Arc<Outlet>,
    timeout: Option<Duration>,
    emulation: Emulation,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    config: Config,
    filters: Filters,
    /// `log::max_level()` when the filters were last sent to the GPUs.
    log_level: Option<LevelFilter>,
    gpus: Vec<Arc<Gpu>>,
    idle_emulators: Vec<Emulator>,
    /// The last ids that were given to a source, to an emulated grid and to a launch's name.
    last_source: u32,
    last_grid: u32,
    last_name: u32,
    name_ids: FxHashMap<Arc<str>, u32>,
    /// Whether a module was ever attached, or a kernel emulated.
    used: bool,
}

impl State {
    fn new_source(&mut self, device: Option<u32>) -> Source {
        self.last_source = self.last_source.wrapping_add(1);
        Source {
            id: self.last_source,
            device,
        }
    }

    fn gpu(&self, context: &Context) -> Option<Arc<Gpu>> {
        self.gpus.iter().find(|gpu| gpu.serves(context)).cloned()
    }

    fn send_filters(&mut self) -> Result<(), Error> {
        self.log_level = Some(log::max_level());
        self.gpus
            .iter()
            .try_for_each(|gpu| gpu.apply(&self.filters))
    }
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
    ) -> Self {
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
            state: Mutex::new(state),
        }
    }

    /// Attaches a module of the current context by its `CUmodule`, for bindings other than cust.
    /// `image` is the PTX or cubin that it was loaded from.
    ///
    /// # Safety
    /// `module` is a loaded module, and none of its kernels is running.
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
        self.note_use();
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
        let sites: Vec<Arc<Site>> = sites
            .into_iter()
            .map(|site| self.outlet.register(site))
            .collect::<Result<_, _>>()?;
        let places = sites.iter().map(|site| Subject::from(&**site));

        let mut state = lock(&self.state);
        let gpu = match state.gpu(&context) {
            Some(gpu) => gpu,
            None => {
                let source = state.new_source(Some(context.device()?));
                let gpu = Arc::new(Gpu::new(
                    context,
                    source,
                    state.config,
                    self.outlet.clone(),
                )?);
                state.gpus.push(Arc::clone(&gpu));
                gpu
            }
        };
        gpu.attach(handle, places, &state.filters)
    }

    pub(crate) fn note_use(&self) {
        lock(&self.state).used = true;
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
        let Some(gpu) = self.gpu_of(stream)? else {
            // No kernel can log in this context, but the wait and its limit still hold.
            let late = (!stream.wait_unlogged(timeout)?)
                .then_some(timeout)
                .flatten();
            return late.map_or(Ok(()), |waited| {
                let source = lock(&self.state).new_source(None);
                Err(self.outlet.deliver_fault(Event::Fault {
                    source,
                    cause: FaultCause::Timeout(waited),
                    ring_lost: false,
                    failures: Vec::new(),
                }))
            });
        };
        gpu.sync(stream, timeout)?;
        self.follow_log_level()
    }

    fn gpu_of(&self, stream: StreamRef<'_>) -> Result<Option<Arc<Gpu>>, Error> {
        match stream.context() {
            Ok(context) => Ok(lock(&self.state).gpu(&context)),
            // After a fault the driver may refuse even this, and the rings have the better report.
            Err(error) => self.flush().and(Err(error)),
        }
    }

    /// The program may install its `log` logger, or change its level, after attaching.
    pub(crate) fn follow_log_level(&self) -> Result<(), Error> {
        let mut state = lock(&self.state);
        if state.filters.follows_log && state.log_level != Some(log::max_level()) {
            state.send_filters()
        } else {
            Ok(())
        }
    }

    /// Delivers all that has been logged so far, and waits for no stream. It is for programs that
    /// wait for their kernels in their own way.
    pub fn flush(&self) -> Result<(), Error> {
        let gpus = lock(&self.state).gpus.clone();
        let outcomes: Vec<_> = gpus.iter().map(|gpu| gpu.flush()).collect();
        lock(&self.state).gpus.retain(|gpu| gpu.is_alive());
        outcomes.into_iter().collect::<Result<(), _>>()?;
        self.follow_log_level()
    }

    /// Names the launches that follow on `stream`, until the context's next mark.
    ///
    /// It can be captured in a graph. Replays reuse their grid ids, so without a mark or a sync
    /// between them they count as one launch.
    pub fn mark<'a>(&self, stream: impl Into<StreamRef<'a>>, name: &str) -> Result<(), Error> {
        let stream = stream.into();
        self.gpu_of(stream)?
            .map_or(Ok(()), |gpu| gpu.mark(stream, self.name_id(name)?))
    }

    fn name_id(&self, name: &str) -> Result<u32, Error> {
        let mut state = lock(&self.state);
        if let Some(id) = state.name_ids.get(name) {
            return Ok(*id);
        }
        // An id is forgotten here well before the decoder forgets it.
        if state.name_ids.len() >= MAX_NAMES / 2 {
            state.name_ids.clear();
        }
        let (id, text) = (state.last_name.checked_add(1).unwrap_or(1), Arc::from(name));
        self.outlet.queue(Event::Name { id, text })?;
        state.last_name = id;
        state.name_ids.insert(name.into(), id);
        Ok(id)
    }

    /// Runs `kernel` on the CPU, once for each thread of a launch, and delivers what it logs.
    ///
    /// # Safety
    /// As for a launch: `kernel` is called on several OS threads at once, whatever it captures, so
    /// it must be free of data races.
    pub unsafe fn emulate(
        &self,
        grid: impl Into<Dim>,
        block: impl Into<Dim>,
        kernel: impl Fn(),
    ) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        unsafe { self.emulate_as(0, grid.into(), block.into(), 0, &kernel) }
    }

    /// As [`Logger::emulate`], with a name for the launch.
    ///
    /// # Safety
    /// As for [`Logger::emulate`].
    pub unsafe fn emulate_named(
        &self,
        name: &str,
        grid: impl Into<Dim>,
        block: impl Into<Dim>,
        kernel: impl Fn(),
    ) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        unsafe { self.emulate_as(self.name_id(name)?, grid.into(), block.into(), 0, &kernel) }
    }

    /// As [`Logger::emulate`], with this many bytes of dynamic shared memory for each block.
    ///
    /// # Safety
    /// As for [`Logger::emulate`].
    pub unsafe fn emulate_shared(
        &self,
        grid: impl Into<Dim>,
        block: impl Into<Dim>,
        shared_bytes: u32,
        kernel: impl Fn(),
    ) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        unsafe { self.emulate_as(0, grid.into(), block.into(), shared_bytes, &kernel) }
    }

    unsafe fn emulate_as(
        &self,
        name: u32,
        grid: Dim,
        block: Dim,
        shared_bytes: u32,
        kernel: &dyn Fn(),
    ) -> Result<(), Error> {
        self.note_use();
        dim::check_launch(grid, block, dim::MAX_BLOCK_THREADS)?;
        dim::check_shared_bytes(shared_bytes)?;
        let mut state = lock(&self.state);
        let emulator = match state.idle_emulators.pop() {
            Some(emulator) => emulator,
            None => Emulator::new(state.new_source(None), state.config, self.outlet.clone())?,
        };
        state.last_grid = state.last_grid.wrapping_add(1);
        let launch = Request {
            grid,
            block,
            shared_bytes,
            grid_id: state.last_grid,
            name,
            filters: state.filters.clone(),
            timeout: self.timeout,
            settings: self.emulation,
        };
        drop(state);
        // SAFETY: the caller's promise.
        let outcome = unsafe { emulator.run(launch, kernel) };
        // A launch that ends early ends its ring, as a fault ends a GPU's context.
        if !emulator.is_spent() {
            lock(&self.state).idle_emulators.push(emulator);
        }
        outcome
    }

    /// Waits until the GPUs are idle, delivers what they logged, and gives every ring this size, as
    /// [`Builder::ring_size`] takes it.
    ///
    /// It takes `&mut self` because no other thread may launch a kernel meanwhile.
    pub fn set_ring_size(&mut self, bytes: u64) -> Result<(), Error> {
        let words = ring::words_for(bytes)?;
        let mut state = lock(&self.state);
        state
            .gpus
            .iter()
            .try_for_each(|gpu| gpu.resize(words, &state.filters))?;
        state
            .idle_emulators
            .drain(..)
            .try_for_each(|emulator| emulator.deliver_rest())?;
        state.config.words = words;
        Ok(())
    }

    /// Changes [`Builder::level`]. Like the other filters, it holds for launches that start later.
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
        let mut state = lock(&self.state);
        change(&mut state.filters);
        state.send_filters()
    }
}

impl Drop for Logger {
    fn drop(&mut self) {
        let mut state = lock(&self.state);
        if !state.used && !std::thread::panicking() {
            warn(
                "this logger was never attached to a module, so no kernel could log to it; load with `logger.load_ptx`, or call `logger.attach`",
            );
        }
        let gpus = state.gpus.iter().map(|gpu| gpu.ring());
        let rings = gpus.chain(state.idle_emulators.iter().map(Emulator::ring));
        let none_picked = rings.map(|ring| ring.none_picked(&state.filters.sites));
        if none_picked.reduce(|a, b| a && b) == Some(true) {
            warn(
                "GPRINT_SITES matches no log call; give the file and the line on which the macro's name stands",
            );
        }
        let gpus = state.gpus.drain(..).filter_map(Arc::into_inner);
        let mut errors: Vec<Error> = gpus.filter_map(|gpu| retire(gpu).err()).collect();
        let emulators = state.idle_emulators.drain(..);
        errors.extend(emulators.filter_map(|emulator| emulator.deliver_rest().err()));
        errors.extend(self.outlet.close().err());
        errors.dedup_by_key(|error| error.to_string());
        errors.iter().for_each(warn);
    }
}

impl fmt::Debug for Logger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Logger").finish_non_exhaustive()
    }
}
