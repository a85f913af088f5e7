//! Which launch a record is from.

use std::fmt::{self, Write};
use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;

use crate::util::clipped;

/// The longest name of a kernel or a launch. A longer one is cut, so that tables of names stay small.
pub(crate) const MAX_NAME_BYTES: usize = 1 << 10;
/// How many kernels' launches are counted. Those of further kernels have no name.
const MAX_KERNELS: usize = 1 << 16;

/// One launch of a named kernel, as the host counts it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelLaunch {
    /// The kernel's name.
    pub kernel: Arc<str>,
    /// How many launches of the kernel came before it.
    pub number: u64,
}

/// How often each kernel has been launched.
#[derive(Debug, Default)]
pub struct KernelCounts(FxHashMap<Arc<str>, u64>);

impl KernelCounts {
    /// Counts a launch of `kernel`.
    pub fn count(&mut self, kernel: &str) -> Option<KernelLaunch> {
        let kernel = clipped(kernel, MAX_NAME_BYTES);
        let (kernel, number) = match self.0.get_key_value(kernel) {
            Some((kernel, count)) => (Arc::clone(kernel), *count),
            None if self.0.len() < MAX_KERNELS => (kernel.into(), 0),
            None => return None,
        };
        self.0.insert(Arc::clone(&kernel), number + 1);
        Some(KernelLaunch { kernel, number })
    }

    /// Takes back a launch that failed, unless a later one has been counted.
    pub fn undo(&mut self, launch: &KernelLaunch) {
        let count = self.0.get_mut(&launch.kernel);
        if let Some(count) = count.filter(|count| **count == launch.number + 1) {
            *count = launch.number;
        }
    }
}

/// A source's id, and the low half of CUDA's `%gridid` there.
pub(crate) type Grid = (u32, u32);

/// What the records of one launch share.
///
/// It displays as `step#7` if its kernel is known, and else as `launch 3`, or `launch 3 replay 2`.
/// On any GPU but the first, the like of `gpu 1` comes before that.
#[derive(Debug)]
pub struct Launch {
    pub(crate) arrival: u64,
    pub(crate) number: u64,
    pub(crate) replay: u64,
    pub(crate) waits: Option<u64>,
    pub(crate) kernel: Option<Arc<str>>,
    /// The name of the last mark before it.
    pub(crate) mark: Option<Arc<str>>,
    pub(crate) device: Option<u32>,
    pub(crate) grid: Grid,
    /// Says whether the launch may still be running: it can be upgraded until the next sync of the
    /// launch's source, or the end of the events.
    pub(crate) running: Weak<()>,
}

impl Launch {
    /// See [`Record::kernel`](crate::Record::kernel).
    pub fn kernel(&self) -> Option<&str> {
        self.kernel.as_deref()
    }

    /// See [`Record::launch`](crate::Record::launch).
    pub fn number(&self) -> u64 {
        self.number
    }

    /// How often a launch of this number had logged before, with a sync or a mark between. CUDA gives
    /// all the replays of a graph's kernel one id, and so they have one number.
    pub fn replay(&self) -> u64 {
        self.replay
    }

    /// How many launches had logged before its first record came. It groups and orders the records of
    /// one run. It depends on the filters, so it is never shown.
    #[inline]
    pub fn arrival(&self) -> u64 {
        self.arrival
    }

    /// The id of its [`Source`](crate::Source).
    pub fn source(&self) -> u32 {
        self.grid.0
    }

    /// See [`Record::device`](crate::Record::device).
    pub fn device(&self) -> Option<u32> {
        self.device
    }

    /// How many syncs and marks its context had had when its first record came. That is all that tells
    /// how many silent replays of a graph came before. `None` if the dump doesn't count silent launches
    /// either.
    pub fn waits(&self) -> Option<u64> {
        self.waits
    }

    /// Appends what a line's prefix says of it, and a space: the GPU, and the kernel's launch if known.
    #[inline]
    pub fn write_prefix(&self, out: &mut String) {
        // Writing to a `String` can't fail.
        let _ = match (&self.kernel, self.device) {
            (Some(_), _) => write!(out, "{self} "),
            (None, Some(gpu @ 1..)) => write!(out, "gpu {gpu} "),
            (None, _) => Ok(()),
        };
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.running.strong_count() == 0
    }
}

impl fmt::Display for Launch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(gpu @ 1..) = self.device {
            write!(f, "gpu {gpu} ")?;
        }
        match (&self.kernel, self.number, self.replay) {
            (Some(kernel), number, _) => write!(f, "{kernel}#{number}"),
            (None, number, 0) => write!(f, "launch {number}"),
            (None, number, replay) => write!(f, "launch {number} replay {replay}"),
        }
    }
}
