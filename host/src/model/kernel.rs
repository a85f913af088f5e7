//! Which kernel a launch ran, and which of that kernel's launches it was.

use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::util::clipped;

/// The longest name of a kernel or a launch. A longer one is cut, so that tables of names stay small.
pub(crate) const MAX_NAME_BYTES: usize = 1 << 10;
/// How many kernels' launches are counted. Those of further kernels have no name.
const MAX_KERNELS: usize = 1 << 16;

/// One launch of a named kernel. It displays as `step#7`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct KernelLaunch {
    pub(crate) kernel: Arc<str>,
    /// How many launches of the kernel came before it.
    pub(crate) number: u64,
}

impl fmt::Display for KernelLaunch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}#{}", self.kernel, self.number)
    }
}

/// How often each kernel has been launched.
#[derive(Default)]
pub(crate) struct KernelCounts(FxHashMap<Arc<str>, u64>);

impl KernelCounts {
    /// Counts a launch of `kernel`.
    pub(crate) fn next(&mut self, kernel: &str) -> Option<KernelLaunch> {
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
    pub(crate) fn undo(&mut self, launch: &KernelLaunch) {
        let count = self.0.get_mut(&launch.kernel);
        if let Some(count) = count.filter(|count| **count == launch.number + 1) {
            *count = launch.number;
        }
    }
}
