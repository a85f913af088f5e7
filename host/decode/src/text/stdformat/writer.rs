//! Writes the values that have no parts, and pads every field.

use std::iter::repeat_n;

use gprint_wire::cformat::MAX_COUNT;
use gprint_wire::format::Align;

use super::spec::{Count, Spec};
use super::{number, unicode};
use crate::text::leaf::{Integer, Leaf};
use crate::text::template::{CUT_TEXT_MARK, MAX_TEXT_BYTES};
use crate::util::ByteReader;
use crate::value::{CStr, Missing, Type};

/// Why a record's text ends early.
pub(super) enum Stop {
    Damaged,
    TextLimit,
}

pub(super) type Written = Result<(), Stop>;

/// The text of one record so far.
pub(super) struct Writer<'a> {
    /// Where nested widths and precisions come from.
    arguments: &'a [(&'a Type, ByteReader<'a>)],
    /// Not yet text: several `char`s may make one character.
    pub(super) bytes: Vec<u8>,
    /// The number that is being written.
    number: String,
}

impl<'a> Writer<'a> {
    /// A writer that goes on from `bytes`.
    pub(super) fn new(arguments: &'a [(&'a Type, ByteReader<'a>)], bytes: Vec<u8>) -> Self {
        Self {
            arguments,
            bytes,
            number: String::new(),
        }
    }

    /// Appends what `write` writes. `None`, with nothing appended, if the record is damaged.
    pub(super) fn append(
        arguments: &'a [(&'a Type, ByteReader<'a>)],
        out: &mut String,
        write: impl FnOnce(&mut Self) -> Written,
    ) -> Option<()> {
        let mut writer = Self::new(arguments, Vec::with_capacity(128));
        match write(&mut writer) {
            Ok(()) => {}
            Err(Stop::TextLimit) => writer.push(CUT_TEXT_MARK),
            Err(Stop::Damaged) => return None,
        }
        out.push_str(&String::from_utf8_lossy(&writer.bytes));
        Some(())
    }

    pub(super) fn push(&mut self, text: &str) {
        self.bytes.extend(text.as_bytes());
    }

    pub(super) fn check_length(&self) -> Written {
        if self.bytes.len() < MAX_TEXT_BYTES {
            Ok(())
        } else {
            Err(Stop::TextLimit)
        }
    }

    /// Says how much of a string or range was not sent.
    pub(super) fn mark_cut(&mut self, missing: u64, unit: &'static str) {
        if missing > 0 {
            self.push(&format!("{:?}", Missing(missing, unit)));
        }
    }

    /// A width or precision of at most `most`. Where `std::format` would throw, this says why, and
    /// the value is written without it.
    fn count(&mut self, count: Option<Count>, most: usize) -> Result<Option<usize>, Stop> {
        let (ty, mut bytes) = match count {
            None => return Ok(None),
            Some(Count::Literal(count)) => return Ok(Some(count)),
            Some(Count::Argument(index)) => self.arguments[index],
        };
        let given = Leaf::read(ty, &mut bytes)
            .and_then(Leaf::integer)
            .ok_or(Stop::Damaged)?
            .count();
        let count = usize::try_from(given).ok().filter(|count| *count <= most);
        if count.is_none() {
            self.push(&format!(
                "<gprint: a width or precision of {given} is outside 0 to {MAX_COUNT}>"
            ));
        }
        Ok(count)
    }

    pub(super) fn width(&mut self, spec: &Spec) -> Result<usize, Stop> {
        Ok(self.count(spec.width, MAX_COUNT.into())?.unwrap_or(0))
    }

    /// Fills the text from `start` on to `width` columns.
    pub(super) fn pad(&mut self, start: usize, width: usize, spec: &Spec, default: Align) {
        if width == 0 {
            return;
        }
        let padding = width - unicode::prefix(&self.bytes[start..], width).1.min(width);
        let before = match spec.align.unwrap_or(default) {
            Align::Left => 0,
            Align::Center => padding / 2,
            Align::Right => padding,
        };
        let mut buffer = [0; 4];
        let fill = spec.fill.encode_utf8(&mut buffer).as_bytes();
        self.bytes.splice(start..start, fill.repeat(before));
        self.bytes.extend(fill.repeat(padding - before));
    }

