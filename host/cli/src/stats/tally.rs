//! The running figures of one argument.

use std::cmp::Ordering;

use gprint::Value;

use super::sum::Sum;
use crate::leaves::{as_float, type_name};

/// From here on, an `f64` can't hold every integer.
const EXACT_INTEGERS: f64 = (1u64 << 53) as f64;

#[derive(Default)]
pub struct Tally {
    pub type_name: &'static str,
    pub count: u64,
    pub nans: u64,
    pub infinities: u64,
    /// The least and greatest finite values. They keep their type, so that an integer is exact.
    pub range: Option<(Value, Value)>,
    sum: Sum,
}

/// What kind of value was added.
pub enum Added {
    /// With how it compares to the min and the max before it.
    Finite {
        to_min: Ordering,
        to_max: Ordering,
    },
    Nan,
    Infinity,
    NoNumber,
}

/// Compares two numbers of one type. -0 is less than 0, so that no figure depends on which came first.
fn compare(a: &Value, b: &Value) -> Ordering {
    match (a, b, as_float(a).zip(as_float(b))) {
        (.., Some((a, b))) => a.total_cmp(&b),
        (Value::U128(a), Value::U128(b), _) => a.cmp(b),
        (Value::Bool(a), Value::Bool(b), _) => a.cmp(b),
        _ => a.as_i128().cmp(&b.as_i128()),
    }
}

fn as_number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_bool().map(f64::from))
}

/// The number that a reader takes a value's digits for. An `f32` of 0.1 is 0.10000000149, but prints
/// as 0.1.
fn as_printed(value: &Value) -> f64 {
    let printed = format!("{value:?}").parse().ok();
    printed.or_else(|| as_number(value)).unwrap_or_default()
}

impl Tally {
    /// A `bool` counts as 0 or 1. Text is only counted.
    pub fn add(&mut self, value: &Value) -> Added {
        self.type_name = type_name(value);
        self.count += 1;
        let Some(number) = as_number(value) else {
            return Added::NoNumber;
        };
        if number.is_nan() {
            self.nans += 1;
            return Added::Nan;
        }
        if number.is_infinite() {
            self.infinities += 1;
            return Added::Infinity;
        }
        let (min, max) = (self.range).get_or_insert_with(|| (value.clone(), value.clone()));
        let (to_min, to_max) = (compare(value, min), compare(value, max));
        if to_min.is_lt() {
            min.clone_from(value);
        } else if to_max.is_gt() {
            max.clone_from(value);
        }
        match (value, value.as_i128()) {
            (_, Some(integer)) => self.sum.add_integer(integer < 0, integer.unsigned_abs()),
            (Value::U128(integer), _) => self.sum.add_integer(false, *integer),
            _ => self.sum.add_float(number),
        }
        Added::Finite { to_min, to_max }
    }

    /// The mean of the finite values. As printed, it lies between the min and the max as printed. For
    /// that, it is an integer where the values are and an `f64` would round them.
    pub fn mean(&self) -> Option<Value> {
        let (min, max) = self.range.as_ref()?;
        let finite = self.count - self.nans - self.infinities;
        let mean = self.sum.mean(finite);
        let is_rounded = as_float(min).is_none() && mean.abs() >= EXACT_INTEGERS;
        let whole = is_rounded.then(|| self.sum.whole_mean(finite)).flatten();
        let whole = whole.and_then(|whole| match whole {
            ..0 => whole.try_into().ok().map(Value::I64),
            _ => whole.try_into().ok().map(Value::U64),
        });
        whole.or_else(|| Some(Value::F64(mean.max(as_printed(min)).min(as_printed(max)))))
    }

    /// The mean to seven digits, unless that would take it past the min or the max.
    pub fn short_mean(&self) -> Option<Value> {
        let ((min, max), mean) = self.range.as_ref().zip(self.mean())?;
        let short = as_float(&mean).and_then(|mean| format!("{mean:.6e}").parse().ok());
        let short = short.filter(|short| (as_printed(min)..=as_printed(max)).contains(short));
        Some(short.map_or(mean, Value::F64))
    }

    pub fn heap_bytes(&self) -> usize {
        self.sum.heap_bytes()
    }
}

#[cfg(test)]
mod tests {
    use Value::{F32, F64, I64, I128, U64, U128};

    use super::*;

    fn tally(values: impl IntoIterator<Item = Value>) -> Tally {
        let mut tally = Tally::default();
        values.into_iter().for_each(|value| _ = tally.add(&value));
        tally
    }

    #[test]
    fn the_mean_neither_overflows_nor_cancels() {
        for (values, mean) in [
            (&[f64::MAX; 3][..], f64::MAX),
            (&[1e30, 3.0, -1e30, f64::NAN, f64::INFINITY], 1.0),
            (&[1e300, 1.0, -5e-300, -1e300, -1.0], -1e-300),
            (&[5e-324, 1.5e-323], 1e-323),
            (&[-1.0, -2.0, 0.0, 1.0], -0.5),
        ] {
            let found = tally(values.iter().copied().map(F64)).mean();
            assert_eq!(found, Some(F64(mean)), "{values:?}");
        }
        assert_eq!(tally([F32(f32::NAN)]).mean(), None);
    }

    #[test]
    fn integers_are_exact() {
        let (low, high) = (U64(u64::MAX - 2), U64(u64::MAX));
        let large = tally([high.clone(), low.clone()]);
        assert_eq!(large.short_mean(), Some(U64(u64::MAX - 1)));
        assert_eq!(large.range, Some((low, high)));
        let least = tally([i64::MIN + 1; 3].map(I64));
        assert_eq!(least.mean(), Some(I64(i64::MIN + 1)));
        let wide = tally([i128::MIN, i128::MAX, 7].map(I128));
        assert_eq!(wide.mean(), Some(F64(2.0)));
        let widest = tally([u128::MAX; 2].map(U128));
        assert_eq!(widest.mean(), Some(F64(u128::MAX as f64)));
    }

    #[test]
    fn seven_digits_never_leave_the_range() {
        let short = |values: [f64; 2]| tally(values.map(F64)).short_mean();
        assert_eq!(short([0.99999999; 2]), Some(F64(0.99999999)));
        assert_eq!(short([0.99999998, 1.0]), Some(F64(1.0)));
    }
}
