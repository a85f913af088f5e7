//! Options, and the forms in which people type them.

mod emulation;
mod focus;
pub(crate) mod parse;
mod sites;

use std::str::FromStr;

use crate::text::DispFormat;
use crate::value::ArrayError;
pub(crate) use emulation::Emulation;
pub use emulation::Schedule;
pub use focus::Focus;
pub use sites::Sites;

/// A setting's text could not be parsed. It displays with the form that was expected.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{text}` is not understood; expected {expected}")]
pub struct ParseError {
    text: String,
    expected: &'static str,
}

impl ParseError {
    pub(crate) fn new(text: &str, expected: &'static str) -> Self {
        Self {
            text: text.to_owned(),
            expected,
        }
    }
}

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

/// The order in which records are delivered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// As they were written, which agrees with program order and barriers.
    #[default]
    Arrival,
    /// By launch, block, thread and program order: the same on every run. Records are held until a
    /// sync, time-out or fault.
    Thread,
}

/// Implements `FromStr` for enums. Each row has a type, its words, and the error's text for any other
/// word.
macro_rules! from_words {
    ($($type:ident: $($word:literal => $variant:ident),*; $expected:literal;)*) => {$(
        impl FromStr for $type {
            type Err = ParseError;

            fn from_str(text: &str) -> Result<Self, ParseError> {
                parse::word(text, &[$(($word, Self::$variant)),*], $expected)
            }
        }
    )*};
}

from_words! {
    Memory: "mapped" => Mapped, "device" => Device; "`mapped` or `device`";
    Overflow: "wait" => Wait, "keepfirst" => KeepFirst, "keeplast" => KeepLast; "`wait`, `keep-first` or `keep-last`";
    Order: "arrival" => Arrival, "thread" => Thread; "`arrival` or `thread`";
    DispFormat: "short" => Short, "long" => Long, "shortg" => ShortG, "longg" => LongG, "shorte" => ShortE, "longe" => LongE;
        "`short`, `long`, `short g`, `long g`, `short e` or `long e`";
}

/// A file format for arrays. It parses from `npy` or `mat`, in any case, with or without a dot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SaveFormat {
    /// NumPy's `.npy`, for `numpy.load`.
    #[default]
    Npy,
    /// MATLAB's `.mat` (level 5), for `load` in MATLAB and Octave. It holds less than 2 GiB.
    Mat,
}

impl FromStr for SaveFormat {
    type Err = ArrayError;

    fn from_str(text: &str) -> Result<Self, ArrayError> {
        parse::save_format(text).map_err(|_| ArrayError::Format(text.to_owned()))
    }
}
