//! A format, compiled into steps that write a record.

use std::fmt::{self, Write};

use gprint_wire::format::{self, Argument, Count, Piece, Placeholder, Style};
use gprint_wire::types::Scalar;

use super::arguments::{Arguments, Location, Operand};
use super::capped::{CUT_TEXT_MARK, Capped, MAX_TEXT_BYTES};
use super::fast::{Literal, Number};
use super::options::Options;
use super::spare::Spare;
use super::{arguments, digits, spare, styles};
use crate::value::{Folded, Type, Value, decode, string};

/// A format, checked against its arguments' types and ready to render.
#[derive(Debug)]
pub(crate) struct Template {
    pub(super) steps: Vec<Step>,
    pub(super) tail: Literal,
    /// Where the strings are that divide a record into segments (see `arguments`).
    pub(super) strings: Vec<Location>,
    /// Whether every argument that is used has a [`Operand::location`], so that none needs decoding.
    pub(super) flat: bool,
}

/// A placeholder and the text before it.
#[derive(Debug)]
pub(super) struct Step {
    pub(super) text: Literal,
    pub(super) shortcut: Option<Shortcut>,
    /// What writes the values that the shortcut leaves. A format of C or C++ has none.
    pub(super) by_std: Option<ByStd>,
}

/// A placeholder, as std's formatter writes it.
#[derive(Debug)]
pub(super) struct ByStd {
    operand: Operand,
    style: Style,
    options: Options,
    width: Option<Operand>,
    precision: Option<Operand>,
}

/// A fast path that writes most values of a placeholder without std's formatter.
#[derive(Debug)]
pub(super) enum Shortcut {
    Number(Number),
    /// A string as it is.
    Text(Location),
}

