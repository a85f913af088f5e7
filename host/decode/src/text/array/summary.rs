//! An array in one line: its range, its mean, and where it stops being finite.

use std::fmt;

use crate::text::float;
use crate::value::{Array, ArrayRef, Number, OutOfBounds, Outline};

/// What [`Array::summary`] finds. It displays as one line.
///
/// The minimum, maximum and mean are those of the finite elements, and of their magnitudes if they
/// are complex. Indices count from 0, and "first" is in the order of [`Array::layout`].
#[derive(Clone, Debug)]
pub struct Summary {
    outline: Outline,
    range: Option<(Number, Number)>,
    mean: f64,
    nan: Tally,
    inf: Tally,
}

#[derive(Clone, Debug, Default)]
struct Tally {
    count: usize,
    first: Option<Vec<usize>>,
}

impl Array {
    /// The minimum, maximum and mean, and the count and first index of NaN and Inf.
    ///
    /// ```
    /// let summary = gprint::Array::from_slice(&[1.0, f32::NAN, 3.0, f32::INFINITY]).summary();
    /// assert_eq!(
    ///     summary.to_string(),
    ///     "4-element f32: finite min 1, max 3, mean 2; 1 NaN, first at 1; 1 Inf, first at 3"
    /// );
    /// ```
    pub fn summary(&self) -> Summary {
        Summary::of(&self.borrowed())
    }
}

impl Summary {
    pub(super) fn of(array: &ArrayRef<'_>) -> Self {
        let (mut nan, mut inf) = (Tally::default(), Tally::default());
        let (mut range, mut wholes) = (None, WholeSum::default());
        let (mut sum, mut shrunk_sum) = (Sum::default(), Sum::default());
        for position in 0..array.len() {
            let (real, imaginary) = array.value(position);
            let parts = [real.to_f64(), imaginary.map_or(0.0, Number::to_f64)];
            if !parts.iter().all(|part| part.is_finite()) {
                let tally = if parts.iter().any(|part| part.is_nan()) {
                    &mut nan
                } else {
                    &mut inf
                };
                tally.count += 1;
                tally
                    .first
                    .get_or_insert_with(|| array.outline.index(position));
                continue;
            }
            let value = imaginary.map_or(real, |_| Number::Float(parts[0].hypot(parts[1])));
            let (min, max) = range.get_or_insert((value, value));
            if value < *min {
                *min = value;
            } else if value > *max {
                *max = value;
            }
            match value {
                Number::Signed(whole) => wholes.add(whole >> 64, whole as u64),
                Number::Unsigned(whole) => wholes.add((whole >> 64) as i128, whole as u64),
                // Huge values are summed apart and scaled down, so that no sum overflows.
                Number::Float(huge) if huge.abs() > SHRINK => shrunk_sum.add(huge / SHRINK),
                Number::Float(value) => sum.add(value),
            }
        }
        let finite = (array.len() - nan.count - inf.count) as f64;
        let mean = (wholes.total() + sum.total()) / finite + shrunk_sum.total() / finite * SHRINK;
        // Rounding can carry the mean of equal values just past them.
        let mean = range.map_or(mean, |(min, max)| mean.clamp(min.to_f64(), max.to_f64()));
        Self {
            outline: array.outline.clone(),
            range,
            mean,
            nan,
            inf,
        }
    }

    /// The smallest finite element, if there is one.
    pub fn min(&self) -> Option<f64> {
        self.range.map(|(min, _)| min.to_f64())
    }

    /// The largest finite element, if there is one.
    pub fn max(&self) -> Option<f64> {
        self.range.map(|(_, max)| max.to_f64())
    }

    /// The mean of the finite elements, if there are any.
    pub fn mean(&self) -> Option<f64> {
        self.range.map(|_| self.mean)
    }

    /// How many elements are NaN, or have a part that is.
    pub fn nan_count(&self) -> usize {
        self.nan.count
    }

    /// The index of the first NaN.
    pub fn first_nan(&self) -> Option<&[usize]> {
        self.nan.first.as_deref()
    }

    /// How many of the other elements are infinite, with either sign.
    pub fn inf_count(&self) -> usize {
        self.inf.count
    }

    /// The index of the first infinite element.
    pub fn first_inf(&self) -> Option<&[usize]> {
        self.inf.first.as_deref()
    }
}

/// The divisor that scales huge values down for summing. It is a power of two, so that scaling is
/// exact.
const SHRINK: f64 = (1u128 << 127) as f64;

/// The exact sum of integers of up to 128 bits, as the sums of their high and low halves.
#[derive(Default)]
struct WholeSum {
    high: i128,
    low: u64,
}

impl WholeSum {
    fn add(&mut self, high: i128, low: u64) {
        let carry;
        (self.low, carry) = self.low.overflowing_add(low);
        self.high += high + i128::from(carry);
    }

    fn total(&self) -> f64 {
        match self.high.checked_mul(1 << 64) {
            Some(high) => (high | i128::from(self.low)) as f64,
            None => self.high as f64 * 2f64.powi(64),
        }
    }
}

/// A sum that also keeps what each addition rounds away (Neumaier's method).
#[derive(Default)]
struct Sum {
    sum: f64,
    lost: f64,
}

impl Sum {
    fn add(&mut self, value: f64) {
        let (large, small) = if self.sum.abs() >= value.abs() {
            (self.sum, value)
        } else {
            (value, self.sum)
        };
        self.sum = large + small;
        self.lost += (large - self.sum) + small;
    }

    fn total(&self) -> f64 {
        if self.sum.is_finite() {
            self.sum + self.lost
        } else {
            self.sum
        }
    }
}

/// Integers in full, floats as `%g`.
fn brief(number: Number) -> String {
    match number {
        Number::Signed(n) => n.to_string(),
        Number::Unsigned(n) => n.to_string(),
        // The magnitude of a finite complex number can overflow.
        Number::Float(x) if !x.is_finite() => "Inf".to_owned(),
        Number::Float(x) => {
            let mut text = String::from(if x < 0.0 { "-" } else { "" });
            float::general(&mut text, x, 6, false);
            text
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outline = &self.outline;
        if outline.out_of_bounds {
            return OutOfBounds(outline).fmt(f);
        }
        let all_finite = self.nan.count + self.inf.count == 0;
        match self.range {
            None if all_finite => return write!(f, "{outline}: empty"),
            None => write!(f, "{outline}: no finite value")?,
            Some((min, max)) => {
                let finite = if all_finite { "" } else { "finite " };
                let magnitude = if outline.complex { "magnitude " } else { "" };
                let [min, max, mean] = [min, max, Number::Float(self.mean)].map(brief);
                write!(
                    f,
                    "{outline}: {finite}{magnitude}min {min}, max {max}, mean {mean}"
                )?;
            }
        }
        if !outline.class.is_float() {
            return Ok(());
        }
        for (name, Tally { count, first }) in [("NaN", &self.nan), ("Inf", &self.inf)] {
            match first.as_deref() {
                None => write!(f, "; no {name}")?,
                Some([]) => write!(f, "; {count} {name}")?,
                Some([index]) => write!(f, "; {count} {name}, first at {index}")?,
                Some(index) => write!(f, "; {count} {name}, first at {index:?}")?,
            }
        }
        Ok(())
    }
}
