//! Reads one number from each of a batch's records, without decoding the records.

use gprint_wire::types::Scalar;
use half::{bf16, f16};

use crate::model::Site;
use crate::value::{TinyFloat, Type, Value};

/// The most numbers in a record that is read as columns.
const MAX_COLUMNS: usize = 256;

/// A number, `bool` or pointer that is at the same place in all of a site's records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Column {
    /// Its type, which has at most 64 bits.
    pub scalar: Scalar,
    /// Where it starts in a record, in bytes.
    pub offset: usize,
    /// The index of the argument that it is the whole of, if it is no field or element.
    pub argument: Option<usize>,
}

impl Site {
    /// Its values in order, if all of them are columns.
    pub fn columns(&self) -> Option<Vec<Column>> {
        fn add(ty: &Type, argument: Option<usize>, columns: &mut Vec<Column>) -> Option<()> {
            let mut add_part = |part: &Type| add(part, None, columns);
            match ty {
                Type::Scalar(scalar)
                    if scalar.size() <= 8 && !matches!(scalar, Scalar::Char | Scalar::CChar) =>
                {
                    let end = |last: &Column| last.offset + last.scalar.size();
                    columns.push(Column {
                        scalar: *scalar,
                        offset: columns.last().map_or(0, end),
                        argument,
                    });
                    (columns.len() <= MAX_COLUMNS).then_some(())
                }
                Type::Array(len, element) if element.size()? > 0 => {
                    (0..*len).try_for_each(|_| add_part(element))
                }
                Type::Complex(part) if part.size()? > 0 => (0..2).try_for_each(|_| add_part(part)),
                Type::Tuple(members) => members.iter().try_for_each(add_part),
                Type::Struct(variant) => {
                    (variant.fields.iter()).try_for_each(|(_, ty)| add_part(ty))
                }
                Type::Styled(_, inner) if matches!(**inner, Type::Struct(_)) => add_part(inner),
                _ => None,
            }
        }
        // These give their values as an array, in another order.
        if self.has_array() {
            return None;
        }
        let mut columns = Vec::new();
        for (argument, ty) in self.types.iter().enumerate() {
            add(ty, Some(argument), &mut columns)?;
        }
        Some(columns)
    }
}

/// The words of some records: the first of each, then the second of each, and so on.
#[derive(Clone, Copy, Debug)]
pub struct Payload<'a> {
    /// The same number of words for each record.
    pub words: &'a [u64],
    /// How many records there are: 1 to 32.
    pub records: usize,
}

impl<'a> Payload<'a> {
    /// The word with this index from each record.
    #[inline]
    fn row(self, index: usize) -> &'a [u64] {
        &self.words[index * self.records..][..self.records]
    }

    /// The words of one record.
    #[inline]
    pub fn record(self, rank: usize) -> impl Iterator<Item = u64> {
        self.words.iter().skip(rank).step_by(self.records).copied()
    }

    /// A column's bits in one record. The payload must [hold](Payload::holds) the column.
    #[inline]
    pub fn cell(self, column: Column, rank: usize) -> u64 {
        let (word, shift) = (column.offset / 8, column.offset % 8 * 8);
        let (bits, mut cell) = (column.scalar.size() * 8, self.row(word)[rank] >> shift);
        if shift + bits > 64 {
            cell |= self.row(word + 1)[rank] << (64 - shift);
        }
        cell & u64::MAX >> (64 - bits)
    }

    /// A column's bits in each record.
    #[inline]
    pub fn cells(self, column: Column, out: &mut [u64; 32]) -> &mut [u64] {
        let (word, shift) = (column.offset / 8, column.offset % 8 * 8);
        let (bits, out) = (column.scalar.size() * 8, &mut out[..self.records]);
        let mask = u64::MAX >> (64 - bits);
        for (cell, low) in out.iter_mut().zip(self.row(word)) {
            *cell = low >> shift & mask;
        }
        if shift + bits > 64 {
            for (cell, high) in out.iter_mut().zip(self.row(word + 1)) {
                *cell |= high << (64 - shift) & mask;
            }
        }
        out
    }

    /// Appends a whole line for each record, if `site` has a quick way for all of them. Otherwise it
    /// returns false, and leaves `out` as it was.
    #[inline]
    pub fn write_lines(self, site: &Site, out: &mut String) -> bool {
        site.render_lines(self.words, self.records, out).is_some()
    }

    /// Whether every record can be decoded: it is long enough, and each `bool` is 0 or 1.
    pub fn holds(self, columns: &[Column]) -> bool {
        let end = |last: &Column| last.offset + last.scalar.size();
        let is_valid =
            |&flag: &Column| self.cells(flag, &mut [0; 32]).iter().all(|bits| *bits <= 1);
        let mut flags = (columns.iter()).filter(|column| column.scalar == Scalar::Bool);
        columns.last().map_or(0, end) * self.records <= 8 * self.words.len() && flags.all(is_valid)
    }
}

/// The value that a column's bits stand for.
#[inline]
pub fn value(scalar: Scalar, bits: u64) -> Value {
    match scalar {
        Scalar::U8 => Value::U8(bits as u8),
        Scalar::U16 => Value::U16(bits as u16),
        Scalar::U32 => Value::U32(bits as u32),
        Scalar::I8 => Value::I8(bits as i8),
        Scalar::I16 => Value::I16(bits as i16),
        Scalar::I32 => Value::I32(bits as i32),
        Scalar::I64 => Value::I64(bits as i64),
        Scalar::F8E4M3 => Value::F8E4M3(TinyFloat(bits as u8)),
        Scalar::F8E5M2 => Value::F8E5M2(TinyFloat(bits as u8)),
        Scalar::F8E8M0 => Value::F8E8M0(TinyFloat(bits as u8)),
        Scalar::F4E2M1 => Value::F4E2M1(TinyFloat(bits as u8)),
        Scalar::F16 => Value::F16(f16::from_bits(bits as u16)),
        Scalar::Bf16 => Value::Bf16(bf16::from_bits(bits as u16)),
        Scalar::F32 => Value::F32(f32::from_bits(bits as u32)),
        Scalar::F64 => Value::F64(f64::from_bits(bits)),
        Scalar::Bool => Value::Bool(bits != 0),
        Scalar::Pointer => Value::Pointer(bits),
        _ => Value::U64(bits),
    }
}

/// The bits as a float, if the type is one.
#[inline]
pub fn float(scalar: Scalar, bits: u64) -> Option<f64> {
    match scalar {
        Scalar::F32 => Some(f32::from_bits(bits as u32).into()),
        Scalar::F64 => Some(f64::from_bits(bits)),
        _ => value(scalar, bits).as_float(),
    }
}

/// Extends the signs of a column's cells to 64 bits. Returns whether the type has a sign.
#[inline]
pub fn extend_signs(scalar: Scalar, cells: &mut [u64]) -> bool {
    let is_signed = matches!(scalar, Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64);
    if is_signed {
        let unused = 64 - 8 * scalar.size();
        (cells.iter_mut()).for_each(|cell| *cell = ((*cell << unused) as i64 >> unused) as u64);
    }
    is_signed
}
