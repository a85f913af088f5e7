//! Events: the decoder's input, from a GPU, the emulator or a dump alike. A dump stores them as they
//! are.

use std::sync::Arc;

use super::{FaultCause, KernelLaunch, LossCause, Site};

/// Which ring an event came from. There is one for each context, and one for each emulation that runs
/// at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Source {
    /// Its number in its logger, from 1.
    pub id: u32,
    /// The GPU's ordinal, or `None` for the emulator.
    pub device: Option<u32>,
}

/// What a [`Source`] tells the decoder.
#[derive(Clone, Debug, PartialEq)]
#[allow(
    missing_docs,
    reason = "each variant's comment says what its fields are"
)]
pub enum Event {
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
    /// The grid id of the first launch that could log to the source. It comes before its batches.
    FirstGrid { source: Source, grid: u32 },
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
pub struct LossCounts {
    /// The id of the source that lost them, or 0 if that is unknown.
    pub source: u32,
    /// Why they were lost.
    pub cause: LossCause,
    /// How many were lost.
    pub count: u64,
    /// If false, the count is a lower bound.
    pub exact: bool,
    /// The ring counted nothing, but was lapped, and so guesses one overwritten record. The decoder may
    /// have counted that one itself.
    pub is_guess: bool,
    /// Place ids, each with its share of the count, where that is known.
    pub places: Vec<(u64, u64)>,
}
