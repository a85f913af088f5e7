//! One column of a row group, until the `parquet` crate's column writer gets it.

use std::iter::repeat_n;
use std::ops::Range;

use bytes::Bytes;
use parquet::column::writer::{ColumnCloseResult, ColumnWriter, ColumnWriterImpl};
use parquet::data_type::DataType;
use parquet::errors::Result;

/// How many values the column writer gets at a time, unless a list has more. They stay in the cache.
const BATCH_VALUES: usize = 1024;

/// Rows that follow each other, and how many values they have: one that they share, one each, or the
/// elements of one row's list. So nulls take no memory, and what a whole batch shares takes little.
struct Span {
    rows: Range<u32>,
    values: usize,
}

/// One column of a [`Group`](super::Group).
#[derive(Default)]
pub struct Cells {
    is_list: bool,
    /// The rows that are not null, in order.
    spans: Vec<Span>,
    /// Each value's bits, or its length if it is text.
    values: Vec<u64>,
    /// The texts, end to end.
    text: Vec<u8>,
}

impl Cells {
    pub(crate) fn new(is_list: bool) -> Self {
        Self {
            is_list,
            ..Self::default()
        }
    }

    /// Gives the rows their values, or adds those to the row's list. Returns how much memory that took.
    #[inline]
    pub(crate) fn push(&mut self, rows: Range<u32>, values: &[u64], text: &[u8]) -> usize {
        let mut bytes = size_of_val(values) + text.len();
        match self.spans.last_mut() {
            Some(last) if last.rows == rows => last.values += values.len(),
            Some(last)
                if (self.is_list, last.values, last.rows.end) == (false, 1, rows.start)
                    && matches!(values, [value] if self.values.last() == Some(value))
                    && (text.is_empty() || self.text.ends_with(text)) =>
            {
                last.rows.end = rows.end;
                return 0;
            }
            _ => {
                let values = values.len();
                self.spans.push(Span { rows, values });
                bytes += size_of::<Span>();
            }
        }
        self.values.extend_from_slice(values);
        self.text.extend_from_slice(text);
        bytes
    }

    /// The rows that are not null, in order, with their values: one that they share, one each, or one row's
    /// list. A value is a number's bits, or a text's length. A narrow float is given as an `f32`.
    pub fn spans(&self) -> impl Iterator<Item = (Range<usize>, &[u64])> {
        let mut left = self.values.as_slice();
        self.spans.iter().map(move |Span { rows, values }| {
            let values = left.split_off(..*values).unwrap_or_default();
            (rows.start as usize..rows.end as usize, values)
        })
    }

    /// The texts, end to end.
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// Adds another group's cells, after `rows` rows.
    pub(crate) fn append(&mut self, rows: u32, other: Self) {
        self.spans.extend(other.spans.into_iter().map(|span| Span {
            rows: rows + span.rows.start..rows + span.rows.end,
            ..span
        }));
        self.values.extend(other.values);
        self.text.extend(other.text);
    }

    /// Writes the column of a group that has `rows` rows.
    pub(crate) fn write(
        mut self,
        rows: u32,
        writer: ColumnWriter<'_>,
    ) -> Result<ColumnCloseResult> {
        let mut text = Bytes::from(std::mem::take(&mut self.text));
        match writer {
            ColumnWriter::BoolColumnWriter(to) => self.write_as(rows, to, |bits| bits != 0),
            ColumnWriter::Int32ColumnWriter(to) => self.write_as(rows, to, |bits| bits as i32),
            ColumnWriter::Int64ColumnWriter(to) => self.write_as(rows, to, |bits| bits as i64),
            ColumnWriter::FloatColumnWriter(to) => {
                self.write_as(rows, to, |bits| f32::from_bits(bits as u32))
            }
            ColumnWriter::DoubleColumnWriter(to) => self.write_as(rows, to, f64::from_bits),
            ColumnWriter::ByteArrayColumnWriter(to) => {
                self.write_as(rows, to, |len| text.split_to(len as usize).into())
            }
            _ => unreachable!("no column has another type"),
        }
    }

    fn write_as<T: DataType>(
        self,
        rows: u32,
        mut writer: ColumnWriterImpl<'_, T>,
        convert: impl FnMut(u64) -> T::T,
    ) -> Result<ColumnCloseResult> {
        let (defined, mut row) = (writer.get_descriptor().max_def_level(), 0);
        // Parquet's levels: a definition is 0 for a null, and a repetition is 0 where a row starts.
        let (mut definitions, mut repetitions) = (Vec::new(), Vec::new());
        let (mut values, mut left) = (Vec::new(), self.values.into_iter().map(convert));
        for Span { rows, values: len } in self.spans {
            definitions.extend(repeat_n(0, (rows.start - row) as usize));
            row = rows.end;
            let mut count = rows.len().max(len);
            if definitions.len() + count > BATCH_VALUES {
                repetitions.resize(definitions.len(), 0);
                writer.write_batch(&values, Some(&definitions), Some(&repetitions))?;
                values.clear();
                definitions.clear();
                repetitions.clear();
            }
            if self.is_list {
                repetitions.resize(definitions.len() + 1, 0);
                repetitions.extend(repeat_n(1, len - 1));
            }
            if len == 1 {
                let value = left.next().unwrap_or_default();
                values.extend(repeat_n(value, count.min(BATCH_VALUES)));
                // Each copy of a text costs two atomic operations, so the same ones are written again.
                while count > BATCH_VALUES {
                    writer.write_batch(&values, Some(&[defined; BATCH_VALUES]), None)?;
                    count -= BATCH_VALUES;
                }
                if count < rows.len() {
                    values.truncate(count);
                }
            } else {
                values.extend(left.by_ref().take(len));
            }
            definitions.extend(repeat_n(defined, count));
        }
        // A large array is not to be in memory once more while it is encoded.
        drop(left);
        definitions.extend(repeat_n(0, (rows - row) as usize));
        repetitions.resize(definitions.len(), 0);
        writer.write_batch(&values, Some(&definitions), Some(&repetitions))?;
        writer.close()
    }
}
