//! Formats one value by one conversion, such as `%8.3f`.

use std::fmt::Write;
use std::iter;

use gprint_wire::cformat::{Flags, Length};

use super::float;
use super::values::Value;
use crate::value::Number;

/// A conversion whose width and precision are known.
#[derive(Clone, Copy)]
pub(super) struct Field {
    pub(super) flags: Flags,
    pub(super) width: usize,
    pub(super) precision: Option<usize>,
    pub(super) length: Length,
    pub(super) letter: char,
}

const TWO_TO_63: f64 = (1u64 << 63) as f64;

impl Field {
    pub(super) fn write(self, value: &Value, out: &mut String) {
        let mut buffer = [0; 4];
        match (self.letter, value, value.number()) {
            (_, Value::Notice(notice), _) => out.push_str(notice),
            (_, _, None) => self.pad(out, out.len(), "", false),
            ('s' | 'c', Value::Text(text), _) => self.text(text, out),
            ('s' | 'c', Value::Char(c), _) => self.text(c.encode_utf8(&mut buffer), out),
            ('s' | 'c', &Value::Pointer(address), _) => self.pointer(address.into(), out),
            ('s' | 'c', _, Some(number)) => match value.code() {
                Some(code) => self.text(&String::from_utf16_lossy(&[code]), out),
                None => self.scientific(number, out),
            },
            ('d' | 'i' | 'u' | 'o' | 'x' | 'X' | 'p', _, Some(number)) => {
                let bits = match value {
                    Value::Number(_, class) => 8 * class.size() as u32,
                    _ => u64::BITS,
                };
                self.whole(number, bits, out);
            }
            (_, _, Some(number)) => self.float(number.to_f64(), out),
        }
    }

    /// Puts `prefix` before the text from `start` on, and fills the width.
    fn pad(self, out: &mut String, start: usize, prefix: &str, may_use_zeros: bool) {
        let missing = self
            .width
            .saturating_sub(prefix.len() + out[start..].chars().count());
        if self.flags.left {
            out.insert_str(start, prefix);
            out.extend(iter::repeat_n(' ', missing));
        } else if self.flags.zero && may_use_zeros {
            out.insert_str(start, &"0".repeat(missing));
            out.insert_str(start, prefix);
        } else {
            out.insert_str(start, prefix);
            out.insert_str(start, &" ".repeat(missing));
        }
    }

