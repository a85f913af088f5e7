//! An emulated launch while it runs: what was asked for, and what its OS threads share.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use gprint_decode::{Counted, FaultCause, Finding, KernelLaunch, Site};
use gprint_wire::descriptor;
use gprint_wire::types::{Scalar, Type};

use super::check::{Check, Hooks};
use super::cpp::Program;
use super::names::{CPP, Names, RUST};
use super::order;
use crate::model::{Dim, Emulation, Error};
use crate::ring::{Filters, Handle, Ring};
use crate::util::lock;

/// The most threads under way at once. Each may map a stack, and a process has only so many mappings.
pub(super) const MAX_THREADS: usize = 16 << 10;

/// A launch that is to be emulated.
pub(crate) struct Request {
    pub(crate) grid: Dim,
    pub(crate) block: Dim,
    /// The size of a block's dynamic shared memory.
    pub(crate) shared_bytes: u32,
    pub(crate) grid_id: u32,
    pub(crate) name: u32,
    pub(crate) kernel: Option<KernelLaunch>,
    pub(crate) filters: Filters,
    pub(crate) timeout: Option<Duration>,
    pub(crate) settings: Emulation,
    /// Only for a C++ kernel.
    pub(crate) cpp: Option<Arc<Program>>,
    /// Only in a program with instrumented code.
    pub(crate) hooks: Option<Hooks>,
}

impl Request {
    pub(super) fn names(&self) -> &'static Names {
        if self.cpp.is_some() { &CPP } else { &RUST }
    }

    pub(super) fn blocks(&self) -> u64 {
        self.grid.0.map(u64::from).iter().product()
    }

    pub(super) fn block_threads(&self) -> u32 {
        self.block.0.iter().product()
    }
}

/// Why a launch ended early.
pub(super) enum Ending {
    Fault(FaultCause),
    Error(Error),
}

