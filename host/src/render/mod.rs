//! From a site's format and a record's bytes to the text that `format!` would give.

mod digits;
mod fast;
mod foreign;
mod options;
mod room;
mod slot;
mod styles;
#[cfg(test)]
mod tests;

use std::fmt::{self, Write};

use gprint_wire::format::{self, Argument, Count, Piece, Placeholder, Style};
use gprint_wire::types::Scalar;

use self::fast::{Literal, Number};
use self::options::Options;
use self::room::Room;
use self::slot::{Arguments, Place, Slot};
use crate::types::Type;
use crate::value::{Folded, Value, decode, string};

/// Where a message's text is cut. Widths and names multiply, so a small record could ask for any
/// amount.
const TEXT_LIMIT: usize = 64 << 20;
const TEXT_LIMIT_MARK: &str = "... <cut at 64 MiB of text>";

/// A format, checked against its arguments' types and ready to render.
#[derive(Debug)]
pub(crate) struct Template {
    steps: Vec<Step>,
    tail: Literal,
    /// The strings that part a record into stretches.
    strings: Vec<Place>,
    /// Whether every argument that is used has a [`Slot::place`], so that none needs decoding.
    flat: bool,
}

/// A placeholder and the text before it.
#[derive(Debug)]
struct Step {
    text: Literal,
    slot: Slot,
    shortcut: Option<Shortcut>,
    style: Style,
    options: Options,
    width: Option<Slot>,
    precision: Option<Slot>,
}

/// A way around std's formatter, which serves most values of its placeholder.
#[derive(Debug)]
enum Shortcut {
    Number(Number),
    /// A string as it is.
    Text(Place),
}

impl Template {
    /// `None` if the format is malformed, has an argument that is not an index, or asks of an
    /// argument what its type can't do.
    pub(crate) fn compile(format: &str, types: &[Type]) -> Option<Self> {
        let (slots, strings) = slot::slots(types);
        let (mut steps, mut text) = (Vec::new(), String::new());
        for piece in format::parse(format) {
            match piece.ok()? {
                Piece::Text(more) => text.push_str(more),
                Piece::Placeholder(placeholder) => {
                    steps.push(Step::compile(&text, &placeholder, types, &slots)?);
                    text.clear();
                }
            }
        }
        let flat = (steps.iter())
            .flat_map(|step| [Some(step.slot), step.width, step.precision])
            .all(|slot| slot.is_none_or(|slot| slot.place.is_some()));
        let tail = Literal::new(&text);
        Some(Self {
            steps,
            tail,
            strings,
            flat,
        })
    }

    /// Appends a record's text. If the payload is damaged, returns `None` and leaves `out` as it
    /// was. `types` are those that the template was compiled for.
    #[inline]
    pub(crate) fn render(&self, types: &[Type], payload: &[u8], out: &mut String) -> Option<()> {
        let start = out.len();
        let done = if self.flat && self.strings.is_empty() {
            self.run(
                &Arguments {
                    types,
                    stretches: &[payload],
                    values: &[],
                },
                out,
            )
        } else {
            self.find_and_run(types, payload, out)
        };
        if done.is_none() {
            out.truncate(start);
        }
        done
    }

    fn find_and_run(&self, types: &[Type], payload: &[u8], out: &mut String) -> Option<()> {
        let stretches = &slot::stretches(&self.strings, payload)?;
        let values = &if self.flat {
            Vec::new()
        } else {
            decode(types, payload)?
        };
        self.run(
            &Arguments {
                types,
                stretches,
                values,
            },
            out,
        )
    }

    /// Inlined, so that the caller with a single stretch pays nothing to look it up.
    #[inline(always)]
    fn run(&self, arguments: &Arguments<'_>, out: &mut String) -> Option<()> {
        let limit = out.len() + TEXT_LIMIT;
        for step in &self.steps {
            step.text.write(out);
            let done = match &step.shortcut {
                Some(Shortcut::Number(number)) => number.write(arguments.stretches, out),
                Some(Shortcut::Text(place)) => whole_text(*place, arguments, out, limit),
                None => None,
            };
            if done.is_none() && step.write(arguments, out, limit)?.is_err() {
                out.push_str(TEXT_LIMIT_MARK);
                return Some(());
            }
        }
        self.tail.write(out);
        Some(())
    }
}

