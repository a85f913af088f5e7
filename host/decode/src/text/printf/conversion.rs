//! Prints one conversion, such as `%8.3f`, as glibc does.

use std::iter::repeat_n;

use gprint_wire::cformat::{Conversion, Count, Length, MAX_COUNT};

use crate::text::field::Field;
use crate::text::leaf::{Integer, Leaf};
use crate::util::ByteReader;
use crate::value::{CStr, Missing, Type};

/// Why a record can't be printed by its format. Arguments count from 1, after the format.
#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error("the record is damaged")]
    Damaged,
    #[error("the format needs an argument {0}")]
    TooFew(usize),
    #[error("`{taker}` takes {wanted}, and argument {argument} is not one")]
    Mismatch {
        taker: String,
        wanted: &'static str,
        argument: usize,
    },
    #[error("argument {0} is a width or precision above the limit of {MAX_COUNT}")]
    TooLarge(usize),
}

/// The text of one record so far.
pub(super) struct Printer<'a> {
    arguments: &'a [(&'a Type, ByteReader<'a>)],
    pub(super) bytes: Vec<u8>,
    /// The number that is being written.
    number: String,
}

impl<'a> Printer<'a> {
    pub(super) fn new(arguments: &'a [(&'a Type, ByteReader<'a>)]) -> Self {
        Self {
            arguments,
            bytes: Vec::with_capacity(128),
            number: String::new(),
        }
    }

    /// `None` if the argument has parts.
    fn argument(&self, index: usize) -> Result<Option<Leaf<'a>>, Fault> {
        let (ty, mut bytes) = *self.arguments.get(index).ok_or(Fault::TooFew(index + 1))?;
        let leaf = Leaf::is_one(ty).then(|| Leaf::read(ty, &mut bytes).ok_or(Fault::Damaged));
        leaf.transpose()
    }

    /// A width or precision. One that an argument gives must lie between `least` and `most`.
    fn count(&self, count: Count, least: isize, most: isize) -> Result<isize, Fault> {
        let index = match count {
            Count::Literal(count) => return Ok(count as isize),
            Count::Value(index) => index,
        };
        let argument = index + 1;
        let mismatch = || Fault::Mismatch {
            taker: "*".into(),
            wanted: "an integer",
            argument,
        };
        let count = self
            .argument(index)?
            .and_then(Leaf::integer)
            .ok_or_else(mismatch)?;
        Some(count.count())
            .filter(|count| (least..=most).contains(count))
            .ok_or(Fault::TooLarge(argument))
    }

    pub(super) fn convert(&mut self, conversion: &Conversion) -> Result<(), Fault> {
        let (letter, limit) = (conversion.letter, MAX_COUNT as isize);
        let width = conversion
            .width
            .map(|count| self.count(count, -limit, limit));
        let most = if letter == 's' { isize::MAX } else { limit };
        let precision = conversion
            .precision
            .map(|count| self.count(count, isize::MIN, most));
        let field = Field::new(
            conversion,
            width.transpose()?.unwrap_or(0),
            precision.transpose()?,
        );
        let leaf = self.argument(conversion.value)?;
        self.number.clear();
        leaf.and_then(|leaf| self.write(field, leaf))
            .ok_or_else(|| Fault::Mismatch {
                taker: format!("%{letter}"),
                wanted: match letter {
                    's' => "a string",
                    'p' => "a pointer",
                    'f' | 'F' | 'e' | 'E' | 'g' | 'G' | 'a' | 'A' => "a floating-point number",
                    _ => "an integer",
                },
                argument: conversion.value + 1,
            })?;
        self.bytes.extend(self.number.as_bytes());
        Ok(())
    }

    /// Writes text to `bytes`, or a number to `number`. `None` if the value doesn't suit the field.
    fn write(&mut self, field: Field, leaf: Leaf<'_>) -> Option<()> {
        // Old code prints addresses as integers, and integers as addresses.
        let integer = || match leaf {
            Leaf::Pointer(address) | Leaf::Text(CStr::Unread(address)) => {
                Some(Integer::new(address.into(), 64))
            }
            _ => leaf.integer(),
        };
        match (field.letter, leaf) {
            ('s', Leaf::Text(CStr::Bytes(text, missing))) => {
                let most = field.precision.unwrap_or(usize::MAX);
                self.text(field, &text[..most.min(text.len())]);
                if missing > 0 && most > text.len() {
                    self.bytes
                        .extend(format!("{:?}", Missing(missing, "byte")).bytes());
                }
            }
            ('s', Leaf::Text(CStr::Unread(0)) | Leaf::Pointer(0)) => {
                let fits = field.precision.is_none_or(|most| most >= CStr::NULL.len());
                self.text(field, if fits { CStr::NULL.as_bytes() } else { b"" });
            }
            ('s', _) => return None,
            ('c', _) if field.length == Length::Long => {
                let code = leaf
                    .integer()?
                    .pattern
                    .try_into()
                    .ok()
                    .and_then(char::from_u32);
                let code = code.unwrap_or(char::REPLACEMENT_CHARACTER);
                self.text(field, code.encode_utf8(&mut [0; 4]).as_bytes());
            }
            ('c', _) => self.text(field, &[leaf.integer()?.pattern as u8]),
            ('p', _) => match integer()?.pattern as u64 {
                0 => self.text(field, b"(nil)"),
                address => field.integer(false, address.into(), &mut self.number),
            },
            ('f' | 'F' | 'e' | 'E' | 'g' | 'G' | 'a' | 'A', _) => self.float(field, leaf.float()?),
            (letter, _) => {
                let integer = integer()?;
                let unused = u128::BITS - bits_read(field.length, integer.bits);
                let (negative, magnitude) = match (integer.pattern << unused, letter) {
                    (high, 'd' | 'i') => {
                        ((high as i128) < 0, (high as i128 >> unused).unsigned_abs())
                    }
                    (high, _) => (false, high >> unused),
                };
                field.integer(negative, magnitude, &mut self.number);
            }
        }
        Some(())
    }

    /// Widths count bytes, and text is never padded with zeros.
    fn text(&mut self, field: Field, text: &[u8]) {
        let padding = field.width.saturating_sub(text.len());
        let before = if field.flags.left { 0 } else { padding };
        self.bytes.extend(repeat_n(b' ', before));
        self.bytes.extend(text);
        self.bytes.extend(repeat_n(b' ', padding - before));
    }

    fn float(&mut self, field: Field, value: f64) {
        if value.is_finite() {
            return field.finite(value, &mut self.number);
        }
        self.number
            .push_str(if value.is_nan() { "nan" } else { "inf" });
        if field.letter.is_ascii_uppercase() {
            self.number.make_ascii_uppercase();
        }
        field.pad(
            &mut self.number,
            0,
            field.sign(value.is_sign_negative()),
            false,
        );
    }
}

/// How many bits of an integer a conversion reads. Only `h` and `hh` cut one: `%d` of a `long` is
/// undefined in C, and here shows all of it.
pub(super) fn bits_read(length: Length, type_bits: u32) -> u32 {
    match length {
        Length::Char => 8,
        Length::Short => 16,
        Length::Int => type_bits.max(32),
        _ => type_bits.max(64),
    }
}