impl Template {
    /// Compiles a format for arguments of these types. `None` if the format is malformed, has an
    /// argument that is not an index, or asks of an argument what its type can't do.
    pub(crate) fn compile(format: &str, types: &[Type]) -> Option<Self> {
        let (operands, strings) = arguments::operands(types);
        let (mut steps, mut text) = (Vec::new(), String::new());
        for piece in format::parse(format) {
            match piece.ok()? {
                Piece::Text(more) => text.push_str(more),
                Piece::Placeholder(placeholder) => {
                    steps.push(Step::compile(&text, &placeholder, types, &operands)?);
                    text.clear();
                }
            }
        }
        let flat = (steps.iter())
            .flat_map(|step| &step.by_std)
            .flat_map(|step| [Some(step.operand), step.width, step.precision])
            .all(|operand| operand.is_none_or(|operand| operand.location.is_some()));
        let tail = Literal::new(&text);
        steps.shrink_to_fit();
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
                    segments: &[payload],
                    values: &[],
                },
                out,
            )
        } else {
            self.find_and_write(types, payload, out)
        };
        if done.is_none() {
            out.truncate(start);
        }
        done
    }

    /// Appends a line for each of `lanes` records, whose words are interleaved in `columns` as in a
    /// batch. It only serves short text around bare numbers, as most floods are, and is quicker than
    /// [`Template::render`] for each. Otherwise it returns `None`, and leaves `out` as it was.
    pub(crate) fn render_lines(
        &self,
        columns: &[u64],
        lanes: usize,
        out: &mut String,
    ) -> Option<()> {
        const MAX_WORDS: usize = 16;
        let is_bare = |step: &Step| {
            matches!(&step.shortcut, Some(Shortcut::Number(number)) if !number.has_width())
                && step.text.is_short()
        };
        (self.strings.is_empty() && self.tail.is_short() && self.steps.iter().all(is_bare))
            .then_some(())?;
        let mut record = [0; MAX_WORDS];
        let record = record.get_mut(..columns.len().checked_div(lanes)?)?;
        let size = lanes * (self.steps.len() + 1) * spare::SIZE;
        // SAFETY: the literals are whole strings, and the rest is ASCII.
        unsafe {
            Spare::append_up_to(size, out, |spare| {
                for lane in 0..lanes {
                    for (index, word) in record.iter_mut().enumerate() {
                        *word = columns[index * lanes + lane];
                    }
                    for step in &self.steps {
                        step.text.put(spare);
                        if let Some(Shortcut::Number(number)) = &step.shortcut {
                            number.put_bare(bytemuck::cast_slice(record), spare)?;
                        }
                    }
                    self.tail.put(spare);
                    spare.put(*b"\n", 1);
                }
                Some(())
            })
        }
    }

    fn find_and_write(&self, types: &[Type], payload: &[u8], out: &mut String) -> Option<()> {
        let segments = &arguments::segments(&self.strings, payload)?;
        let values = &if self.flat {
            Vec::new()
        } else {
            decode(types, payload)?
        };
        self.run(
            &Arguments {
                types,
                segments,
                values,
            },
            out,
        )
    }

    /// Appends the text of every step. It is inlined, so that the caller with a single segment pays
    /// nothing to look that up.
    #[inline(always)]
    fn run(&self, arguments: &Arguments<'_>, out: &mut String) -> Option<()> {
        let end = out.len() + MAX_TEXT_BYTES;
        for step in &self.steps {
            step.text.write(out);
            let done = match &step.shortcut {
                Some(Shortcut::Number(number)) => number.write(arguments.segments, out),
                Some(Shortcut::Text(location)) => whole_text(*location, arguments, out, end),
                None => None,
            };
            if done.is_none() && step.by_std.as_ref()?.write(arguments, out, end)?.is_err() {
                out.push_str(CUT_TEXT_MARK);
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
        operands: &[Operand],
    ) -> Option<Self> {
        let find = |argument| match argument {
            Argument::Index(index) => operands.get(index).copied(),
            Argument::Next | Argument::Name(_) => None,
        };
        let count = |count| match count {
            Some(Count::Argument(argument)) => find(argument)
                .filter(|operand| types[operand.index] == Type::Scalar(Scalar::U64))
                .map(Some),
            Some(Count::Literal(_)) | None => Some(None),
        };
        let (operand, style) = (find(placeholder.argument)?, placeholder.style);
        let (width, precision) = (count(placeholder.width)?, count(placeholder.precision)?);
        let options = Options::new(placeholder);
        let is_static = width.is_none() && precision.is_none();
        let shortcut = operand.location.filter(|_| is_static).and_then(|location| {
            match types[operand.index] {
                Type::Scalar(scalar) => {
                    Number::compile(scalar, location, style, &options).map(Shortcut::Number)
                }
                _ => (*placeholder == Placeholder::plain(placeholder.argument))
                    .then_some(Shortcut::Text(location)),
            }
        });
        styles::fits(style, &types[operand.index]).then(|| Self {
            text: Literal::new(text),
            shortcut,
            by_std: Some(ByStd {
                operand,
                style,
                options,
                width,
                precision,
            }),
        })
    }
}

impl ByStd {
    /// Writes the placeholder with std's formatter. `None` if the payload is damaged, and an error if
    /// the text reached `end`.
    #[inline(never)]
    fn write(
        &self,
        arguments: &Arguments<'_>,
        out: &mut String,
        end: usize,
    ) -> Option<fmt::Result> {
        // std panics at a count above 65535.
        let count = |operand: Operand| {
            let count = arguments.with(operand, Value::as_u64)??;
            Some(count.try_into().unwrap_or(u16::MAX))
        };
        let mut options = self.options;
        if let Some(operand) = self.width {
            options.width = Some(count(operand)?);
        }
        if let Some(operand) = self.precision {
            options.precision = Some(count(operand)?);
        }
        arguments.with(self.operand, |value| {
            styles::write(value, self.style, options, &mut Capped { out, end })
        })
    }
}

/// Appends a string, unless it is cut or damaged or the text has reached `end`.
#[inline(never)]
fn whole_text(
    location: Location,
    arguments: &Arguments<'_>,
    out: &mut String,
    end: usize,
) -> Option<()> {
    let (text, 0) = string(&mut location.bytes(arguments.segments)?)? else {
        return None;
    };
    Capped { out, end }
        .write_str(str::from_utf8(text).ok()?)
        .ok()
}

/// Appends `number` as `Display` does.
pub(crate) fn decimal(number: u32, out: &mut String) {
    let put = |spare: &mut Spare<'_>| {
        digits::decimal(number.into(), spare);
        Some(())
    };
    // SAFETY: digits are ASCII.
    unsafe { Spare::append(out, put) };
}

/// Appends the magnitude of a float of `bits` significant bits as `std::to_chars` does, if that has a
/// fast path.
pub(crate) fn cpp_shortest(value: f64, bits: u32, out: &mut String) -> Option<()> {
    let put =
        |spare: &mut Spare<'_>| digits::cpp_shortest(value, bits).map(|found| found.put(spare));
    // SAFETY: digits are ASCII.
    unsafe { Spare::append(out, put) }
}

/// Appends `value` as std's `dbg!` shows it, with long series of equal elements folded.
pub(crate) fn dbg(value: &Value, out: &mut String) {
    let end = out.len() + MAX_TEXT_BYTES;
    if write!(Capped { out, end }, "{:#?}", Folded(value)).is_err() {
        out.push_str(CUT_TEXT_MARK);
    }
}