    fn sign(self, negative: bool) -> &'static str {
        match self.flags {
            _ if negative => "-",
            Flags { plus: true, .. } => "+",
            Flags { space: true, .. } => " ",
            _ => "",
        }
    }

    fn text(self, text: &str, out: &mut String) {
        let start = out.len();
        let most = if self.letter == 'c' {
            Some(1)
        } else {
            self.precision
        };
        out.extend(text.chars().take(most.unwrap_or(usize::MAX)));
        self.pad(out, start, "", true);
    }

    fn pointer(self, address: u128, out: &mut String) {
        let start = out.len();
        if address == 0 {
            out.push_str("(nil)");
            return self.pad(out, start, "", false);
        }
        let flags = Flags {
            alternate: true,
            ..self.flags
        };
        Self {
            letter: 'x',
            flags,
            ..self
        }
        .integer(false, address, out);
    }

    /// An integer conversion of a number whose type has this many bits.
    fn whole(mut self, mut number: Number, bits: u32, out: &mut String) {
        let signed = matches!(self.letter, 'd' | 'i');
        let float_bits = match (self.length, number) {
            (Length::DoubleBits, _) => Some((number.to_f64().to_bits(), 16)),
            (Length::PtrdiffOrSingleBits, Number::Float(value)) if !signed => {
                Some(((value as f32).to_bits().into(), 8))
            }
            _ => None,
        };
        if let Some((pattern, hex_digits)) = float_bits {
            number = Number::Unsigned(pattern.into());
            if matches!(self.letter, 'x' | 'X') {
                self.precision.get_or_insert(hex_digits);
            }
        }
        let lowest = if signed { -TWO_TO_63 } else { 0.0 };
        let (negative, magnitude) = match number {
            Number::Float(value)
                if value.fract() == 0.0 && (lowest..lowest + 2.0 * TWO_TO_63).contains(&value) =>
            {
                (value < 0.0, value.abs() as u128)
            }
            Number::Float(_) => return self.scientific(number, out),
            // Two's complement has no sign to show.
            Number::Signed(..0) if !signed && !self.sign(false).is_empty() => {
                return self.scientific(number, out);
            }
            Number::Signed(value) => self.as_in_c(value as u128, value < 0, bits),
            Number::Unsigned(value) => self.as_in_c(value, false, bits),
        };
        match self.letter {
            'p' => self.pointer(magnitude, out),
            _ => self.integer(negative, magnitude, out),
        }
    }

    /// The sign and magnitude that C shows for an integer: `h` and `hh` narrow it, and an unsigned
    /// conversion shows a negative one's bits. Nothing else is cut, whatever the length says.
    fn as_in_c(self, pattern: u128, negative: bool, type_bits: u32) -> (bool, u128) {
        let signed = matches!(self.letter, 'd' | 'i');
        let bits = match self.length {
            Length::Char => 8,
            Length::Short => 16,
            _ if !negative => return (false, pattern),
            Length::Int => type_bits.max(32),
            _ => type_bits.max(64),
        };
        let unused = u128::BITS - bits;
        if signed {
            let value = (pattern << unused) as i128 >> unused;
            (value < 0, value.unsigned_abs())
        } else {
            (false, pattern << unused >> unused)
        }
    }

    fn integer(self, negative: bool, magnitude: u128, out: &mut String) {
        let (start, digits) = (out.len(), self.precision.unwrap_or(1));
        let _ = match self.letter {
            _ if magnitude == 0 && digits == 0 => Ok(()),
            'o' => write!(out, "{magnitude:0digits$o}"),
            'x' => write!(out, "{magnitude:0digits$x}"),
            'X' => write!(out, "{magnitude:0digits$X}"),
            _ => write!(out, "{magnitude:0digits$}"),
        };
        let prefix = match (self.letter, self.flags.alternate) {
            ('d' | 'i', _) => self.sign(negative),
            ('o', true) if !out[start..].starts_with('0') => "0",
            ('x', true) if magnitude != 0 => "0x",
            ('X', true) if magnitude != 0 => "0X",
            _ => "",
        };
        self.pad(out, start, prefix, self.precision.is_none());
    }

    /// Prints as `%e`, which is what MATLAB does with a value that the conversion can't hold.
    fn scientific(self, number: Number, out: &mut String) {
        Self {
            letter: 'e',
            ..self
        }
        .float(number.to_f64(), out);
    }

    fn float(self, value: f64, out: &mut String) {
        let (start, sign) = (out.len(), self.sign(value.is_sign_negative()));
        if !value.is_finite() {
            let (sign, word) = if value.is_nan() {
                ("", "NaN")
            } else {
                (sign, "Inf")
            };
            out.push_str(word);
            return self.pad(out, start, sign, false);
        }
        let (precision, alternate) = (self.precision.unwrap_or(6), self.flags.alternate);
        match self.letter {
            'f' | 'F' => float::fixed(out, value, precision, alternate),
            'e' | 'E' => float::scientific(out, value, precision, alternate),
            'g' | 'G' => float::general(out, value, precision, alternate),
            _ => float::hexadecimal(out, value, self.precision, alternate),
        }
        if self.letter.is_ascii_uppercase() {
            out[start..].make_ascii_uppercase();
        }
        match self.letter {
            'a' => self.pad(out, start, &format!("{sign}0x"), true),
            'A' => self.pad(out, start, &format!("{sign}0X"), true),
            _ => self.pad(out, start, sign, true),
        }
    }
}
