//! The report of a launch that crashed, failed an assert, or hung.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::{Launch, Origin, Record, Site};
use crate::text::Counted;

use crate::value::Value;

/// What ended a launch, or the wait for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// `gassert!` or its kin, or `gindex!`, failed.
    Assert,
    /// A thread called `gpanic!`, or panicked under the reporting panic handler or on the emulator.
    Panic,
    /// CUDA reported an error, such as an illegal address or a bare trap.
    Cuda,
    /// The launch was still running when the time ran out.
    Timeout,
    /// On the emulator, some of a block's threads never reached a barrier.
    Barrier,
    /// On the emulator, a lane that a warp operation's mask names never made that call.
    Warp,
    /// On the emulator, a thread read or wrote outside a shared array.
    SharedMemory,
    /// On the emulator, a thread crashed the process, as with a bad address or a stack overflow.
    Signal,
    /// In checked code on the emulator, two threads raced. The launch ran to its end.
    Race,
    /// In checked code, a thread read unwritten memory, or did arithmetic that a GPU does differently. The
    /// launch ran to its end.
    Undefined,
    /// In checked code, a thread used an address that it may not, or divided by zero.
    Illegal,
}

/// What a back end knows of a fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FaultCause {
    /// CUDA's name for the error.
    Cuda(String),
    /// The wait ended after this long.
    Timeout(Duration),
    /// A mistake that the emulator found, and its whole message.
    Emulator(Finding, String),
}

/// The kinds of fault that only the emulator reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finding {
    /// See [`FaultKind::Barrier`].
    Barrier,
    /// See [`FaultKind::Warp`].
    Warp,
    /// See [`FaultKind::SharedMemory`].
    SharedMemory,
    /// See [`FaultKind::Signal`].
    Signal,
    /// See [`FaultKind::Race`].
    Race,
    /// See [`FaultKind::Undefined`].
    Undefined,
    /// See [`FaultKind::Illegal`].
    Illegal,
}

/// The report of a launch that crashed, failed an assert, or hung.
#[derive(Clone, Debug)]
pub struct Fault(pub(crate) Arc<Report>);

#[derive(Debug)]
pub(crate) struct Report {
    pub(crate) cause: FaultCause,
    pub(crate) ring_lost: bool,
    pub(crate) failures: Vec<Failure>,
    pub(crate) last_records: Vec<Record>,

    pub(crate) first_unsynced: u64,
    pub(crate) whereabouts: Vec<Whereabouts>,
    /// Warnings that are printed after `whereabouts`, if those may mislead.
    pub(crate) caveats: Vec<&'static str>,
    /// The names of the filters that hid some calls from the report of a time-out.
    pub(crate) filters: String,
    /// Whether the program has log calls, and all are in C++.
    pub(crate) is_cpp: bool,
}

/// One thread's failed assert or panic.
#[derive(Clone, Debug)]
pub struct Failure {
    record: Record,
    file: String,
    line: u32,
}

/// Threads of one launch whose last record came from one site.
#[derive(Clone, Debug)]
pub struct Whereabouts {
    pub(crate) launch: Arc<Launch>,
    pub(crate) site: Arc<Site>,
    pub(crate) threads: u64,
    pub(crate) first: Origin,
}

impl Fault {
    /// What ended the launch, or the wait for it.
    pub fn kind(&self) -> FaultKind {
        match (self.0.failures.first(), &self.0.cause) {
            (_, FaultCause::Emulator(finding, _)) => match finding {
                Finding::Barrier => FaultKind::Barrier,
                Finding::Warp => FaultKind::Warp,
                Finding::SharedMemory => FaultKind::SharedMemory,
                Finding::Signal => FaultKind::Signal,
                Finding::Race => FaultKind::Race,
                Finding::Undefined => FaultKind::Undefined,
                Finding::Illegal => FaultKind::Illegal,
            },
            (Some(failure), _) if failure.record.site.properties().is_panic => FaultKind::Panic,
            (Some(_), _) => FaultKind::Assert,
            (None, FaultCause::Cuda(_)) => FaultKind::Cuda,
            (None, FaultCause::Timeout(_)) => FaultKind::Timeout,
        }
    }

    /// CUDA's name for the error, such as `CUDA_ERROR_ILLEGAL_ADDRESS`.
    pub fn cuda_error(&self) -> Option<&str> {
        match &self.0.cause {
            FaultCause::Cuda(name) => Some(name),
            _ => None,
        }
    }

    /// The first few threads that failed an assert or panicked.
    pub fn failures(&self) -> &[Failure] {
        &self.0.failures
    }

    /// The last few records before the fault, and the first failed thread's last few, oldest first.
    pub fn last_records(&self) -> &[Record] {
        &self.0.last_records
    }

    /// Whether those all came before the last sync, and so not from the launch that failed.
    pub fn last_records_are_old(&self) -> bool {
        let is_old = |last: &Record| last.launch.arrival < self.0.first_unsynced;
        self.kind() != FaultKind::Timeout && self.0.last_records.last().is_some_and(is_old)
    }

