mod against_std;
mod damaged;
mod oracle;

use gprint_wire::types::{CUT, Scalar, ViewOrder};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::{CUT_TEXT_MARK, MAX_TEXT_BYTES, Template, dbg};
use crate::value::{Type, decode};

const U8: Type = Type::Scalar(Scalar::U8);
const U64: Type = Type::Scalar(Scalar::U64);

fn seeded(cases: u32) -> TestRunner {
    let config = Config {
        cases,
        failure_persistence: None,
        ..Config::default()
    };
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::XorShift))
}

fn render(format: &str, types: &[Type], payload: &[u8]) -> Option<String> {
    let mut out = String::new();
    Template::compile(format, types)?.render(types, payload, &mut out)?;
    Some(out)
}

fn cut(len: u64, sent: &[u8]) -> Vec<u8> {
    let count = sent.len() as u32;
    [&(len | CUT).to_le_bytes()[..], &count.to_le_bytes(), sent].concat()
}

fn folded(ty: Type, payload: &[u8]) -> String {
    let mut out = String::new();
    dbg(&decode(&[ty], payload).unwrap()[0], &mut out);
    out
}

#[test]
fn a_format_must_fit_its_types() {
    let types = [Type::Scalar(Scalar::F32), Type::Str, U8];
    assert!(Template::compile("{0:e} {1:?} {2:x}", &types).is_some());
    for format in [
        "{}", "{x}", "{3}", "{0:x}", "{1:e}", "{2:p}", "{0:2$}", "{0:.*}", "{0", "}",
    ] {
        assert!(Template::compile(format, &types).is_none(), "{format}");
    }
}

#[test]
fn text_of_any_length_surrounds_the_values() {
    for len in 0..20 {
        let text = "é".repeat(len);
        let found = render(&format!("{text}{{0}}{{{{{text}}}}}"), &[U8], &[7]);
        assert_eq!(found.unwrap(), format!("{text}7{{{text}}}"));
    }
}

#[test]
fn numbers_are_found_behind_any_number_of_strings() {
    let (mut types, mut payload) = (Vec::new(), Vec::new());
    let (mut format, mut expected) = (String::new(), String::new());
    for n in 0..12 {
        types.extend([Type::Array(2, U8.into()), Type::Str, U8]);
        let text = "é".repeat(n);
        payload.extend(
            [
                &[9, 9][..],
                &text.len().to_le_bytes(),
                text.as_bytes(),
                &[n as u8],
            ]
            .concat(),
        );
        format = format!("{{{}}} {{{}}} {format}", 3 * n + 2, 3 * n + 1);
        expected = format!("{n} {text} {expected}");
        assert_eq!(render(&format, &types, &payload).unwrap(), expected);
    }
}

#[test]
fn a_cut_says_how_much_is_missing() {
    let text = |format| render(format, &[Type::Str], &cut(10, b"abc")).unwrap();
    assert_eq!(text("{0}"), "abc... <7 more bytes>");
    assert_eq!(text("{0:?}"), "\"abc\"... <7 more bytes>");
    assert_eq!(text("{0:.2}"), "ab");
    assert_eq!(text("{0:.4}"), "abc... <7 more bytes>");
    let list = render("{0:02x?}", &[Type::Slice(U8.into())], &cut(3, &[10, 11]));
    assert_eq!(list.unwrap(), "[0a, 0b, ... <1 more element>]");
}

#[test]
fn a_count_that_std_would_panic_at_is_taken_as_its_limit() {
    let types = [U64, Type::Scalar(Scalar::F64)];
    let payload = [u64::MAX.to_le_bytes(), 1.5f64.to_le_bytes()].concat();
    let text = |format| render(format, &types, &payload).unwrap();
    assert_eq!(text("{1:0$}"), format!("{:65535}", 1.5));
    assert_eq!(text("{1:.0$}"), format!("{:.65535}", 1.5));
    assert_eq!(text("{1:.0$e}"), format!("{:.65534e}", 1.5));
}

