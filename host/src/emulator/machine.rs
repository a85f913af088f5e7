//! What a kernel's `arch` calls reach. A call that needs other threads suspends its coroutine.
//!
//! A thread that is unwinding lets no other run: Rust keeps one state of panicking for an OS thread,
//! and a second unwinding that began in a destructor would abort the process.

use std::alloc::Layout;
use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::ops::Range;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::thread::panicking;

use corosensei::Yielder;
use gprint_decode::{FaultCause, Finding, Origin};
use gprint_device::__private::emulation::{
    Atomic, Block, Machine, Position, SourceLine, WarpCall, Write,
};
use gprint_wire::descriptor::Place;
use rustc_hash::FxHashSet;

use super::call_path;
use super::check::{Checker, Event, Verdict};
use super::cpp::Variables;
use super::desk::{Crash, Desk};
use super::order::undefined_byte;
use super::panics::{self, Stopped};
use super::parked::PendingWrite;
use super::running::{Ending, Running};
use super::shared::{Key, SharedMemory};
use crate::model::Error;

/// How often a thread that is unwinding may ask for others before it counts as waiting for ever.
const MAX_REFUSALS: u32 = 1 << 20;
/// An access this close below a stack's end is an overflow. It covers the largest pages.
const OVERFLOW_BYTES: usize = 64 << 10;

/// Why a thread is not running.
#[derive(Clone, Copy)]
pub(super) enum Wait {
    /// For the lanes with which to write a batch, or for zero if it has been written.
    Log {
        key: u64,
        write: PendingWrite,
        can_wait: bool,
    },
    /// These three come only while it writes a batch.
    Split {
        group: u32,
        key: u64,
    },
    Sum {
        group: u32,
        value: u64,
    },
    Pause,
    /// It has left the writer. If `must_go_on`, no other thread may run before it does.
    Written {
        must_go_on: bool,
    },
    GiveWay {
        is_idle: bool,
        at: SourceLine,
    },
    Warp(WarpCall),
    /// At `activemask`, with a hash of the calls that led there.
    ActiveLanes(SourceLine, u64),
    Barrier {
        vote: bool,
        at: SourceLine,
    },
    /// It has returned, or can neither go on nor be unwound. It is never resumed.
    Done,
}

/// A thread is resumed with its answer, or with `None` to unwind.
pub(super) type Suspender = Yielder<Option<u64>, Wait>;

/// The machine of one block at a time.
pub(super) struct Core {
    pub(super) running: Arc<Running>,
    pub(super) desk: Arc<Desk>,
    /// What fills unwritten shared memory.
    pub(super) undefined: u8,
    pub(super) shared: RefCell<SharedMemory>,
    checker: Option<RefCell<Checker>>,
    /// Of the thread that is running. The scheduler sets these two.
    pub(super) position: Cell<Position>,
    pub(super) stack: Cell<[usize; 2]>,
    /// Of the thread that is running. That thread sets it whenever it starts or resumes.
    pub(super) suspender: Cell<*const Suspender>,
    /// The running thread is being unwound because the launch has ended.
    pub(super) is_stopping: Cell<bool>,
    /// The lanes that run are in the writer.
    pub(super) is_writing: Cell<bool>,
    refusals: Cell<u32>,
    announced_places: RefCell<FxHashSet<u64>>,
}

impl Core {
    pub(super) fn new(running: Arc<Running>, desk: Arc<Desk>) -> Self {
        let launch = &running.launch;
        let position = Position {
            thread: [0; 3],
            block: [0; 3],
            block_dim: launch.block.0,
            grid_dim: launch.grid.0,
            lane: 0,
            grid_id: launch.grid_id,
        };
        // Rust's `fill` is not instrumented, so the checker must be able to tell `u32::MAX` from unwritten bytes.
        let is_checked_rust = running.check.is_some() && launch.cpp.is_none();
        let undefined = if is_checked_rust {
            0xA5
        } else {
            undefined_byte(launch.settings.schedule)
        };
        let variables = launch
            .cpp
            .as_deref()
            .map(Variables::new)
            .unwrap_or_default();
        Self {
            checker: (running.check.as_ref()).map(|check| Checker::new(check, undefined).into()),
            running,
            desk,
            undefined,
            shared: RefCell::new(SharedMemory::new(undefined, variables)),
            position: Cell::new(position),
            stack: Cell::default(),
            suspender: Cell::new(std::ptr::null()),
            is_stopping: Cell::new(false),
            is_writing: Cell::new(false),
            refusals: Cell::new(0),
            announced_places: RefCell::default(),
        }
    }

    fn origin(&self) -> Origin {
        let Position { block, thread, .. } = self.position.get();
        Origin { block, thread }
    }