    /// The least [`Launch::arrival`] of a launch that no sync had seen end. The fault may have cut these
    /// short.
    pub fn first_unsynced(&self) -> u64 {
        self.0.first_unsynced
    }

    /// Whether the ring was in device memory, so that all that was logged since the last sync is lost.
    pub fn is_ring_lost(&self) -> bool {
        self.0.ring_lost
    }

    /// The emulator's own account of the fault, if it found it.
    pub fn emulator_message(&self) -> Option<&str> {
        match &self.0.cause {
            FaultCause::Emulator(_, message) => Some(message),
            _ => None,
        }
    }

    /// After a time-out, where the threads of the latest launches last logged.
    pub fn whereabouts(&self) -> &[Whereabouts] {
        &self.0.whereabouts
    }
}

impl Failure {
    pub(crate) fn new(record: Record) -> Self {
        // The panic handler learns the file and line only at run time, so they are in its values.
        let is_handler = record.site.is_panic_handler();
        let values = is_handler.then(|| record.values());
        let value = |index: usize| values.as_ref()?.get(index);
        let (file, line) = (
            value(0).and_then(Value::as_str),
            value(1).and_then(Value::as_u64),
        );
        let file = file.unwrap_or(record.site.file()).to_owned();
        let line = line.map_or(record.site.line(), |line| line as u32);
        Self { record, file, line }
    }

    /// The failure as a record, with its thread and values. It displays as the expression, message and
    /// values.
    pub fn record(&self) -> &Record {
        &self.record
    }

    /// The file of the assert or panic.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line of the assert or panic.
    pub fn line(&self) -> u32 {
        self.line
    }
}

impl Whereabouts {
    /// See [`Record::launch`].
    pub fn launch(&self) -> u64 {
        self.launch.number
    }

    /// Where they last logged.
    pub fn site(&self) -> &Arc<Site> {
        &self.site
    }

    /// How many threads last logged there.
    pub fn threads(&self) -> u64 {
        self.threads
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { record, file, line } = self;
        let is_panic = record.site.properties().is_panic;
        let verb = if is_panic { " panicked" } else { "" };
        write!(f, "{file}:{line} {}{verb}: {record}", record.full_origin())
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let report = &self.0;
        match (&report.cause, self.kind()) {
            (_, FaultKind::Assert) => f.write_str("a kernel failed an assertion")?,
            (_, FaultKind::Panic) => f.write_str("a kernel panicked")?,
            (FaultCause::Timeout(waited), _) => {
                write!(f, "a kernel was still running after {waited:?}")?
            }
            (FaultCause::Emulator(_, message), _) => f.write_str(message)?,
            (FaultCause::Cuda(name), _) => {
                write!(f, "a kernel crashed with {name}")?;
                if ["CUDA_ERROR_LAUNCH_FAILED", "CUDA_ERROR_ILLEGAL_INSTRUCTION"]
                    .contains(&name.as_str())
                {
                    f.write_str(match report.is_cpp {
                        true => "\nA trap ends this way. `GASSERT` also reports the thread and its values.",
                        false => "\nA panic ends this way. To learn which index was out of bounds, write `gindex!(x, i)` \
                         for `x[i]`; under upstream rustc, `panic_handler!(report)` reports every panic.",
                    })?;
                }
            }
        }
        for failure in &report.failures {
            write!(f, "\n{failure}")?;
        }
        if report.ring_lost {
            f.write_str("\nThe ring was in device memory, so all that was logged since the last sync is lost; set GPRINT_MEMORY=mapped.")?;
        }
        for launch in report
            .whereabouts
            .chunk_by(|a, b| Arc::ptr_eq(&a.launch, &b.launch))
        {
            let (first, threads) = (&launch[0], Counted(launch[0].threads, "thread"));
            write!(f, "\n{}: {threads} last at {}", first.launch, first.site)?;
            for group in &launch[1..] {
                write!(f, ", {} at {}", Counted(group.threads, ""), group.site)?;
            }
            for group in launch {
                write!(f, "\n  first at {}: {}", group.site, group.first)?;
            }
        }
        for caveat in &report.caveats {
            write!(f, "\n{caveat}")?;
        }
        if !report.filters.is_empty() {
            write!(f, "\nSome calls were hidden by {}.", report.filters)?;
        }
        // That launch ran to its end, so its last lines say nothing of the mistake.
        if matches!(self.kind(), FaultKind::Race | FaultKind::Undefined) {
            return Ok(());
        }
        if !report.last_records.is_empty() {
            let when = if self.last_records_are_old() {
                ", all before the last sync"
            } else {
                ""
            };
            write!(f, "\nThe last lines logged{when}:")?;
        }
        for record in &report.last_records {
            let (origin, text) = (record.full_origin(), format!("{record:.400}"));
            write!(f, "\n  {} {origin}: {}", record.site, text.trim_end())?;
        }
        Ok(())
    }
}

impl std::error::Error for Fault {}
