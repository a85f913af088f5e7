//! The running figures of one argument.

use gprint::Value;

use crate::leaves::{as_float, type_name};

/// Larger values are summed apart, divided by this power of two, so that no sum overflows.
const HUGE: f64 = (1u128 << 127) as f64;

#[derive(Default)]
pub struct Tally {
    pub type_name: &'static str,
    pub count: u64,
    pub nans: u64,
    pub infinities: u64,
    /// The least and greatest finite values. They keep their type, so that an integer is exact.
    pub range: Option<(Value, Value)>,
    small: Sum,
    huge: Sum,
}

/// Keeps what each addition rounds away (Knuth's two-sum), so that 10^8 terms lose no digit.
#[derive(Default)]
struct Sum {
    rounded: f64,
    rest: f64,
}

impl Sum {
    fn add(&mut self, term: f64) {
        let sum = self.rounded + term;
        let taken = sum - self.rounded;
        self.rest += (self.rounded - (sum - taken)) + (term - taken);
        self.rounded = sum;
    }

    fn over(&self, count: u64) -> f64 {
        (self.rounded + self.rest) / count as f64
    }
}

fn is_less(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::U128(a), Value::U128(b)) => a < b,
        (Value::Bool(a), Value::Bool(b)) => a < b,
        _ => as_float(a).map_or_else(|| a.as_i128() < b.as_i128(), |a| Some(a) < b.as_f64()),
    }
}

impl Tally {
    /// Returns whether the value is NaN. A `bool` counts as 0 or 1; text is only counted.
    pub fn add(&mut self, value: &Value) -> bool {
        self.type_name = type_name(value);
        self.count += 1;
        let Some(number) = value.as_f64().or_else(|| value.as_bool().map(f64::from)) else {
            return false;
        };
        if !number.is_finite() {
            self.nans += u64::from(number.is_nan());
            self.infinities += u64::from(number.is_infinite());
            return number.is_nan();
        }
        match &mut self.range {
            None => self.range = Some((value.clone(), value.clone())),
            Some((min, _)) if is_less(value, min) => *min = value.clone(),
            Some((_, max)) if is_less(max, value) => *max = value.clone(),
            Some(_) => {}
        }
        match number.abs() > HUGE {
            true => self.huge.add(number / HUGE),
            false => self.small.add(number),
        }
        false
    }

    /// The mean of the finite values.
    pub fn mean(&self) -> Option<f64> {
        let finite = self.count - self.nans - self.infinities;
        (self.range.as_ref()).map(|_| self.small.over(finite) + self.huge.over(finite) * HUGE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tally(values: impl IntoIterator<Item = Value>) -> Tally {
        let mut tally = Tally::default();
        values.into_iter().for_each(|value| _ = tally.add(&value));
        tally
    }

    #[test]
    fn the_mean_neither_overflows_nor_cancels() {
        assert_eq!(tally([f64::MAX; 3].map(Value::F64)).mean(), Some(f64::MAX));
        let cancelling = [1e30, 3.0, -1e30, f64::NAN, f64::INFINITY];
        assert_eq!(tally(cancelling.map(Value::F64)).mean(), Some(1.0));
        assert_eq!(tally([Value::F32(f32::NAN)]).mean(), None);
    }

    #[test]
    fn integers_are_exact() {
        let (low, high) = (Value::U64(u64::MAX - 1), Value::U64(u64::MAX));
        assert_eq!(tally([high.clone(), low.clone()]).range, Some((low, high)));
    }
}
