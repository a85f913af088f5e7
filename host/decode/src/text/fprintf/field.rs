//! Formats one value by one conversion, such as `%8.3f`, by MATLAB's rules.

use gprint_wire::cformat::{Flags, Length};

use super::values::Value;
use crate::text::field::Field;
use crate::value::Number;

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
                Some((Number::single_bits(value).into(), 8))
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
        self.finite(value, out);
    }
}
