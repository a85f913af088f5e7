//! The figures of one argument so far.

use std::cmp::Ordering;
use std::hint::select_unpredictable;

use gprint_decode::Value;
use gprint_decode::batch::columns::{self, Column, Payload};
use gprint_wire::types::Scalar;

use super::sum::Sum;
use crate::leaves::type_name;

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

/// The values that may be worth a place in the report: the least, the greatest, the first NaN and the
/// first Inf of some that were added. Each has its rank among those, and whether it beats the one
/// before (`Less`) or ties with it.
pub type Notable = [Option<(usize, Ordering)>; 4];

/// Compares two numbers of one type. -0 is less than 0, so that no figure depends on which came first.
fn compare(a: &Value, b: &Value) -> Ordering {
    match (a, b, a.as_float().zip(b.as_float())) {
        (.., Some((a, b))) => a.total_cmp(&b),
        (Value::U128(a), Value::U128(b), _) => a.cmp(b),
        (Value::Bool(a), Value::Bool(b), _) => a.cmp(b),
        _ => a.as_i128().cmp(&b.as_i128()),
    }
}

/// Of keys with their ranks: the ranks of the first of the least, and of the first of the greatest.
#[inline(always)]
fn extremes(mut keys: impl Iterator<Item = (usize, u64)>) -> Option<[usize; 2]> {
    let first = keys.next()?;
    let (least, greatest) = keys.fold((first, first), |(least, greatest), next| {
        let least = select_unpredictable(next.1 < least.1, next, least);
        (
            least,
            select_unpredictable(next.1 > greatest.1, next, greatest),
        )
    });
    Some([least.0, greatest.0])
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
    /// Widens the range to hold these, and returns whether each beats the bound before it.
    fn widen(&mut self, least: &Value, greatest: &Value) -> [Ordering; 2] {
        let Some((min, max)) = &mut self.range else {
            self.range = Some((least.clone(), greatest.clone()));
            return [Ordering::Less; 2];
        };
        let standings = [compare(least, min), compare(max, greatest)];
        if standings[0].is_lt() {
            min.clone_from(least);
        }
        if standings[1].is_lt() {
            max.clone_from(greatest);
        }
        standings
    }

    /// A `bool` counts as 0 or 1. Text is only counted.
    pub fn add(&mut self, value: &Value) -> Notable {
        self.type_name = type_name(value);
        self.count += 1;
        let Some(number) = as_number(value) else {
            return [None; 4];
        };
        if number.is_nan() {
            self.nans += 1;
            return [None, None, Some((0, Ordering::Equal)), None];
        }
        if number.is_infinite() {
            self.infinities += 1;
            return [None, None, None, Some((0, Ordering::Equal))];
        }
        match (value, value.as_i128()) {
            (_, Some(integer)) => self.sum.add_integer(integer < 0, integer.unsigned_abs()),
            (Value::U128(integer), _) => self.sum.add_integer(false, *integer),
            _ => self.sum.add_float(number),
        }
        let [to_min, to_max] = self.widen(value, value);
        [Some((0, to_min)), Some((0, to_max)), None, None]
    }

    /// As [`Tally::add`] for each of a column's values.
    pub fn add_column(&mut self, payload: Payload<'_>, column: Column) -> Notable {
        let value = |rank| columns::value(column.scalar, payload.cell(column, rank));
        if self.count == 0 {
            self.type_name = type_name(&value(0));
        }
        self.count += payload.records as u64;
        let (cells, mut notable) = (&mut [0; 32], [None; 4]);
        let cells = payload.cells(column, cells);
        // The common floats get loops of their own.
        let ranks = match column.scalar {
            Scalar::Pointer => None,
            Scalar::F32 => self.add_floats(cells, Scalar::F32, &mut notable),
            Scalar::F64 => self.add_floats(cells, Scalar::F64, &mut notable),
            narrow if narrow.is_float() => self.add_floats(cells, narrow, &mut notable),
            integer => self.add_integers(cells, integer),
        };
        if let Some([least, greatest]) = ranks {
            let [to_min, to_max] = self.widen(&value(least), &value(greatest));
            (notable[0], notable[1]) = (Some((least, to_min)), Some((greatest, to_max)));
        }
        notable
    }

    /// Returns the ranks of the least and the greatest.
    fn add_integers(&mut self, cells: &mut [u64], scalar: Scalar) -> Option<[usize; 2]> {
        // Adding 2^63 makes signed numbers sort and sum as unsigned ones.
        let bias = u64::from(columns::extend_signs(scalar, cells)) << 63;
        let keys = cells.iter().map(|cell| cell ^ bias);
        let sum =
            keys.clone().map(i128::from).sum::<i128>() - cells.len() as i128 * i128::from(bias);
        self.sum.add_integer(sum < 0, sum.unsigned_abs());
        extremes(keys.enumerate())
    }

    /// Returns the ranks of the least and the greatest, if any is finite.
    #[inline(always)]
    fn add_floats(
        &mut self,
        cells: &mut [u64],
        scalar: Scalar,
        notable: &mut Notable,
    ) -> Option<[usize; 2]> {
        let (mut sum, mut smallest, mut largest) = (0.0, u64::MAX, 0);
        for cell in cells.iter_mut() {
            let float = columns::float(scalar, *cell).unwrap_or_default();
            let size = float.abs().to_bits();
            // Zero wraps around, and so is never the smallest.
            (smallest, largest) = (smallest.min(size.wrapping_sub(1)), largest.max(size));
            (sum, *cell) = (sum + float, float.to_bits());
        }
        // Below zero the order of the bits is reversed, and -0 comes just before 0.
        let key = |bits: u64| bits ^ ((bits as i64 >> 63) as u64 | 1 << 63);
        // 32 floats of 24 bits whose exponents are within 23 of each other sum exactly in 53 bits.
        let spread = (largest >> 52).saturating_sub(smallest >> 52);
        if scalar != Scalar::F64 && sum.is_finite() && spread <= 23 {
            self.sum.add_float(sum);
            return extremes(cells.iter().copied().map(key).enumerate());
        }
        let cells = cells.iter().copied().enumerate();
        for (rank, bits) in cells.clone() {
            match f64::from_bits(bits) {
                float if float.is_finite() => self.sum.add_float(float),
                float if float.is_nan() => {
                    self.nans += 1;
                    notable[2].get_or_insert((rank, Ordering::Equal));
                }
                _ => {
                    self.infinities += 1;
                    notable[3].get_or_insert((rank, Ordering::Equal));
                }
            }
        }
        let finite = cells.filter(|cell| f64::from_bits(cell.1).is_finite());
        extremes(finite.map(|(rank, bits)| (rank, key(bits))))
    }

    /// Adds another tally's values. Returns whether each of its notable ones beats this one's.
    pub fn absorb(&mut self, other: &Self) -> [Ordering; 4] {
        self.type_name = other.type_name;
        self.count += other.count;
        self.nans += other.nans;
        self.infinities += other.infinities;
        self.sum.absorb(&other.sum);
        let widened = (other.range.as_ref()).map(|(min, max)| self.widen(min, max));
        let [to_min, to_max] = widened.unwrap_or([Ordering::Greater; 2]);
        [to_min, to_max, Ordering::Equal, Ordering::Equal]
    }

    /// The mean of the finite values. As printed, it lies between the min and the max as printed. For
    /// that, it is an integer where the values are and an `f64` would round them.
    pub fn mean(&self) -> Option<Value> {
        let (min, max) = self.range.as_ref()?;
        let finite = self.count - self.nans - self.infinities;
        let mean = self.sum.mean(finite);
        let is_rounded = min.as_float().is_none() && mean.abs() >= EXACT_INTEGERS;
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
        let short = mean
            .as_float()
            .and_then(|mean| format!("{mean:.6e}").parse().ok());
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
