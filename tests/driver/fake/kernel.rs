//! A running launch, and what its closure can do besides logging.
//!
//! Each block has an OS thread, on which its threads run one after another, each to its end. So a
//! batch has one lane, and there are no barriers. Blocks run at once.

use std::cell::{Cell, OnceCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use gprint_device::__private::emulation::{Machine, Position, install};
use gprint_wire::descriptor;
use gprint_wire::ring::HANDLE_SYMBOL;

use super::code::Code;
use super::device::{Device, Handle, Misuse, State};
use super::{memory, queue};

/// A kernel that spins for longer fails its test.
const LONGEST_SPIN: Duration = Duration::from_secs(120);

#[derive(Clone)]
pub(super) struct Launch {
    pub module: Handle,
    pub blocks: u32,
    pub threads: u32,
    /// A graph's replays keep it.
    pub grid_id: u64,
    pub body: Arc<dyn Fn() + Send + Sync>,
}

/// `%globaltimer`, held as its lead on the host's clock. It is relaxed, as it guards nothing.
#[derive(Default)]
pub(super) struct Clock(AtomicU64);

impl Clock {
    fn host_time() -> u64 {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        START.elapsed().as_nanos() as u64
    }

    fn now(&self) -> u64 {
        self.0
            .load(Ordering::Relaxed)
            .wrapping_add(Self::host_time())
    }

    pub fn set(&self, now: u64) {
        self.0
            .store(now.wrapping_sub(Self::host_time()), Ordering::Relaxed);
    }
}

/// What a launch's blocks share.
struct Running {
    launch: Launch,
    context: Handle,
    ticket: u64,
    /// The module's handle as it was when the launch began, as a GPU's cache may keep it. Each word
    /// comes with whether it leads to memory that is gone. No memory goes during a launch.
    handle: Vec<(u64, bool)>,
    crash: Arc<OnceLock<Code>>,
    clock: Arc<Clock>,
    blocks_left: AtomicU32,
}

/// The payload that unwinds a thread whose context has crashed.
struct Stopped;

thread_local! {
    static RUNNING: OnceCell<Arc<Running>> = const { OnceCell::new() };
    static INTERRUPTION: Cell<Option<Box<dyn FnOnce()>>> = const { Cell::new(None) };
}

pub(super) fn start(state: &State, context: Handle, ticket: u64, launch: &Launch) {
    let variables = &state.modules[&launch.module].variables;
    let (address, bytes) = variables.get(HANDLE_SYMBOL).copied().unwrap_or_default();
    let mut words = vec![0u64; bytes / 8];
    // SAFETY: the module is loaded, and `words` is as long as its variable.
    unsafe {
        memory::copy(
            words.as_mut_ptr().expose_provenance() as u64,
            address,
            bytes,
        )
    };
    let check = |word| (word, state.memory.leads_to_released(word));
    let running = Arc::new(Running {
        launch: launch.clone(),
        context,
        ticket,
        handle: words.into_iter().map(check).collect(),
        crash: Arc::clone(&state.contexts[&context].crash),
        clock: Arc::clone(&state.contexts[&context].clock),
        blocks_left: AtomicU32::new(launch.blocks),
    });
    for block in 0..launch.blocks {
        let running = Arc::clone(&running);
        thread::spawn(move || running.run_block(block));
    }
}

impl Running {
    fn device(&self) -> &'static Device {
        Device::get(self.context.ordinal())
    }

    fn run_block(self: Arc<Self>, block: u32) {
        RUNNING.with(|running| drop(running.set(Arc::clone(&self))));
        let run_threads = || {
            for thread in 0..self.launch.threads {
                self.stop_if_crashed();
                let running = Arc::clone(&self);
                install(
                    &Lane {
                        running,
                        block,
                        thread,
                    },
                    &*self.launch.body,
                );
            }
        };
        if catch_unwind(AssertUnwindSafe(run_threads)).is_err_and(|panic| !panic.is::<Stopped>()) {
            self.device().lock().misuses.push(Misuse::KernelPanicked);
            self.crash.get_or_init(|| Code::LAUNCH_FAILED);
        }
        // The last block acquires the others' writes, and the device's lock passes them on.
        if self.blocks_left.fetch_sub(1, Ordering::AcqRel) == 1 {
            let mut state = self.device().lock();
            let context = state.contexts.get_mut(&self.context);
            context
                .expect("a context outlives its work")
                .queue
                .end(self.ticket);
            queue::advance(&mut state, self.context);
            self.device().progress.notify_all();
        }
    }

    fn stop_if_crashed(&self) {
        if self.crash.get().is_some() {
            resume_unwind(Box::new(Stopped));
        }
    }
}

