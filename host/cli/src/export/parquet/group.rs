//! A row group that is being filled.

use bytes::Bytes;
use gprint_decode::Value;
use gprint_decode::batch::columns::{self, Column as RecordColumn, Payload};
use gprint_wire::types::Scalar;
use parquet::basic::Type as Physical;
use parquet::column::writer::ColumnCloseResult;
use parquet::schema::types::SchemaDescriptor;

use super::cells::Cells;
use super::storage;
use crate::error::Result;
use crate::export::table::{Column, Table};

/// A finished row group: each column's bytes and description.
pub type Encoded = Vec<(Bytes, ColumnCloseResult)>;

pub struct Group {
    columns: Vec<Cells>,
    /// How many rows are finished.
    rows: usize,
    /// The rows that a cell is now given to: how far the first is past `rows`, and how many they are.
    target: (usize, usize),
    bytes: usize,
}

impl Group {
    pub fn new(columns: &[Column]) -> Self {
        let cells = |column: &Column| {
            Cells::new(storage(column.type_name).0, column.is_list, column.repeats)
        };
        Self {
            columns: columns.iter().map(cells).collect(),
            rows: 0,
            target: (0, 1),
            bytes: 0,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// Has the next cells go to `count` rows, from `skipped` past the finished ones. Until
    /// [`Table::end_row`], no column may get a row before one that it has.
    pub fn aim(&mut self, skipped: usize, count: usize) {
        self.target = (skipped, count);
    }

    /// Fills a column of the next rows from a column of their records.
    pub fn copy_column(&mut self, column: usize, payload: Payload<'_>, source: RecordColumn) {
        let cells = &mut [0; 32];
        let cells = payload.cells(source, cells);
        columns::extend_signs(source.scalar, cells);
        if let half @ (Scalar::F16 | Scalar::Bf16) = source.scalar {
            let widened = |bits| columns::float(half, bits).unwrap_or_default() as f32;
            (cells.iter_mut()).for_each(|cell| *cell = widened(*cell).to_bits().into());
        }
        self.numbers(column, cells);
    }

    /// Fills a column of the next rows, which has no dictionary, with the low bytes of `numbers`.
    pub fn numbers(&mut self, column: usize, numbers: &[u64]) {
        let cells = &mut self.columns[column];
        cells.fill(self.rows, numbers.len());
        self.bytes += match cells.physical {
            Physical::BOOLEAN => cells.extend::<1>(numbers),
            Physical::INT32 | Physical::FLOAT => cells.extend::<4>(numbers),
            _ => cells.extend::<8>(numbers),
        };
    }

    /// Fills a column of the next `count` rows with the lines of `text`, which has that many.
    pub fn lines(&mut self, column: usize, text: &str, count: usize) {
        let (cells, mut start) = (&mut self.columns[column], 0);
        cells.fill(self.rows, count);
        for end in memchr::memchr_iter(b'\n', text.as_bytes()) {
            let line = &text.as_bytes()[start..end];
            self.bytes += cells.push((line.len() as u32).to_le_bytes(), line, 1);
            start = end + 1;
        }
    }

    #[inline]
    fn push<const N: usize>(&mut self, column: usize, head: [u8; N], tail: &[u8]) {
        let (cells, (skipped, count)) = (&mut self.columns[column], self.target);
        cells.fill(self.rows + skipped, count);
        // A cell may also start a run of levels.
        self.bytes += cells.push(head, tail, count) + 2;
    }

    pub fn append(&mut self, other: Self) {
        for (cells, more) in self.columns.iter_mut().zip(other.columns) {
            cells.append(self.rows, more);
        }
        self.rows += other.rows;
        self.bytes += other.bytes;
    }

    pub fn encode(self, schema: &SchemaDescriptor) -> Result<Encoded> {
        let columns = self.columns.into_iter().zip(schema.columns());
        (columns.map(|(cells, column)| Ok(cells.encode(self.rows, column.clone())?))).collect()
    }
}

impl Table for Group {
    #[inline]
    fn text(&mut self, column: usize, text: &str) {
        self.push(column, (text.len() as u32).to_le_bytes(), text.as_bytes());
    }

    #[inline]
    fn index(&mut self, column: usize, index: u32) {
        self.push(column, index.to_le_bytes(), &[]);
    }

    fn value(&mut self, column: usize, value: &Value) {
        // Parquet keeps an unsigned integer as the signed one with the same bits.
        let integer = || value.as_i128().unwrap_or_default();
        let float = || value.as_f64().unwrap_or_default();
        match (self.columns[column].physical, value) {
            (_, Value::Str(text) | Value::Formatted(text)) => self.text(column, text),
            (_, Value::Char(c)) => self.text(column, c.encode_utf8(&mut [0; 4])),
            (_, Value::Bool(flag)) => self.push(column, [u8::from(*flag)], &[]),
            (_, Value::Pointer(address)) => self.push(column, address.to_le_bytes(), &[]),
            (_, Value::F32(float)) => self.push(column, float.to_le_bytes(), &[]),
            (Physical::INT32, _) => self.push(column, (integer() as i32).to_le_bytes(), &[]),
            (Physical::INT64, _) => self.push(column, (integer() as i64).to_le_bytes(), &[]),
            (Physical::FLOAT, _) => self.push(column, (float() as f32).to_le_bytes(), &[]),
            (Physical::DOUBLE, _) => self.push(column, float().to_le_bytes(), &[]),
            _ => self.text(column, &format!("{value:?}")),
        }
    }

    /// Finishes the rows up to the last that was aimed at.
    fn end_row(&mut self) {
        let (skipped, count) = std::mem::replace(&mut self.target, (0, 1));
        self.rows += skipped + count;
    }

    fn bytes(&self) -> usize {
        self.bytes
    }
}
