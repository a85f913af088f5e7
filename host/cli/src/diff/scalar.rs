//! Encodes leaves as bytes that ignore what `diff` ignores, and decides whether two of them count as the same.

use std::hash::{DefaultHasher, Hash, Hasher};

use gprint_decode::batch::columns;
use gprint_decode::{Record, Value};
use gprint_wire::types::Scalar;

use crate::error;
use crate::leaves::{Leaf, Paths, Role, as_float};

const NEGATIVE: u8 = 0;
const NATURAL: u8 = 1;
const TEXT: u8 = 2;
const NULL_POINTER: u8 = 3;
const POINTER: u8 = 4;
const F16: u8 = 5;
const BF16: u8 = 6;
const F32: u8 = 7;
const F64: u8 = 8;
const BOOL: u8 = 9;
const EXTENT: u8 = 10;
const FORM: u8 = 11;
/// Anything else, as its `Debug` text.
const OTHER: u8 = 12;
/// The length byte of a long text. Its real length follows in eight bytes.
const LONG: u8 = u8::MAX;

/// Whether `diff` looks at the leaf. A variant's name is already in its value's [`form`].
pub fn is_compared(leaf: &Leaf<'_>) -> bool {
    !matches!(leaf.role, Role::Variant | Role::UnitVariant)
}

/// A hash of all that a compound value prints besides its parts.
fn form(value: &Value) -> u64 {
    let hasher = &mut DefaultHasher::new();
    match value {
        // A list prints as an array of one dimension does.
        Value::List(_) => ("array", 1usize, false).hash(hasher),
        Value::Array(array) => {
            ("array", array.shape().len(), array.is_out_of_bounds()).hash(hasher);
            // `gsave!` prints the class, and there is no element to give it away.
            if array.shape().contains(&0) {
                (array.class().to_string(), array.is_complex()).hash(hasher);
            }
        }
        Value::Tuple(members) => ("tuple", members.len()).hash(hasher),
        Value::Struct(value) => {
            ("struct", value.name(), value.form()).hash(hasher);
            value.fields().for_each(|(name, _)| name.hash(hasher));
        }
        Value::Range(range) => {
            let bounds = [range.start(), range.end()].map(|bound| bound.is_some());
            ("range", bounds, range.is_inclusive(), range.is_exhausted()).hash(hasher);
        }
        _ => std::mem::discriminant(value).hash(hasher),
    }
    hasher.finish()
}

/// Appends a tag, a length and bytes. An integer's width is dropped, and so is a pointer's address,
/// which no two runs share.
fn encode(role: Role, value: &Value, out: &mut Vec<u8>) {
    let mut push = |tag, bytes: &[u8]| {
        out.extend([tag, bytes.len().min(LONG.into()) as u8]);
        if bytes.len() >= LONG.into() {
            out.extend((bytes.len() as u64).to_le_bytes());
        }
        out.extend(bytes);
    };
    let (tag, magnitude) = match (value, as_float(value), value.as_i128()) {
        _ if role == Role::Compound => (FORM, form(value).into()),
        (Value::U64(len), ..) if role != Role::Data => (EXTENT, u128::from(*len)),
        (_, Some(float), _) => {
            let tag = match value {
                Value::F16(_) => F16,
                Value::Bf16(_) => BF16,
                Value::F32(_) => F32,
                _ => F64,
            };
            // The bytes that a narrow float leaves zero go last, where they are dropped.
            (tag, float.to_bits().swap_bytes().into())
        }
        (_, _, Some(negative @ ..0)) => (NEGATIVE, negative.unsigned_abs()),
        (_, _, Some(natural)) => (NATURAL, natural.unsigned_abs()),
        (Value::U128(natural), ..) => (NATURAL, *natural),
        (Value::Bool(flag), ..) => (BOOL, u128::from(*flag)),
        (Value::Pointer(0), ..) => (NULL_POINTER, 0),
        (Value::Pointer(_), ..) => (POINTER, 0),
        (Value::Str(text), ..) => return push(TEXT, text.as_bytes()),
        _ => return push(OTHER, format!("{value:?}").as_bytes()),
    };
    let used = (u128::BITS - magnitude.leading_zeros()).div_ceil(8);
    push(tag, &magnitude.to_le_bytes()[..used as usize]);
}

