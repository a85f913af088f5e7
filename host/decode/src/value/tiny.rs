//! CUDA's floats of eight and four bits.

use std::fmt;

/// A float in one byte, with this many bits of exponent and of fraction. `f32` holds each of its values,
/// and it prints as that `f32` does.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct TinyFloat<const EXPONENT: u32, const FRACTION: u32>(pub u8);

impl<const EXPONENT: u32, const FRACTION: u32> From<TinyFloat<EXPONENT, FRACTION>> for f64 {
    fn from(TinyFloat(bits): TinyFloat<EXPONENT, FRACTION>) -> Self {
        let (bits, top) = (u32::from(bits), (1 << EXPONENT) - 1);
        let (exponent, fraction) = (bits >> FRACTION & top, bits % (1 << FRACTION));
        let scale = |exponent: u32| 2f64.powi(exponent as i32 - (top / 2 + FRACTION) as i32);
        let magnitude = match (EXPONENT, exponent == top, fraction) {
            (5, true, 0) => Self::INFINITY,
            (5 | 8, true, _) | (4, true, 7) => Self::NAN,
            // E8M0 is a bare power of two, and so has no zero.
            _ if exponent == 0 && EXPONENT != 8 => Self::from(fraction) * scale(1),
            _ => Self::from(fraction + (1 << FRACTION)) * scale(exponent),
        };
        match bits >> (EXPONENT + FRACTION) & 1 {
            0 => magnitude,
            _ => -magnitude,
        }
    }
}

impl<const EXPONENT: u32, const FRACTION: u32> PartialEq for TinyFloat<EXPONENT, FRACTION> {
    fn eq(&self, other: &Self) -> bool {
        f64::from(*self) == f64::from(*other)
    }
}

impl<const EXPONENT: u32, const FRACTION: u32> fmt::Debug for TinyFloat<EXPONENT, FRACTION> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f64::from(*self) as f32).fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values<const E: u32, const F: u32>(bits: &[u8]) -> String {
        let values = bits.iter().map(|bits| TinyFloat::<E, F>(*bits));
        format!("{:?}", Vec::from_iter(values))
    }

    /// The values are those of the Open Compute Project's tables.
    #[test]
    fn each_format_has_its_own_ends() {
        assert_eq!(
            values::<4, 3>(&[0x80, 1, 8, 0x3C, 0x78, 0xFE, 0x7F]),
            "[-0.0, 0.001953125, 0.015625, 1.5, 256.0, -448.0, NaN]"
        );
        assert_eq!(
            values::<5, 2>(&[1, 0x3E, 0x7B, 0xFC, 0x7D]),
            "[1.5258789e-5, 1.5, 57344.0, -inf, NaN]"
        );
        assert_eq!(
            values::<8, 0>(&[0, 127, 128, 254, 255]),
            "[5.877472e-39, 1.0, 2.0, 1.7014118e38, NaN]"
        );
        assert_eq!(
            values::<2, 1>(&[0, 1, 3, 7, 15]),
            "[0.0, 0.5, 1.5, 6.0, -6.0]"
        );
    }
}
