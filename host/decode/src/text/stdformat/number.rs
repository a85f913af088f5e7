//! The digits of `std::format`'s numbers. Each function fills an empty string, and returns how many
//! of its bytes precede the digits.

use std::fmt::Write;

use super::spec::Spec;
use crate::text::leaf::Integer;
use crate::text::{float, template};

pub(super) fn integer(integer: Integer, spec: &Spec, out: &mut String) -> usize {
    let magnitude = integer.magnitude();
    out.push_str(if integer.negative { "-" } else { spec.sign });
    match spec.letter.filter(|_| spec.alternate) {
        Some(letter @ ('b' | 'B' | 'x' | 'X')) => out.extend(['0', letter]),
        Some('o') if magnitude != 0 => out.push('0'),
        _ => {}
    }
    let head = out.len();
    let _ = match spec.letter {
        Some('b' | 'B') => write!(out, "{magnitude:b}"),
        Some('o') => write!(out, "{magnitude:o}"),
        Some('x') => write!(out, "{magnitude:x}"),
        Some('X') => write!(out, "{magnitude:X}"),
        _ => write!(out, "{magnitude}"),
    };
    head
}

/// `single` says that the value is a `float`.
pub(super) fn float(
    value: f64,
    single: bool,
    precision: Option<usize>,
    spec: &Spec,
    out: &mut String,
) -> usize {
    out.push_str(if value.is_sign_negative() {
        "-"
    } else {
        spec.sign
    });
    let (head, places, point) = (out.len(), precision.unwrap_or(6), spec.alternate);
    match spec.letter {
        _ if value.is_nan() => out.push_str("nan"),
        _ if value.is_infinite() => out.push_str("inf"),
        Some('f' | 'F') => float::fixed(out, value, places, point),
        Some('e' | 'E') => float::scientific(out, value, places, point),
        Some('g' | 'G') => float::general(out, value, places, point),
        Some('a' | 'A') => hexadecimal(value, single, precision, point, out),
        _ => {
            match precision {
                Some(digits) => float::general(out, value, digits, false),
                None => shortest(value.abs(), single, out),
            }
            if point && !out.contains('.') {
                out.insert(out.find('e').unwrap_or(out.len()), '.');
            }
        }
    }
    if spec
        .letter
        .is_some_and(|letter| letter.is_ascii_uppercase())
    {
        out.make_ascii_uppercase();
    }
    head
}

/// `%a` with no `0x`. The standard leaves subnormals open, and they are as in libstdc++: with no
/// precision they lead with 1, and with one, with 0 and their own type's least exponent.
fn hexadecimal(value: f64, single: bool, precision: Option<usize>, point: bool, out: &mut String) {
    // The power of two that turns the value into a `double` for which `%a` has the same digits.
    let shift = match precision {
        None if value.is_subnormal() => 64,
        Some(_) if single && (value as f32).is_subnormal() => f64::MIN_EXP - f32::MIN_EXP,
        _ => return float::hexadecimal(out, value, precision, point),
    };
    float::hexadecimal(out, value * 2f64.powi(shift), precision, point);
    let (digits, exponent) = out.split_once('p').expect("`%a` has an exponent");
    let exponent: i32 = exponent.parse().expect("`%a` has an exponent");
    *out = format!("{digits}p{}", exponent - shift);
}

/// What `std::to_chars` writes: the fewest digits that read back as the value, with an exponent only
/// if that is shorter.
fn shortest(value: f64, single: bool, out: &mut String) {
    let bits = if single {
        f32::MANTISSA_DIGITS
    } else {
        f64::MANTISSA_DIGITS
    };
    if template::cpp_shortest(value, bits, out).is_some() {
        return;
    }
    let fewest = match single {
        true => format!("{:e}", value as f32),
        false => format!("{value:e}"),
    };
    let (mantissa, exponent) = fewest.split_once('e').expect("std writes an exponent");
    let exponent: isize = exponent.parse().expect("std writes an exponent");
    let places = mantissa.len().saturating_sub("0.".len());
    // Of two such numbers that are equally near, Rust takes the larger and C++ the even one.
    let mut nearest = String::new();
    float::scientific(&mut nearest, value, places, false);
    let reads_back = match single {
        true => nearest.parse() == Ok(value as f32),
        false => nearest.parse() == Ok(value),
    };
    if !reads_back {
        nearest = format!("{mantissa}e{exponent:+03}");
    }
    let decimals = places.saturating_add_signed(-exponent);
    let plain_len = exponent.max(0) as usize + 1 + decimals + usize::from(decimals > 0);
    if plain_len > nearest.len() {
        out.push_str(&nearest);
    } else if reads_back || decimals == 0 {
        float::fixed(out, value, decimals, false);
    } else if single {
        let _ = write!(out, "{}", value as f32);
    } else {
        let _ = write!(out, "{value}");
    }
}