/// Replaces `out` with the record's leaves that are compared.
pub fn encode_record(record: &Record, paths: &mut Paths, out: &mut Vec<u8>) -> error::Result<()> {
    out.clear();
    let walked = paths.walk(record, |leaf| {
        if is_compared(&leaf) {
            encode(leaf.role, leaf.value, out);
        }
    });
    walked.map(drop)
}

/// A float type's fraction bits and least normal exponent.
fn float_format(tag: u8) -> Option<(i32, i32)> {
    Some(match tag {
        F16 => (10, -14),
        BF16 => (7, -126),
        F32 => (23, -126),
        F64 => (52, -1022),
        _ => return None,
    })
}

fn next<'a>(bytes: &mut &'a [u8]) -> Option<(u8, &'a [u8])> {
    let (tag, len) = (*bytes.split_off_first()?, *bytes.split_off_first()?);
    let len = match len {
        LONG => u64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?) as usize,
        short => short.into(),
    };
    Some((tag, bytes.split_off(..len)?))
}

/// Decodes a float leaf: its value and its type's format.
fn float((tag, bytes): (u8, &[u8])) -> Option<(f64, (i32, i32))> {
    let format = float_format(tag)?;
    let mut bits = [0; 8];
    bits[..bytes.len()].copy_from_slice(bytes);
    Some((f64::from_be_bytes(bits), format))
}

/// Two floats are the same if they are within any of these.
#[derive(Clone, Copy, Default, clap::Args)]
#[command(next_help_heading = "Float tolerance (none by default; within any is the same)")]
pub struct Tolerance {
    /// Both --abs and --rel
    #[arg(long, value_name = "X", value_parser = amount, allow_hyphen_values = true)]
    tolerance: Option<f64>,
    /// |a - b| up to X
    #[arg(long, value_name = "X", value_parser = amount, allow_hyphen_values = true)]
    abs: Option<f64>,
    /// |a - b| up to X times the larger magnitude: `1e-5`, `0.1%`
    #[arg(long, value_name = "X", value_parser = amount, allow_hyphen_values = true)]
    rel: Option<f64>,
    /// Up to N units in the last place of the larger, in the narrower type
    #[arg(long, value_name = "N", value_parser = amount, allow_hyphen_values = true)]
    ulps: Option<f64>,
}

fn amount(text: &str) -> Result<f64, &'static str> {
    let bare = text.trim().replace('_', "");
    let (number, divisor) = bare
        .strip_suffix('%')
        .map_or((&*bare, 1.0), |number| (number, 100.0));
    let number = number.trim().parse::<f64>().ok();
    let amount = number.filter(|number| number.is_finite() && *number >= 0.0);
    (amount.map(|amount| amount / divisor))
        .ok_or("expected a number that is not negative, such as `1e-6`, `0.001` or `0.1%`")
}

impl Tolerance {
    fn allows(&self, a: f64, b: f64, (precision, least): (i32, i32)) -> bool {
        if !a.is_finite() || !b.is_finite() {
            return a == b || a.is_nan() && b.is_nan();
        }
        let (gap, larger) = ((a - b).abs(), a.abs().max(b.abs()));
        let exponent = ((larger.to_bits() >> 52) as i32 - 1023).max(least);
        let last_place =
            f64::from_bits(((exponent + 1023) as u64) << 52) / (1u64 << precision) as f64;
        // Near the largest floats both sides could overflow, and so look equal.
        let within = |amount: Option<f64>, unit: f64| match gap.is_finite() {
            true => amount.is_some_and(|n| gap <= n * unit),
            false => amount.is_some_and(|n| (a / 2.0 - b / 2.0).abs() <= n * (unit / 2.0)),
        };
        a.to_bits() == b.to_bits()
            || within(self.abs.or(self.tolerance), 1.0)
            || within(self.rel.or(self.tolerance), larger)
            || within(self.ulps, last_place)
    }

