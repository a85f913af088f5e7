//! The logger of a program that uses CUDA's runtime API. Such a program never sees its contexts or
//! modules, so the logger attaches the listed units to each context as it meets it.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use gprint_wire::ring;
use rustc_hash::FxHashMap;

use super::listing::Listing;
use super::{Logger, first_error};
use crate::cuda::{Context, StreamRef, runtime};
use crate::model::Error;
use crate::ring::Subject;
use crate::sink::warn;
use crate::text::DispFormat;
use crate::util::lock;

/// The runtime's error for a unit that it doesn't know yet, while static constructors are running.
const UNREGISTERED: &str = "cudaErrorInvalidSymbol";

/// A [`Logger`] that attaches the units of a [`Listing`] by itself.
#[doc(hidden)]
pub struct ProgramLogger {
    logger: Logger,
    listing: &'static Listing,
    /// For each context's id, the edition of the listing that was last attached there.
    editions: Mutex<FxHashMap<u64, u64>>,
    /// Held while attaching, which a running kernel can hold up. No sync waits for it before its stream.
    attaching: Mutex<()>,
    /// An error that arose where none can be returned, for the next sync.
    kept: Mutex<Option<Error>>,
    /// Whether it attaches units. Relaxed: the program orders its launches after a change.
    takes_units: AtomicBool,
}

/// A unit's source file, and the address of its handle or the name of the runtime's error.
type Found = (String, Result<u64, String>);

impl ProgramLogger {
    /// A logger that attaches nothing until [`Self::take_units`].
    pub fn new(logger: Logger, listing: &'static Listing) -> Self {
        Self {
            logger,
            listing,
            editions: Mutex::default(),
            attaching: Mutex::default(),
            kept: Mutex::default(),
            takes_units: AtomicBool::new(false),
        }
    }

    /// The logger, for all that doesn't depend on the listing.
    pub fn logger(&self) -> &Logger {
        &self.logger
    }

    /// The format of an array that names none.
    pub fn disp_format(&self) -> DispFormat {
        self.logger.disp
    }

    /// Makes the units log here, in the contexts that exist and in later ones. It makes a context only
    /// if there is just one GPU, since the program can't then mean another.
    pub fn take_units(&self) {
        lock(&self.editions).clear();
        self.takes_units.store(true, Ordering::Relaxed);
        if self.listing.units().is_empty() {
            return;
        }
        if Context::existing().is_none() && runtime::device_count().is_ok_and(|count| count == 1) {
            self.find_handles()
                .map(drop)
                .unwrap_or_else(|error| self.keep(error));
        }
        self.attach_everywhere()
            .unwrap_or_else(|error| self.keep(error));
    }

    /// Leaves the units to another logger from now on.
    pub fn leave_units(&self) {
        self.takes_units.store(false, Ordering::Relaxed);
    }

    /// Attaches the units where this thread's next launch will run. An error waits for the next sync.
    pub fn before_launch(&self) {
        self.attach_here().unwrap_or_else(|error| self.keep(error));
    }

    /// Attaches the units where this thread's next launch will run, and makes that context if need be.
    pub fn attach_here(&self) -> Result<(), Error> {
        if self.is_settled(Context::existing()) {
            return Ok(());
        }
        let _attaching = lock(&self.attaching);
        if self.is_settled(Context::existing()) {
            return Ok(());
        }
        let edition = self.listing.edition();
        let found = self.find_handles()?;
        if found.is_empty() {
            return Ok(());
        }
        let context = Context::current()?;
        let is_early = |found: &Found| found.1.as_ref().is_err_and(|name| name == UNREGISTERED);
        let is_final = !found.iter().any(is_early);
        let attached = self.attach(context, found);
        if is_final {
            // A failure is reported once, and not tried again at every launch.
            lock(&self.editions).insert(context.id, edition);
        }
        // The lines of a context that was reset come before those of its successor.
        attached.and(self.flush_dead_contexts())
    }

    /// Whether there is nothing to attach in `context`.
    fn is_settled(&self, context: Option<Context>) -> bool {
        let attached = context.and_then(|context| lock(&self.editions).get(&context.id).copied());
        attached.unwrap_or(0) == self.listing.edition() || !self.takes_units.load(Ordering::Relaxed)
    }

