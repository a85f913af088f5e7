//! Dumps: a run's events in a `.gplog` file, which needs neither the program nor a GPU to read.
//!
//! `GPRINT_DUMP=run.gplog` writes one. The `gprint` viewer reads it, and so does a [`Reader`].

mod events;
mod frame;
mod path;
mod reader;
mod scan;
#[cfg(test)]
pub(crate) mod tests;
mod writer;

use std::path::PathBuf;
use std::{fmt, io};

pub use reader::Reader;
pub(crate) use writer::Writer;

use crate::notice::Counted;

/// Why a dump could not be started or read. Damage is no error, but a
/// [`Notice`](crate::Notice::Damage).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file of that name exists. It was left as it is.
    #[error(
        "the dump {path:?} exists already; remove it, or put {{n}} (the first free number), {{pid}} \
         or {{rank}} in the name, as in run-{{n}}.gplog"
    )]
    #[non_exhaustive]
    Exists {
        /// The name, with its placeholders filled in.
        path: PathBuf,
    },
    /// The name has a brace that is not part of a placeholder.
    #[error(
        "the dump's name {pattern:?} has an unknown placeholder; use {{n}}, {{pid}} or {{rank}}, \
         and write {{{{ or }}}} for a brace"
    )]
    #[non_exhaustive]
    Placeholder {
        /// The name as it was given.
        pattern: PathBuf,
    },
    /// The file could not be created.
    #[error("can't create the dump {path:?}: {cause}; name a file in a writable folder")]
    #[non_exhaustive]
    Create {
        /// The name, with its placeholders filled in.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The file could not be opened or read.
    #[error("can't read the dump: {0}")]
    Read(#[from] io::Error),
    /// The file does not start as a dump does.
    #[error("this is not a gprint dump; a program writes one when run with GPRINT_DUMP=run.gplog")]
    NotADump,
    /// The file ends before its header does.
    #[error("this dump is empty; its program has not written to it yet, or the disk was full")]
    Empty,
    /// A later release wrote the file, in a format that this one doesn't know.
    #[error(
        "this dump has {format} version {found}, and this gprint reads up to version {known}; \
         update gprint, or the viewer with `cargo install gprint-cli`"
    )]
    #[non_exhaustive]
    Newer {
        /// `"format"` for the file's layout, or `"wire"` for that of its records.
        format: &'static str,
        /// The file's version.
        found: u32,
        /// The latest that this release reads.
        known: u32,
    },
}

/// A part of a dump that could not be read. How many records it held is unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Damage {
    kind: DamageKind,
    offset: u64,
    bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum DamageKind {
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
                Counted(reader::MAX_SITES as u64, "call site"),
                reader::MAX_SITE_BYTES >> 20
            ),
        }
    }
}