    /// Whether two cells of one column count as the same.
    #[inline]
    pub fn allows_bits(&self, scalar: Scalar, a: u64, b: u64) -> bool {
        let tag = match scalar {
            _ if a == b => return true,
            Scalar::Pointer => return a != 0 && b != 0,
            Scalar::F16 => F16,
            Scalar::Bf16 => BF16,
            Scalar::F32 => F32,
            _ => F64,
        };
        let floats = columns::float(scalar, a).zip(columns::float(scalar, b));
        (floats.zip(float_format(tag))).is_some_and(|((a, b), format)| self.allows(a, b, format))
    }

    /// The number of the first leaf at which two encoded records part.
    pub fn first_difference(&self, mut a: &[u8], mut b: &[u8]) -> Option<usize> {
        if a == b {
            return None;
        }
        let mut pairs = std::iter::from_fn(|| {
            Some((next(&mut a), next(&mut b))).filter(|pair| *pair != (None, None))
        });
        pairs.position(|(a, b)| match a.and_then(float).zip(b.and_then(float)) {
            Some((a, b)) => !self.allows(a.0, b.0, a.1.min(b.1)),
            None => a != b,
        })
    }
}

#[cfg(test)]
mod tests {
    use Value::{F32, F64, I8, I64, Pointer, Str, U64};

    use super::*;

    fn same(tolerance: Tolerance, a: Value, b: Value) -> bool {
        let [a, b] = [a, b].map(|value| {
            let mut bytes = Vec::new();
            encode(Role::Data, &value, &mut bytes);
            bytes
        });
        tolerance.first_difference(&a, &b).is_none()
    }

    #[test]
    fn without_a_tolerance() {
        let exact = Tolerance::default();
        assert!(same(exact, F32(f32::NAN), F64(-f64::NAN)) && same(exact, F32(0.5), F64(0.5)));
        assert!(same(exact, I8(-3), I64(-3)) && same(exact, Pointer(8), Pointer(16)));
        assert!(!same(exact, F32(0.0), F32(-0.0)) && !same(exact, Pointer(8), Pointer(0)));
        assert!(!same(exact, U64(u64::MAX), U64(u64::MAX - 1)) && !same(exact, I8(3), I8(-3)));
        assert!(!same(
            exact,
            Str("a".repeat(300)),
            Str("a".repeat(299) + "b")
        ));
    }

    #[test]
    fn tolerances_end_where_they_say() {
        let exact = Tolerance::default();
        let ulps = Tolerance {
            ulps: Some(2.0),
            ..exact
        };
        for x in [1.5f32, 3e38, 0.0] {
            let above = |steps| F32(f32::from_bits(x.to_bits() + steps));
            assert!(same(ulps, F32(x), above(2)) && !same(ulps, F32(x), above(3)));
        }
        assert!(same(ulps, F32(0.1), F64(0.1)) && same(ulps, F64(0.0), F64(1e-323)));
        let rel = Tolerance {
            rel: Some(0.01),
            ..exact
        };
        assert!(same(rel, F64(100.0), F64(99.0)) && !same(rel, F64(100.0), F64(98.9)));
        assert!(!same(rel, F64(f64::INFINITY), F64(1.0)) && !same(rel, U64(1000), U64(1001)));
        let wide = Tolerance {
            rel: Some(1.5),
            ..exact
        };
        assert!(
            !same(wide, F64(f64::MAX), F64(f64::MIN)) && same(wide, F64(f64::MAX), F64(-1e307))
        );
        let abs = Tolerance {
            abs: Some(0.5),
            ..exact
        };
        assert!(same(abs, F64(0.25), F64(-0.25)) && !same(abs, F64(100.0), F64(100.75)));
    }

    #[test]
    fn amounts_as_people_type_them() {
        for text in [
            "1e-3", "1E-3", " .001 ", "0.1%", "0.1 %", "+0.001", "0.001_0",
        ] {
            assert_eq!(amount(text), Ok(0.001), "{text}");
        }
        for text in ["", "0,001", "-1", "nan", "inf", "1e", "%"] {
            assert!(amount(text).is_err(), "{text}");
        }
    }
}
