//! Every method of `GpuFloat`.

use gprint_device::compat as cuda_std;

use cuda_std::{GpuFloat, kernel, thread};

/// Each row is a name, CUDA's bound on its error in units of the last place for `f32` and for `f64`,
/// and the call. Where CUDA has no such function, the bound is the sum of its parts'.
macro_rules! functions {
    (|$x:ident, $y:ident, $n:ident| $($name:ident $single:literal $double:literal: $method:ident($($argument:expr),*) $(.$part:tt)?;)*) => {
        /// Each function's name, and its bounds.
        pub const FUNCTIONS: &[(&str, u32, u32)] = &[$((stringify!($name), $single, $double)),*];

        /// All the functions, called through the trait.
        #[inline(always)]
        fn all<T: GpuFloat>($x: T, $y: T, $n: i32) -> [T; FUNCTIONS.len()] {
            [$(GpuFloat::$method($x, $($argument),*)$(.$part)?),*]
        }

        /// All the functions, as std computes them.
        #[cfg(not(target_os = "cuda"))]
        pub fn std_f64($x: f64, $y: f64, $n: i32) -> [f64; FUNCTIONS.len()] {
            [$(f64::$method($x, $($argument),*)$(.$part)?),*]
        }

        /// As [`std_f64`], for the functions that are exact and so depend on the type.
        #[cfg(not(target_os = "cuda"))]
        pub fn std_f32($x: f32, $y: f32, $n: i32) -> [f32; FUNCTIONS.len()] {
            [$(f32::$method($x, $($argument),*)$(.$part)?),*]
        }
    };
}

functions! { |x, y, n|
    floor 0 0: floor();
    ceil 0 0: ceil();
    round 0 0: round();
    trunc 0 0: trunc();
    fract 0 0: fract();
    abs 0 0: abs();
    signum 0 0: signum();
    copysign 0 0: copysign(y);
    mul_add 0 0: mul_add(y, x);
    div_euclid 0 0: div_euclid(y);
    rem_euclid 0 0: rem_euclid(y);
    sqrt 0 0: sqrt();
    powi 4 4: powi(n);
    powf 4 2: powf(y);
    exp 2 1: exp();
    exp2 2 1: exp2();
    ln 1 1: ln();
    log 3 3: log(y);
    log2 1 1: log2();
    log10 2 1: log10();
    cbrt 1 1: cbrt();
    hypot 3 2: hypot(y);
    sin 2 2: sin();
    cos 2 2: cos();
    tan 4 2: tan();
    asin 2 2: asin();
    acos 2 2: acos();
    atan 2 2: atan();
    atan2 3 2: atan2(y);
    sin_of_sin_cos 2 2: sin_cos().0;
    cos_of_sin_cos 2 2: sin_cos().1;
    exp_m1 1 1: exp_m1();
    ln_1p 1 1: ln_1p();
    sinh 3 2: sinh();
    cosh 2 1: cosh();
    tanh 2 1: tanh();
    asinh 3 3: asinh();
    acosh 4 3: acosh();
    atanh 3 2: atanh();
}

/// The exponent that thread `index` gives `powi`.
#[inline(always)]
pub fn exponent(index: usize) -> i32 {
    (index % 7) as i32 - 3
}

/// A thread for each pair of arguments.
#[kernel]
pub unsafe fn floats_f32(pairs: &[[f32; 2]], out: *mut [f32; FUNCTIONS.len()]) {
    let i = thread::index_1d() as usize;
    if let Some(&[x, y]) = pairs.get(i) {
        // SAFETY: `out` has an element for each pair.
        unsafe { out.add(i).write(all(x, y, exponent(i))) };
    }
}

/// As [`floats_f32`].
#[kernel]
pub unsafe fn floats_f64(pairs: &[[f64; 2]], out: *mut [f64; FUNCTIONS.len()]) {
    let i = thread::index_1d() as usize;
    if let Some(&[x, y]) = pairs.get(i) {
        // SAFETY: `out` has an element for each pair.
        unsafe { out.add(i).write(all(x, y, exponent(i))) };
    }
}
