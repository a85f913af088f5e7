//! C's conversions of numbers, which `printf` and MATLAB's `fprintf` share.

use std::fmt::Write;
use std::iter;

use gprint_wire::cformat::{Conversion, Flags, Length};

use super::float;

/// A conversion whose width and precision are known.
#[derive(Clone, Copy)]
pub(super) struct Field {
    pub(super) flags: Flags,
    pub(super) width: usize,
    pub(super) precision: Option<usize>,
    pub(super) length: Length,
    pub(super) letter: char,
}

impl Field {
    /// As in C, a negative width aligns to the left, and a negative precision is none.
    pub(super) fn new(conversion: &Conversion, width: isize, precision: Option<isize>) -> Self {
        Self {
            flags: Flags {
                left: conversion.flags.left || width < 0,
                ..conversion.flags
            },
            width: width.unsigned_abs(),
            precision: precision.and_then(|count| count.try_into().ok()),
            length: conversion.length,
            letter: conversion.letter,
        }
    }

    /// Puts `prefix` before the text from `start` on, and fills the width.
    pub(super) fn pad(self, out: &mut String, start: usize, prefix: &str, may_use_zeros: bool) {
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

    pub(super) fn sign(self, negative: bool) -> &'static str {
        match self.flags {
            _ if negative => "-",
            Flags { plus: true, .. } => "+",
            Flags { space: true, .. } => " ",
            _ => "",
        }
    }

    pub(super) fn integer(self, negative: bool, magnitude: u128, out: &mut String) {
        let (start, digits) = (out.len(), self.precision.unwrap_or(1));
        let _ = match self.letter {
            _ if magnitude == 0 && digits == 0 => Ok(()),
            'o' => write!(out, "{magnitude:0digits$o}"),
            'b' | 'B' => write!(out, "{magnitude:0digits$b}"),
            'x' | 'p' => write!(out, "{magnitude:0digits$x}"),
            'X' => write!(out, "{magnitude:0digits$X}"),
            _ => write!(out, "{magnitude:0digits$}"),
        };
        let prefix = match (self.letter, self.flags.alternate) {
            ('d' | 'i', _) => self.sign(negative),
            ('o', true) if !out[start..].starts_with('0') => "0",
            ('x', true) if magnitude != 0 => "0x",
            ('X', true) if magnitude != 0 => "0X",
            ('b', true) if magnitude != 0 => "0b",
            ('B', true) if magnitude != 0 => "0B",
            ('p', _) => &[self.sign(false), "0x"].concat(),
            _ => "",
        };
        self.pad(out, start, prefix, self.precision.is_none());
    }

    pub(super) fn finite(self, value: f64, out: &mut String) {
        let (start, sign) = (out.len(), self.sign(value.is_sign_negative()));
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
