//! What needs raw payloads. The rest is tested through the public interface, in `tests/`.

use gprint_wire::types::{CUT, Scalar};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::util::ByteReader;
use crate::value::{Array, Type};

fn view(shape: &[u64], order: u8, elements: &[u8]) -> Vec<u8> {
    let extents = shape.iter().flat_map(|extent| extent.to_le_bytes());
    extents
        .chain([order])
        .chain(elements.iter().copied())
        .collect()
}

fn decode(ty: &Type, payload: &[u8]) -> Option<Array> {
    Array::decode(ty, &mut ByteReader::new(payload))
}

#[test]
fn sizes_that_the_payload_lacks_are_refused() {
    let byte = || Box::new(Type::Scalar(Scalar::U8));
    assert_eq!(
        decode(&Type::View(2, byte()), &view(&[1 << 32, 1 << 32], 0, &[])),
        None
    );
    assert_eq!(
        decode(&Type::View(1, byte()), &view(&[3], 0, &[1, 2])),
        None
    );
    assert_eq!(decode(&Type::View(1, byte()), &view(&[1], 3, &[1])), None);
    assert_eq!(
        decode(&Type::Slice(byte()), &view(&[CUT | 1], 1, &[0, 0, 0, 7])),
        None
    );
    assert_eq!(decode(&Type::Array(u64::MAX, byte()), &[0; 8]), None);
    assert_eq!(decode(&Type::Scalar(Scalar::Bool), &[2]), None);
}

#[test]
fn an_empty_array_with_vast_extents_is_quick() {
    let ty = Type::View(3, Type::Scalar(Scalar::F32).into());
    let array = decode(&ty, &view(&[u64::MAX, u64::MAX, 0], 0, &[])).unwrap();
    assert_eq!(format!("{array}{array:?}"), "[]");
    assert_eq!(array, array.clone());
}

proptest! {
    #![proptest_config(Config {
        cases: 400,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn any_bytes_show_as_aligned_rows(
        scalar in (1u8..=14).prop_filter_map("a scalar", Scalar::from_byte),
        (complex, long, order) in (any::<bool>(), any::<bool>(), 0u8..2),
        (rows, columns) in (2usize..5, 1usize..4),
        bytes in proptest::collection::vec(prop_oneof![Just(0), Just(255), any::<u8>()], 384),
    ) {
        let element = Type::Scalar(scalar);
        let element = if complex { Type::Complex(element.into()) } else { element };
        let payload = view(&[rows as u64, columns as u64], order, &bytes);
        let array = decode(&Type::View(2, element.into()), &payload).unwrap();
        let disp = array.disp().width(1000);
        let text = if long { disp.long() } else { disp }.to_string();
        let widths: Vec<_> = text.lines().rev().take(rows).map(str::len).collect();
        prop_assert_eq!(&widths, &vec![widths[0]; rows], "{}", text);
        prop_assert_eq!(widths[0] % columns, 0);
        let summary = array.summary();
        prop_assert!(summary.min() <= summary.max());
        prop_assert!(array.disp().limit(0).to_string().trim_end().ends_with(&summary.to_string()));
    }
}
