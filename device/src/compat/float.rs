//! std's float methods, for a GPU, where `core` lacks them.

mod sealed {
    pub trait Sealed {}
    impl Sealed for f32 {}
    impl Sealed for f64 {}
}

/// Each row is a method, and how upstream rustc computes it for `f32` and for `f64`.
macro_rules! gpu_float {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty = $single:expr, $double:expr;)*) => {
        /// The methods that std gives `f32` and `f64`, and `core` doesn't.
        ///
        /// Under upstream rustc, rounding, `sqrt`, `mul_add`, and `f32`'s `exp` and `exp2` use the
        /// GPU's instructions, and the rest come from the `libm` crate. Under rust-cuda they are
        /// `cuda_std`'s, but for `log2`, `div_euclid` and `rem_euclid`. On the emulator `x.exp()` finds
        /// std's own method first, so rustc calls the trait's import unused.
        pub trait GpuFloat: Copy + PartialOrd + sealed::Sealed {
            $(
                #[doc = concat!("As std's `", stringify!($name), "`.")]
                #[must_use]
                fn $name(self, $($argument: $type),*) -> $result;
            )*
        }

        impl GpuFloat for f32 {
            $(gpu_float!(@method $name($($argument: $type),*) -> $result = $single);)*
        }

        impl GpuFloat for f64 {
            $(gpu_float!(@method $name($($argument: $type),*) -> $result = $double);)*
        }
    };
    (@method $name:ident($($argument:ident: $type:ty),*) -> $result:ty = $upstream:expr) => {
        #[inline(always)]
        fn $name(self, $($argument: $type),*) -> $result {
            #[cfg(any(not(target_os = "cuda"), feature = "cuda_std"))]
            return forward!($name(self, $($argument),*) or $upstream);
            #[cfg(all(target_os = "cuda", not(feature = "cuda_std")))]
            return $upstream(self, $($argument),*);
        }
    };
}

/// Near 1 and -1, two of std's are less accurate than CUDA's.
#[cfg(not(target_os = "cuda"))]
macro_rules! forward {
    (acosh($($argument:tt)*) or $upstream:expr) => {
        $upstream($($argument)*)
    };
    (atanh($($argument:tt)*) or $upstream:expr) => {
        $upstream($($argument)*)
    };
    ($name:ident($($argument:tt)*) or $upstream:expr) => {
        Self::$name($($argument)*)
    };
}

#[cfg(all(target_os = "cuda", feature = "cuda_std"))]
macro_rules! forward {
    (log2($($argument:tt)*) or $upstream:expr) => {
        $upstream($($argument)*)
    };
    (div_euclid($($argument:tt)*) or $upstream:expr) => {
        $upstream($($argument)*)
    };
    (rem_euclid($($argument:tt)*) or $upstream:expr) => {
        $upstream($($argument)*)
    };
    ($name:ident($($argument:tt)*) or $upstream:expr) => {
        cuda_std::GpuFloat::$name($($argument)*)
    };
}

#[cfg(all(target_os = "cuda", not(feature = "cuda_std")))]
use crate::arch::math;

