//! What needs raw payloads. MATLAB's rules are tested through the macro, in `tests/fprintf.rs`.

use gprint_wire::types::Scalar;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..Config::default()
    }
}

fn render(format: &str, types: &[Type], payload: &[u8]) -> Option<String> {
    let mut out = String::new();
    Program::compile(format, types)?.render(types, payload, &mut out)?;
    Some(out)
}

#[test]
fn endless_text_is_cut_and_says_so() {
    let types = [Type::Array(1000, Type::Scalar(Scalar::U8).into())];
    let text = |format| {
        let (values, mut out) = (Values::decode(&types, &[0; 1000]).unwrap(), String::new());
        Program::compile(format, &types)
            .unwrap()
            .render_within(100, values, &mut out);
        out
    };
    assert_eq!(text("%060d"), "0".repeat(120) + CUT_NOTICE);
    assert_eq!(text("%.0d"), CUT_NOTICE);
}

#[test]
fn a_type_that_is_no_array_is_refused() {
    assert!(Program::compile("%d", &[Type::Tuple(Vec::new())]).is_none());
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_payload_renders_only_if_it_is_all_there(
        format in "(%[-+ 0#]{0,2}[*5]?(\\.[*3])?(hh|t|ll)?[duxfegacsp]){0,3}",
        scalar in (1u8..=18).prop_filter_map("a scalar", Scalar::from_byte),
        len in 0u64..4,
        bytes in proptest::collection::vec(prop_oneof![0u8..2, any::<u8>()], 0..50),
    ) {
        let payload = [&len.to_le_bytes()[..], &bytes].concat();
        let text = render(&format, &[Type::Slice(Type::Scalar(scalar).into())], &payload);
        let sent = bytes.get(..len as usize * scalar.size());
        let valid = sent.is_some_and(|sent| scalar != Scalar::Bool || sent.iter().all(|&b| b < 2));
        prop_assert_eq!(text.is_some(), valid);
    }
}

/// CUDA's printf hands its formats to the host's C library.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod against_glibc {
    use std::ffi::{CString, c_char, c_int};

    use super::*;

    unsafe extern "C" {
        fn snprintf(out: *mut c_char, size: usize, format: *const c_char, ...) -> c_int;
    }

    macro_rules! in_c {
        ($format:expr, $value:expr) => {{
            let (mut out, format) = ([0u8; 512], CString::new($format.as_str()).unwrap());
            // SAFETY: the size is the buffer's, and the format has one conversion, of the value's type.
            let len = unsafe { snprintf(out.as_mut_ptr().cast(), out.len(), format.as_ptr(), $value) };
            String::from_utf8(out[..len as usize].to_vec()).ok()
        }};
    }

    fn ours(format: &str, scalar: Scalar, bytes: &[u8]) -> Option<String> {
        render(format, &[Type::Scalar(scalar)], bytes)
    }

    fn finite() -> impl Strategy<Value = f64> {
        use proptest::num::f64::{NEGATIVE, NORMAL, POSITIVE, SUBNORMAL, ZERO};
        prop_oneof![
            POSITIVE | NEGATIVE | NORMAL | SUBNORMAL | ZERO,
            // Ties, in both bases.
            (-4000..4000).prop_map(|n| f64::from(n) / 32.0),
            (-8..12, -2..3).prop_map(|(e, n)| 10f64.powi(e) * (1.0 + f64::from(n) * 1e-9)),
        ]
    }

    fn integer() -> impl Strategy<Value = i64> {
        prop_oneof![any::<i64>(), -300i64..300, Just(0), Just(i64::MIN)]
    }

    proptest! {
        #![proptest_config(seeded(600))]

        #[test]
        fn floats(format in "%[-+ 0#]{0,3}([12][0-9])?(\\.1?[0-9]?)?l?[fFeEgGaA]", value in finite()) {
            let ours = ours(&format, Scalar::F64, &value.to_le_bytes());
            let theirs = in_c!(format, value);
            // Where rounding carries into the exponent, glibc drops the zeros that `%#g` must keep.
            let carried = theirs.as_ref().is_some_and(|text| text.to_lowercase().contains("1.e+"));
            if !(carried && format.ends_with(['g', 'G'])) {
                prop_assert_eq!(ours, theirs);
            }
        }

        #[test]
        fn ints(
            format in "%([-+ 0]{0,3}(1?[1-9])?(\\.1?[0-9]?)?h{0,2}[di]|[-0#]{0,3}(1?[1-9])?(\\.1?[0-9]?)?h{0,2}[uoxX])",
            value in integer(),
        ) {
            let (int, short) = (value as i32, value as i16);
            prop_assert_eq!(ours(&format, Scalar::I32, &int.to_le_bytes()), in_c!(format, int));
            let promoted = c_int::from(short);
            prop_assert_eq!(ours(&format, Scalar::I16, &short.to_le_bytes()), in_c!(format, promoted));
        }

        #[test]
        fn longs(format in "%[-0#]{0,2}([12][0-9])?(\\.2?[0-9])?(l|ll|z|j|t)[diuoxX]", value in integer()) {
            prop_assert_eq!(ours(&format, Scalar::I64, &value.to_le_bytes()), in_c!(format, value));
        }

        #[test]
        fn pointers(format in "%[-0]?([12][0-9])?p", address in integer()) {
            let pointer = std::ptr::without_provenance::<u8>(address as usize);
            prop_assert_eq!(ours(&format, Scalar::Pointer, &address.to_le_bytes()), in_c!(format, pointer));
        }
    }
}
