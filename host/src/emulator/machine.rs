//! What a kernel's `arch` calls reach. A call that needs other threads suspends its coroutine.

use std::alloc::{self, Layout};
use std::any::TypeId;
use std::cell::{Cell, RefCell};
use std::panic::{Location, resume_unwind};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use corosensei::Yielder;
use gprint_device::__private::emulation::{Machine, Position};
use gprint_wire::descriptor;
use rustc_hash::FxHashSet;

use super::panics::Stopped;
use super::running::{Ending, Running};
use crate::model::{Error, FaultCause, Site};

/// What a thread is waiting for.
#[derive(Clone, Copy)]
pub(super) enum Wait {
    Gather { key: u64 },
    Split { group: u32, key: u64 },
    Sum { group: u32, value: u64 },
    Pause,
    Barrier(&'static Location<'static>),
}

/// A thread is resumed with its answer, or with `None` to unwind.
pub(super) type Suspender = Yielder<Option<u64>, Wait>;

/// Shared memory starts as this byte: NaN as a float, so that a missing write shows.
const UNWRITTEN: u8 = 0xFF;

struct SharedArray {
    declaration: TypeId,
    layout: Layout,
    memory: *mut u8,
}

impl Drop for SharedArray {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout.
        unsafe { alloc::dealloc(self.memory, self.layout) };
    }
}

/// The machine of one OS thread.
pub(super) struct Core {
    pub(super) running: Arc<Running>,
    /// Of the thread that is running. The scheduler sets it.
    pub(super) position: Cell<Position>,
    /// Of the thread that is running. That thread sets it whenever it starts or resumes.
    pub(super) suspender: Cell<*const Suspender>,
    shared: RefCell<Vec<SharedArray>>,
    announced_places: RefCell<FxHashSet<u64>>,
    announced_sites: RefCell<FxHashSet<u64>>,
}

impl Core {
    pub(super) fn new(running: Arc<Running>) -> Self {
        let launch = &running.launch;
        let position = Position {
            thread: [0; 3],
            block: [0; 3],
            block_dim: launch.block.0,
            grid_dim: launch.grid.0,
            lane: 0,
            grid_id: launch.grid_id,
        };
        Self {
            running,
            position: Cell::new(position),
            suspender: Cell::new(std::ptr::null()),
            shared: RefCell::default(),
            announced_places: RefCell::default(),
            announced_sites: RefCell::default(),
        }
    }

    pub(super) fn begin_block(&self, block: [u32; 3]) {
        self.position.set(Position {
            block,
            ..self.position.get()
        });
        self.shared.borrow_mut().clear();
    }

    fn wait(&self, wait: Wait) -> u64 {
        let suspender = self.suspender.get();
        // SAFETY: only kernel code calls the machine, and the coroutine that it runs in has put its
        // own suspender here, which lives as long as that coroutine.
        let answer = unsafe { &*suspender }.suspend(wait);
        self.suspender.set(suspender);
        answer.unwrap_or_else(|| resume_unwind(Box::new(Stopped)))
    }

    fn end_on_error(&self, outcome: Result<(), Error>) {
        if let Err(error) = outcome {
            self.running.end(Ending::Error(error));
        }
    }
}

// SAFETY: `running` keeps the ring, whose addresses are in the handle, alive. `shared_memory`
// allocates the layout that it is asked for.
unsafe impl Machine for Core {
    fn handle(&self, index: usize) -> u64 {
        // A destructor that logs while its thread is being stopped finds no logger.
        if self.running.has_ended() && std::thread::panicking() {
            0
        } else {
            self.running.handle[index]
        }
    }

    fn position(&self) -> Position {
        self.position.get()
    }

    fn now(&self) -> u64 {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        START.elapsed().as_nanos() as u64
    }

    fn gather(&self, key: u64) -> u32 {
        self.wait(Wait::Gather { key }) as u32
    }

    fn split(&self, group: u32, key: u64) -> u32 {
        self.wait(Wait::Split { group, key }) as u32
    }

    fn sum(&self, group: u32, value: u64) -> u64 {
        if group.is_power_of_two() {
            value
        } else {
            self.wait(Wait::Sum { group, value })
        }
    }

    fn pause(&self) {
        self.wait(Wait::Pause);
    }

    fn barrier(&self, at: &'static Location<'static>) {
        self.wait(Wait::Barrier(at));
    }

    fn trap(&self) -> ! {
        self.running.end(Ending::Fault(FaultCause::Cuda(
            "CUDA_ERROR_LAUNCH_FAILED".into(),
        )));
        resume_unwind(Box::new(Stopped))
    }

    #[inline(never)]
    fn shared_memory(&self, declaration: TypeId, layout: Layout) -> *mut u8 {
        if layout.size() == 0 {
            return std::ptr::without_provenance_mut(layout.align());
        }
        let mut shared = self.shared.borrow_mut();
        // One declaration in a generic function may have several layouts.
        if let Some(known) = shared
            .iter()
            .find(|known| (known.declaration, known.layout) == (declaration, layout))
        {
            return known.memory;
        }
        // SAFETY: the size is not zero, and the fill stays within what was allocated.
        let memory = unsafe {
            let memory = alloc::alloc(layout);
            if memory.is_null() {
                alloc::handle_alloc_error(layout);
            }
            memory.write_bytes(UNWRITTEN, layout.size());
            memory
        };
        shared.push(SharedArray {
            declaration,
            layout,
            memory,
        });
        memory
    }

    fn announce_place(&self, id: u64, place: &'static descriptor::Place) {
        if self.announced_places.borrow_mut().insert(id) {
            let filters = &self.running.launch.filters;
            self.end_on_error(self.running.ring.add_places([place.into()], filters));
        }
    }

    fn announce_site(&self, id: u64, descriptor: &'static [u8]) {
        // The records of a descriptor that can't be read are reported as undecodable.
        if self.announced_sites.borrow_mut().insert(id)
            && let Ok(site) = Site::parse(descriptor)
        {
            self.end_on_error(self.running.ring.outlet().register(site).map(drop));
        }
    }
}