    /// Calls `action` with the checker, if the launch has one. What that itself does is not checked.
    #[inline]
    pub(super) fn check<R>(&self, action: impl FnOnce(&mut Checker) -> R) -> Option<R> {
        Some(action(&mut *self.checker.as_ref()?.try_borrow_mut().ok()?))
    }

    /// Calls `turn`, in which the thread with this linear index and stack runs, under any checker.
    #[inline]
    pub(super) fn watch<R>(&self, thread: u32, stack: Range<usize>, turn: impl FnOnce() -> R) -> R {
        let Some(check) = (self.running.check.as_ref()).filter(|_| !self.is_writing.get()) else {
            return turn();
        };
        self.check(|checker| checker.begin_turn(thread, stack));
        // SAFETY: the handler takes a core, and is taken back while this one is borrowed.
        let outcome = unsafe {
            (check.watch)(Some(Self::on_event), std::ptr::from_ref(self).cast());
            let _unwatch = scopeguard::guard((), |()| (check.watch)(None, std::ptr::null()));
            turn()
        };
        self.check(|checker| checker.settle(&self.shared));
        outcome
    }

    /// # Safety
    /// `core` is that of the running thread.
    unsafe extern "C" fn on_event(
        address: usize,
        len: usize,
        event: u32,
        code: usize,
        core: *const c_void,
    ) {
        // SAFETY: the caller's promise.
        let core = unsafe { &*core.cast::<Self>() };
        if event != Event::Read as u32
            || core.check(|checker| checker.is_idle_read(address, len, code)) == Some(false)
        {
            core.check_event(address, len, event, code);
        }
    }

    #[inline(never)]
    fn check_event(&self, address: usize, len: usize, event: u32, code: usize) {
        while let Ok(event) = bytemuck::checked::try_cast(event)
            && let Some(Err(verdict)) =
                self.check(|checker| checker.on_event(event, address, len, code, &self.shared))
        {
            self.heed(verdict);
        }
    }

    /// The caller may be a hook, through which no thread can be unwound.
    #[cold]
    fn heed(&self, verdict: Verdict) {
        let give_way = self.running.check.as_ref().and_then(|check| check.give_way);
        match (verdict, give_way) {
            // SAFETY: it is the header's function, which any thread of the kernel may call.
            (Verdict::Spins, Some(give_way)) => return unsafe { give_way() },
            (Verdict::Spins, None) => {
                let at = SourceLine {
                    line: 0,
                    column: 0,
                    file: "a volatile or atomic read",
                };
                if panicking() || self.suspend(Wait::GiveWay { is_idle: true, at }).is_some() {
                    return;
                }
            }
            (Verdict::Stops(found), _) => self.running.end_with(found.0, found.1),
        }
        loop {
            self.suspend(Wait::Done);
        }
    }

    /// Ends the launch if the thread that ran last has missed a shared array.
    #[inline]
    pub(super) fn check_shared_memory(&self) {
        // In a C++ program's checked code, the checker has seen every access.
        if self
            .running
            .check
            .as_ref()
            .is_some_and(|check| check.is_strict())
        {
            return;
        }
        let overrun = self.shared.borrow_mut().find_near_overrun();
        if let Some(overrun) = overrun.filter(|_| !self.running.has_ended()) {
            let report = format!("{} {overrun}", self.origin());
            self.running.end_with(Finding::SharedMemory, report);
        }
    }

    /// Called by a signal's handler. Whether the thread can go on.
    pub(super) fn on_signal(&self, signal: &'static str, address: Option<usize>) -> bool {
        if let (Some(address), Ok(mut shared)) = (address, self.shared.try_borrow_mut())
            && shared.catch(address)
        {
            return true;
        }
        let is_near_limit = |at: usize| at.abs_diff(self.stack.get()[0]) < OVERFLOW_BYTES;
        let crash = Crash {
            origin: self.origin(),
            signal,
            address,
            is_stack_overflow: address.is_some_and(is_near_limit),
        };
        self.desk.await_report(crash, self.running.ring.outlet());
        false
    }

    fn suspend(&self, wait: Wait) -> Option<u64> {
        let suspender = self.suspender.get();
        // SAFETY: only kernel code calls the machine, and the coroutine that it runs in has put its
        // own suspender here, which lives as long as that coroutine.
        let answer = unsafe { &*suspender }.suspend(wait);
        self.suspender.set(suspender);
        answer
    }

    fn wait(&self, wait: Wait) -> u64 {
        self.suspend(wait).unwrap_or_else(|| self.stop())
    }

    /// As `wait`, but a thread that is unwinding gets `alone` at once.
    fn wait_for_others(&self, wait: Wait, alone: u64) -> u64 {
        if !panicking() {
            return self.wait(wait);
        }
        self.refusals.set(self.refusals.get() + 1);
        if self.refusals.get() > MAX_REFUSALS {
            self.refusals.set(0);
            self.trap();
        }
        alone
    }

