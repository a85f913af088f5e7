//! Why a dump could not be started or read.

use std::io;
use std::path::PathBuf;

/// Why a dump could not be started or read. A damaged part is not an error: it is reported as a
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
         update gprint, and install its viewer again"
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