#[test]
fn text_is_cut_at_its_limit() {
    let (format, payload) = ("{0}".repeat(2000), cut(1 << 16, &[b'a'; 1 << 16]));
    let text = render(&format, &[Type::Str], &payload).unwrap();
    assert!(text.ends_with(CUT_TEXT_MARK));
    assert!((MAX_TEXT_BYTES..MAX_TEXT_BYTES + (1 << 17)).contains(&text.len()));
}

#[test]
fn dbg_folds_long_repeats() {
    let values = (1..=15).chain([0; 4081]);
    let payload: Vec<u8> = values.flat_map(i32::to_le_bytes).collect();
    let found = folded(
        Type::Array(4096, Type::Scalar(Scalar::I32).into()),
        &payload,
    );
    let head: String = (1..=15).map(|value| format!("    {value},\n")).collect();
    assert_eq!(found, format!("[\n{head}    0 <repeats 4081 times>,\n]"));

    assert_eq!(
        folded(Type::Array(9, U8.into()), &[0; 9]),
        format!("{:#?}", [0; 9])
    );
    let rows = Type::Array(10, Type::Array(10, U8.into()).into());
    let expected = "[\n    [\n        0 <repeats 10 times>,\n    ] <repeats 10 times>,\n]";
    assert_eq!(folded(rows, &[0; 100]), expected);
}

#[test]
fn dbg_folds_a_view_as_it_does_nested_arrays() {
    let rows: Vec<u8> = (0..12 * 13)
        .map(|at| if at < 15 { at } else { 0 })
        .collect();
    let columns = (0..12 * 13).map(|at| rows[at % 12 * 13 + at / 12]);
    let mut view = [12u64, 13].map(u64::to_le_bytes).concat();
    view.push(ViewOrder::ColumnMajor as u8);
    view.extend(columns);
    let nested = folded(Type::Array(12, Type::Array(13, U8.into()).into()), &rows);
    assert!(nested.ends_with("] <repeats 10 times>,\n]"));
    assert_eq!(folded(Type::View(2, U8.into()), &view), nested);
}

#[test]
fn dbg_folds_nans_and_keeps_the_zeros_apart() {
    let values = [[f32::NAN; 10], [0.0; 10], [-0.0; 10]];
    let ty = Type::Array(30, Type::Scalar(Scalar::F32).into());
    assert_eq!(
        folded(ty, bytemuck::cast_slice(&values)),
        "[\n    NaN <repeats 10 times>,\n    0.0 <repeats 10 times>,\n    -0.0 <repeats 10 times>,\n]"
    );
}

#[test]
fn a_batch_rendered_whole_has_the_lines_of_its_records() {
    let types = [Scalar::I64, Scalar::F32, Scalar::U32].map(Type::Scalar);
    let template = Template::compile("16 bytes: é....{0:+} {1:.19}{2:#x}!", &types).unwrap();
    let lanes = proptest::collection::vec(proptest::prelude::any::<[u64; 2]>(), 1..4);
    let served = std::cell::Cell::new(0);
    let check = |records: Vec<[u64; 2]>| {
        let column = |index: usize| records.iter().map(move |record| record[index]);
        let columns: Vec<u64> = column(0).chain(column(1)).collect();
        let (mut whole, mut expected) = (String::from("before"), String::from("before"));
        if template
            .render_lines(&columns, records.len(), &mut whole)
            .is_some()
        {
            served.set(served.get() + 1);
            for record in &records {
                template
                    .render(&types, bytemuck::cast_slice(record), &mut expected)
                    .unwrap();
                expected.push('\n');
            }
        }
        assert_eq!(whole, expected);
        Ok(())
    };
    seeded(300).run(&lanes, check).unwrap();
    // Large floats and NaN are left to std.
    assert!((50..300).contains(&served.get()));
}