    fn find_handles(&self) -> Result<Vec<Found>, Error> {
        let mut found = Vec::new();
        for unit in self.listing.units() {
            let Some(unit) = &*lock(&unit) else { continue };
            if unit.ring_version != ring::VERSION {
                let found = unit.ring_version;
                return Err(Error::RingVersion { found });
            }
            found.push((
                unit.file.clone(),
                runtime::beside_captures(&unit.find_handle)?,
            ));
        }
        Ok(found)
    }

    fn attach(&self, context: Context, found: Vec<Found>) -> Result<(), Error> {
        let logger = &self.logger;
        logger.note_use()?;
        let sites = self.listing.sites()?.into_iter();
        let sites = sites.map(|site| logger.outlet.register(site));
        let sites = sites.collect::<Result<Vec<_>, _>>()?;
        // The first unit brings the places of all.
        let mut places = sites.iter().map(|site| Subject::from(&**site));
        let state = logger.state()?;
        let gpu = logger.gpu_or_new(context, &state)?;
        for (file, handle) in found {
            let handle = match handle {
                Ok(handle) => handle,
                Err(name) if name == UNREGISTERED => continue,
                Err(name) => {
                    gpu.report_crash().map_or(Ok(()), Err)?;
                    warn(format_args!(
                        "the kernels of {file} can't log on GPU {}, as CUDA can't load them ({name}); check that they were compiled for it",
                        context.device()?
                    ));
                    continue;
                }
            };
            if gpu.has_missed_calls(handle)? {
                warn(format_args!(
                    "a kernel of {file} made log calls on GPU {} before the logger knew of it, and they are lost; make the logger first, and call its `attach` before a launch that doesn't use <<< >>>",
                    context.device()?
                ));
            }
            gpu.attach(handle, &mut places, &state.filters)?;
        }
        Ok(())
    }

    /// Attaches the units in a context that exists.
    fn attach_in(&self, context: Context) -> Result<(), Error> {
        if self.is_settled(Some(context)) {
            return Ok(());
        }
        context.while_current(|| self.attach_here())?
    }

    fn attach_everywhere(&self) -> Result<(), Error> {
        let contexts = Context::existing()
            .into_iter()
            .chain(runtime::primary_contexts());
        first_error(
            contexts
                .filter_map(|context| self.attach_in(context).err())
                .collect(),
        )
    }

    /// Delivers what is left in the rings of contexts that are gone, and forgets them.
    fn flush_dead_contexts(&self) -> Result<(), Error> {
        let dead = self.logger.gpus().into_iter().filter(|gpu| !gpu.is_alive());
        let flushed = dead.map(|gpu| {
            let outcome = gpu.flush();
            if !matches!(outcome, Err(Error::SinkStuck { .. })) {
                lock(&self.logger.gpus).retain(|kept| !std::sync::Arc::ptr_eq(kept, &gpu));
            }
            outcome
        });
        first_error(flushed.filter_map(Result::err).collect())
    }

    fn keep(&self, error: Error) {
        // Without a GPU every launch fails by itself, and a sync finds the cause again.
        if matches!(error, Error::NoDriver { .. } | Error::NoGpu) {
            return;
        }
        let mut kept = lock(&self.kept);
        match &*kept {
            None => *kept = Some(error),
            Some(first) if first.to_string() != error.to_string() => warn(error),
            Some(_) => {}
        }
    }

    /// The first of the kept error and these outcomes. The others are printed.
    fn report(&self, outcomes: impl IntoIterator<Item = Result<(), Error>>) -> Result<(), Error> {
        let errors = outcomes.into_iter().filter_map(Result::err);
        let kept = lock(&self.kept).take();
        first_error(kept.into_iter().chain(errors).collect())
    }

    /// Waits for every stream of this thread's device, and delivers what their kernels logged. On a
    /// thread that has used no device, it waits for all that the program has used.
    pub fn sync_device(&self) -> Result<(), Error> {
        self.check_usable()?;
        let dead = self.flush_dead_contexts();
        let contexts = match Context::existing() {
            Some(context) => vec![context],
            None if self.listing.units().is_empty() => runtime::primary_contexts(),
            None => runtime::device_count().map(|_| runtime::primary_contexts())?,
        };
        let synced = contexts.into_iter().map(|context| {
            self.sync_context(context)?;
            self.attach_in(context)
        });
        self.report([dead].into_iter().chain(synced))
    }