    fn stop(&self) -> ! {
        if self.running.launch.cpp.is_some() {
            self.wait(Wait::Done);
        }
        self.is_stopping.set(true);
        resume_unwind(Box::new(Stopped))
    }

    fn shared_array(&self, key: Key, layout: Layout, at: SourceLine) -> *mut u8 {
        let array = self.shared.borrow_mut().array(key, layout, at);
        array.unwrap_or_else(|cause| {
            let error = Error::system("map a shared array")(cause);
            self.running.end(Ending::Error(error));
            self.trap()
        })
    }
}

// SAFETY: `running` keeps the ring, whose addresses are in the handle, alive. For `write_batch`, the
// scheduler gives one mask to all its lanes, or has the launching thread make the call.
unsafe impl Machine for Core {
    fn handle(&self, index: usize) -> u64 {
        // A destructor that logs while its thread is being stopped finds no logger.
        if self.is_stopping.get() {
            0
        } else {
            self.running.handle[index]
        }
    }

    fn position(&self) -> Position {
        self.position.get()
    }

    fn now(&self) -> u64 {
        self.running.now()
    }

    fn write_batch(&self, key: u64, ends_record: bool, write: &Write<'_>) -> bool {
        // SAFETY: only the lifetime changes, and the pointer is used only during the wait.
        let erased = unsafe { std::mem::transmute::<&Write<'_>, &Write<'static>>(write) };
        let is_unwinding = panicking();
        let lanes = self.wait(Wait::Log {
            key,
            write: PendingWrite(erased),
            can_wait: ends_record && !is_unwinding,
        });
        if lanes == 0 {
            return true;
        }
        let written = write(lanes as u32);
        let must_go_on = is_unwinding || written && !ends_record;
        self.wait(Wait::Written { must_go_on });
        written
    }

    fn split(&self, group: u32, key: u64) -> u32 {
        if group.is_power_of_two() {
            group
        } else {
            self.wait(Wait::Split { group, key }) as u32
        }
    }

    fn sum(&self, group: u32, value: u64) -> u64 {
        if group.is_power_of_two() {
            value
        } else {
            self.wait(Wait::Sum { group, value })
        }
    }

    fn pause(&self) {
        if self.is_writing.get() {
            self.wait(Wait::Pause);
        } else {
            std::thread::yield_now();
        }
    }

    fn trap(&self) -> ! {
        // An access out of bounds is the likely cause of whatever failed after it.
        self.check_shared_memory();
        let cause = FaultCause::Cuda("CUDA_ERROR_LAUNCH_FAILED".into());
        self.running.end(Ending::Fault(cause));
        if panicking() {
            panics::report_unfinished();
            loop {
                self.wait(Wait::Done);
            }
        }
        self.stop()
    }

    fn announce_place(&self, id: u64, place: &'static Place) {
        if self.announced_places.borrow_mut().insert(id) {
            self.running.announce_place(place);
        }
    }

    fn block(&self) -> Option<&dyn Block> {
        Some(self)
    }
}

// SAFETY: `SharedMemory` gives the layout that it is asked for, and keeps it until the next block.
unsafe impl Block for Core {
    fn barrier(&self, vote: bool, at: SourceLine) -> u32 {
        self.wait_for_others(Wait::Barrier { vote, at }, vote.into()) as u32
    }

    fn warp(&self, call: WarpCall) -> u64 {
        self.wait_for_others(Wait::Warp(call), call.value)
    }

    fn active_lanes(&self, at: SourceLine) -> u32 {
        // SAFETY: a thread calls this on its own stack.
        let wait = Wait::ActiveLanes(at, unsafe { call_path::hash(self.stack.get()) });
        self.wait_for_others(wait, 1 << self.position.get().lane) as u32
    }

    fn give_way(&self, is_idle: bool, at: SourceLine) {
        self.wait_for_others(Wait::GiveWay { is_idle, at }, 0);
    }

    fn atomic(&self, bytes: Range<usize>, kind: Atomic, at: SourceLine) {
        if let Some(Err(verdict)) =
            self.check(|checker| checker.atomic(bytes, kind, at, &self.shared))
        {
            self.heed(verdict);
        }
    }

    fn fence(&self) {
        self.check(|checker| checker.fence(&self.shared));
    }

    fn announce_descriptor(&self, place: u64, descriptor: &[u8]) {
        if self.announced_places.borrow_mut().insert(place) {
            self.running.announce_descriptor(descriptor);
        }
    }

    fn shared_memory(&self, id: u64, layout: Layout, at: SourceLine) -> *mut u8 {
        self.shared_array(Key::Declared(id), layout, at)
    }

    fn dynamic_shared_memory(&self, at: SourceLine) -> *mut u8 {
        let layout = Layout::from_size_align(self.running.launch.shared_bytes as usize, 16);
        let layout = layout.expect("the launch has checked the size");
        self.shared_array(Key::Dynamic, layout, at)
    }
}
