//! Events: the decoder's input, from a GPU, the emulator or a dump alike. A dump stores them as they
//! are.

use std::sync::Arc;
use std::time::Duration;

use crate::model::{KernelLaunch, LossCause, Site};

/// Which ring an event came from. There is one for each context, and one for each emulation that runs
/// at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Source {
    pub(crate) id: u32,
    /// The GPU's ordinal, or `None` for the emulator.
    pub(crate) device: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Event {
    /// A call site. It comes before the site's first batch.
    Site(Arc<Site>),
    /// A launch's name. It comes before the first batch that has this id in its header's `name`.
    Name { id: u32, text: Arc<str> },
    /// The named launches among the source's next batches, by rising grid id. It replaces the last such
    /// event of the source.
    Kernels {
        source: Source,
        launches: Vec<(u32, KernelLaunch)>,
    },
    /// Whole batches whose checksums held, end to end, each with its padding.
    Batches { source: Source, words: Vec<u64> },
    /// Batches are missing here. A `Loss` counts their records.
    Gap { source: Source },
    /// Records that were not delivered.
    Loss(LossCounts),
    /// The names of the filters that hide records from here on. Only a dump keeps it.
    Filters(String),
    /// The program waited for the source's launches, so a grid id seen again is a new launch.
    Sync { source: Source },
    /// A launch crashed, failed an assert or timed out. `failures` holds the failed asserts and panics
    /// from the mailbox, as batches laid out as in `Batches`.
    Fault {
        source: Source,
        cause: FaultCause,
        ring_lost: bool,
        failures: Vec<u64>,
        /// After a time-out, the names of the filters that hide some calls.
        filters: String,
    },
}

/// A loss as a ring reports it, with place ids that the decoder has yet to turn into sites.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LossCounts {
    /// The id of the source that lost them, or 0 if that is unknown.
    pub(crate) source: u32,
    pub(crate) cause: LossCause,
    pub(crate) count: u64,
    pub(crate) exact: bool,
    /// Place ids, each with its share of the count, where that is known.
    pub(crate) places: Vec<(u64, u64)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum FaultCause {
    /// CUDA's name for the error.
    Cuda(String),
    Timeout(Duration),
    /// A mistake that the emulator found, and its whole message.
    Emulator(Finding, String),
}

/// The kinds of fault that only the emulator reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Finding {
    Barrier,
    Warp,
    SharedMemory,
    Signal,
}