    fn sync_context(&self, context: Context) -> Result<(), Error> {
        let (logger, timeout) = (&self.logger, self.logger.timeout);
        logger.outlet.rouse();
        match logger.gpu(context)? {
            Some(gpu) => gpu.sync_all_streams(context, timeout),
            None if context.wait_within(timeout)? => Ok(()),
            None => Err(logger.time_out_unlogged(timeout.unwrap_or_default())),
        }
    }

    /// As [`Logger::sync`]. On a thread that has used no device, a default stream stands for all.
    pub fn sync(&self, stream: StreamRef<'_>) -> Result<(), Error> {
        if stream.is_default() && Context::existing().is_none() {
            return self.sync_device();
        }
        self.check_usable()?;
        let dead = self.flush_dead_contexts();
        let synced = self.logger.sync(stream);
        self.report([
            dead,
            synced.and_then(|()| self.attach_in(stream.context()?)),
        ])
    }

    /// As [`Logger::mark`], also where no kernel has run yet.
    pub fn mark(&self, stream: StreamRef<'_>, name: &str) -> Result<(), Error> {
        self.check_usable()?;
        self.attach_here()?;
        match Context::existing() {
            None if stream.is_default() => Ok(()),
            _ => self.logger.mark(stream, name),
        }
    }

    /// As [`Logger::launch_kernel`], also where no kernel has run yet. If `launch` fails because an
    /// earlier kernel has crashed, the outer error is the report of that.
    pub fn launch_kernel<E>(
        &self,
        stream: StreamRef<'_>,
        kernel: &str,
        launch: impl FnOnce() -> Result<(), E>,
    ) -> Result<Result<(), E>, Error> {
        self.check_usable()?;
        self.attach_here()?;
        let launched = self.logger.launch_kernel(stream, kernel, launch);
        let gpu = Context::existing().filter(|_| launched.is_err());
        let gpu = gpu.and_then(|context| self.logger.gpu(context).ok()?);
        gpu.and_then(|gpu| gpu.report_crash())
            .map_or(Ok(launched), Err)
    }

    /// As [`Logger::flush`].
    pub fn flush(&self) -> Result<(), Error> {
        self.check_usable()?;
        self.report([self.logger.flush().and_then(|()| self.attach_everywhere())])
    }

    /// As [`Logger::close`].
    pub fn close(&self) -> Result<(), Error> {
        let was_used = match self.logger.state() {
            Err(Error::Closed) => return Ok(()),
            state => state?.used,
        };
        let has_units = !self.listing.units().is_empty();
        if !was_used && !has_units {
            warn(
                "this logger met no kernel; it emulated none, and no file that nvcc compiled includes <gprint/gprint.cuh> and is linked to this libgprint",
            );
        }
        // Attaching finds the kernels that logged unseen, but would wait for ever behind a hung one.
        let is_idle =
            |context: &Context| context.wait_within(Some(runtime::BRIEF)).unwrap_or(false);
        let unseen = has_units
            .then(runtime::primary_contexts)
            .into_iter()
            .flatten();
        let unseen = unseen.filter(|&context| !self.is_settled(Some(context)) && is_idle(&context));
        let attached: Vec<_> = unseen.map(|context| self.attach_in(context)).collect();
        self.leave_units();
        self.logger.note_use()?;
        self.report([self.logger.close()].into_iter().chain(attached))
    }

    /// Fails in a forked child, where a lock may be held for ever, and once the logger is closed.
    fn check_usable(&self) -> Result<(), Error> {
        if self.logger.process != std::process::id() {
            return Err(Error::Forked);
        }
        self.logger.follow_log_level()
    }

    /// Copies device, managed or host memory into `bytes`, once the current device's kernels are done
    /// and their lines are out.
    ///
    /// # Safety
    /// Unless it is CUDA's, the memory at `from` can be read for that length.
    pub unsafe fn read(&self, from: *const u8, bytes: &mut [u8]) -> Result<(), Error> {
        self.logger.note_use()?;
        match self.sync_device() {
            Err(Error::NoDriver { .. } | Error::NoGpu) => {}
            synced => synced?,
        }
        // SAFETY: the caller's promise.
        unsafe { runtime::read(from, bytes) }
    }
}
