//! C's floating-point conversions, on std's exact digits. Each writes a finite value's magnitude.

use std::fmt::Write;

/// `%f`. With `point`, the decimal point stays when no digit follows it.
pub(crate) fn fixed(out: &mut String, value: f64, places: usize, point: bool) {
    let _ = write!(out, "{:.places$}", value.abs());
    if point && places == 0 {
        out.push('.');
    }
}

/// Writes the mantissa, and returns the exponent.
fn mantissa(out: &mut String, value: f64, places: usize) -> i32 {
    let _ = write!(out, "{:.places$e}", value.abs());
    let (mantissa, exponent) = out.rsplit_once('e').expect("std writes an exponent");
    let exponent = exponent.parse().expect("std writes an exponent");
    out.truncate(mantissa.len());
    exponent
}

/// `%e`.
pub(crate) fn scientific(out: &mut String, value: f64, places: usize, point: bool) {
    let exponent = mantissa(out, value, places);
    let point = if point && places == 0 { "." } else { "" };
    let _ = write!(out, "{point}e{exponent:+03}");
}

/// `%g`. With `keep_zeros`, trailing zeros and the decimal point stay.
pub(crate) fn general(out: &mut String, value: f64, digits: usize, keep_zeros: bool) {
    let (start, places) = (out.len(), digits.saturating_sub(1));
    let exponent = mantissa(out, value, places);
    let plain = (-4..=places as i32).contains(&exponent);
    if plain {
        out.truncate(start);
        fixed(out, value, (places as i32 - exponent) as usize, false);
    }
    match (keep_zeros, out[start..].contains('.')) {
        (true, false) => out.push('.'),
        (false, true) => out.truncate(out.trim_end_matches('0').trim_end_matches('.').len()),
        _ => {}
    }
    if !plain {
        let _ = write!(out, "e{exponent:+03}");
    }
}

/// `%a` after its `0x`, as glibc writes it: a subnormal leads with 0, and rounding may lead with 2.
pub(crate) fn hexadecimal(out: &mut String, value: f64, places: Option<usize>, point: bool) {
    const DIGITS: usize = 13;
    const FRACTION: u64 = (1 << (4 * DIGITS)) - 1;
    let bits = value.abs().to_bits();
    let (mut significand, exponent) = match bits >> (4 * DIGITS) {
        0 => (bits, if bits == 0 { 0 } else { -1022 }),
        biased => (bits & FRACTION | (FRACTION + 1), biased as i64 - 1023),
    };
    let places = places.unwrap_or(DIGITS.saturating_sub(significand.trailing_zeros() as usize / 4));
    if places < DIGITS {
        let unit = 1u64 << (4 * (DIGITS - places));
        // Ties go to even.
        significand += unit / 2 - u64::from(significand & unit == 0);
    }
    let fraction = format!("{:0DIGITS$x}", significand & FRACTION);
    let point = if point || places > 0 { "." } else { "" };
    let lead = significand >> (4 * DIGITS);
    let _ = write!(
        out,
        "{lead}{point}{fraction:0<places$.places$}p{exponent:+}"
    );
}
