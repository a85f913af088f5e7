//! A column chunk's min and max, by which a query skips row groups.

use std::cmp::Ordering;

use parquet::basic::{LogicalType, Type as Physical};
use parquet::data_type::ByteArray;
use parquet::file::statistics::{Statistics, ValueStatistics};
use parquet::schema::types::ColumnDescriptor;

/// Longer text gives no bounds, as they stay in memory until the file's end.
const BOUND_BYTES: usize = 64;

fn bounds<T: Copy>(
    values: impl Iterator<Item = T>,
    compare: impl Fn(&T, &T) -> Ordering,
) -> Option<(T, T)> {
    let widen = |a: (T, T), b: (T, T)| {
        let min = std::cmp::min_by(a.0, b.0, &compare);
        (min, std::cmp::max_by(a.1, b.1, &compare))
    };
    values.map(|value| (value, value)).reduce(widen)
}

fn with_nulls<T>(bounds: Option<(T, T)>, nulls: u64) -> ValueStatistics<T> {
    let (min, max) = bounds.unzip();
    ValueStatistics::new(min, max, None, Some(nulls), false)
}

fn numbers<T, const N: usize>(
    plain: &[u8],
    read: impl Fn([u8; N]) -> T + Clone,
) -> impl Iterator<Item = T> + Clone {
    plain.as_chunks().0.iter().copied().map(read)
}

/// A chunk with a NaN gets no bounds, so that no reader skips it in a search for one.
fn floats<T: Copy + PartialOrd>(
    values: impl Iterator<Item = T> + Clone,
    compare: impl Fn(&T, &T) -> Ordering,
    nulls: u64,
) -> ValueStatistics<T> {
    let nans = values
        .clone()
        .filter(|x| x.partial_cmp(x).is_none())
        .count() as u64;
    with_nulls(bounds(values, compare).filter(|_| nans == 0), nulls).with_nan_count(Some(nans))
}

/// `plain` has the values in Parquet's plain encoding, but with a byte for each `bool`.
pub fn statistics(column: &ColumnDescriptor, mut plain: &[u8], nulls: u64) -> Statistics {
    // An unsigned integer is kept as the signed one with the same bits. Flipping the top bit sorts it.
    let is_unsigned = |bits| column.logical_type_ref() == Some(&LogicalType::integer(bits, false));
    match column.physical_type() {
        Physical::BOOLEAN => {
            let flags = plain.iter().map(|flag| *flag != 0);
            Statistics::Boolean(with_nulls(bounds(flags, Ord::cmp), nulls))
        }
        Physical::INT32 => {
            let flip = i32::from(is_unsigned(32)) << 31;
            let compare = |a: &i32, b: &i32| (a ^ flip).cmp(&(b ^ flip));
            Statistics::Int32(with_nulls(
                bounds(numbers(plain, i32::from_le_bytes), compare),
                nulls,
            ))
        }
        Physical::INT64 => {
            let flip = i64::from(is_unsigned(64)) << 63;
            let compare = |a: &i64, b: &i64| (a ^ flip).cmp(&(b ^ flip));
            Statistics::Int64(with_nulls(
                bounds(numbers(plain, i64::from_le_bytes), compare),
                nulls,
            ))
        }
        Physical::FLOAT => Statistics::Float(floats(
            numbers(plain, f32::from_le_bytes),
            f32::total_cmp,
            nulls,
        )),
        Physical::DOUBLE => Statistics::Double(floats(
            numbers(plain, f64::from_le_bytes),
            f64::total_cmp,
            nulls,
        )),
        _ => {
            let texts = std::iter::from_fn(|| {
                let len = u32::from_le_bytes(plain.split_off(..4)?.try_into().ok()?);
                plain.split_off(..len as usize)
            });
            let short =
                bounds(texts, Ord::cmp).filter(|(a, b)| a.len().max(b.len()) <= BOUND_BYTES);
            let owned = short.map(|(min, max)| (min.to_vec().into(), max.to_vec().into()));
            Statistics::ByteArray(with_nulls::<ByteArray>(owned, nulls))
        }
    }
}
