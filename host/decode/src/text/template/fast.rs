//! Literal text and the common placeholders, without std's formatter.

use gprint_wire::format::{Align, Style};
use gprint_wire::types::Scalar;
use half::{bf16, f16};

use super::arguments::Location;
use super::digits::{self, MAX_DECIMALS, MAX_DIGITS, Ties};
use super::options::Options;
use super::spare::Spare;

use crate::util::ByteReader;

/// How a fast path writes a value.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Form {
    /// A string as it is.
    Text,
    Decimal,
    /// The bits, in lower case. With `true`, after `0x`.
    LowerHex(bool),
    UpperHex,
    /// `%f`, `%e` and `%g`, with their precision.
    Fixed(usize),
    Scientific(usize),
    General(usize),
    /// `{}` of a float in C++.
    Shortest,
}

/// Wider fields go through std, where the end on a message's text applies.
const MAX_WIDTH: u16 = 256;
const SHORT: usize = 16;

/// Text between placeholders.
#[derive(Debug)]
pub(super) struct Literal {
    /// The text, if it is too long for `short`.
    long: Option<Box<str>>,
    /// Otherwise the text is the first `len` of these bytes.
    short: [u8; SHORT],
    len: u8,
}

impl Literal {
    pub(super) fn new(text: &str) -> Self {
        let long = (text.len() > SHORT).then(|| text.into());
        let len = if long.is_some() { 0 } else { text.len() };
        let mut short = [0; SHORT];
        short[..len].copy_from_slice(&text.as_bytes()[..len]);
        let len = len as u8;
        Self { long, short, len }
    }

    pub(super) fn is_short(&self) -> bool {
        self.long.is_none()
    }

    /// Puts the text, which [`is_short`](Self::is_short).
    #[inline(always)]
    pub(super) fn put(&self, spare: &mut Spare<'_>) {
        spare.put(self.short, self.len.into());
    }