/// A place, and the channel on which its worker waits.
type Asked = (&'static descriptor::Place, Sender<()>);

/// What a launch's workers share. The atomics guard no memory, so every access is relaxed.
pub(super) struct Running {
    pub(super) launch: Request,
    pub(super) check: Option<Arc<Check>>,
    pub(super) handle: Handle,
    pub(super) ring: Arc<Ring>,
    /// The workers that have a thread that is doing more than spin.
    pub(super) busy_workers: AtomicUsize,
    /// Places for the launching thread to add. The `log` logger is asked about them, and its answer may
    /// depend on the thread.
    pub(super) places: (Sender<Asked>, Receiver<Asked>),
    blocks_started: AtomicU64,
    ended: AtomicBool,
    has_warned_of_stall: AtomicBool,
    ending: Mutex<Option<Ending>>,
}

impl Running {
    pub(super) fn new(launch: Request, ring: &Arc<Ring>) -> Result<Self, Error> {
        let kernel = launch
            .kernel
            .as_ref()
            .map(|named| format!("{}#{}", named.kernel, named.number));
        let check = |hooks| Arc::new(Check::new(hooks, kernel, launch.grid, launch.block));
        Ok(Self {
            check: launch.hooks.clone().map(check),
            handle: ring.apply(&launch.filters)?,
            launch,
            ring: Arc::clone(ring),
            busy_workers: AtomicUsize::new(0),
            places: unbounded(),
            blocks_started: AtomicU64::new(0),
            ended: AtomicBool::new(false),
            has_warned_of_stall: AtomicBool::new(false),
            ending: Mutex::new(None),
        })
    }

    /// Why the launch ended early, or else what the checker found. If there are both, that is printed, as
    /// it may be the cause.
    pub(super) fn take_ending(&self) -> Option<Ending> {
        let found = self
            .check
            .as_ref()
            .and_then(|check| check.take_report(self.launch.names()));
        let ending = lock(&self.ending).take();
        if let (Some(_), Some(FaultCause::Emulator(_, report))) = (&ending, &found) {
            crate::util::warn(report);
        }
        ending.or(found.map(Ending::Fault))
    }

    /// Stops every thread where it next lets others run. The first reason stands.
    pub(super) fn end(&self, ending: Ending) {
        lock(&self.ending).get_or_insert(ending);
        self.ended.store(true, Ordering::Relaxed);
    }

    /// Ends the launch for a mistake that the emulator found in the kernel.
    pub(super) fn end_with(&self, finding: Finding, report: String) {
        self.end(Ending::Fault(FaultCause::Emulator(finding, report)));
    }

    pub(super) fn has_ended(&self) -> bool {
        self.ended.load(Ordering::Relaxed)
    }

    /// The fault that has ended the launch, if one has.
    pub(super) fn fault(&self) -> Option<FaultCause> {
        match &*lock(&self.ending) {
            Some(Ending::Fault(cause)) => Some(cause.clone()),
            _ => None,
        }
    }

    pub(super) fn has_timed_out(&self) -> bool {
        let ending = lock(&self.ending);
        matches!(&*ending, Some(Ending::Error(error)) if error.fault().is_some())
    }

    /// Says on stderr where threads spin, once for a launch. `describe` gives that for one block.
    pub(super) fn warn_of_stall(&self, describe: impl FnOnce() -> Option<String>) {
        if !self.has_warned_of_stall.load(Ordering::Relaxed)
            && let Some(stall) = describe()
            && !self.has_warned_of_stall.swap(true, Ordering::Relaxed)
        {
            let started = self.blocks_started.load(Ordering::Relaxed);
            let limit = match self.launch.blocks().saturating_sub(started) {
                0 => String::new(),
                left => format!(
                    ". {} can't start until others end: the emulator has room for {} at once",
                    Counted(left, "block"),
                    Counted(MAX_THREADS as u64, "thread")
                ),
            };
            crate::util::warn(format!("an emulation is stalled: {stall}{limit}"));
        }
    }

    /// The linear index of a block that has not started.
    pub(super) fn next_block(&self) -> Option<u64> {
        let nth = self.blocks_started.fetch_add(1, Ordering::Relaxed);
        let (schedule, blocks) = (self.launch.settings.schedule, self.launch.blocks());
        (nth < blocks && !self.has_ended()).then(|| order::block_at(schedule, nth, blocks))
    }

    /// Nanoseconds on the emulated device's clock.
    pub(super) fn now(&self) -> u64 {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        START.elapsed().as_nanos() as u64
    }

    pub(super) fn add_place(&self, place: &'static descriptor::Place) {
        self.end_on_error(self.ring.add_places([place.into()], &self.launch.filters));
    }

    pub(super) fn announce_place(&self, place: &'static descriptor::Place) {
        if place.level != 0 && self.launch.filters.follows_log {
            let (waiting, added) = bounded(0);
            // The second call returns once that thread has dropped the sender.
            let _ = (self.places.0.send((place, waiting)), added.recv());
        } else {
            self.add_place(place);
        }
        if self.launch.filters.limit == Some(0) {
            // No record will bring a site of this place, by which the loss could name it. So here is one,
            // whose arguments are integers.
            let mut bytes = vec![0; place.descriptor_len(&Type::Neither) + place.names.len()];
            let (len, id_at) = (bytes.len(), bytes.len() - size_of::<u64>());
            place.describe(&Type::Neither, len, &mut bytes);
            bytes[id_at - place.names.len()..id_at].fill(Scalar::U64 as u8);
            let id = descriptor::hash(&bytes[..id_at]);
            bytes[id_at..].copy_from_slice(&id.to_le_bytes());
            self.announce_site(&bytes);
        }
    }

    fn announce_site(&self, descriptor: &[u8]) {
        // The records of a descriptor that can't be read are reported as undecodable.
        if let Ok(site) = Site::parse(descriptor) {
            self.end_on_error(self.ring.outlet().register(site).map(drop));
        }
    }

    /// Announces a site and its place.
    pub(super) fn announce_descriptor(&self, descriptor: &[u8]) {
        // As in `announce_site`.
        if let Ok(site) = Site::parse(descriptor) {
            let filters = &self.launch.filters;
            self.end_on_error(self.ring.add_places([(&site).into()], filters));
            self.end_on_error(self.ring.outlet().register(site).map(drop));
        }
    }

    fn end_on_error(&self, outcome: Result<(), Error>) {
        if let Err(error) = outcome {
            self.end(Ending::Error(error));
        }
    }
}
