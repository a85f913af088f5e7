//! How far two floats may lie apart.

use crate::value::Value;

/// Two floats are the same if they are within any of these. The default allows nothing, and tells 0 from
/// -0.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tolerance {
    /// The most that they may differ by.
    pub absolute: Option<f64>,
    /// The same, as a share of the larger magnitude.
    pub relative: Option<f64>,
    /// The same, in units of the larger's last place in the narrower type.
    pub ulps: Option<f64>,
}

/// A float type's fraction bits and least normal exponent.
fn precision(float: &Value) -> (i32, i32) {
    match float {
        Value::F8E8M0(_) => (0, -127),
        Value::F4E2M1(_) => (1, 0),
        Value::F8E5M2(_) => (2, -14),
        Value::F8E4M3(_) => (3, -6),
        Value::Bf16(_) => (7, -126),
        Value::F16(_) => (10, -14),
        Value::F32(_) => (23, -126),
        _ => (52, -1022),
    }
}

impl Tolerance {
    /// `None` unless both are floats.
    #[inline]
    pub(super) fn allows_floats(&self, a: &Value, b: &Value) -> Option<bool> {
        let (fraction_bits, least) = precision(a).min(precision(b));
        let (a, b) = (a.as_float()?, b.as_float()?);
        if !a.is_finite() || !b.is_finite() {
            return Some(a == b || a.is_nan() && b.is_nan());
        }
        let (gap, larger) = ((a - b).abs(), a.abs().max(b.abs()));
        let exponent = ((larger.to_bits() >> 52) as i32 - 1023).max(least);
        let last_place =
            f64::from_bits(((exponent + 1023) as u64) << 52) / (1u64 << fraction_bits) as f64;
        // Near the largest floats both sides could overflow, and so look equal.
        let within = |amount: Option<f64>, unit: f64| match gap.is_finite() {
            true => amount.is_some_and(|n| gap <= n * unit),
            false => amount.is_some_and(|n| (a / 2.0 - b / 2.0).abs() <= n * (unit / 2.0)),
        };
        Some(
            a.to_bits() == b.to_bits()
                || within(self.absolute, 1.0)
                || within(self.relative, larger)
                || within(self.ulps, last_place),
        )
    }
}

#[cfg(test)]
mod tests {
    use Value::{F8E4M3, F32, F64, I8, I64, Pointer, Str, U64};

    use super::*;
    use crate::value::TinyFloat;

    fn same(tolerance: Tolerance, a: Value, b: Value) -> bool {
        tolerance.allows(&a, &b)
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
        let tiny = |bits| F8E4M3(TinyFloat(bits));
        assert!(same(ulps, tiny(0x3A), tiny(0x3C)) && !same(ulps, tiny(0x3A), tiny(0x3D)));
        let rel = Tolerance {
            relative: Some(0.01),
            ..exact
        };
        assert!(same(rel, F64(100.0), F64(99.0)) && !same(rel, F64(100.0), F64(98.9)));
        assert!(!same(rel, F64(f64::INFINITY), F64(1.0)) && !same(rel, U64(1000), U64(1001)));
        let wide = Tolerance {
            relative: Some(1.5),
            ..exact
        };
        assert!(
            !same(wide, F64(f64::MAX), F64(f64::MIN)) && same(wide, F64(f64::MAX), F64(-1e307))
        );
        let abs = Tolerance {
            absolute: Some(0.5),
            ..exact
        };
        assert!(same(abs, F64(0.25), F64(-0.25)) && !same(abs, F64(100.0), F64(100.75)));
    }
}
