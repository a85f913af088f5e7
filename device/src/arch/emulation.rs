//! The socket that the emulator plugs into: a [`Machine`] for the current OS thread.

use core::alloc::Layout;
use core::cell::Cell;
use core::fmt;
use core::ops::Range;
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

/// One lane's part in writing a batch, given the batch's lanes. False if there was no room.
pub type Write<'a> = dyn Fn(u32) -> bool + Sync + 'a;

/// This file, by which a backtrace's frames in this crate are known.
pub const FILE: &str = file!();

/// A GPU, as seen by whichever of its threads is running. The methods mirror `arch`. The provided
/// ones suit a machine whose lanes each write alone.
///
/// # Safety
/// The handle's addresses stay valid, with the layout of `gprint_wire::ring`, while the machine is
/// installed. `write_batch` does as it says.
pub unsafe trait Machine {
    fn handle(&self, index: usize) -> u64;
    fn position(&self) -> Position;
    fn now(&self) -> u64;
    fn pause(&self);
    fn trap(&self) -> !;
    fn announce_place(&self, id: u64, place: &'static Place);

    /// Calls `write` once, with a mask of lanes that have this key and all get that mask. Any OS
    /// thread may make the call, under a machine with this one's handle and position.
    ///
    /// Unless `ends_record`, it gives the result of `write`: whether the record is to go on.
    fn write_batch(&self, _key: u64, _ends_record: bool, write: &Write<'_>) -> bool {
        write(1 << self.position().lane)
    }

    fn split(&self, group: u32, _key: u64) -> u32 {
        group
    }

    fn sum(&self, _group: u32, value: u64) -> u64 {
        value
    }

    /// The thread's block, if this machine runs whole blocks.
    fn block(&self) -> Option<&dyn Block> {
        None
    }
}

/// What the threads of a block do together.
///
/// # Safety
/// Shared memory has the layout that is asked for, or the launch's size and an alignment of 16, and
/// lives until the block ends.
pub unsafe trait Block {
    /// Waits for the block, and gives the number of its threads whose `vote` was true.
    fn barrier(&self, vote: bool, at: SourceLine) -> u32;
    /// Waits for the lanes of the call's mask, and gives this lane's result.
    fn warp(&self, call: WarpCall) -> u64;
    /// The lanes that are at this line together.
    fn active_lanes(&self, at: SourceLine) -> u32;
    /// Lets other threads run. `is_idle` says that this one has changed nothing, as in a spin.
    fn give_way(&self, is_idle: bool, at: SourceLine);
    /// Tells any checker of an atomic operation on these bytes, before it is done.
    fn atomic(&self, bytes: Range<usize>, kind: Atomic, at: SourceLine);
    /// Tells any checker of a fence, or that the next atomic operation releases.
    fn fence(&self);
    /// Announces a C++ call's site and place, which are both in its descriptor.
    fn announce_descriptor(&self, id: u64, descriptor: &[u8]);
    /// The array that `id` stands for, which is declared at `at`.
    fn shared_memory(&self, id: u64, layout: Layout, at: SourceLine) -> *mut u8;
    fn dynamic_shared_memory(&self, at: SourceLine) -> *mut u8;
}

/// What an atomic operation does with the old value.
#[derive(Clone, Copy, Debug)]
pub enum Atomic {
    Load,
    Store,
    /// It counts on from it.
    Count,
    /// It changes it in a way that a kernel may first test with a plain read, as a maximum does.
    Combine,
}

/// A place in a kernel's source. Places in one file are ordered as they stand there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceLine {
    pub line: u32,
    /// Zero if it is not known.
    pub column: u32,
    pub file: &'static str,
}

impl SourceLine {
    #[track_caller]
    pub(crate) fn caller() -> Self {
        let at = Location::caller();
        Self {
            line: at.line(),
            column: at.column(),
            file: at.file(),
        }
    }
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)?;
        match self.column {
            0 => Ok(()),
            column => write!(f, ":{column}"),
        }
    }
}

/// One lane's part in a warp operation. Lanes meet when their `name` and `mask` agree.
#[derive(Clone, Copy, Debug)]
pub struct WarpCall {
    pub name: &'static str,
    pub at: SourceLine,
    pub mask: u32,
    pub value: u64,
    pub combine: Combine,
}

/// How a lane's result comes from the values of the lanes that met.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Combine {
    /// That lane's value.
    Lane(u32),
    /// The mask of the lanes whose value equals this one's.
    Equal,
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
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

/// Calls `action` with this OS thread's GPU, if it has one.
#[inline]
pub fn with<R>(action: impl FnOnce(&dyn Machine) -> R) -> Option<R> {
    // SAFETY: the pointer is set only while `install` borrows the machine.
    CURRENT.get().map(|machine| action(unsafe { &*machine }))
}