    #[inline(always)]
    pub(super) fn write(&self, out: &mut String) {
        if let Some(text) = &self.long {
            out.push_str(text);
        } else if self.len > 0 {
            let put = |spare: &mut Spare<'_>| {
                self.put(spare);
                Some(())
            };
            // SAFETY: these bytes are the string that `new` was given.
            unsafe { Spare::append(out, put) };
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum Notation {
    Integer {
        signed: bool,
        hex: Option<Hex>,
    },
    /// Without `decimals`, the fewest that tell a float from its neighbours. `Debug` then adds `.0`
    /// to a whole number.
    Float {
        decimals: Option<u8>,
        debug: bool,
    },
    /// C++'s fewest digits, where it writes them with no exponent.
    CppShortest,
    /// `%g` with this many digits, where it has no exponent.
    General(u8),
    /// `%e` with this many decimals.
    Scientific(u8),
}

#[derive(Clone, Copy, Debug)]
struct Hex {
    upper: bool,
    prefix: bool,
}

/// A placeholder for a number.
#[derive(Debug)]
pub(super) struct Number {
    scalar: Scalar,
    size: usize,
    location: Location,
    notation: Notation,
    plus: bool,
    width: usize,
    /// ASCII.
    fill: u8,
    /// `None` pads between the sign or `0x` and the digits.
    align: Option<Align>,
}

impl Number {
    /// `None` if this placeholder is left to std.
    pub(super) fn compile(
        scalar: Scalar,
        location: Location,
        style: Style,
        options: &Options,
    ) -> Option<Self> {
        use Scalar::{Bf16, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
        let prefix = options.alternate;
        let notation = match (scalar, style) {
            (U8 | U16 | U32 | U64 | I8 | I16 | I32 | I64, _) => Notation::Integer {
                signed: matches!(scalar, I8 | I16 | I32 | I64),
                hex: match style {
                    Style::Display | Style::Debug => None,
                    Style::LowerHex | Style::DebugLowerHex => Some(Hex {
                        upper: false,
                        prefix,
                    }),
                    Style::UpperHex | Style::DebugUpperHex => Some(Hex {
                        upper: true,
                        prefix,
                    }),
                    _ => return None,
                },
            },
            (F16 | Bf16 | F32 | F64, Style::Display | Style::Debug) => Notation::Float {
                decimals: match options.precision.map(usize::from) {
                    Some(decimals @ 0..=MAX_DECIMALS) => Some(decimals as u8),
                    Some(_) => return None,
                    None => None,
                },
                debug: style == Style::Debug,
            },
            _ => return None,
        };
        let (fill, align) = match options.zero {
            true => ('0', None),
            false => (options.fill, options.align.or(Some(Align::Right))),
        };
        let width = options.width.unwrap_or(0);
        (fill.is_ascii() && width <= MAX_WIDTH).then_some(Self {
            scalar,
            size: scalar.size(),
            location,
            notation,
            plus: options.plus,
            width: width.into(),
            fill: fill as u8,
            align,
        })
    }

    /// The same placeholder for a float, in one of the forms that only C and C++ have.
    pub(super) fn in_form(self, form: Form) -> Option<Self> {
        let notation = match form {
            Form::Shortest => Notation::CppShortest,
            Form::General(digits @ ..=MAX_DIGITS) => Notation::General(digits.max(1) as u8),
            Form::Scientific(decimals @ ..MAX_DIGITS) => Notation::Scientific(decimals as u8),
            Form::General(_) | Form::Scientific(_) => return None,
            _ => self.notation,
        };
        Some(Self { notation, ..self })
    }

    /// `None`, with nothing written, if this value is left to std or the payload is too short.
    #[inline(always)]
    pub(super) fn write(&self, segments: &[&[u8]], out: &mut String) -> Option<()> {
        let bytes = self.location.bytes(segments)?;
        // SAFETY: signs, prefixes and digits are ASCII.
        let (head, len) = unsafe {
            Spare::append(
                out,
                #[inline(always)]
                |spare| Some((self.put(bytes, spare)?, spare.len())),
            )
        }?;
        if len < self.width {
            self.pad(head, len, out);
        }
        Some(())
    }

    pub(super) fn has_width(&self) -> bool {
        self.width > 0
    }

    /// As [`Number::write`], for a number with no width in a record with no string.
    #[inline(always)]
    pub(super) fn put_bare(&self, payload: &[u8], spare: &mut Spare<'_>) -> Option<()> {
        self.put(self.location.bytes(&[payload])?, spare).map(drop)
    }

    /// Returns how many bytes precede the digits.
    #[inline(always)]
    fn put(&self, bytes: ByteReader<'_>, spare: &mut Spare<'_>) -> Option<usize> {
        let head;
        match self.notation {
            Notation::Integer { signed, hex: None } => {
                let (bits, unused) = (self.bits(bytes)?, 64 - 8 * self.size);
                let extended = (bits << unused).cast_signed() >> unused;
                head = self.sign(signed && extended < 0, spare);
                digits::decimal(
                    if signed {
                        extended.unsigned_abs()
                    } else {
                        bits
                    },
                    spare,
                );
            }
            Notation::Integer { hex: Some(hex), .. } => {
                self.sign(false, spare);
                spare.put(*b"0x", if hex.prefix { 2 } else { 0 });
                head = spare.len();
                digits::hex(self.bits(bytes)?, hex.upper, spare);
            }
            Notation::Float { decimals, debug } => {
                let value = self.float(bytes)?;
                head = self.sign(value.is_sign_negative(), spare);
                let decimal = match decimals {
                    Some(decimals) => digits::rounded(value, decimals.into()),
                    None => digits::shortest(value, self.mantissa_bits(), debug, Ties::Up),
                };
                decimal?.put(spare);
            }
            _ => head = self.put_c_float(self.float(bytes)?, spare)?,
        }
        Some(head)
    }

    #[inline(never)]
    fn put_c_float(&self, value: f64, spare: &mut Spare<'_>) -> Option<usize> {
        let head = self.sign(value.is_sign_negative(), spare);
        match self.notation {
            Notation::General(count) => digits::general(value, count.into())?.put(spare),
            Notation::Scientific(decimals) => digits::scientific(value, decimals.into(), spare)?,
            _ => digits::cpp_shortest(value, self.mantissa_bits())?.put(spare),
        }
        Some(head)
    }

    /// `half` prints its types as `f32`.
    fn mantissa_bits(&self) -> u32 {
        match self.size {
            8 => f64::MANTISSA_DIGITS,
            _ => f32::MANTISSA_DIGITS,
        }
    }

    #[inline(always)]
    fn bits(&self, mut bytes: ByteReader<'_>) -> Option<u64> {
        match self.size {
            4 => bytes.u32().map(u64::from),
            8 => bytes.u64(),
            2 => bytes.u16().map(u64::from),
            _ => bytes.u8().map(u64::from),
        }
    }

    #[inline(always)]
    fn float(&self, mut bytes: ByteReader<'_>) -> Option<f64> {
        Some(match self.scalar {
            Scalar::F32 => f32::from_bits(bytes.u32()?).into(),
            Scalar::F64 => f64::from_bits(bytes.u64()?),
            Scalar::F16 => f16::from_bits(bytes.u16()?).into(),
            _ => bf16::from_bits(bytes.u16()?).into(),
        })
    }

    /// Returns the sign's length. It doesn't branch, as the signs of data are hard to predict.
    #[inline(always)]
    fn sign(&self, negative: bool, spare: &mut Spare<'_>) -> usize {
        let len = usize::from(negative | self.plus);
        spare.put([if negative { b'-' } else { b'+' }], len);
        len
    }

    /// Widens the number of `len` bytes that ends `out`. Its first `head` bytes precede its digits.
    fn pad(&self, head: usize, len: usize, out: &mut String) {
        let (start, end, padding) = (out.len() - len, out.len(), self.width - len);
        let (at, before) = match self.align {
            None => (start + head, padding),
            Some(Align::Left) => (start, 0),
            Some(Align::Center) => (start, padding / 2),
            Some(Align::Right) => (start, padding),
        };
        // SAFETY: only the number's bytes move, and they and `fill` are ASCII.
        let out = unsafe { out.as_mut_vec() };
        out.resize(end + padding, self.fill);
        out.copy_within(at..end, at + before);
        out[at..at + before].fill(self.fill);
    }
}
