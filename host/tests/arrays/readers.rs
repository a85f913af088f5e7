//! NumPy and Octave load what we save. These tests are ignored by default; `cargo xtask test`
//! installs both programs and runs them.

use std::path::Path;
use std::process::Command;

use gprint::{Array, Element, Layout};
use gprint_device::Complex;
use half::{bf16, f16};

/// An array of each class that holds 0 to 11 as 2×3×2, with its NumPy and MATLAB types.
fn samples(layout: Layout) -> Vec<(Array, &'static str, &'static str)> {
    fn of<T: Element>(layout: Layout, from: impl Fn(u8) -> T) -> Array {
        Array::from_slice(&Vec::from_iter((0..12).map(from)))
            .reshape([2, 3, 2], layout)
            .unwrap()
    }
    fn complex<T>(from: impl Fn(f32) -> T) -> impl Fn(u8) -> Complex<T> {
        move |n| Complex {
            re: from(n.into()),
            im: from(-1.0),
        }
    }
    vec![
        (of(layout, u8::from), "uint8", "uint8"),
        (of(layout, u16::from), "uint16", "uint16"),
        (of(layout, u32::from), "uint32", "uint32"),
        (of(layout, usize::from), "uint64", "uint64"),
        (of(layout, |n| n as i8), "int8", "int8"),
        (of(layout, i16::from), "int16", "int16"),
        (of(layout, i32::from), "int32", "int32"),
        (of(layout, i64::from), "int64", "int64"),
        (of(layout, f16::from), "float16", "single"),
        (of(layout, bf16::from), "float32", "single"),
        (of(layout, f32::from), "float32", "single"),
        (of(layout, f64::from), "float64", "double"),
        (of(layout, |n| n > 0), "bool", "logical"),
        (of(layout, complex(f16::from_f32)), "complex64", "single"),
        (of(layout, complex(f32::from)), "complex64", "single"),
        (of(layout, complex(f64::from)), "complex128", "double"),
    ]
}

/// Runs `script` in `dir`, as the last argument of `command`.
fn check(command: &[&str], script: &str, dir: &Path) {
    let output = Command::new(command[0])
        .args(&command[1..])
        .arg(script)
        .current_dir(dir)
        .output()
        .unwrap_or_else(|error| panic!("can't run {}: {error}", command[0]));
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

#[test]
#[ignore = "needs NumPy; run `cargo xtask test numpy`"]
fn numpy_loads_every_class() {
    let dir = tempfile::tempdir().unwrap();
    let mut script = String::from("import numpy as np\n");
    let mut load = |name: &str, array: &Array, test: &str| {
        array.save(dir.path().join(format!("{name}.npy"))).unwrap();
        script += &format!("a = np.load('{name}.npy'); assert {test}, ('{name}', a)\n");
    };
    for (layout, order) in [(Layout::RowMajor, 'C'), (Layout::ColumnMajor, 'F')] {
        for (n, (array, dtype, _)) in samples(layout).iter().enumerate() {
            let imaginary = if array.is_complex() { "- 1j" } else { "" };
            let expected = format!("np.arange(12).reshape((2, 3, 2), order='{order}') {imaginary}");
            let test =
                format!("a.dtype == '{dtype}' and np.array_equal(a, ({expected}).astype(a.dtype))");
            load(&format!("{order}{n}"), array, &test);
        }
    }
    load(
        "scalar",
        &crate::rows(&[2.5], &[]),
        "a.shape == () and a == 2.5",
    );
    load(
        "empty",
        &crate::rows::<f32>(&[], &[0, 3]),
        "a.shape == (0, 3)",
    );
    load(
        "wide",
        &Array::from_slice(&[(-3i128 << 64) + 5]),
        "a.tolist() == [(5, -3)]",
    );
    load(
        "iq",
        &Array::from_slice(&[Complex { re: 1i16, im: -2 }]),
        "a['im'].tolist() == [-2]",
    );
    check(&["python3", "-c"], &script, dir.path());
}

#[test]
#[ignore = "needs Octave; run `cargo xtask test octave`"]
fn octave_loads_every_class() {
    let dir = tempfile::tempdir().unwrap();
    let mut script = String::new();
    let mut load = |name: &str, array: &Array, expected: &str| {
        array.save(dir.path().join(format!("{name}.mat"))).unwrap();
        script += &format!(
            "load('{name}.mat'); e = {expected}; assert(class({name}), class(e)); assert({name}, e);\n"
        );
    };
    for (layout, order, values) in [
        (
            Layout::RowMajor,
            'r',
            "permute(reshape(0:11, 2, 3, 2), [3 2 1])",
        ),
        (Layout::ColumnMajor, 'c', "reshape(0:11, 2, 3, 2)"),
    ] {
        for (n, (array, _, class)) in samples(layout).iter().enumerate() {
            let imaginary = if array.is_complex() { "- 1i" } else { "" };
            load(
                &format!("{order}{n}"),
                array,
                &format!("{class}({values} {imaginary})"),
            );
        }
    }
    load("scalar", &crate::rows(&[2.5], &[]), "2.5");
    load(
        "vector",
        &Array::from_slice(&[-1i8, 2, 3]),
        "int8([-1 2 3])",
    );
    load("empty", &crate::rows::<f64>(&[], &[0, 3]), "zeros(0, 3)");
    check(
        &["octave-cli", "--norc", "--no-history", "--eval"],
        &script,
        dir.path(),
    );
}
