//! Everything that can go wrong, each with its cure.

use std::ops::RangeInclusive;
use std::time::Duration;
use std::{fmt, io};

use gprint_decode::{Counted, Fault, ParseError};

/// Everything that can go wrong. `Debug` gives the same text as `Display`, so an error that `main`
/// returns is readable.
#[derive(thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    /// A launch crashed, failed an assert or timed out. What it logged has been delivered.
    #[error("{0}")]
    Fault(Fault),

    /// A launch's grid or block is empty or too large.
    #[error("no thread ran: {dimension} is {value}, but must be from 1 to {max}{cure}")]
    #[non_exhaustive]
    Dimension {
        dimension: &'static str,
        value: u64,
        max: u64,
        cure: &'static str,
    },

    /// A `GPRINT_*` variable makes no sense.
    #[error("{variable}: {cause}")]
    #[non_exhaustive]
    Variable {
        variable: &'static str,
        cause: ParseError,
    },

    /// A setting that was given by its name makes no sense.
    #[error("{reason}")]
    #[non_exhaustive]
    Setting { reason: String },

    /// The ring's size is out of range.
    #[error("a ring of {bytes} bytes can't be made; choose a size from 64K to 16G")]
    #[non_exhaustive]
    RingSize { bytes: u64 },

    /// The CUDA driver can't be loaded.
    #[error(
        "no CUDA driver could be loaded ({reason}); install NVIDIA's, version 525 or later, or run the kernel on gprint's emulator"
    )]
    #[non_exhaustive]
    NoDriver { reason: String },

    /// The driver sees no GPU.
    #[error(
        "the CUDA driver sees no GPU; check `nvidia-smi` and CUDA_VISIBLE_DEVICES, or run the kernel on gprint's emulator"
    )]
    NoGpu,

    /// The calling thread has no CUDA context.
    #[error(
        "this thread has no CUDA context; call `cust::quick_init()` first and keep its result, or make a context current"
    )]
    NoContext,

    /// The driver can't compile the PTX.
    #[error("the driver refused the PTX with {name}; {cure}\n{log}")]
    #[non_exhaustive]
    Ptx {
        name: String,
        cure: &'static str,
        log: String,
    },

    /// A module has no kernel of the name that was launched.
    #[error(
        "no thread ran: the module has no kernel `{name}`; check that it is `pub` and marked `#[kernel]`"
    )]
    #[non_exhaustive]
    NoKernel { name: &'static str },

    /// The call sites can't be read from a module's image.
    #[error("gprint can't read this module's image: {reason}")]
    #[non_exhaustive]
    Image { reason: &'static str },

    /// The kernels were built with another release of `gprint-device`.
    #[error(
        "the kernels use gprint's wire format {found}, and this host reads {}; use the same version of gprint and gprint-device",
        gprint_wire::descriptor::VERSION
    )]
    #[non_exhaustive]
    WireVersion { found: u16 },

    /// The kernels write to the ring as another release of `gprint-device` does.
    #[error(
        "the kernels use version {found} of gprint's ring, and this host version {}; rebuild them with the gprint-device that has this gprint's version",
        gprint_wire::ring::VERSION
    )]
    #[non_exhaustive]
    RingVersion { found: u16 },

    /// A module has a kind of call, a type or a format that this release doesn't know.
    #[error(
        "this gprint can't read the log call at {file}:{line}, which has a kind, type or format that it doesn't know; use the same version of gprint and gprint-device"
    )]
    #[non_exhaustive]
    UnknownCall { file: String, line: u32 },

    /// The GPU or its driver lacks something that gprint needs.
    #[error("{reason}")]
    #[non_exhaustive]
    Unsupported { reason: &'static str },

    /// Two call sites hash to one id.
    #[error(
        "the log calls at {first} and {second} have the same id, by a rare chance; move one of them by a line"
    )]
    #[non_exhaustive]
    Collision { first: String, second: String },

    /// A context's modules have too many call sites.
    #[error(
        "more than 32,512 log calls are attached in one context; compile some levels out, or use a second logger"
    )]
    TooManySites,

    /// A stream that is being captured into a graph can't be waited for.
    #[error(
        "this stream is being captured into a graph, so it can't be waited for; the capture is intact: sync after launching the graph"
    )]
    Capturing,

    /// A driver call failed, but no kernel did.
    #[error("{call} failed with {name}")]
    #[non_exhaustive]
    Cuda { call: &'static str, name: String },

    /// A sink returned an error or panicked.
    #[error("a sink failed, and has missed records: {0}")]
    Sink(io::Error),

    /// A sink is not taking records.
    #[error("a sink has taken nothing for {waited:?}, so {}. Mend the sink, or raise GPRINT_PATIENCE. Stdout takes nothing while the program holds its lock", stuck_outcome(lost.as_ref()))]
    #[non_exhaustive]
    SinkStuck {
        waited: Duration,
        /// Once the logger has closed, how many records never reached the sinks. It is a range, since a
        /// write that has not returned may have taken some.
        lost: Option<RangeInclusive<u64>>,
    },

    /// The logger has been closed.
    #[error("this logger has been closed; make another, and attach the modules to it")]
    Closed,

    /// The logger was inherited through `fork`, which leaves its threads behind.
    #[error("this logger belongs to the process that forked this one; make another here")]
    Forked,

    /// A dump can't be made.
    #[error(transparent)]
    Dump(#[from] gprint_decode::dump::Error),

    /// The system refused memory or a thread.
    #[error("gprint could not {action}: {cause}")]
    #[non_exhaustive]
    System {
        action: &'static str,
        cause: io::Error,
    },
}

fn stuck_outcome(lost: Option<&RangeInclusive<u64>>) -> String {
    match lost.map(|lost| (*lost.start(), *lost.end())) {
        None => {
            "not all records are out; they follow if it resumes, and closing the logger counts them"
                .into()
        }
        Some((_, 0)) => "it may lack the last notices, though it has every record".into(),
        Some((least, most)) if least == most => {
            format!("{} never reached the sinks", Counted(most, "record"))
        }
        Some((least, most)) => format!(
            "{} to {} never reached the sinks",
            Counted(least, ""),
            Counted(most, "record")
        ),
    }
}

impl Error {
    /// The report, if a launch crashed, failed an assert or timed out.
    pub fn fault(&self) -> Option<&Fault> {
        match self {
            Self::Fault(fault) => Some(fault),
            _ => None,
        }
    }

    /// Prints an error that no call returns, unless it is a hang, whose report is printed when it is made.
    pub(crate) fn print(self) {
        if self.fault().map(Fault::kind) != Some(gprint_decode::FaultKind::Timeout) {
            crate::util::warn(self);
        }
    }

    pub(crate) fn thread(cause: io::Error) -> Self {
        Self::system("start a thread")(cause)
    }

    pub(crate) fn system(action: &'static str) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::System { action, cause }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
