//! `gfprintf!`: C's conversions, applied to arrays by MATLAB's rules.

mod field;
#[cfg(test)]
mod tests;
mod values;

use gprint_wire::cformat::{self, Conversion, Count, Dialect, MAX_COUNT};

use super::field::Field;
use crate::value::Type;
use values::{Take, Value, Values};

/// The most text of one call. A format repeats, so a small record can ask for any amount.
const MAX_TEXT_BYTES: usize = 256 << 20;
const CUT_NOTICE: &str = "\n<gfprintf! text cut at 256 MiB: print a part, or use gsave!>\n";

#[derive(Clone, Debug)]
enum Piece {
    Text(String),
    Conversion(Conversion),
}

/// A parsed format.
#[derive(Clone, Debug)]
pub(crate) struct Program {
    pieces: Vec<Piece>,
    /// For each value that one pass over the format uses, how much of an argument it takes.
    takes: Vec<Take>,
}

impl Program {
    /// Parses a format. `None` if the format is wrong, or an argument is no number, text or array.
    pub(crate) fn compile(format: &str, types: &[Type]) -> Option<Self> {
        types.iter().try_for_each(|ty| values::leaf(ty).map(drop))?;
        let mut program = Self {
            pieces: Vec::new(),
            takes: Vec::new(),
        };
        for piece in cformat::parse(format, Dialect::Matlab) {
            let piece = match piece.ok()? {
                cformat::Piece::Text(text) => Piece::Text(text.to_owned()),
                cformat::Piece::Conversion(conversion) => {
                    for count in [conversion.width, conversion.precision] {
                        if let Some(Count::Value(index)) = count {
                            program.need(index, Take::One);
                        }
                    }
                    let take = if conversion.letter == 's' {
                        Take::Series
                    } else {
                        Take::One
                    };
                    program.need(conversion.value, take);
                    Piece::Conversion(conversion)
                }
            };
            program.pieces.push(piece);
        }
        Some(program)
    }

    fn need(&mut self, index: usize, take: Take) {
        self.takes
            .resize(self.takes.len().max(index + 1), Take::Skipped);
        self.takes[index] = self.takes[index].max(take);
    }

    /// Appends a record's text. `None`, with nothing appended, if the payload is damaged.
    pub(crate) fn render(&self, types: &[Type], payload: &[u8], out: &mut String) -> Option<()> {
        self.render_within(MAX_TEXT_BYTES, Values::decode(types, payload)?, out);
        Some(())
    }

    fn render_within(&self, mut budget: usize, mut values: Values<'_>, out: &mut String) {
        let mut pass = Vec::new();
        loop {
            pass.clear();
            pass.extend(self.takes.iter().map_while(|&take| values.take(take)));
            for piece in &self.pieces {
                let start = out.len();
                match piece {
                    Piece::Text(text) => out.push_str(text),
                    Piece::Conversion(conversion) => match resolve(conversion, &pass) {
                        Some((field, value)) => field.write(value, out),
                        None => return,
                    },
                }
                // A piece that prints nothing counts too, so that time is bounded as well.
                match budget.checked_sub((out.len() - start).max(1)) {
                    Some(left) => budget = left,
                    None => return out.push_str(CUT_NOTICE),
                }
            }
            if values.is_empty() || self.takes.is_empty() {
                return;
            }
        }
    }
}

/// A conversion's field, with any `*` filled in, and its value. `None` if the values have run out.
fn resolve<'a>(conversion: &Conversion, pass: &'a [Value]) -> Option<(Field, &'a Value)> {
    let count = |count| match count {
        None => Some(None),
        Some(Count::Literal(count)) => Some(Some(isize::try_from(count).ok()?)),
        Some(Count::Value(index)) => {
            let (number, limit) = (pass.get(index)?.number(), f64::from(MAX_COUNT));
            Some(number.map(|number| number.to_f64().clamp(-limit, limit) as isize))
        }
    };
    let width = count(conversion.width)?.unwrap_or(0);
    let field = Field::new(conversion, width, count(conversion.precision)?);
    Some((field, pass.get(conversion.value)?))
}
