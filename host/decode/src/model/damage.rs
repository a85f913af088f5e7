//! A part of a dump that could not be read.

use std::fmt;

use crate::text::Counted;

/// The most call sites that are read from one dump, and the most bytes of their descriptors.
pub(crate) const MAX_SITES: usize = 1 << 17;
pub(crate) const MAX_SITE_BYTES: usize = 32 << 20;

/// A part of a dump that could not be read. How many records it held is unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Damage {
    pub(crate) kind: DamageKind,
    pub(crate) offset: u64,
    pub(crate) bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DamageKind {
    Skipped,
    OutOfSequence,
    CutOff,
    Trailing,
    TooManySites,
}

impl Damage {
    /// The bytes of the file that were skipped. Empty if some are missing instead.
    pub fn bytes(&self) -> std::ops::Range<u64> {
        self.offset..self.offset + self.bytes
    }

    /// Whether the file ends here without its end marker.
    pub fn is_cut_off(&self) -> bool {
        self.kind == DamageKind::CutOff
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (offset, bytes) = (Counted(self.offset, ""), Counted(self.bytes, "byte"));
        match self.kind {
            DamageKind::Skipped => write!(
                f,
                "the dump is damaged at byte {offset}: skipped {bytes}, and any records in them"
            ),
            DamageKind::OutOfSequence => write!(
                f,
                "the dump is damaged at byte {offset}: chunks are missing or repeated there"
            ),
            DamageKind::CutOff => {
                write!(f, "the dump is cut off after byte {offset}")?;
                if self.bytes > 0 {
                    write!(f, " (skipped {bytes} with no whole chunk)")?;
                }
                f.write_str(
                    ", so later records may be missing: its program is still running, was killed, \
                     exited without dropping its logger, or filled the disk",
                )
            }
            DamageKind::Trailing => write!(
                f,
                "ignored {bytes} after the dump's end at byte {offset}; dumps can't be joined, so \
                 read each from its own file"
            ),
            DamageKind::TooManySites => write!(
                f,
                "the dump has more than {} or {} MiB of descriptors; those from byte {offset} on \
                 were skipped",
                Counted(MAX_SITES as u64, "call site"),
                MAX_SITE_BYTES >> 20
            ),
        }
    }
}