    pub(super) fn leaf(&mut self, leaf: Leaf<'_>, spec: &Spec) -> Written {
        let as_number = matches!(spec.letter, Some('b' | 'B' | 'd' | 'o' | 'x' | 'X'));
        match leaf {
            Leaf::Text(CStr::Bytes(text, missing)) => {
                self.text(text, missing, spec.debug.then_some('"'), spec)
            }
            Leaf::Text(CStr::Unread(0)) => self.text(CStr::NULL.as_bytes(), 0, None, spec),
            Leaf::Pointer(address) | Leaf::Text(CStr::Unread(address)) => {
                let letter = Some(if spec.letter == Some('P') { 'X' } else { 'x' });
                let spec = Spec {
                    letter,
                    alternate: true,
                    ..spec.clone()
                };
                self.integer(Integer::new(address.into(), 64), &spec)
            }
            Leaf::Single(value) => self.float(value.into(), true, spec),
            Leaf::Double(value) => self.float(value, false, spec),
            Leaf::Byte(byte) if as_number => self.integer(Integer::new(byte.into(), 8), spec),
            Leaf::Integer(integer) => self.integer(integer, spec),
            _ if as_number => self.integer(leaf.integer().ok_or(Stop::Damaged)?, spec),
            Leaf::Bool(flag) => self.text(if flag { b"true" } else { b"false" }, 0, None, spec),
            Leaf::Byte(byte) => self.text(&[byte], 0, spec.debug.then_some('\''), spec),
            Leaf::Wide(code) => {
                let mut buffer = [0; 4];
                let code = char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER);
                self.text(
                    code.encode_utf8(&mut buffer).as_bytes(),
                    0,
                    spec.debug.then_some('\''),
                    spec,
                )
            }
            Leaf::Enumerator(name, _) => self.text(name.as_bytes(), 0, None, spec),
        }
    }

    /// Writes text of which `missing` more bytes were not sent. With a `quote`, it is escaped.
    pub(super) fn text(
        &mut self,
        text: &[u8],
        mut missing: u64,
        quote: Option<char>,
        spec: &Spec,
    ) -> Written {
        let (width, precision) = (self.width(spec)?, self.count(spec.precision, usize::MAX)?);
        let start = self.bytes.len();
        match quote {
            Some(quote) => self.bytes.extend(unicode::escaped(text, quote).as_bytes()),
            None => self.bytes.extend(text),
        }
        if let Some(precision) = precision {
            let end = start + unicode::prefix(&self.bytes[start..], precision).0;
            if end < self.bytes.len() {
                missing = 0;
            }
            self.bytes.truncate(end);
        }
        self.pad(start, width, spec, Align::Left);
        self.mark_cut(missing, "byte");
        Ok(())
    }

    fn integer(&mut self, integer: Integer, spec: &Spec) -> Written {
        let width = self.width(spec)?;
        if spec.letter == Some('c') {
            if (-128..256).contains(&integer.count()) {
                self.bytes.push(integer.pattern as u8);
                self.pad(self.bytes.len() - 1, width, spec, Align::Left);
                return Ok(());
            }
            self.push("<gprint: no char has this code>");
        }
        self.number.clear();
        let head = number::integer(integer, spec, &mut self.number);
        self.put_number(Some(head), width, spec);
        Ok(())
    }

    fn float(&mut self, value: f64, single: bool, spec: &Spec) -> Written {
        let (width, precision) = (
            self.width(spec)?,
            self.count(spec.precision, MAX_COUNT.into())?,
        );
        self.number.clear();
        let head = number::float(value, single, precision, spec, &mut self.number);
        self.put_number(value.is_finite().then_some(head), width, spec);
        Ok(())
    }

    /// Appends `number`, which may be padded with zeros after its first `head` bytes.
    fn put_number(&mut self, head: Option<usize>, width: usize, spec: &Spec) {
        let start = self.bytes.len();
        self.bytes.extend(self.number.as_bytes());
        match head.filter(|_| spec.zero && spec.align.is_none()) {
            Some(head) => {
                let zeros = repeat_n(b'0', width.saturating_sub(self.number.len()));
                self.bytes.splice(start + head..start + head, zeros);
            }
            None => self.pad(start, width, spec, Align::Right),
        }
    }
}
