use gprint::{Array, Element, Layout};
use gprint_device::Complex;

fn line<T: Element>(elements: &[T]) -> String {
    Array::from_slice(elements).summary().to_string()
}

#[test]
fn nan_and_inf_are_counted_apart_from_the_range() {
    let summary = Array::from_slice(&[1.0, f64::NAN, 3.0, f64::INFINITY]).summary();
    assert_eq!(
        (summary.nan_count(), summary.first_nan()),
        (1, Some(&[1][..]))
    );
    assert_eq!(
        (summary.inf_count(), summary.first_inf()),
        (1, Some(&[3][..]))
    );
    assert_eq!(
        [summary.min(), summary.max(), summary.mean()],
        [1.0, 3.0, 2.0].map(Some)
    );
}

#[test]
fn the_first_is_in_the_order_of_the_memory() {
    let first = |layout| {
        let a = Array::from_slice(&[0.0, 0.0, 0.0, f32::NAN, f32::NAN, 0.0]);
        a.reshape([2, 3], layout)
            .unwrap()
            .summary()
            .first_nan()
            .unwrap()
            .to_vec()
    };
    assert_eq!(
        [Layout::RowMajor, Layout::ColumnMajor].map(first),
        [[1, 0], [1, 1]]
    );
}

#[test]
fn the_mean_neither_overflows_nor_cancels() {
    let mean = |x: &[f64]| Array::from_slice(x).summary().mean();
    assert_eq!(mean(&[f64::MAX; 4]), Some(f64::MAX));
    assert_eq!(mean(&[1e30, 3.0, -1e30]), Some(1.0));
    assert_eq!(mean(&[f64::NAN]), None);
}

#[test]
fn every_kind_of_array_has_a_line() {
    assert_eq!(line::<f32>(&[]), "0-element f32: empty");
    assert_eq!(
        line(&[f32::NAN; 2]),
        "2-element f32: no finite value; 2 NaN, first at 0; no Inf"
    );
    assert_eq!(
        line(&[u64::MAX, u64::MAX - 1]),
        "2-element u64: min 18446744073709551614, max 18446744073709551615, mean 1.84467e+19"
    );
    assert_eq!(
        line(&[Complex { re: 3.0, im: -4.0 }]),
        "1-element complex f64: magnitude min 5, max 5, mean 5; no NaN; no Inf"
    );
}

#[test]
fn the_mean_is_exact_for_wide_integers_and_never_outside_the_range() {
    let mean = |array: Array| array.summary().mean().unwrap();
    assert_eq!(
        mean(Array::from_slice(&[(1i64 << 62) + 100, -(1 << 62)])),
        50.0
    );
    assert_eq!(mean(Array::from_slice(&[i128::MAX, i128::MIN])), -0.5);
    assert_eq!(mean(Array::from_slice(&[u128::MAX; 3])), u128::MAX as f64);
    assert_eq!(mean(Array::from_slice(&[0.1f64; 3])), 0.1);
}
