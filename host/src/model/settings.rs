//! The options of the ring and of the emulator.

use std::fmt;
use std::str::FromStr;

use gprint_decode::{ParseError, parse};

/// Where the ring lives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Memory {
    /// Pinned host memory that the GPU maps. It is read while the kernel runs, and after a fault.
    #[default]
    Mapped,
    /// The GPU's own memory. It is faster to write, but is read only at a sync, never waits for
    /// room, and is lost on a fault.
    Device,
}

/// What happens when the ring is full.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Overflow {
    /// Writers wait for the host, so nothing is lost.
    #[default]
    Wait,
    /// Records are dropped and counted from then until the next sync.
    KeepFirst,
    /// The oldest records are overwritten and counted. The ring is read at a sync, time-out or fault.
    KeepLast,
}

impl FromStr for Memory {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let choices = [("mapped", Self::Mapped), ("device", Self::Device)];
        parse::word(text, &choices, "`mapped` or `device`")
    }
}

impl FromStr for Overflow {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let choices = [
            ("wait", Self::Wait),
            ("keepfirst", Self::KeepFirst),
            ("keeplast", Self::KeepLast),
        ];
        parse::word(text, &choices, "`wait`, `keep-first` or `keep-last`")
    }
}

/// The order in which the emulator runs blocks, warps and lanes. A GPU promises none, so a kernel
/// whose results depend on it has a race.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Schedule {
    /// Lowest first, with blocks on several cores at once.
    #[default]
    Forward,
    /// Highest first, on one core.
    Reverse,
    /// Shuffled, on one core. A seed repeats its run exactly.
    Seed(u64),
}

impl FromStr for Schedule {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let choices = [("forward", Self::Forward), ("reverse", Self::Reverse)];
        let expected = "`forward`, `reverse`, or a seed such as `7`";
        let seed = text.trim().replace('_', "").parse().map(Self::Seed);
        seed.or_else(|_| parse::word(text, &choices, expected))
    }
}

/// Writes the schedule in the form that `GPRINT_SCHEDULE` takes.
impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Forward => f.write_str("forward"),
            Self::Reverse => f.write_str("reverse"),
            Self::Seed(seed) => write!(f, "{seed}"),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Emulation {
    pub(crate) schedule: Schedule,
    /// Whether a thread may return while others of its block go on to a barrier.
    pub(crate) early_return: bool,
}

impl Default for Emulation {
    fn default() -> Self {
        Self {
            schedule: Schedule::Forward,
            early_return: true,
        }
    }
}
