//! A row group that is being filled.

use std::ops::Range;

use bytes::Bytes;
use gprint_decode::Value;
use gprint_decode::batch::columns::{self, Column as RecordColumn, Payload};
use parquet::column::writer::{ColumnCloseResult, get_column_writer};
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::WriterPropertiesPtr;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::SchemaDescriptor;

use super::cells::Cells;
use crate::export::table::{Column, Table};
use crate::leaves::type_name;

/// A finished row group: each column's bytes and description.
pub type Encoded = Vec<(Bytes, ColumnCloseResult)>;

/// Some rows of a table, by column.
pub struct Group {
    columns: Vec<Cells>,
    /// How many rows are finished.
    rows: u32,
    /// The rows that a cell is now given to.
    target: Range<u32>,
    bytes: usize,
}

impl Group {
    pub(crate) fn new(columns: &[Column]) -> Self {
        Self {
            columns: Vec::from_iter(columns.iter().map(|column| Cells::new(column.is_list))),
            rows: 0,
            target: 0..1,
            bytes: 0,
        }
    }

    /// How many rows there are, and each column's cells.
    pub fn into_columns(self) -> (usize, Vec<Cells>) {
        (self.rows as usize, self.columns)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// Has the next cells go to `count` rows, from `skipped` past the finished ones. Until
    /// [`Table::end_row`], no column may get a row before one that it has.
    pub(crate) fn aim(&mut self, skipped: usize, count: usize) {
        self.target = self.rows + skipped as u32..self.rows + (skipped + count) as u32;
    }

    /// Gives the rows one value, or one each. A value is a number's bits, or its length in `text`.
    #[inline]
    pub(crate) fn push(&mut self, column: usize, values: &[u64], text: &[u8]) {
        self.bytes += self.columns[column].push(self.target.clone(), values, text);
    }

    /// Fills a column of the rows from a column of their records.
    pub(crate) fn copy_column(
        &mut self,
        column: usize,
        payload: Payload<'_>,
        source: RecordColumn,
    ) {
        let cells = &mut [0; 32];
        let cells = payload.cells(source, cells);
        columns::extend_signs(source.scalar, cells);
        if source.scalar.is_float() && source.scalar.size() < 4 {
            let widened = |bits| columns::float(source.scalar, bits).unwrap_or_default() as f32;
            (cells.iter_mut()).for_each(|cell| *cell = widened(*cell).to_bits().into());
        }
        self.push(column, cells, &[]);
    }

    pub(crate) fn append(&mut self, other: Self) {
        for (cells, more) in self.columns.iter_mut().zip(other.columns) {
            cells.append(self.rows, more);
        }
        self.rows += other.rows;
        self.bytes += other.bytes;
    }

    /// Encodes into memory, so that a worker can do it. It fails only if a cell has 2 GiB.
    pub(crate) fn encode(
        self,
        schema: &SchemaDescriptor,
        how: &WriterPropertiesPtr,
    ) -> Result<Encoded> {
        let mut encoded = Vec::new();
        for (cells, column) in self.columns.into_iter().zip(schema.columns()) {
            let mut bytes = TrackedWrite::new(Vec::new());
            let pages = Box::new(SerializedPageWriter::new(&mut bytes));
            let writer = get_column_writer(column.clone(), how.clone(), pages);
            let description = cells.write(self.rows, writer).map_err(|cause| {
                let cure = "export large arrays with --format npy, and leave them out with --site";
                ParquetError::General(format!("{}: {cause}; {cure}", column.path().parts()[0]))
            })?;
            encoded.push((bytes.into_inner()?.into(), description));
        }
        Ok(encoded)
    }
}

impl Table for Group {
    #[inline]
    fn text(&mut self, column: usize, text: &str) {
        self.push(column, &[text.len() as u64], text.as_bytes());
    }

    #[inline]
    fn index(&mut self, column: usize, index: u32) {
        self.push(column, &[index.into()], &[]);
    }

    fn value(&mut self, column: usize, value: &Value) {
        let bits = match *value {
            Value::Str(ref text) | Value::Formatted(ref text) => return self.text(column, text),
            Value::Char(c) => return self.text(column, c.encode_utf8(&mut [0; 4])),
            Value::Bool(flag) => flag.into(),
            Value::Pointer(address) => address,

            Value::F32(float) => float.to_bits().into(),
            Value::F64(float) => float.to_bits(),
            _ if value.as_float().is_some() => (value.as_float().unwrap_or_default() as f32)
                .to_bits()
                .into(),
            // Parquet keeps an unsigned integer as the signed one with the same bits.
            _ => match (value.as_i128(), type_name(value)) {
                (None, _) | (_, "u128" | "i128" | "str") => {
                    return self.text(column, &format!("{value:?}"));
                }
                (Some(integer), _) => integer as u64,
            },
        };
        self.push(column, &[bits], &[]);
    }

    /// Finishes the rows up to the last that was aimed at.
    fn end_row(&mut self) {
        self.rows = self.target.end;
        self.aim(0, 1);
    }

    /// A row that repeats the last takes nothing now, but does while it is encoded.
    fn bytes(&self) -> usize {
        self.bytes + self.rows as usize * size_of::<u64>()
    }
}
