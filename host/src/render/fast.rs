//! Literal text and the common placeholders of numbers, without std's formatter.

use gprint_wire::format::{Align, Style};
use gprint_wire::types::Scalar;
use half::{bf16, f16};

use super::digits::{self, MAX_DECIMALS};
use super::options::Options;
use crate::cursor::Cursor;

/// Wider fields go through std, where the limit on a message's text applies.
const MAX_WIDTH: u16 = 256;
const SHORT: usize = 16;

/// Text between placeholders.
#[derive(Debug)]
pub(super) enum Literal {
    /// The bytes of a string, padded so that one move of fixed size copies them, and their number.
    Short([u8; SHORT], usize),
    Long(Box<str>),
}

impl Literal {
    pub(super) fn new(text: &str) -> Self {
        let mut padded = [0; SHORT];
        let Some(start) = padded.get_mut(..text.len()) else {
            return Self::Long(text.into());
        };
        start.copy_from_slice(text.as_bytes());
        Self::Short(padded, text.len())
    }

    #[inline]
    pub(super) fn write(&self, out: &mut String) {
        match self {
            // SAFETY: the first `len` bytes are the string that `new` was given, and only they stay.
            Self::Short(padded, len) => digits::put(unsafe { out.as_mut_vec() }, *padded, *len),
            Self::Long(text) => out.push_str(text),
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum Notation {
    Decimal,
    Hex {
        upper: bool,
        prefix: bool,
    },
    /// A float with this many decimals.
    Fixed(usize),
    /// The fewest digits that tell a float from its neighbours. `Debug` adds `.0` to a whole one.
    Shortest {
        point: bool,
    },
}

/// A placeholder for a number at a fixed offset.
#[derive(Debug)]
pub(super) struct Number {
    scalar: Scalar,
    offset: usize,
    notation: Notation,
    plus: bool,
    width: usize,
    fill: u8,
    /// `None` pads between the sign or `0x` and the digits.
    align: Option<Align>,
}

impl Number {
    /// `None` if this placeholder is left to std.
    pub(super) fn compile(
        scalar: Scalar,
        offset: usize,
        style: Style,
        options: &Options,
    ) -> Option<Self> {
        use Scalar::{Bf16, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
        let hex = |upper| Notation::Hex {
            upper,
            prefix: options.alternate,
        };
        let notation = match (scalar, style) {
            (U8 | U16 | U32 | U64 | I8 | I16 | I32 | I64, _) => match style {
                Style::Display | Style::Debug => Notation::Decimal,
                Style::LowerHex | Style::DebugLowerHex => hex(false),
                Style::UpperHex | Style::DebugUpperHex => hex(true),
                _ => return None,
            },
            (F16 | Bf16 | F32 | F64, Style::Display | Style::Debug) => {
                match options.precision.map(usize::from) {
                    Some(decimals @ 0..=MAX_DECIMALS) => Notation::Fixed(decimals),
                    Some(_) => return None,
                    None => Notation::Shortest {
                        point: style == Style::Debug,
                    },
                }
            }
            _ => return None,
        };
        let (fill, align) = match options.zero {
            true => ('0', None),
            false => (options.fill, options.align.or(Some(Align::Right))),
        };
        let width = options.width.unwrap_or(0);
        (fill.is_ascii() && width <= MAX_WIDTH).then_some(Self {
            scalar,
            offset,
            notation,
            plus: options.plus,
            width: width.into(),
            fill: fill as u8,
            align,
        })
    }

    /// `None`, with nothing written, if this value is left to std or the payload is too short.
    #[inline]
    pub(super) fn write(&self, payload: &[u8], out: &mut String) -> Option<()> {
        let mut bytes = Cursor::new(payload.get(self.offset..)?);
        // SAFETY: all that is written below is ASCII, `fill` included, and the bytes that `out`
        // already holds are left alone.
        let out = unsafe { out.as_mut_vec() };
        let start = out.len();
        let head = match self.notation {
            Notation::Decimal => {
                let value = self.integer(&mut bytes)?;
                let head = self.sign(value < 0, out);
                digits::decimal(value.unsigned_abs() as u64, out);
                head
            }
            Notation::Hex { upper, prefix } => {
                let bits = self.integer(&mut bytes)? as u64;
                self.sign(false, out);
                digits::put(out, *b"0x", if prefix { 2 } else { 0 });
                let head = out.len() - start;
                digits::hex(bits & u64::MAX >> (64 - 8 * self.scalar.size()), upper, out);
                head
            }
            Notation::Fixed(decimals) => {
                let value = self.float(&mut bytes)?;
                let rounded = digits::rounded(value, decimals)?;
                let head = self.sign(value.is_sign_negative(), out);
                rounded.write(out);
                head
            }
            Notation::Shortest { point } => {
                let value = self.float(&mut bytes)?;
                // `half` prints its types as `f32`.
                let mut shortest = match self.scalar {
                    Scalar::F64 => digits::shortest(value, f64::MANTISSA_DIGITS),
                    _ => digits::shortest(value, f32::MANTISSA_DIGITS),
                }?;
                shortest.decimals = shortest.decimals.max(point.into());
                let head = self.sign(value.is_sign_negative(), out);
                shortest.write(out);
                head
            }
        };
        if out.len() - start < self.width {
            self.pad(start, head, out);
        }
        Some(())
    }

    #[inline]
    fn integer(&self, bytes: &mut Cursor<'_>) -> Option<i128> {
        Some(match self.scalar {
            Scalar::U8 => bytes.u8()?.into(),
            Scalar::U16 => bytes.u16()?.into(),
            Scalar::U32 => bytes.u32()?.into(),
            Scalar::U64 => bytes.u64()?.into(),
            Scalar::I8 => bytes.u8()?.cast_signed().into(),
            Scalar::I16 => bytes.u16()?.cast_signed().into(),
            Scalar::I32 => bytes.u32()?.cast_signed().into(),
            Scalar::I64 => bytes.u64()?.cast_signed().into(),
            _ => return None,
        })
    }

    #[inline]
    fn float(&self, bytes: &mut Cursor<'_>) -> Option<f64> {
        Some(match self.scalar {
            Scalar::F32 => f32::from_bits(bytes.u32()?).into(),
            Scalar::F64 => f64::from_bits(bytes.u64()?),
            Scalar::F16 => f16::from_bits(bytes.u16()?).into(),
            Scalar::Bf16 => bf16::from_bits(bytes.u16()?).into(),
            _ => return None,
        })
    }

    /// Returns the sign's length. It doesn't branch, as the signs of data are hard to predict.
    #[inline]
    fn sign(&self, negative: bool, out: &mut Vec<u8>) -> usize {
        let len = usize::from(negative | self.plus);
        digits::put(out, [if negative { b'-' } else { b'+' }], len);
        len
    }

    /// Widens the number at `start`, whose first `head` bytes precede its digits.
    fn pad(&self, start: usize, head: usize, out: &mut Vec<u8>) {
        let end = out.len();
        let padding = self.width - (end - start);
        let (at, before) = match self.align {
            None => (start + head, padding),
            Some(Align::Left) => (start, 0),
            Some(Align::Center) => (start, padding / 2),
            Some(Align::Right) => (start, padding),
        };
        out.resize(end + padding, self.fill);
        out.copy_within(at..end, at + before);
        out[at..at + before].fill(self.fill);
    }
}