impl Step {
    fn compile(
        text: &str,
        placeholder: &Placeholder<'_>,
        types: &[Type],
        slots: &[Slot],
    ) -> Option<Self> {
        let find = |argument| match argument {
            Argument::Index(index) => slots.get(index).copied(),
            Argument::Next | Argument::Name(_) => None,
        };
        let count = |count| match count {
            Some(Count::Argument(argument)) => find(argument)
                .filter(|slot| types[slot.index] == Type::Scalar(Scalar::U64))
                .map(Some),
            Some(Count::Literal(_)) | None => Some(None),
        };
        let (slot, style) = (find(placeholder.argument)?, placeholder.style);
        let (width, precision) = (count(placeholder.width)?, count(placeholder.precision)?);
        let options = Options::new(placeholder);
        let is_static = width.is_none() && precision.is_none();
        let shortcut = slot
            .place
            .filter(|_| is_static)
            .and_then(|place| match types[slot.index] {
                Type::Scalar(scalar) => {
                    Number::compile(scalar, place, style, &options).map(Shortcut::Number)
                }
                _ => (*placeholder == Placeholder::plain(placeholder.argument))
                    .then_some(Shortcut::Text(place)),
            });
        styles::fits(style, &types[slot.index]).then(|| Self {
            text: Literal::new(text),
            slot,
            shortcut,
            style,
            options,
            width,
            precision,
        })
    }

    /// Formats through std. The error is that the text reached `limit`.
    #[inline(never)]
    fn write(
        &self,
        arguments: &Arguments<'_>,
        out: &mut String,
        limit: usize,
    ) -> Option<fmt::Result> {
        // std panics at a count above 65535.
        let count = |slot: Slot| {
            let count = arguments.with(slot, Value::as_u64)??;
            Some(count.try_into().unwrap_or(u16::MAX))
        };
        let mut options = self.options;
        if let Some(slot) = self.width {
            options.width = Some(count(slot)?);
        }
        if let Some(slot) = self.precision {
            options.precision = Some(count(slot)?);
        }
        arguments.with(self.slot, |value| {
            styles::write(value, self.style, options, &mut Capped { out, limit })
        })
    }
}

/// Appends a string, unless it is cut or damaged or the text has reached `limit`.
#[inline(never)]
fn whole_text(
    place: Place,
    arguments: &Arguments<'_>,
    out: &mut String,
    limit: usize,
) -> Option<()> {
    let (text, 0) = string(&mut place.bytes(arguments.stretches)?)? else {
        return None;
    };
    Capped { out, limit }
        .write_str(str::from_utf8(text).ok()?)
        .ok()
}

/// Appends `number` as `Display` does.
pub(crate) fn decimal(number: u32, out: &mut String) {
    let put = |room: &mut Room<'_>| {
        digits::decimal(number.into(), room);
        Some(())
    };
    // SAFETY: digits are ASCII.
    unsafe { Room::append(out, put) };
}

/// Appends `value` as std's `dbg!` shows it, with long runs of equal elements folded.
pub(crate) fn dbg(value: &Value, out: &mut String) {
    let limit = out.len() + TEXT_LIMIT;
    if write!(Capped { out, limit }, "{:#?}", Folded(value)).is_err() {
        out.push_str(TEXT_LIMIT_MARK);
    }
}

/// Fails once the string has reached `limit`.
struct Capped<'a> {
    out: &'a mut String,
    limit: usize,
}

impl Write for Capped<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.out.len() >= self.limit {
            return Err(fmt::Error);
        }
        self.out.write_str(text)
    }
}
