//! Options, and the forms in which people type them.

mod focus;
pub mod parse;
mod sites;

use std::str::FromStr;

use crate::text::DispFormat;
use crate::value::ArrayError;

pub use focus::Focus;
pub use parse::ParseError;
pub use sites::Sites;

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

impl FromStr for Order {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let choices = [("arrival", Self::Arrival), ("thread", Self::Thread)];
        parse::word(text, &choices, "`arrival` or `thread`")
    }
}

impl FromStr for DispFormat {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let choices = [
            ("short", Self::Short),
            ("long", Self::Long),
            ("shortg", Self::ShortG),
            ("longg", Self::LongG),
            ("shorte", Self::ShortE),
            ("longe", Self::LongE),
        ];
        let expected = "`short`, `long`, `short g`, `long g`, `short e` or `long e`";
        parse::word(text, &choices, expected)
    }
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

impl SaveFormat {
    /// As `from_str`, with the error of a setting.
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        parse::word(
            text,
            &[("npy", Self::Npy), ("mat", Self::Mat)],
            "`npy` or `mat`",
        )
    }
}

impl FromStr for SaveFormat {
    type Err = ArrayError;

    fn from_str(text: &str) -> Result<Self, ArrayError> {
        Self::parse(text).map_err(|_| ArrayError::Format(text.to_owned()))
    }
}
