//! Damaged types and payloads are refused, or render in bounded time and memory.

use gprint_wire::types::{Scalar, Tag};
use proptest::collection::vec;
use proptest::prelude::*;

use super::{U8, cut, render, seeded};
use crate::text::template::{Template, dbg};
use crate::util::ByteReader;
use crate::value::{Type, Value, decode};

fn units(len: u64) -> Type {
    Type::Array(len, Type::Tuple(vec![]).into())
}

#[test]
fn a_value_that_its_type_cannot_have_is_refused() {
    let debug = |ty, payload: &[u8]| render("{0:?}", &[ty], payload);
    assert_eq!(debug(Type::Scalar(Scalar::Bool), &[2]), None);
    assert_eq!(debug(Type::Enum(vec![]), &[0]), None);
    assert_eq!(debug(Type::Str, &cut(1, b"ab")), None);
    assert_eq!(debug(Type::Str, &(u64::MAX >> 1).to_le_bytes()), None);
    assert_eq!(debug(Type::Array(u64::MAX, U8.into()), &[0; 64]), None);
}

#[test]
fn invalid_utf8_is_replaced() {
    let found = render("{0}", &[Type::Str], &cut(2, b"a\xFF"));
    assert_eq!(found.unwrap(), "a\u{FFFD}");
}

#[test]
fn a_short_payload_leaves_the_output_alone() {
    let types = [U8, Type::Scalar(Scalar::F32)];
    let template = Template::compile("a={0} b={1}", &types).unwrap();
    let mut out = String::from("before");
    assert_eq!(template.render(&types, &[1, 2, 3], &mut out), None);
    assert_eq!(out, "before");
}

#[test]
fn a_list_of_too_many_values_is_cut_and_what_follows_is_kept() {
    let mut payload = vec![0; 3 << 20];
    payload.push(7);
    let values = decode(
        &[Type::Array(3 << 20, U8.into()), units(u64::MAX), U8],
        &payload,
    )
    .unwrap();
    let counts = |value: &Value| match value {
        Value::Cut { kept, missing } => (kept.as_slice().unwrap().len(), *missing),
        _ => panic!("the list is whole"),
    };
    assert_eq!(counts(&values[0]), ((2 << 20) - 1, (1 << 20) + 1));
    assert_eq!(counts(&values[1]), (0, u64::MAX));
    assert_eq!(values[2], Value::U8(7));
}

#[test]
fn elements_without_bytes_are_cut_sooner() {
    let text = render("{0:?}", &[Type::Array(60_000, units(60_000).into())], &[]).unwrap();
    assert!(text.len() < 1 << 20);
    assert!(text.ends_with("more elements>], ... <59998 more elements>]"));
}

#[test]
fn too_many_values_that_cannot_be_cut_are_refused() {
    let wide = Type::Tuple([vec![Type::Tuple(vec![]); 4000], vec![Type::Str]].concat());
    assert!(decode(&[Type::Array(1000, wide.into())], &[0; 8000]).is_none());
}

#[test]
fn random_types_and_payloads_never_panic() {
    // Mostly tags and small numbers, so that many of them parse.
    let tags = Tag::Str as u8..=Tag::Displayed as u8;
    let description = vec(
        prop_oneof![2 => tags, 4 => Just(0), 3 => 1..4u8, 2 => 1..19u8],
        1..48,
    );
    let payload = vec(
        prop_oneof![6 => Just(0), 2 => 1..3u8, 1 => any::<u8>()],
        0..64,
    );
    let decoded = std::cell::Cell::new(0);
    let outcome = seeded(4000).run(&(description, payload), |(description, payload)| {
        let Some(ty) = Type::parse(&mut ByteReader::new(&description)) else {
            return Ok(());
        };
        let types = [ty];
        let values = decode(&types, &payload);
        render("{0:+8.2}", &types, &payload);
        let expected = values.as_ref().map(|values| format!("{:#x?}", values[0]));
        prop_assert_eq!(render("{0:#x?}", &types, &payload), expected);
        if let Some(values) = values {
            dbg(&values[0], &mut String::new());
            decoded.set(decoded.get() + 1);
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(decoded.get() > 1000, "only {} decoded", decoded.get());
}

/// A tuple struct of one field, with a format.
fn displayed(format: &str, field: &[u8]) -> Vec<u8> {
    let len = (format.len() as u16).to_le_bytes();
    let variant = [Tag::Struct as u8, 0, 0, 0, 1, 0, 0, 0];
    [
        &[Tag::Displayed as u8, 1, 0][..],
        &len,
        format.as_bytes(),
        &variant,
        field,
    ]
    .concat()
}

#[test]
fn a_format_of_a_type_must_fit_its_fields_and_be_quick() {
    let parse = |description: Vec<u8>| Type::parse(&mut ByteReader::new(&description));
    let byte = [Scalar::U8 as u8];
    let types = [parse(displayed("<{0:3}>", &byte)).unwrap()];
    assert_eq!(render("{0}", &types, &[7]).unwrap(), "<  7>");
    for format in ["{1}", "{}", "{x}", "{0:0$}", "{0"] {
        assert_eq!(parse(displayed(format, &byte)), None, "{format}");
    }
    let doubled =
        |depth| (0..depth).fold(displayed("", &byte), |inner, _| displayed("{0}{0}", &inner));
    assert!(parse(doubled(18)).is_some() && parse(doubled(25)).is_none());
}