gpu_float! {
    fn floor() -> Self = math::floorf, math::floor;
    fn ceil() -> Self = math::ceilf, math::ceil;
    fn round() -> Self = math::roundf, math::round;
    fn trunc() -> Self = math::truncf, math::trunc;
    fn fract() -> Self = single::fract, double::fract;
    fn abs() -> Self = f32::abs, f64::abs;
    fn signum() -> Self = f32::signum, f64::signum;
    fn copysign(sign: Self) -> Self = f32::copysign, f64::copysign;
    fn mul_add(a: Self, b: Self) -> Self = math::fmaf, math::fma;
    fn div_euclid(rhs: Self) -> Self = single::div_euclid, double::div_euclid;
    fn rem_euclid(rhs: Self) -> Self = single::rem_euclid, double::rem_euclid;
    fn powi(n: i32) -> Self = single::powi, double::powi;
    fn powf(n: Self) -> Self = libm::powf, libm::pow;
    fn sqrt() -> Self = math::sqrtf, math::sqrt;
    fn exp() -> Self = math::expf, libm::exp;
    fn exp2() -> Self = math::exp2f, libm::exp2;
    fn ln() -> Self = libm::logf, libm::log;
    fn log(base: Self) -> Self = single::log, double::log;
    fn log2() -> Self = libm::log2f, libm::log2;
    fn log10() -> Self = libm::log10f, libm::log10;
    fn cbrt() -> Self = libm::cbrtf, libm::cbrt;
    fn hypot(other: Self) -> Self = libm::hypotf, libm::hypot;
    fn sin() -> Self = libm::sinf, libm::sin;
    fn cos() -> Self = libm::cosf, libm::cos;
    fn tan() -> Self = libm::tanf, libm::tan;
    fn asin() -> Self = libm::asinf, libm::asin;
    fn acos() -> Self = libm::acosf, libm::acos;
    fn atan() -> Self = libm::atanf, libm::atan;
    fn atan2(other: Self) -> Self = libm::atan2f, libm::atan2;
    fn sin_cos() -> (Self, Self) = libm::sincosf, libm::sincos;
    fn exp_m1() -> Self = libm::expm1f, libm::expm1;
    fn ln_1p() -> Self = libm::log1pf, libm::log1p;
    fn sinh() -> Self = libm::sinhf, libm::sinh;
    fn cosh() -> Self = libm::coshf, libm::cosh;
    fn tanh() -> Self = libm::tanhf, libm::tanh;
    fn asinh() -> Self = libm::asinhf, libm::asinh;
    fn acosh() -> Self = acoshf, acosh;
    fn atanh() -> Self = libm::atanhf, libm::atanh;
}

/// libm's gives a number for some arguments below -1.
#[allow(dead_code, reason = "rust-cuda has its own")]
#[inline(always)]
fn acoshf(x: f32) -> f32 {
    if x < 1.0 { f32::NAN } else { libm::acoshf(x) }
}

/// As [`acoshf`].
#[allow(dead_code, reason = "rust-cuda has its own")]
#[inline(always)]
fn acosh(x: f64) -> f64 {
    if x < 1.0 { f64::NAN } else { libm::acosh(x) }
}

/// The methods that are made of others. LLVM's `%` is inexact on a GPU, so these use `fmod`.
macro_rules! derived {
    ($($module:ident: $float:ty, $fmod:ident;)*) => {$(
        #[cfg(target_os = "cuda")]
        #[cfg_attr(feature = "cuda_std", allow(dead_code, reason = "most are forwarded"))]
        mod $module {
            use super::GpuFloat;

            #[inline(always)]
            fn fmod(x: $float, divisor: $float) -> $float {
                // SAFETY: it takes any two numbers.
                #[cfg(feature = "cuda_std")]
                return unsafe { cuda_std::intrinsics::$fmod(x, divisor) };
                #[cfg(not(feature = "cuda_std"))]
                return libm::$fmod(x, divisor);
            }

            #[inline(always)]
            pub fn fract(x: $float) -> $float {
                x - GpuFloat::trunc(x)
            }

            #[inline(always)]
            pub fn log(x: $float, base: $float) -> $float {
                GpuFloat::ln(x) / GpuFloat::ln(base)
            }

            #[inline(always)]
            pub fn div_euclid(x: $float, divisor: $float) -> $float {
                let quotient = GpuFloat::trunc(x / divisor);
                if fmod(x, divisor) < 0.0 { quotient - divisor.signum() } else { quotient }
            }

            #[inline(always)]
            pub fn rem_euclid(x: $float, divisor: $float) -> $float {
                let remainder = fmod(x, divisor);
                if remainder < 0.0 { remainder + divisor.abs() } else { remainder }
            }

            /// By squaring, which for a constant `n` leaves a few products.
            #[inline(always)]
            pub fn powi(mut x: $float, n: i32) -> $float {
                let (mut rest, mut power) = (n.unsigned_abs(), 1.0);
                while rest != 0 {
                    if rest & 1 != 0 {
                        power *= x;
                    }
                    (x, rest) = (x * x, rest >> 1);
                }
                if n < 0 { 1.0 / power } else { power }
            }
        }
    )*};
}

derived! {
    single: f32, fmodf;
    double: f64, fmod;
}
