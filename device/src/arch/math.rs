//! The float functions that a GPU has instructions for. The emulator uses std's.
#![cfg_attr(
    feature = "cuda_std",
    allow(dead_code, reason = "`compat` takes these from cuda_std")
)]

use core::arch::asm;
use core::f32::consts::LOG2_E;

macro_rules! instructions {
    ($($name:ident($($operand:ident),*) -> $float:ty, $register:ident = $instruction:literal;)*) => {$(
        #[inline(always)]
        pub fn $name($($operand: $float),*) -> $float {
            let result;
            // SAFETY: computes in registers.
            unsafe { asm!($instruction, out($register) result, $(in($register) $operand,)* options(pure, nomem, nostack)) };
            result
        }
    )*};
}

instructions! {
    floorf(x) -> f32, reg32 = "cvt.rmi.f32.f32 {}, {};";
    floor(x) -> f64, reg64 = "cvt.rmi.f64.f64 {}, {};";
    ceilf(x) -> f32, reg32 = "cvt.rpi.f32.f32 {}, {};";
    ceil(x) -> f64, reg64 = "cvt.rpi.f64.f64 {}, {};";
    truncf(x) -> f32, reg32 = "cvt.rzi.f32.f32 {}, {};";
    trunc(x) -> f64, reg64 = "cvt.rzi.f64.f64 {}, {};";
    sqrtf(x) -> f32, reg32 = "sqrt.rn.f32 {}, {};";
    sqrt(x) -> f64, reg64 = "sqrt.rn.f64 {}, {};";
    fmaf(x, y, z) -> f32, reg32 = "fma.rn.f32 {}, {}, {}, {};";
    fma(x, y, z) -> f64, reg64 = "fma.rn.f64 {}, {}, {}, {};";
    exp2f(x) -> f32, reg32 = "ex2.approx.f32 {}, {};";
    nearestf(x) -> f32, reg32 = "cvt.rni.f32.f32 {}, {};";
    add_toward_zerof(x, y) -> f32, reg32 = "add.rz.f32 {}, {}, {};";
    add_toward_zero(x, y) -> f64, reg64 = "add.rz.f64 {}, {}, {};";
}

/// Halves go away from zero. A sum that rounded up would take 0.49999997 to 1.
#[inline(always)]
pub fn roundf(x: f32) -> f32 {
    truncf(add_toward_zerof(x, 0.5f32.copysign(x)))
}

/// As [`roundf`].
#[inline(always)]
pub fn round(x: f64) -> f64 {
    trunc(add_toward_zero(x, 0.5f64.copysign(x)))
}

/// e^x is 2^whole × 2^rest. The rest is small, so its rounding error is too. Past the range of
/// `whole` it grows, and the result overflows or fades as it should.
#[inline(always)]
pub fn expf(x: f32) -> f32 {
    const LOG2_E_ERROR: f32 = (core::f64::consts::LOG2_E - LOG2_E as f64) as f32;
    #[allow(clippy::manual_clamp, reason = "a NaN must become a number here")]
    let whole = nearestf((x * LOG2_E).max(-126.0).min(127.0));
    let rest = fmaf(x, LOG2_E_ERROR, fmaf(x, LOG2_E, -whole));
    exp2f(rest) * f32::from_bits(((whole as i32 + 127) as u32) << 23)
}
