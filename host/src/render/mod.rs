//! From a site's format and a record's bytes to the text that `format!` would give.

mod digits;
mod fast;
mod foreign;
mod options;
mod styles;
#[cfg(test)]
mod tests;

use std::fmt::{self, Write};

use gprint_wire::format::{self, Argument, Count, Piece, Placeholder, Style};
use gprint_wire::types::Scalar;

use self::fast::{Literal, Number};
use self::options::Options;
use crate::cursor::Cursor;
use crate::types::Type;
use crate::value::{Folded, Value, decode, decode_scalar};

/// Where a message's text is cut. Widths and names multiply, so a small record could ask for any
/// amount.
const TEXT_LIMIT: usize = 64 << 20;
const TEXT_LIMIT_MARK: &str = "... <cut at 64 MiB of text>";

/// A format, checked against its arguments' types and ready to render.
#[derive(Debug)]
pub(crate) struct Template {
    steps: Vec<Step>,
    tail: Literal,
    /// Whether every argument that is printed has a [`Slot::fixed`], so that none needs decoding.
    flat: bool,
}

/// A placeholder and the text before it.
#[derive(Debug)]
struct Step {
    text: Literal,
    slot: Slot,
    number: Option<Number>,
    style: Style,
    options: Options,
    width: Option<Slot>,
    precision: Option<Slot>,
}

/// Where an argument is.
#[derive(Clone, Copy, Debug)]
struct Slot {
    index: usize,
    /// The type and offset of a scalar that lies at the same place in every record.
    fixed: Option<(Scalar, usize)>,
}

impl Template {
    /// `None` if the format is malformed, has an argument that is not an index, or asks of an
    /// argument what its type can't do.
    pub(crate) fn compile(format: &str, types: &[Type]) -> Option<Self> {
        let slots = Slot::all(types);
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
            .all(|slot| slot.is_none_or(|slot| slot.fixed.is_some()));
        let tail = Literal::new(&text);
        Some(Self { steps, tail, flat })
    }

    /// Appends a record's text. If the payload is damaged, returns `None` and leaves `out` as it
    /// was. `types` are those that the template was compiled for.
    #[inline]
    pub(crate) fn render(&self, types: &[Type], payload: &[u8], out: &mut String) -> Option<()> {
        let start = out.len();
        let done = match self.flat {
            true => self.run(payload, &[], out),
            false => self.run(payload, &decode(types, payload)?, out),
        };
        if done.is_none() {
            out.truncate(start);
        }
        done
    }

    fn run(&self, payload: &[u8], values: &[Value], out: &mut String) -> Option<()> {
        let limit = out.len() + TEXT_LIMIT;
        for step in &self.steps {
            step.text.write(out);
            if let Some(number) = &step.number
                && number.write(payload, out).is_some()
            {
                continue;
            }
            if step.write(payload, values, out, limit)?.is_err() {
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
        let number = (slot.fixed)
            .filter(|_| width.is_none() && precision.is_none())
            .and_then(|(scalar, offset)| Number::compile(scalar, offset, style, &options));
        styles::fits(style, &types[slot.index]).then(|| Self {
            text: Literal::new(text),
            slot,
            number,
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
        payload: &[u8],
        values: &[Value],
        out: &mut String,
        limit: usize,
    ) -> Option<fmt::Result> {
        // std panics at a count above 65535.
        let count = |slot: Slot| {
            let count = slot.with(payload, values, Value::as_u64)??;
            Some(count.try_into().unwrap_or(u16::MAX))
        };
        let mut options = self.options;
        if let Some(slot) = self.width {
            options.width = Some(count(slot)?);
        }
        if let Some(slot) = self.precision {
            options.precision = Some(count(slot)?);
        }
        self.slot.with(payload, values, |value| {
            styles::write(value, self.style, options, &mut Capped { out, limit })
        })
    }
}

impl Slot {
    fn all(types: &[Type]) -> Vec<Self> {
        let mut offset = Some(0);
        let slot = |(index, ty): (usize, &Type)| {
            let fixed = match ty {
                Type::Scalar(scalar) => offset.map(|offset| (*scalar, offset)),
                _ => None,
            };
            offset = offset.and_then(|offset| ty.size()?.checked_add(offset));
            Self { index, fixed }
        };
        types.iter().enumerate().map(slot).collect()
    }

    fn with<T>(self, payload: &[u8], values: &[Value], f: impl FnOnce(&Value) -> T) -> Option<T> {
        let Some((scalar, offset)) = self.fixed else {
            return values.get(self.index).map(f);
        };
        let mut bytes = Cursor::new(payload.get(offset..)?);
        Some(f(&decode_scalar(scalar, &mut bytes)?))
    }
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
