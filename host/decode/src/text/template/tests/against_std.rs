//! Holds the renderer to `format!`, over options, types and edge values.

use std::fmt::{self, Binary, Debug, Display, Formatter, LowerExp, LowerHex, Octal, Pointer};
use std::fmt::{UpperExp, UpperHex};
use std::ptr;

use gprint_wire::types::Scalar;
use half::{bf16, f16};
use proptest::prelude::*;

use super::oracle::{Spec, Subject, specs};
use super::{U64, render, seeded};
use crate::text::template::Template;
use crate::value::Type;

type Trait<T> = (&'static str, fn(&T, &mut Formatter<'_>) -> fmt::Result);

macro_rules! traits {
    ($($style:literal $name:ident)*) => {
        &[("?", Debug::fmt), ("x?", Debug::fmt), ("X?", Debug::fmt), $(($style, $name::fmt)),*]
    };
}

/// Checks one value in each of its styles, with counts in the format and counts from arguments.
fn check<T>(spec: &Spec, counts: [usize; 2], ty: Type, value: T, bytes: &[u8], all: &[Trait<T>]) {
    let types = [ty, U64, U64];
    let payload = [bytes, &counts[0].to_le_bytes(), &counts[1].to_le_bytes()].concat();
    let literal =
        (spec.options.replace("1$", &counts[0].to_string())).replace("2$", &counts[1].to_string());
    for (style, fmt) in all {
        let expected = spec.format(style, Subject(&|f| fmt(&value, f)), counts);
        // A literal width of 0 would read as the flag.
        for options in [spec.options, &literal].iter().take(1 + counts[0].min(1)) {
            let format = format!("{{0:{options}{style}}}");
            let found = render(&format, &types, &payload);
            assert_eq!(
                found.as_ref(),
                Some(&expected),
                "{format:?} {counts:?} of {types:?} {bytes:?}"
            );
        }
    }
}

/// Bits whose start is often an edge value of some type: all ones, a lone bit, or a short run.
fn bits() -> impl Strategy<Value = u128> {
    prop_oneof![
        any::<u128>(),
        (any::<u128>(), 0..128).prop_map(|(bits, shift)| bits >> shift),
        (0..5u32, 0..2u128).prop_map(|(size, less)| (1 << ((8 << size) - 1)) - less),
        (0..39u32, 0..2u128).prop_map(|(power, less)| 10u128.pow(power) - less),
        (0..3u128).prop_map(u128::wrapping_neg),
    ]
}

/// Edge values, ties, short decimals and powers of two, their neighbours, and any bits.
fn floats() -> impl Strategy<Value = f64> {
    const EDGES: &[f64] = &[
        0.0,
        0.5,
        1.0,
        1e-4,
        1.1e-4,
        1e16,
        0.999_999_5,
        5e-324,
        1e-45,
        f64::MAX,
        f64::INFINITY,
        f64::NAN,
    ];
    let magnitude = prop_oneof![
        proptest::sample::select(EDGES),
        (0..4096, 0..30).prop_map(|(odd, shift)| f64::from(odd) / 2f64.powi(shift)),
        (0..100_000, -12..20).prop_map(|(digits, power)| f64::from(digits) / 10f64.powi(power)),
        (-80..70).prop_map(|power| 2f64.powi(power)),
        (1.0..2.0, -80..70).prop_map(|(mantissa, power)| mantissa * 2f64.powi(power)),
        any::<u64>().prop_map(f64::from_bits),
    ];
    (magnitude, 0..6, any::<bool>()).prop_map(|(magnitude, step, negative)| {
        let near = match step {
            0 => magnitude.next_up(),
            1 => magnitude.next_down(),
            2 => (magnitude as f32).next_down().into(),
            _ => magnitude,
        };
        if negative { -near } else { near }
    })
}

