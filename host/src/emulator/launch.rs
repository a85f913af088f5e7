//! One emulated launch: shares its blocks among OS threads, and ends it as a GPU's would end.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, bounded, select};
use gprint_decode::{FaultCause, Finding, Source};

use super::desk::Desk;
use super::memory::HostDevice;
use super::running::{Ending, MAX_THREADS, Request, Running};
use super::{panics, signals, worker};
use crate::model::{Error, Schedule};
use crate::pipeline::Outlet;
use crate::ring::{Config, Drain, Ring};
use crate::util::system::without_interrupts;
use crate::util::{print_diverted, thread_named};

/// Each worker has room for a block of any size.
const MAX_WORKERS: usize = MAX_THREADS / 1024;
/// How often the workers are looked at. A parked log call is written within two of these.
const TICK: Duration = Duration::from_millis(30);
/// How long after a crash the other workers get to stop.
const CRASH_GRACE: Duration = Duration::from_secs(1);

/// A ring that serves one emulation at a time.
pub(crate) struct Emulator {
    drain: Drain,
    ring: Arc<Ring>,
    /// There may be more to deliver. Relaxed, as the ring has its own lock.
    has_rest: AtomicBool,
    /// The launch's threads have all ended. Relaxed: a stale value only prolongs a close's wait.
    has_ended: AtomicBool,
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
            has_ended: AtomicBool::new(true),
            spent: AtomicBool::new(false),
        })
    }

    pub(crate) fn ring(&self) -> &Ring {
        &self.ring
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.spent.load(Ordering::Relaxed)
    }

    pub(crate) fn is_running(&self) -> bool {
        !self.has_ended.load(Ordering::Relaxed) && !self.ring.has_crashed()
    }

    /// Delivers what a launch that has ended, or a failed sync, left.
    pub(crate) fn deliver_rest(&self) -> Result<(), Error> {
        if self.has_rest.load(Ordering::Relaxed) && !self.ring.has_crashed() {
            self.ring.sync()?.wait()?;
            self.has_rest.store(false, Ordering::Relaxed);
        }
        Ok(())
    }

    /// # Safety
    /// `kernel` may be called on several threads at once.
    pub(crate) unsafe fn run(&self, launch: Request, kernel: &dyn Fn()) -> Result<(), Error> {
        panics::install_hook();
        signals::install_handlers();
        self.ring.control().set_name(launch.name)?;
        let running = Arc::new(Running::new(launch, &self.ring)?);
        if let Some(kernel) = &running.launch.kernel {
            self.ring
                .name_launch(running.launch.grid_id, kernel.clone())?;
        }
        self.has_rest.store(true, Ordering::Relaxed);
        self.drain.rouse();
        self.has_ended.store(false, Ordering::Relaxed);
        self.run_blocks(&running, &SharedKernel(kernel));
        self.has_ended.store(true, Ordering::Relaxed);
        let ending = running.take_ending();
        self.spent.store(ending.is_some(), Ordering::Relaxed);
        match ending {
            None => self.deliver_rest(),
            Some(Ending::Fault(cause)) => Err(self.ring.crash(cause)),
            Some(Ending::Error(error)) => {
                match self.ring.orphan() {
                    Err(Error::Sink(failure)) => self.ring.outlet().keep_error(failure),
                    outcome => outcome.unwrap_or_else(crate::util::warn),
                }
                Err(error)
            }
        }
    }

    fn run_blocks(&self, running: &Arc<Running>, kernel: &SharedKernel<'_>) {
        let launch = &running.launch;
        // Only one OS thread can keep blocks in an order.
        let cores = match launch.settings.schedule {
            Schedule::Forward => crate::util::cores().min(MAX_WORKERS),
            _ => 1,
        };
        let workers = launch.blocks().min(cores as u64) as usize;
        let max_blocks = match &launch.cpp {
            Some(program) if !program.are_all_known() => 1,
            _ => MAX_THREADS / workers / launch.block_threads().max(32) as usize,
        };
        let desks: Vec<Arc<Desk>> = (0..workers).map(|_| Arc::default()).collect();
        // Nothing is sent: the channel closes when the last worker is done.
        let (working, done) = bounded::<()>(0);
        thread::scope(|scope| {
            for desk in &desks {
                let working = working.clone();
                let work = move || {
                    let (kernel, _working) = (kernel, working);
                    worker::work(running, desk, max_blocks, kernel.0);
                };
                let start = || thread_named("gprint emulator").spawn_scoped(scope, work);
                if let Err(cause) = without_interrupts(start) {
                    running.end(Ending::Error(Error::thread(cause)));
                }
            }
            drop(working);
            self.watch(running, &desks, &done);
        });
    }

    /// Until the workers are done, does what they can't while a kernel's thread has their OS thread.
    fn watch(&self, running: &Arc<Running>, desks: &[Arc<Desk>], done: &Receiver<()>) {
        let (start, mut timeout) = (Instant::now(), running.launch.timeout);
        let (mut faulted, mut has_warned, mut ticked) = (None, false, start);
        let launch_timeout = timeout.unwrap_or_default();
        let write_parked = |all| {
            for desk in desks {
                desk.parked.write_overdue(running, all);
            }
        };
        loop {
            let left = timeout.map_or(TICK, |timeout| timeout.saturating_sub(start.elapsed()));
            select! {
                recv(done) -> _ => return,
                recv(running.places.1) -> asked => asked.into_iter().for_each(|(place, _waiting)| running.add_place(place)),
                default(left.min(TICK)) => {}
            }
            if ticked.elapsed() < left.min(TICK) {
                continue;
            }
            ticked = Instant::now();
            write_parked(false);
            if let Some(report) = desks
                .iter()
                .find_map(|desk| desk.describe_crash(running.launch.names()))
            {
                let cause = FaultCause::Emulator(Finding::Signal, report);
                running.end(Ending::Fault(cause.clone()));
                let ended = Instant::now();
                while !desks.iter().all(|desk| desk.is_still()) && ended.elapsed() < CRASH_GRACE {
                    thread::sleep(Duration::from_millis(1));
                }
                write_parked(true);
                // The signal is about to end the process, so no caller will print this.
                crate::util::warn(self.ring.crash(cause));
                desks.iter().for_each(|desk| desk.let_crash_proceed());
            } else if let Some(waited) = timeout.take_if(|timeout| start.elapsed() >= *timeout) {
                write_parked(true);
                running.end(Ending::Error(self.ring.time_out(waited, true)));
            } else if running.has_timed_out() && start.elapsed() > launch_timeout + CRASH_GRACE {
                // A thread that never gives way keeps the emulation from returning.
                print_diverted();
            } else if let Some(cause) = running.fault().filter(|_| !has_warned) {
                let waited = faulted.get_or_insert_with(Instant::now).elapsed();
                has_warned = waited > self.ring.outlet().patience;
                if has_warned {
                    self.warn_of_held_fault(cause, start.elapsed());
                }
            }
        }
    }

    /// A thread that lets no other run is keeping the launch from returning its fault.
    fn warn_of_held_fault(&self, cause: FaultCause, ran: Duration) {
        let report = match cause {
            FaultCause::Emulator(_, report) => report,
            // This reads the failed threads' reports, and leaves the ring open.
            _ => self.ring.time_out(ran, true).to_string(),
        };
        crate::util::warn(format!(
            "{report}\nThe emulation returns this once its other threads reach a log call, a barrier or their end."
        ));
        print_diverted();
    }
}
