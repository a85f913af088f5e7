//! What a logger holds.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use gprint_decode::{DispFormat, KernelCounts, Source};
use rustc_hash::FxHashMap;

use super::on_line::HeldLines;
use crate::cuda::{Context, Gpu, Units};
use crate::emulator::launch::Emulator;
use crate::model::{Emulation, Error};
use crate::pipeline::Outlet;
use crate::ring::{Config, Filters, Ring};
use crate::util::lock;
use crate::util::system::process_id;

/// Drains what kernels log, and delivers it to sinks.
///
/// It can be shared between threads, and serves any number of modules, streams and contexts. They
/// and the logger may be dropped in any order. Dropping it waits for the kernels, and delivers what they
/// logged. So does the end of the process.
pub struct Logger {
    pub(crate) shared: Arc<Shared>,
    /// Whether dropping this closes the logger. Those that gprint keeps for itself don't.
    pub(super) is_owner: bool,
}

/// All that a logger holds.
pub(crate) struct Shared {
    pub(super) outlet: Arc<Outlet>,
    pub(super) timeout: Option<Duration>,
    pub(super) emulation: Emulation,
    /// The format of an array that names none.
    pub(super) disp: DispFormat,
    /// The id of the process that made it.
    pub(super) process: u32,
    /// It may be held over calls that a hung kernel holds up, so no sync waits for it.
    pub(super) state: Mutex<State>,
    /// Held over no call, but by `set_ring_size`, which has the logger to itself.
    pub(super) gpus: Mutex<Vec<Arc<Gpu>>>,
    /// The emulators that are running a launch, by its grid's id. Never held over a call.
    pub(super) busy_emulators: Mutex<BTreeMap<u32, Arc<Emulator>>>,
    /// The last id that was given to a source. Relaxed: it is only a ticket.
    pub(super) last_source: AtomicU32,
    /// The C++ units that it attaches by itself.
    pub(super) units: Option<Attachments>,
    /// An error that arose where none can be returned, for the next sync.
    pub(super) kept_error: Mutex<Option<Error>>,
    pub(crate) lines: Option<HeldLines>,
    /// Whether it is the process's own, which may have nothing to do.
    pub(super) is_implicit: bool,
    /// It is only set while `state` is locked. Relaxed: whoever relies on it has that lock too.
    pub(super) is_closed: AtomicBool,
}

#[derive(Default)]
pub(super) struct State {
    pub(super) config: Config,
    pub(super) filters: Filters,
    /// The facade's levels when the filters were last sent to the GPUs.
    pub(super) log_level: Option<[usize; 2]>,
    pub(super) idle_emulators: Vec<Arc<Emulator>>,
    /// The last ids that were given to an emulated grid and to a launch's name.
    pub(super) last_grid: u32,
    pub(super) last_name: u32,
    /// The name of the last mark on the default stream of a C++ program, for its emulated launches.
    pub(super) emulated_mark: Option<u32>,
    /// [`Units::additions`] when their sites were last registered for the emulator.
    #[cfg(all(feature = "cpp", target_os = "linux"))]
    pub(super) emulated_additions: u64,
    pub(super) emulated_kernels: KernelCounts,
    pub(super) name_ids: FxHashMap<Arc<str>, u32>,
    /// Whether a module was ever attached, or a kernel emulated.
    pub(super) used: bool,
}

/// Where a logger has attached a program's units.
pub(super) struct Attachments {
    pub(super) units: &'static Units,
    /// For each context's id, [`Units::additions`] when they were last attached there. `None` while
    /// another logger has them. Never held over a call.
    pub(super) attached: Mutex<Option<FxHashMap<u64, u64>>>,
    /// Held while attaching, which a running kernel can hold up. No sync waits for it before its stream.
    pub(super) attaching: Mutex<()>,
}

impl Logger {
    pub(super) fn borrowing(shared: &Arc<Shared>) -> Self {
        Self {
            shared: Arc::clone(shared),
            is_owner: false,
        }
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.shared.is_closed.load(Ordering::Relaxed)
    }

    /// Has the ring's next lines printed as this thread's, should it be a test's. No test captures C++'s.
    pub(crate) fn claim_lines(&self, ring: &Ring) {
        if self.shared.units.is_none() {
            self.shared.outlet.claim_lines(ring.source().id);
        }
    }

    /// Fails in a forked child, where a lock that another thread held would never be released.
    pub(super) fn check_process(&self) -> Result<(), Error> {
        super::ending::give_way_to_signal();
        match self.shared.process == process_id() {
            true => Ok(()),
            false => Err(Error::Forked),
        }
    }

    /// The state, unless the logger can no longer be used.
    pub(super) fn state(&self) -> Result<MutexGuard<'_, State>, Error> {
        self.check_process()?;
        Some(lock(&self.shared.state))
            .filter(|_| !self.is_closed())
            .ok_or(Error::Closed)
    }

    pub(super) fn note_use(&self) -> Result<(), Error> {
        self.state().map(|mut state| state.used = true)
    }

    pub(super) fn new_source(&self, device: Option<u32>) -> Source {
        let id = self
            .shared
            .last_source
            .fetch_add(1, Ordering::Relaxed)
            .wrapping_add(1);
        Source { id, device }
    }

    pub(crate) fn gpus(&self) -> Vec<Arc<Gpu>> {
        lock(&self.shared.gpus).clone()
    }

    /// The ring that the kernels of `context` write to, if there is one.
    pub(super) fn gpu(&self, context: Context) -> Result<Option<Arc<Gpu>>, Error> {
        let find = |context| {
            lock(&self.shared.gpus)
                .iter()
                .find(|gpu| gpu.serves(&context))
                .cloned()
        };
        find(context).map_or_else(|| context.owner().map(find), |gpu| Ok(Some(gpu)))
    }
}

/// Returns the first error, and prints the others, which no one would else hear of.
pub(super) fn first_error(mut errors: Vec<Error>) -> Result<(), Error> {
    errors.dedup_by_key(|error| error.to_string());
    let mut errors = errors.into_iter();
    let first = errors.next();
    errors.for_each(Error::print);
    first.map_or(Ok(()), Err)
}

impl fmt::Debug for Logger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Logger").finish_non_exhaustive()
    }
}