fn for_all_options<S: Strategy>(cases: u32, values: S, test: impl Fn(&Spec, [usize; 2], S::Value)) {
    let specs = specs();
    let cases_of = (0..specs.len(), [0..40usize, 0..24], values);
    let outcome = seeded(cases).run(&cases_of, |(spec, counts, value)| {
        test(&specs[spec], counts, value);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn integers_and_half_floats() {
    for_all_options(600, bits(), |spec, counts, bits| {
        macro_rules! each {
            ($($scalar:ident $value:expr,)*) => {$(check(
                spec, counts, Type::Scalar(Scalar::$scalar), $value, &$value.to_le_bytes(),
                traits!("" Display "x" LowerHex "X" UpperHex "o" Octal "b" Binary "e" LowerExp "E" UpperExp),
            );)*};
        }
        each! {
            U8 bits as u8, U16 bits as u16, U32 bits as u32, U64 bits as u64, U128 bits,
            I8 bits as i8, I16 bits as i16, I32 bits as i32, I64 bits as i64, I128 bits as i128,
            F16 f16::from_bits(bits as u16), Bf16 bf16::from_bits(bits as u16),
        }
    });
}

#[test]
fn floats_with_any_options() {
    for_all_options(3000, floats(), |spec, counts, value| {
        macro_rules! each {
            ($($scalar:ident $value:expr,)*) => {$(check(
                spec, counts, Type::Scalar(Scalar::$scalar), $value, &$value.to_le_bytes(),
                traits!("" Display "e" LowerExp "E" UpperExp),
            );)*};
        }
        each!(F32 value as f32, F64 value,);
    });
}

/// Many more values than above, for the digits alone.
#[test]
fn digits_of_floats() {
    let types = [Type::Scalar(Scalar::F64), Type::Scalar(Scalar::F32)];
    let templates: Vec<_> = (0..22)
        .map(|n| format!("{{0}} {{1}} {{0:?}} {{1:?}} {{0:.{n}}} {{1:.{n}}}"))
        .map(|format| Template::compile(&format, &types).unwrap())
        .collect();
    let outcome = seeded(30_000).run(&(floats(), 0..templates.len()), |(wide, n)| {
        let (narrow, mut found) = (wide as f32, String::new());
        let payload = [&wide.to_le_bytes()[..], &narrow.to_le_bytes()].concat();
        templates[n].render(&types, &payload, &mut found);
        let expected = format!("{wide} {narrow} {wide:?} {narrow:?} {wide:.n$} {narrow:.n$}");
        prop_assert_eq!(found, expected);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn text_bools_and_pointers() {
    const CHARS: &[char] = &[
        'a', ' ', '\0', '\n', '"', '\'', '\\', 'é', '\u{301}', '界', '🦀',
    ];
    let chars = proptest::collection::vec(proptest::sample::select(CHARS), 1..8);
    for_all_options(1500, (chars, bits()), |spec, counts, (chars, bits)| {
        let text: String = chars[1..].iter().collect();
        let bytes = [&text.len().to_le_bytes(), text.as_bytes()].concat();
        check(spec, counts, Type::Str, text, &bytes, traits!("" Display));

        let (c, ty) = (chars[0], Type::Scalar(Scalar::Char));
        check(
            spec,
            counts,
            ty,
            c,
            &u32::from(c).to_le_bytes(),
            traits!("" Display),
        );
        let (flag, ty) = (bits & 1 == 1, Type::Scalar(Scalar::Bool));
        check(spec, counts, ty, flag, &[flag.into()], traits!("" Display));

        let (thin, bytes) = (
            ptr::without_provenance::<u8>(bits as usize),
            bits.to_le_bytes(),
        );
        let ty = Type::Scalar(Scalar::Pointer);
        check(spec, counts, ty, thin, &bytes[..8], traits!("p" Pointer));
        let fat = ptr::slice_from_raw_parts(thin, (bits >> 64) as usize);
        let ty = Type::Scalar(Scalar::SlicePointer);
        check(spec, counts, ty, fat, &bytes, traits!("p" Pointer));
    });
}

#[test]
fn options_reach_nested_values() {
    for_all_options(1500, (bits(), floats()), |spec, counts, (bits, float)| {
        let [i16, f64, char] = [Scalar::I16, Scalar::F64, Scalar::Char].map(Type::Scalar);
        let inner = Type::Array(1, Type::Tuple(vec![f64]).into());
        let ty = Type::Tuple(vec![i16, inner, Type::Tuple(vec![]), char]);
        let value = (bits as i16, [(float,)], (), '\0');
        let bytes = [&value.0.to_le_bytes()[..], &float.to_le_bytes(), &[0; 4]].concat();
        check(spec, counts, ty, value, &bytes, traits!());
    });
}
