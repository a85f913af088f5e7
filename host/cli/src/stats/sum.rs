//! An exact sum of floats or integers. Nothing is rounded until the mean is taken, so large terms that
//! cancel leave the small ones intact, and the order of the terms does not matter.

use num_bigint::BigInt;

/// Every `f64` is a whole multiple of 2^-1074. The sum counts in that unit, so this is the bit for 1.
const ONE_BIT: u32 = 1074;
/// How many bits lie between one bin and the next. A term of 64 bits is shifted by less than this, so
/// a bin's 127 bits take 2^47 terms.
const BIN_BITS: u32 = 16;
/// How many decimal places the mean is worked out to. The least `f64` is 5e-324.
const PLACES: u32 = 400;

#[derive(Default)]
pub struct Sum {
    /// Each bin that is in use, sorted: its lowest bit, and the sum of its terms from that bit up.
    bins: Vec<(u32, i128)>,
}

impl Sum {
    /// Adds `term` times 2 to the power `bit`.
    fn add(&mut self, term: i128, bit: u32) {
        let (start, shift) = (bit - bit % BIN_BITS, bit % BIN_BITS);
        match self.bins.binary_search_by_key(&start, |bin| bin.0) {
            Ok(at) => self.bins[at].1 += term << shift,
            Err(_) if term == 0 => {}
            Err(at) => self.bins.insert(at, (start, term << shift)),
        }
    }

    /// The float must be finite.
    pub fn add_float(&mut self, term: f64) {
        let (exponent, fraction) = (term.abs().to_bits() >> 52, term.to_bits() % (1 << 52));
        let (digits, bit) = match exponent {
            0 => (i128::from(fraction), 0),
            _ => (i128::from(fraction | 1 << 52), exponent as u32 - 1),
        };
        self.add(if term < 0.0 { -digits } else { digits }, bit);
    }

    pub fn add_integer(&mut self, is_negative: bool, magnitude: u128) {
        let sign = if is_negative { -1 } else { 1 };
        self.add(sign * i128::from(magnitude as u64), ONE_BIT);
        self.add(sign * i128::from((magnitude >> 64) as u64), ONE_BIT + 64);
    }

    fn total(&self) -> BigInt {
        let bins = self.bins.iter();
        bins.map(|&(bit, sum)| BigInt::from(sum) << bit).sum()
    }

    /// The `f64` nearest to the sum divided by `count`.
    pub fn mean(&self, count: u64) -> f64 {
        let digits = (self.total() * BigInt::from(10).pow(PLACES) / count) >> ONE_BIT;
        // Parsing rounds correctly, subnormal numbers included.
        let mean = format!("{digits}e-{PLACES}").parse();
        mean.expect("digits and an exponent are a float")
    }

    /// The sum divided by `count` and rounded down, if it fits.
    pub fn whole_mean(&self, count: u64) -> Option<i128> {
        ((self.total() / count) >> ONE_BIT).try_into().ok()
    }

    pub fn heap_bytes(&self) -> usize {
        self.bins.capacity() * size_of::<(u32, i128)>()
    }
}
