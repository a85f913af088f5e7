//! `GpuFloat`, within the accuracy that CUDA states for each function.

use compat_kernels as suite_kernels;
use compat_kernels::floats::{FUNCTIONS, exponent, std_f32};

use super::{launch, shape, shared};
use crate::harness::*;

const COUNT: usize = FUNCTIONS.len();

/// Edge cases in every pairing, and then numbers of many sizes.
fn pairs() -> Vec<[f64; 2]> {
    #[rustfmt::skip]
    let edges = [
        0.0, -0.0, 0.5, -0.5, 1.0, -1.0, 2.5, -3.5, 0.499_999_97, 0.499_999_999_999_999_94, 8_388_609.0,
        0.999, 1.001, 88.5, 89.0, -87.0, -100.0, -110.0, 1e-8, 1e9, f64::INFINITY, f64::NEG_INFINITY, f64::NAN,
    ];
    let number = |n: u32| {
        let dice = ::suite_kernels::scramble(n);
        f64::from(dice as i32) / f64::from(i32::MAX)
            * [1.0, 1.0, 3.0, 0.01, 20.0, 700.0][n as usize % 6]
    };
    let paired = edges.iter().flat_map(|&x| edges.map(|y| [x, y]));
    let sized = (0..3000).map(|n| [number(n), number(n / 2 + 5000)]);
    paired.chain(sized).collect()
}

/// std's results. Its last two, `acosh` and `atanh`, lose digits near 1 and -1, and these forms don't.
fn std_f64(x: f64, y: f64, n: i32) -> [f64; COUNT] {
    let mut all = compat_kernels::floats::std_f64(x, y, n);
    if (1.0..2.0).contains(&x) {
        all[COUNT - 2] = (x - 1.0 + ((x - 1.0) * (x + 1.0)).sqrt()).ln_1p();
    }
    all[COUNT - 1] = x.abs().atanh().copysign(x);
    all
}

/// How many floats lie from one to the other, given their bits and the sign bit.
fn distance(a: u64, b: u64, sign: u64) -> u64 {
    let (size_a, size_b) = (a & !sign, b & !sign);
    if a & sign == b & sign {
        size_a.abs_diff(size_b)
    } else {
        size_a + size_b + 1
    }
}

/// `error(pair, function)` gives the error and its description. Fails with each function's worst.
fn assert_within(
    pairs: usize,
    bounds: [u32; COUNT],
    error: impl Fn(usize, usize) -> (u64, String),
) {
    let too_far = (0..COUNT).filter_map(|function| {
        let (worst, case) = (0..pairs).map(|pair| error(pair, function)).max()?;
        let (name, bound) = (FUNCTIONS[function].0, bounds[function]);
        (worst > bound.into()).then(|| format!("{name} is off by {worst} ulp, not {bound}: {case}"))
    });
    let too_far: Vec<_> = too_far.collect();
    assert!(too_far.is_empty(), "{}", list(&too_far));
}

macro_rules! error {
    ($pair:expr, $got:expr, $expected:expr, $sign:expr) => {{
        let (got, expected) = ($got, $expected);
        match distance(got.to_bits().into(), expected.to_bits().into(), $sign) {
            _ if got.is_nan() && expected.is_nan() => (0, String::new()),
            0 => (0, String::new()),
            ulps => (ulps, format!("{:?} gave {got:?}, not {expected:?}", $pair)),
        }
    }};
}

/// Against double precision, rounded.
#[test]
fn single_precision() {
    shared(|| {
        let pairs: Vec<_> = pairs().iter().map(|pair| pair.map(|x| x as f32)).collect();
        let out = pinned_mut(&vec![[0.0; COUNT]; pairs.len()]);
        let kernel = kernel!(floats::floats_f32(pinned(&pairs), out.as_mut_ptr()));
        launch(
            builder(),
            shape(pairs.len().div_ceil(64) as u32, 64),
            &kernel,
        );
        let bounds: [_; COUNT] = std::array::from_fn(|function| FUNCTIONS[function].1);
        let expect = |(i, &[x, y]): (usize, &[f32; 2])| -> [f32; COUNT] {
            let (exact, close) = (
                std_f32(x, y, exponent(i)),
                std_f64(x.into(), y.into(), exponent(i)),
            );
            std::array::from_fn(|n| {
                if bounds[n] == 0 {
                    exact[n]
                } else {
                    close[n] as f32
                }
            })
        };
        let expected: Vec<_> = pairs.iter().enumerate().map(expect).collect();
        assert_within(pairs.len(), bounds, |i, n| {
            error!(pairs[i], out[i][n], expected[i][n], 1 << 31)
        });
    });
}

/// Against std, which has an error of its own: so an inexact function gets one more unit.
#[test]
fn double_precision() {
    shared(|| {
        let pairs = pairs();
        let out = pinned_mut(&vec![[0.0; COUNT]; pairs.len()]);
        let kernel = kernel!(floats::floats_f64(pinned(&pairs), out.as_mut_ptr()));
        launch(
            builder(),
            shape(pairs.len().div_ceil(64) as u32, 64),
            &kernel,
        );
        let bounds =
            std::array::from_fn(|function| FUNCTIONS[function].2).map(|ulps| ulps + ulps.min(1));
        let expect = |(i, &[x, y]): (usize, &[f64; 2])| std_f64(x, y, exponent(i));
        let expected: Vec<_> = pairs.iter().enumerate().map(expect).collect();
        assert_within(pairs.len(), bounds, |i, n| {
            error!(pairs[i], out[i][n], expected[i][n], 1 << 63)
        });
    });
}
