//! `Display` for a type whose descriptor gives it a format.

use std::fmt::{self, Formatter, Write};

use gprint_wire::format::{self, Argument, Count, Piece};

use super::capped::Capped;
use super::options::Options;
use super::styles;
use crate::value::{Struct, Value};

/// The most text that is padded as a whole. It is only ever the message of one of core's errors.
const MAX_PADDED_BYTES: usize = 1 << 10;

/// Writes the fields by `format`. As with `write!`, the options of `out` have no effect.
pub(super) fn write(format: &str, value: &Struct, out: &mut dyn Write) -> fmt::Result {
    let field = |argument| match argument {
        Argument::Index(index) => value.values().get(index),
        Argument::Next | Argument::Name(_) => None,
    };
    let count = |count| match count? {
        Count::Literal(count) => Some(count),
        Count::Argument(argument) => (field(argument).and_then(Value::as_u64))
            .map(|count| count.try_into().unwrap_or(u16::MAX)),
    };
    format::parse(format).try_for_each(|piece| match piece.map_err(|_| fmt::Error)? {
        Piece::Text(text) => out.write_str(text),
        Piece::Placeholder(placeholder) => {
            let options = Options {
                width: count(placeholder.width),
                precision: count(placeholder.precision),
                ..Options::new(&placeholder)
            };
            let field = field(placeholder.argument).ok_or(fmt::Error)?;
            styles::write(field, placeholder.style, options, &mut AsText(out))
        }
    })
}

/// Writes the fields by `format`, and applies the options to that text as to a string.
pub(super) fn pad(format: &str, value: &Struct, f: &mut Formatter<'_>) -> fmt::Result {
    let (out, end) = (&mut String::new(), MAX_PADDED_BYTES);
    write(format, value, &mut Capped { out, end })?;
    f.pad(out)
}

/// Passes single characters on as strings, so that an outer placeholder doesn't take one for its fill.
struct AsText<'a>(&'a mut dyn Write);

impl Write for AsText<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.write_str(text)
    }
}
