//! Waiting for kernels and for their lines: a sync, a flush, and the logger's end.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use gprint_decode::{Event, FaultCause};

use super::state::{Logger, first_error};
use super::{advice, ending};
use crate::cuda::{Context, Gpu, KernelWait, StreamRef, retire, runtime};
use crate::model::Error;
use crate::util::system::is_dying;
use crate::util::{lock, warn};

impl Logger {
    /// Waits for the stream. On return, all that its kernels logged has reached the sinks, or has
    /// been reported lost.
    ///
    /// If a kernel crashed or failed an assert, that is so too, and the error is an
    /// [`Error::Fault`]. On a stream that is being captured, it fails and leaves the capture valid.
    pub fn sync<'a>(&self, stream: impl Into<StreamRef<'a>>) -> Result<(), Error> {
        self.sync_within(stream.into(), self.shared.timeout)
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
        self.check_process()?;
        if self.shared.units.is_none() {
            return self.sync_stream(stream, timeout);
        } else if stream.is_default() && Context::existing().is_none() {
            // The runtime gives a thread its context at its first call, so this one has launched nothing.
            return self.sync_device();
        }
        self.follow_log_level()?;
        let dead = self.flush_dead_contexts();
        let synced = self.sync_stream(stream, timeout);
        let attached = synced.and_then(|()| self.attach_units_in(stream.context()?));
        self.report([dead, attached])
    }

    /// As [`Logger::sync`], for every stream of this thread's context. On a thread that has none, it
    /// waits for the primary context of each GPU that the program has used.
    pub fn sync_device(&self) -> Result<(), Error> {
        self.check_process()?;
        self.follow_log_level()?;
        let dead = self.flush_dead_contexts();
        let contexts = match Context::existing() {
            Some(context) => vec![context],
            None if !self.has_units() => runtime::primary_contexts(),
            None => runtime::device_count().map(|_| runtime::primary_contexts())?,
        };
        let synced = contexts.into_iter().map(|context| {
            self.sync_context(context)?;
            self.attach_units_in(context)
        });
        self.report([dead].into_iter().chain(synced))
    }

    /// As [`Logger::sync_device`], for the contexts of these rings.
    pub(crate) fn sync_gpus<'a>(
        &self,
        gpus: impl IntoIterator<Item = &'a Arc<Gpu>>,
    ) -> Result<(), Error> {
        let dead = self.flush_dead_contexts();
        let alive = gpus.into_iter().filter(|gpu| gpu.is_alive());
        let synced = alive.map(|gpu| self.sync_context(gpu.context()));
        self.report([dead].into_iter().chain(synced))
    }

    fn sync_context(&self, context: Context) -> Result<(), Error> {
        self.shared.outlet.rouse();
        match self.gpu(context)? {
            Some(gpu) => {
                self.claim_lines(gpu.ring());
                let sync = || gpu.sync_all_streams(context, self.shared.timeout);
                self.shared
                    .outlet
                    .spans()
                    .around_wait(gpu.ring().source().id, None, sync)
            }
            None if context.wait_within(self.shared.timeout)? => Ok(()),
            None => Err(self.time_out_unlogged(self.shared.timeout.unwrap_or_default())),
        }
    }

    fn sync_stream(&self, stream: StreamRef<'_>, timeout: Option<Duration>) -> Result<(), Error> {
        self.shared.outlet.rouse();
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
        self.claim_lines(gpu.ring());
        gpu.sync(context, stream, timeout)?;
        self.follow_log_level()
    }

    /// Reports a time-out in a context that has no ring.
    fn time_out_unlogged(&self, waited: Duration) -> Error {
        self.shared.outlet.deliver_fault(Event::Fault {
            source: self.new_source(None),
            cause: FaultCause::Timeout(waited),
            ring_lost: false,
            failures: Vec::new(),
            filters: String::new(),
        })
    }

    /// The stream's context, and the ring that its kernels write to.
    pub(super) fn gpu_of(
        &self,
        stream: StreamRef<'_>,
    ) -> Result<Option<(Context, Arc<Gpu>)>, Error> {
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

    /// Delivers all that has been logged so far, and waits for no stream. It is for programs that
    /// wait for their kernels in their own way.
    pub fn flush(&self) -> Result<(), Error> {
        self.check_process()?;
        let flushed = self.flush_gpus(self.gpus());
        let followed = flushed.and_then(|()| self.follow_log_level());
        self.report([followed.and_then(|()| self.attach_units_everywhere())])
    }

    /// Delivers what is left in the rings of contexts that are gone.
    pub(super) fn flush_dead_contexts(&self) -> Result<(), Error> {
        self.flush_gpus(self.gpus().into_iter().filter(|gpu| !gpu.is_alive()))
    }

    /// Flushes these rings, and forgets those whose contexts are gone.
    fn flush_gpus(&self, gpus: impl IntoIterator<Item = Arc<Gpu>>) -> Result<(), Error> {
        let mut errors = Vec::new();
        for gpu in gpus {
            self.claim_lines(gpu.ring());
            let (was_alive, outcome) = (gpu.is_alive(), gpu.flush());
            if !was_alive && !matches!(outcome, Err(Error::SinkStuck { .. })) {
                lock(&self.shared.gpus).retain(|kept| !Arc::ptr_eq(kept, &gpu));
            }
            match outcome {
                Err(Error::Sink(error)) if !errors.is_empty() => {
                    self.shared.outlet.keep_error(error)
                }
                outcome => errors.extend(outcome.err()),
            }
        }
        first_error(errors)
    }

    /// Fails with the report if a kernel of this thread's context has crashed. A crash makes every later
    /// CUDA call fail, and its report says more than that call's error.
    pub fn check_for_crash(&self) -> Result<(), Error> {
        let gpu = Context::existing().and_then(|context| self.gpu(context).ok()?);
        gpu.and_then(|gpu| gpu.report_crash()).map_or(Ok(()), Err)
    }

    /// Keeps an error for the next sync.
    pub(super) fn keep_error(&self, error: Error) {
        // Without a GPU every launch fails by itself, and a sync finds the cause again.
        if matches!(error, Error::NoDriver { .. } | Error::NoGpu) {
            return;
        }
        let mut kept = lock(&self.shared.kept_error);
        match &*kept {
            // The program doesn't know of this logger, and so won't sync.
            None if self.shared.is_implicit && self.shared.units.is_some() => warn(error),
            None => *kept = Some(error),
            Some(first) if first.to_string() != error.to_string() => warn(error),
            Some(_) => {}
        }
    }

    /// The first of the kept error and these outcomes. The others are printed.
    fn report(&self, outcomes: impl IntoIterator<Item = Result<(), Error>>) -> Result<(), Error> {
        let errors = outcomes.into_iter().filter_map(Result::err);
        let kept = lock(&self.shared.kept_error).take();
        first_error(kept.into_iter().chain(errors).collect())
    }

    /// Ends the logger as dropping it does, and returns the error that a drop can only print.
    ///
    /// It waits for the kernels, up to any [time-out](crate::Builder::timeout), delivers what is left,
    /// detaches the modules and finishes the dump. Later calls on the logger give [`Error::Closed`], and
    /// closing again does nothing.
    pub fn close(&self) -> Result<(), Error> {
        // A thread that panics may be the one that a kernel waits for.
        self.close_within(match self.shared.timeout {
            None if std::thread::panicking() => KernelWait::AT_EXIT,
            timeout => KernelWait::up_to(timeout),
        })
    }

    pub(crate) fn close_within(&self, wait: KernelWait) -> Result<(), Error> {
        match self.state().map(drop) {
            Err(Error::Closed) => return Ok(()),
            usable => usable?,
        }
        let attached = self.attach_units_at_end();
        let closed = self.report([self.close_rings(wait), attached]);
        ending::leave(self);
        closed
    }

    fn close_rings(&self, wait: KernelWait) -> Result<(), Error> {
        let mut state = match self.state() {
            Err(Error::Closed) => return Ok(()),
            state => state?,
        };
        self.shared.is_closed.store(true, Ordering::Relaxed);
        let _shedding = self.shared.outlet.start_shedding();
        let gpus = std::mem::take(&mut *lock(&self.shared.gpus));
        let emulators = std::mem::take(&mut state.idle_emulators);
        // A logger that was made on purpose and never used is a mistake, unless the program ends early.
        let may_be_unused = self.shared.is_implicit || std::thread::panicking() || is_dying();
        let retired = gpus
            .iter()
            .map(|gpu| retire(gpu, wait))
            .chain(emulators.iter().map(|idle| idle.deliver_rest()));
        if !state.used && !may_be_unused && !self.has_units() {
            advice::on_no_kernel(self.shared.units.is_some());
        }
        let mut errors: Vec<Error> = retired.filter_map(Result::err).collect();
        errors.extend(self.outwait_emulations(wait));
        // The pipeline's own word on a stuck sink has the count.
        errors.retain(|error| !matches!(error, Error::SinkStuck { .. }));
        errors.extend(self.shared.outlet.close());
        let rings = gpus
            .iter()
            .map(|gpu| gpu.ring())
            .chain(emulators.iter().map(|idle| idle.ring()));
        advice::on_silence(
            state.used || self.shared.units.is_some(),
            self.shared.outlet.arrivals() > 0,
            &state.filters,
            &Vec::from_iter(rings),
        );
        first_error(errors)
    }
}

impl Drop for Logger {
    fn drop(&mut self) {
        if !self.is_owner {
            return;
        }
        match self.close() {
            // The threads are the parent's, and so are the rings and the dump.
            Err(Error::Forked) => std::mem::forget(Arc::clone(&self.shared)),
            outcome => outcome.unwrap_or_else(Error::print),
        }
    }
}
