//! MATLAB's choice of one number format for a matrix, and the text of each cell.

use std::fmt::Write;

use super::DispFormat;
use crate::text::float;
use crate::value::{Class, Number};

/// A real part, and an imaginary one if the array is complex.
pub(super) type Value = (Number, Option<Number>);

#[derive(Clone, Copy)]
enum Notation {
    Whole,
    Fixed,
    Scientific,
    /// `%g`, whose `places` are all its digits.
    General,
}

pub(super) struct Cells {
    notation: Notation,
    places: usize,
    real_width: usize,
    /// The width of the imaginary part, without its sign and its `i`. `None` if the array is real.
    imaginary_width: Option<usize>,
    /// The power of ten that is taken out of every cell.
    pub(super) factor: Option<i32>,
    /// The common factor as two numbers, by which each cell is divided in turn. The smallest factors
    /// are subnormal, and so not exact enough in one step.
    divisors: [f64; 2],
}

fn power_of_ten(exponent: i32) -> f64 {
    // `powi` is not correctly rounded.
    format!("1e{exponent}").parse().expect("a float's syntax")
}

impl Cells {
    pub(super) fn choose(
        values: impl Iterator<Item = Value>,
        class: Class,
        format: DispFormat,
    ) -> Self {
        let (mut count, mut complex, mut whole) = (0usize, false, true);
        let (mut largest, mut longest) = (0f64, 1);
        for (real, imaginary) in values {
            count += 1;
            complex = imaginary.is_some();
            for part in [Some(real), imaginary].into_iter().flatten() {
                let digits = |n: u128| n.checked_ilog10().unwrap_or(0) as usize + 1;
                match part {
                    Number::Signed(n) => {
                        longest = longest.max(digits(n.unsigned_abs()) + usize::from(n < 0));
                    }
                    Number::Unsigned(n) => longest = longest.max(digits(n)),
                    Number::Float(x) if x.is_finite() => {
                        largest = largest.max(x.abs());
                        whole &= x.fract() == 0.0;
                    }
                    Number::Float(_) => {}
                }
            }
        }
        let mut cells = Self {
            notation: Notation::Whole,
            places: 0,
            real_width: longest + 3,
            imaginary_width: complex.then_some(longest + 1),
            factor: None,
            divisors: [1.0; 2],
        };
        if class.is_float() && whole && !complex && largest < 1e9 {
            cells.real_width = if largest < 1e3 { 6 } else { 12 };
        } else if class.is_float() {
            let (single, long) = (class != Class::F64, format.is_long());
            match format {
                DispFormat::Short | DispFormat::Long => {
                    cells.use_decimals(largest, count == 1, single, long);
                }
                DispFormat::ShortG | DispFormat::LongG => {
                    cells.use_own_scales(Notation::General, single, long)
                }
                DispFormat::ShortE | DispFormat::LongE => {
                    cells.use_own_scales(Notation::Scientific, single, long)
                }
            }
        }
        cells
    }

    /// The `g` and `e` formats, which have no common factor.
    fn use_own_scales(&mut self, notation: Notation, single: bool, long: bool) {
        let (decimals, digits, width) = match (long, single) {
            (false, _) => (4, 5, 13),
            (true, false) => (15, 15, 26),
            (true, true) => (7, 7, 16),
        };
        let complex = self.imaginary_width.is_some();
        self.notation = notation;
        self.places = match notation {
            Notation::General => digits,
            _ => decimals,
        };
        self.real_width = width + usize::from(complex && long && !single);
        self.imaginary_width = complex.then_some(decimals + " 0.e+00".len());
    }

    fn use_decimals(&mut self, largest: f64, scalar: bool, single: bool, long: bool) {
        let complex = self.imaginary_width.is_some();
        let (places, width, scientific_width) = match (long, single) {
            (false, false) => (4, 10, 13),
            (false, true) => (4, 10, 12),
            (true, false) => (15, 20, 26),
            (true, true) => (7, 12, 16),
        };
        let read = |text: String| text.parse::<f64>().expect("a float's syntax");
        let rounded = read(format!("{largest:.places$}"));
        // A single's 0.001 is a little over a double's, and is meant as the same number.
        let largest = if single {
            read(format!("{:e}", largest as f32))
        } else {
            largest
        };
        let exponent = if rounded >= if long || complex { 1e2 } else { 1e3 } {
            Some(rounded.log10().floor() as i32)
        } else if largest > 0.0 && largest <= 1e-3 {
            Some(largest.log10().ceil() as i32)
        } else {
            None
        };
        self.places = places;
        if scalar && exponent.is_some() {
            self.notation = Notation::Scientific;
            self.real_width = scientific_width;
            self.imaginary_width = complex.then_some(places + " 0.e+00".len());
            return;
        }
        self.notation = Notation::Fixed;
        self.real_width = width - usize::from(complex);
        self.imaginary_width = complex.then_some(places + " 0.".len());
        self.factor = exponent;
        if let Some(exponent) = exponent {
            let first = exponent.max(f64::MIN_10_EXP);
            self.divisors = [first, exponent - first].map(power_of_ten);
        }
    }

    pub(super) fn width(&self) -> usize {
        self.real_width + self.imaginary_width.map_or(0, |width| width + " +i".len())
    }

    pub(super) fn write(&self, (real, imaginary): Value, out: &mut String) {
        let start = out.len();
        if real.to_f64() < 0.0 {
            out.push('-');
        }
        self.magnitude(real, out);
        align(out, start, self.real_width);
        if let (Some(imaginary), Some(width)) = (imaginary, self.imaginary_width) {
            out.push_str(if imaginary.to_f64() < 0.0 { " -" } else { " +" });
            let start = out.len();
            self.magnitude(imaginary, out);
            align(out, start, width);
            out.push('i');
        }
    }

    fn magnitude(&self, number: Number, out: &mut String) {
        match (number, self.notation) {
            (Number::Signed(n), _) => _ = write!(out, "{}", n.unsigned_abs()),
            (Number::Unsigned(n), _) => _ = write!(out, "{n}"),
            (Number::Float(x), _) if x.is_nan() => out.push_str("NaN"),
            (Number::Float(x), _) if x.is_infinite() => out.push_str("Inf"),
            (Number::Float(0.0), _) if self.imaginary_width.is_none() => out.push('0'),
            (Number::Float(x), Notation::Scientific) => {
                float::scientific(out, x, self.places, false)
            }
            (Number::Float(x), Notation::General) => float::general(out, x, self.places, false),
            (Number::Float(x), Notation::Whole | Notation::Fixed) => {
                float::fixed(
                    out,
                    x / self.divisors[0] / self.divisors[1],
                    self.places,
                    false,
                );
            }
        }
    }
}

/// Right-aligns the text from `start` on, in a field of `width`.
fn align(out: &mut String, start: usize, width: usize) {
    out.insert_str(start, &" ".repeat(width.saturating_sub(out.len() - start)));
}
