//! Log calls that wait for the rest of their warp, to share a batch with it.
//!
//! Meanwhile other lanes run the user's code, which may spin for ever or crash. So the calls are kept
//! where the launching thread can reach them, and it writes any that the worker doesn't get to.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use gprint_decode::lanes_of;
use gprint_device::__private::emulation::{self, Machine, Position, Write};
use gprint_wire::descriptor::Place;

use super::running::Running;
use crate::util::lock;

/// A closure on the stack of a suspended thread, which writes that thread's record.
#[derive(Clone, Copy)]
pub(super) struct PendingWrite(pub(super) *const Write<'static>);

// SAFETY: the closure is `Sync`.
unsafe impl Send for PendingWrite {}

struct Call {
    write: PendingWrite,
    position: Position,
    /// The launching thread has seen it here before.
    is_overdue: bool,
}

/// By lane, for the warp that a worker is running.
#[derive(Default)]
pub(super) struct ParkedCalls(Mutex<[Option<Call>; 32]>);

impl ParkedCalls {
    /// # Safety
    /// The thread stays suspended, with its stack, until [`ParkedCalls::take`] has named its lane.
    pub(super) unsafe fn park(&self, write: PendingWrite, position: Position) {
        lock(&self.0)[position.lane as usize] = Some(Call {
            write,
            position,
            is_overdue: false,
        });
    }

    /// Takes the calls of these lanes back, and gives the lanes whose records are still unwritten.
    pub(super) fn take(&self, lanes: u32) -> u32 {
        let mut calls = lock(&self.0);
        let unwritten = lanes_of(lanes).filter(|&lane| calls[lane as usize].take().is_some());
        unwritten.fold(0, |mask, lane| mask | 1 << lane)
    }

    /// Writes the records of the calls that were here at the last visit too, or of `all`.
    pub(super) fn write_overdue(&self, running: &Arc<Running>, all: bool) {
        for slot in lock(&self.0).iter_mut() {
            if let Some(call) = slot.take_if(|call| all || call.is_overdue) {
                let lane = LoneLane(Arc::clone(running), call.position);
                // SAFETY: by `park`'s promise the closure lives while we hold the lock.
                emulation::install(&lane, || unsafe {
                    (*call.write.0)(1 << call.position.lane)
                });
            } else if let Some(call) = slot {
                call.is_overdue = true;
            }
        }
    }
}

/// The machine on which the launching thread writes a lane's record.
struct LoneLane(Arc<Running>, Position);

// SAFETY: `Running` keeps the ring, whose addresses are in the handle, alive.
unsafe impl Machine for LoneLane {
    fn handle(&self, index: usize) -> u64 {
        self.0.handle[index]
    }

    fn position(&self) -> Position {
        self.1
    }

    fn now(&self) -> u64 {
        self.0.now()
    }

    fn pause(&self) {
        std::thread::sleep(Duration::from_micros(50));
    }

    fn trap(&self) -> ! {
        unreachable!("the writer asserts nothing")
    }

    fn announce_place(&self, _id: u64, place: &'static Place) {
        self.0.announce_place(place);
    }
}
