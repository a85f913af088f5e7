//! Reads one number from each of a batch's records, without decoding the records.

use gprint::__private::Column;
use gprint::Value;
use gprint_wire::types::Scalar;
use half::{bf16, f16};

/// The words of some records: the first of each, then the second of each, and so on.
#[derive(Clone, Copy)]
pub struct Payload<'a> {
    pub words: &'a [u64],
    /// How many records there are: 1 to 32.
    pub records: usize,
}

impl<'a> Payload<'a> {
    /// The word with this index from each record.
    fn row(self, index: usize) -> &'a [u64] {
        &self.words[index * self.records..][..self.records]
    }

    /// The words of one record.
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
    Some(match scalar {
        Scalar::F32 => f32::from_bits(bits as u32).into(),
        Scalar::F64 => f64::from_bits(bits),
        Scalar::F16 => f16::from_bits(bits as u16).into(),
        Scalar::Bf16 => bf16::from_bits(bits as u16).into(),
        _ => return None,
    })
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
