//! The socket that the emulator plugs into: a [`Machine`] for the current OS thread.

use core::alloc::Layout;
use core::any::TypeId;
use core::cell::Cell;
use core::panic::Location;

use gprint_wire::descriptor::Place;

/// Where the running GPU thread is in its launch.
#[derive(Clone, Copy, Debug)]
pub struct Position {
    pub thread: [u32; 3],
    pub block: [u32; 3],
    pub block_dim: [u32; 3],
    pub grid_dim: [u32; 3],
    pub lane: u32,
    pub grid_id: u32,
}

/// A GPU, as seen by whichever of its threads is running. The methods mirror `arch`.
///
/// # Safety
/// The handle's addresses stay valid, with the layout of `gprint_wire::ring`, while the machine is
/// installed, and `shared_memory` gives memory of the layout that it is asked for.
pub unsafe trait Machine {
    fn handle(&self, index: usize) -> u64;
    fn position(&self) -> Position;
    fn now(&self) -> u64;
    fn gather(&self, key: u64) -> u32;
    fn split(&self, group: u32, key: u64) -> u32;
    fn sum(&self, group: u32, value: u64) -> u64;
    fn pause(&self);
    fn barrier(&self, at: &'static Location<'static>);
    fn trap(&self) -> !;
    fn shared_memory(&self, declaration: TypeId, layout: Layout) -> *mut u8;
    fn announce_place(&self, id: u64, place: &'static Place);
    fn announce_site(&self, id: u64, descriptor: &'static [u8]);
}

std::thread_local! {
    static CURRENT: Cell<Option<*const dyn Machine>> = const { Cell::new(None) };
}

/// Runs `body` with `machine` as this OS thread's GPU.
pub fn install<R>(machine: &(dyn Machine + 'static), body: impl FnOnce() -> R) -> R {
    struct Restore(Option<*const dyn Machine>);
    impl Drop for Restore {
        fn drop(&mut self) {
            CURRENT.set(self.0);
        }
    }
    let _restore = Restore(CURRENT.replace(Some(machine)));
    body()
}

#[inline]
pub(super) fn with<R>(action: impl FnOnce(&dyn Machine) -> R) -> Option<R> {
    // SAFETY: the pointer is set only while `install` borrows the machine.
    CURRENT.get().map(|machine| action(unsafe { &*machine }))
}
