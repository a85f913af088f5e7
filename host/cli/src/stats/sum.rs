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
    /// The number of the first bin. Bin `n` starts at bit `n * BIN_BITS`.
    first: u32,
    /// The sum of each bin's terms, from its lowest bit up.
    bins: Vec<i128>,
}

impl Sum {
    /// Adds `term` times 2 to the power `bit`.
    #[inline]
    fn add(&mut self, term: i128, bit: u32) {
        let (bin, term) = (bit / BIN_BITS, term << (bit % BIN_BITS));
        match self.bins.get_mut(bin.wrapping_sub(self.first) as usize) {
            Some(sum) => *sum += term,
            None if term == 0 => {}
            None => self.add_bin(bin, term),
        }
    }

    #[cold]
    fn add_bin(&mut self, bin: u32, term: i128) {
        if self.bins.is_empty() {
            self.first = bin;
        }
        let below = self.first.saturating_sub(bin);
        self.bins.splice(..0, (0..below).map(|_| 0));
        self.first -= below;
        let at = (bin - self.first) as usize;
        self.bins.resize(self.bins.len().max(at + 1), 0);
        self.bins[at] = term;
    }

    /// Each bin's sum and lowest bit.
    fn terms(&self) -> impl Iterator<Item = (i128, u32)> {
        (self.bins.iter().zip(self.first..)).map(|(sum, bin)| (*sum, bin * BIN_BITS))
    }

    pub fn absorb(&mut self, other: &Self) {
        other.terms().for_each(|(sum, bit)| self.add(sum, bit));
    }

    /// The float must be finite.
    #[inline]
    pub fn add_float(&mut self, term: f64) {
        let (exponent, fraction) = (term.abs().to_bits() >> 52, term.to_bits() % (1 << 52));
        let (digits, bit) = match exponent {
            0 => (fraction as i64, 0),
            _ => ((fraction | 1 << 52) as i64, exponent as u32 - 1),
        };
        // The signs of data are hard to predict, so this does not branch.
        let sign = term.to_bits() as i64 >> 63;
        self.add(((digits ^ sign) - sign).into(), bit);
    }

    pub fn add_integer(&mut self, is_negative: bool, magnitude: u128) {
        let sign = if is_negative { -1 } else { 1 };
        self.add(sign * i128::from(magnitude as u64), ONE_BIT);
        self.add(sign * i128::from((magnitude >> 64) as u64), ONE_BIT + 64);
    }

    fn total(&self) -> BigInt {
        self.terms()
            .map(|(sum, bit)| BigInt::from(sum) << bit)
            .sum()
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
        self.bins.capacity() * size_of::<i128>()
    }
}
