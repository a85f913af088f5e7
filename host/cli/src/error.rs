//! Why a command stopped.

use std::io;
use std::path::PathBuf;

use parquet::errors::ParquetError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a command stopped. It displays as the cause and the cure.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each variant's message says what it is")]
pub enum Error {
    #[error("{name}: {cause}")]
    Dump {
        name: String,
        cause: gprint_decode::dump::Error,
    },
    #[error("can't write the output: {0}")]
    Output(#[from] io::Error),
    #[error("can't write {}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error("can't use a temporary file: {0}; set TMPDIR to a folder with free space")]
    Temporary(io::Error),
    #[error("GPRINT_THREADS is `{0}`; expected a number, such as 4")]
    BadThreads(String),
    #[error("can't start threads: {0}; set GPRINT_THREADS to fewer")]
    NoThreads(#[from] rayon_core::ThreadPoolBuildError),
    #[error("{} exists already; choose another name, or add --force", .0.display())]
    Exists(PathBuf),
    #[error("{} is one of the dumps to be read; choose another name", .0.display())]
    OutputIsInput(PathBuf),
    #[error("can't tell the format from the name {}; add --format with jsonl, csv, parquet, npy, mat or png", .0.display())]
    UnknownFormat(PathBuf),
    #[error("--each-call writes CSV or Parquet; add --format with one of those")]
    CallsNeedTables,
    #[error("Parquet is not text; add --output with a file's name")]
    ParquetNeedsFile,
    #[error(
        "the arguments need more than {0} columns; pick some sites with --site, or use --format jsonl"
    )]
    TooManyColumns(usize),
    #[error(
        "found no array to write; only those of `gsave!` are exported, if the filters pass them"
    )]
    NoArray,
    #[error(
        "several arrays match; pick one with --name, --launch, --block and --thread, or give --format and a folder"
    )]
    SeveralArrays,
    #[error("{0} of the arrays could not be written as asked")]
    ArraysSkipped(u64),
    #[error("{0} changed while it was being read; try again on a copy")]
    Changed(String),
    #[error("{0} has been replaced since it was read; read it again")]
    Replaced(String),
    #[error("no difference was found, but there may be one that can't be seen: {0}")]
    Inconclusive(String),
    #[error(
        "a run has lost records, so the differences may come from records that are paired wrongly; record it again with no loss"
    )]
    Misaligned,
    #[error("nothing was compared, because the filters pass no record of either run")]
    NothingCompared,
    #[error(
        "nothing was compared, because neither dump holds a record, and a run's own filters may have hidden some"
    )]
    AllHidden,
    #[error(
        "--where names `{name}`, which no record has; the names are {known}; write one that has operators as arg(\"a + b\")"
    )]
    UnknownName { name: String, known: String },
    #[error("no call in {name} has all the arguments of --key; its calls are: {calls}")]
    NoKey { name: String, calls: String },
    #[error("--where can't be decided for any record: {0}")]
    NeverDecided(&'static str),
    #[error(
        "the records have more than {0} different arguments and fields; pick some sites with --site"
    )]
    TooManyPaths(String),
    #[error("the figures would take more than {0} MiB; pick some with --site or --launch")]
    TooManyFigures(usize),
    #[error(
        "a record from {0} repeats more than {1} MiB of its variants' names; leave its site out with --site"
    )]
    RowTooLong(String, usize),
}

impl Error {
    /// Whether stdout's reader has gone, as `| head` does. It has all it wants, so this is no failure.
    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Output(cause) if cause.kind() == io::ErrorKind::BrokenPipe)
    }
}

impl From<ParquetError> for Error {
    fn from(error: ParquetError) -> Self {
        Self::Output(match error {
            ParquetError::External(cause) => cause
                .downcast()
                .map_or_else(io::Error::other, |cause| *cause),
            other => io::Error::other(other),
        })
    }
}