fn running() -> Arc<Running> {
    RUNNING.with(|running| Arc::clone(running.get().expect("only a fake kernel calls this")))
}

/// Ends every kernel of the context, as a trap or an illegal address does. Each other thread stops
/// at its next step in the writer, which may be in the middle of a batch.
pub fn crash(code: Code) -> ! {
    running().crash.get_or_init(|| code);
    resume_unwind(Box::new(Stopped))
}

/// Does what `panic_handler!(report)` does with a panic.
#[track_caller]
pub fn report_panic(message: impl std::fmt::Display) -> ! {
    let at = std::panic::Location::caller();
    gprint_device::__private::report_panic_at(at.file(), at.line(), at.column(), message)
}

/// Runs `action` in the middle of this thread's next log call: the batch has its room in the ring,
/// but is not yet whole.
pub fn interrupt_next_call(action: impl FnOnce() + 'static) {
    INTERRUPTION.set(Some(Box::new(action)));
}

/// A word of host memory that a kernel can spin on. Clones are the same word.
#[derive(Clone, Default)]
pub struct Flag(Arc<AtomicBool>);

impl Flag {
    /// Release: whoever sees the flag also sees what came before it.
    pub fn raise(&self) {
        self.0.store(true, Ordering::Release);
    }

    pub fn is_raised(&self) -> bool {
        self.0.load(Ordering::Acquire)
    }

    /// Spins until the flag is raised. In a kernel, a crash of the context ends the spin too.
    pub fn wait(&self) {
        let start = Instant::now();
        while !self.is_raised() {
            RUNNING.with(|running| running.get().map(|running| running.stop_if_crashed()));
            assert!(start.elapsed() < LONGEST_SPIN, "the flag was never raised");
            thread::sleep(Duration::from_micros(200));
        }
    }
}

/// One thread of a launch.
struct Lane {
    running: Arc<Running>,
    block: u32,
    thread: u32,
}

// SAFETY: `handle` gives no address of memory that is gone, and the driver releases memory only
// while no kernel runs.
unsafe impl Machine for Lane {
    fn handle(&self, index: usize) -> u64 {
        self.running.stop_if_crashed();
        let (word, is_dead) = self.running.handle.get(index).copied().unwrap_or_default();
        if is_dead {
            let misuse = Misuse::KernelTouchedDeadMemory;
            self.running.device().lock().misuses.push(misuse);
            crash(Code::ILLEGAL_ADDRESS);
        }
        word
    }

    fn position(&self) -> Position {
        let launch = &self.running.launch;
        Position {
            thread: [self.thread, 0, 0],
            block: [self.block, 0, 0],
            block_dim: [launch.threads, 1, 1],
            grid_dim: [launch.blocks, 1, 1],
            lane: self.thread % 32,
            grid_id: launch.grid_id as u32,
        }
    }

    /// The writer reads the clock for a batch's header.
    fn now(&self) -> u64 {
        if let Some(action) = INTERRUPTION.take() {
            action();
        }
        self.running.clock.now()
    }

    fn split(&self, group: u32, _key: u64) -> u32 {
        group
    }

    fn sum(&self, _group: u32, value: u64) -> u64 {
        value
    }

    fn pause(&self) {
        self.running.stop_if_crashed();
        thread::sleep(Duration::from_micros(50));
    }

    fn trap(&self) -> ! {
        crash(Code::LAUNCH_FAILED)
    }

    /// As on a GPU, the host knows the calls from the module's image.
    fn announce_place(&self, _id: u64, _place: &'static descriptor::Place) {}
}
