//! Notices: gprint's own messages about a run, such as lost records.

use std::fmt;
use std::sync::Arc;

use super::{Fault, Record, Site};
use crate::text::Counted;

/// The most bytes of records that are held to be sorted into thread order.
pub(crate) const SORT_BYTES: usize = 64 << 20;

/// A message from gprint itself about the run, such as a loss or a fault. It displays as a sentence
/// that says what happened and what to do.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Notice {
    /// Records passed the filters but were not delivered.
    Loss(Loss),
    /// A launch crashed, failed an assert, or timed out.
    Fault(Fault),
    /// Under [`Order::Thread`](crate::Order::Thread), there was too much to sort in memory, and no temporary
    /// file could be written.
    SortSplit,
    /// Part of a dump could not be read.
    Damage(super::Damage),
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Loss(loss) => loss.fmt(f),
            Self::Fault(fault) => fault.fmt(f),
            Self::Damage(damage) => damage.fmt(f),
            Self::SortSplit => write!(
                f,
                "more than {} MiB of records were waiting to be sorted, and no temporary file could take \
                 them, so they come in parts, each in thread order; set TMPDIR to a folder with free space",
                SORT_BYTES >> 20
            ),
        }
    }
}

/// Defines `LossCause`. Each row is a cause: its number in dumps, its name in JSON, and the end of its
/// message.
macro_rules! loss_causes {
    ($($(#[$doc:meta])* $cause:ident = $code:literal, $name:literal, $advice:literal;)*) => {
        /// Why records were not delivered.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum LossCause { $($(#[$doc])* $cause,)* }

        const CAUSES: &[(LossCause, u32, &str, &str)] = &[$((LossCause::$cause, $code, $name, $advice),)*];
    };
}

loss_causes! {
    /// The ring was full, under `Overflow::KeepFirst`.
    RingFull = 1, "ring_full", "the ring was full; set GPRINT_OVERFLOW=wait, or raise GPRINT_RING";
    /// The ring was full, and in `Memory::Device`, which never waits.
    DeviceRingFull = 2, "device_ring_full", "the ring was full; set GPRINT_MEMORY=mapped, or raise GPRINT_RING";
    /// Newer records took their room, under `Overflow::KeepLast`.
    Overwritten = 3, "overwritten", "newer ones took their room; set GPRINT_OVERFLOW=wait, or raise GPRINT_RING";
    /// The ring was full, and the host made no progress for too long.
    Stalled = 4, "stalled", "the ring was full and the host made no progress; mend the stuck sink, or raise GPRINT_PATIENCE";
    /// Their site had reached `GPRINT_LIMIT` for the launch.
    Limit = 5, "limit", "raise GPRINT_LIMIT to see them";
    /// A fault or a time-out came while they were being written.
    Interrupted = 6, "interrupted", "their log calls never returned";
    /// Part of a long record was lost.
    Incomplete = 7, "incomplete", "only a part of each arrived; set GPRINT_OVERFLOW=wait, or raise GPRINT_RING";
    /// Their site's descriptor is unknown, or their bytes make no sense.
    Undecodable = 8, "undecodable", "they match no known call site; attach each module with the image that it was loaded from";
    /// The sinks took nothing for too long, while a dump or the report of a crash could not wait.
    SinkStuck = 9, "sink_stuck", "a sink was stuck, so only a dump can have them; mend the sink, or raise GPRINT_PATIENCE";
    /// They were in `Memory::Device` when their context crashed or was destroyed.
    DeviceRingLost = 10, "device_ring_lost", "the ring was in device memory, and its context crashed or was destroyed before a sync; sync first, or set GPRINT_MEMORY=mapped";
    /// They waited in a temporary file, which could not be read back.
    TemporaryFile = 11, "temporary_file", "their temporary file could not be read; set TMPDIR to a folder on a sound disk";
    /// They were tiles, and only some of their elements arrived.
    TileCut = 12, "tile_cut", "each was a tile of which only a part arrived; GPRINT_LIMIT counts elements, and a crash stops a tile half way";
}

impl LossCause {
    pub(crate) fn code(self) -> u32 {
        CAUSES[self as usize].1
    }

    pub(crate) fn from_code(code: u32) -> Option<Self> {
        CAUSES.iter().find(|row| row.1 == code).map(|row| row.0)
    }

    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        CAUSES[self as usize].2
    }
}

/// A count of records that were not delivered.
#[derive(Clone, Debug)]
pub struct Loss {
    pub(crate) cause: LossCause,
    pub(crate) count: u64,
    pub(crate) exact: bool,
    pub(crate) sites: Vec<(Arc<Site>, u64)>,
}

impl Loss {
    /// Why the records were not delivered.
    pub fn cause(&self) -> LossCause {
        self.cause
    }

    /// How many records were not delivered.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// Whether the count is exact. If not, as after a fault, it is a lower bound, which may be 0.
    pub fn is_exact(&self) -> bool {
        self.exact
    }

    /// The count for each site, where that is known; the most severe level first.
    pub fn sites(&self) -> impl ExactSizeIterator<Item = (&Arc<Site>, u64)> {
        self.sites.iter().map(|(site, count)| (site, *count))
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const NAMED_SITES: usize = 8;
        let at_least = if self.exact { "" } else { "at least " };
        let is_held = self.cause == LossCause::Limit;
        let verb = if is_held { "held back" } else { "lost" };
        match self.count {
            0 => write!(f, "records may have been {verb} that could not be counted")?,
            count => write!(f, "{at_least}{} {verb}", Counted(count, "record"))?,
        }
        for (index, (site, count)) in self.sites.iter().take(NAMED_SITES).enumerate() {
            let before = if index == 0 { " (" } else { ", " };
            write!(f, "{before}{} at {site}", Counted(*count, ""))?;
            if let Some(level) = site.level() {
                write!(f, " {level}")?;
            }
        }
        if let Some(others @ 1..) = self.sites.len().checked_sub(NAMED_SITES) {
            write!(f, ", and at {}", Counted(others as u64, "more site"))?;
        }
        let close = if self.sites.is_empty() { "" } else { ")" };
        write!(f, "{close}: {}", CAUSES[self.cause as usize].3)
    }
}

/// A record, a notice or a sync: what a dump's reader returns, and what a channel sink can carry.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Entry {
    /// A kernel logged this.
    Record(Record),
    /// A message from gprint itself, such as a loss or a fault.
    Notice(Notice),
    /// The program synced here: every record of the launches that it waited for comes before this.
    Sync,
}
