//! Rows as Parquet, a row group at a time.

use std::io::Write;
use std::sync::Arc;

use gprint::Value;
use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::data_type::{
    BoolType, ByteArray, ByteArrayType, DataType, DoubleType, FloatType, Int32Type, Int64Type,
};
use parquet::errors::Result as ParquetResult;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;

use super::table::{Column, Table};
use crate::error::Result;

/// A row group is written once its cells take about this much memory.
const GROUP_BYTES: usize = 48 << 20;
/// How many notices go into the file's metadata, and the most characters of each.
const MAX_NOTICES: usize = 100;
const NOTICE_CHARS: usize = 60_000;

enum Data {
    Bool(Vec<bool>),
    Int32(Vec<i32>),
    Int64(Vec<i64>),
    Float(Vec<f32>),
    Double(Vec<f64>),
    Text(Vec<ByteArray>),
}

/// One column of the row group that is being filled.
struct Cells {
    data: Data,
    is_list: bool,
    /// Parquet's levels: 0 for a null, else 1, or 2 for a list's element.
    definitions: Vec<i16>,
    /// For a list: 0 where a row starts, else 1.
    repetitions: Vec<i16>,
    row_has_value: bool,
}

pub struct Parquet<W: Write> {
    writer: SerializedFileWriter<W>,
    columns: Vec<Cells>,
    bytes: usize,
    notices: Vec<Value>,
}

/// An empty column for a leaf's type, and its Parquet types. Half floats widen exactly to FLOAT, which
/// every reader has. Parquet has no 128-bit integer, so those are text.
fn storage(type_name: &str) -> (Data, Physical, Option<LogicalType>) {
    let integer = |bits| Some(LogicalType::integer(bits, type_name.starts_with('i')));
    match type_name {
        "bool" => (Data::Bool(Vec::new()), Physical::BOOLEAN, None),
        "u8" | "i8" => (Data::Int32(Vec::new()), Physical::INT32, integer(8)),
        "u16" | "i16" => (Data::Int32(Vec::new()), Physical::INT32, integer(16)),
        "u32" | "i32" => (Data::Int32(Vec::new()), Physical::INT32, integer(32)),
        "u64" | "i64" | "pointer" => (Data::Int64(Vec::new()), Physical::INT64, integer(64)),
        "f16" | "bf16" | "f32" => (Data::Float(Vec::new()), Physical::FLOAT, None),
        "f64" => (Data::Double(Vec::new()), Physical::DOUBLE, None),
        _ => (
            Data::Text(Vec::new()),
            Physical::BYTE_ARRAY,
            Some(LogicalType::String),
        ),
    }
}

fn field(column: &Column) -> ParquetResult<Arc<Type>> {
    let (_, physical, logical) = storage(column.type_name);
    let leaf = |name, repetition| {
        let builder = Type::primitive_type_builder(name, physical).with_repetition(repetition);
        builder
            .with_logical_type(logical.clone())
            .build()
            .map(Arc::new)
    };
    if !column.is_list {
        return leaf(&column.name, Repetition::OPTIONAL);
    }
    let list = Type::group_type_builder("list")
        .with_repetition(Repetition::REPEATED)
        .with_fields(vec![leaf("element", Repetition::REQUIRED)?]);
    Type::group_type_builder(&column.name)
        .with_repetition(Repetition::OPTIONAL)
        .with_logical_type(Some(LogicalType::List))
        .with_fields(vec![Arc::new(list.build()?)])
        .build()
        .map(Arc::new)
}

impl Cells {
    fn push_levels(&mut self, is_value: bool) {
        self.definitions
            .push(i16::from(is_value) << u8::from(self.is_list));
        if self.is_list {
            self.repetitions.push(self.row_has_value.into());
        }
        self.row_has_value = is_value;
    }

    /// Writes the cells and frees their memory, as another column may need it in the next group.
    fn write(&mut self, out: &mut SerializedColumnWriter<'_>) -> ParquetResult<usize> {
        fn write<T: DataType>(
            out: &mut SerializedColumnWriter<'_>,
            values: &mut Vec<T::T>,
            (definitions, repetitions): (&[i16], Option<&[i16]>),
        ) -> ParquetResult<usize> {
            let values = std::mem::take(values);
            out.typed::<T>()
                .write_batch(&values, Some(definitions), repetitions)
        }
        let [definitions, repetitions] =
            [&mut self.definitions, &mut self.repetitions].map(std::mem::take);
        let levels = (&*definitions, self.is_list.then_some(&*repetitions));
        match &mut self.data {
            Data::Bool(values) => write::<BoolType>(out, values, levels),
            Data::Int32(values) => write::<Int32Type>(out, values, levels),
            Data::Int64(values) => write::<Int64Type>(out, values, levels),
            Data::Float(values) => write::<FloatType>(out, values, levels),
            Data::Double(values) => write::<DoubleType>(out, values, levels),
            Data::Text(values) => write::<ByteArrayType>(out, values, levels),
        }
    }
}

impl<W: Write + Send> Parquet<W> {
    pub fn new(columns: &[Column], out: W) -> Result<Self> {
        let fields = columns.iter().map(field).collect::<ParquetResult<_>>()?;
        let schema = Type::group_type_builder("record")
            .with_fields(fields)
            .build()?;
        // Page indexes are off: the writer holds them until the end, so memory would grow with the file.
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_offset_index_disabled(true)
            .set_dictionary_page_size_limit(64 << 10);
        let cells = columns.iter().map(|column| Cells {
            data: storage(column.type_name).0,
            is_list: column.is_list,
            definitions: Vec::new(),
            repetitions: Vec::new(),
            row_has_value: false,
        });
        Ok(Self {
            writer: SerializedFileWriter::new(out, schema.into(), properties.build().into())?,
            columns: cells.collect(),
            bytes: 0,
            notices: Vec::new(),
        })
    }

    fn write_group(&mut self) -> ParquetResult<()> {
        if std::mem::take(&mut self.bytes) == 0 {
            return Ok(());
        }
        let mut group = self.writer.next_row_group()?;
        for cells in &mut self.columns {
            if let Some(mut out) = group.next_column()? {
                cells.write(&mut out)?;
                out.close()?;
            }
        }
        group.close().map(drop)
    }
}

impl<W: Write + Send> Table for Parquet<W> {
    fn text(&mut self, column: usize, text: &str) {
        let cells = &mut self.columns[column];
        if let Data::Text(values) = &mut cells.data {
            // Most text is that of the row before, whose bytes can be shared.
            let last = values.last().filter(|last| last.data() == text.as_bytes());
            self.bytes += size_of::<ByteArray>() + last.map_or(text.len() + 48, |_| 0);
            values.push(last.cloned().unwrap_or_else(|| text.into()));
            cells.push_levels(true);
        }
    }

    fn value(&mut self, column: usize, value: &Value) {
        let cells = &mut self.columns[column];
        // Parquet keeps an unsigned integer as the signed one with the same bits.
        let integer = || value.as_i128().unwrap_or_default();
        let float = || value.as_f64().unwrap_or_default();
        match (&mut cells.data, value) {
            (Data::Text(_), Value::Str(text)) => return self.text(column, text),
            (Data::Text(_), Value::Char(c)) => return self.text(column, &c.to_string()),
            (Data::Text(_), _) => return self.text(column, &format!("{value:?}")),
            (Data::Bool(values), _) => values.push(value.as_bool() == Some(true)),
            (Data::Int32(values), _) => values.push(integer() as i32),
            (Data::Int64(values), Value::Pointer(address)) => values.push(address.cast_signed()),
            (Data::Int64(values), _) => values.push(integer() as i64),
            (Data::Float(values), _) => values.push(float() as f32),
            (Data::Double(values), _) => values.push(float()),
        }
        cells.push_levels(true);
        self.bytes += 10;
    }

    fn end_row(&mut self) -> Result<()> {
        for cells in &mut self.columns {
            if !std::mem::take(&mut cells.row_has_value) {
                cells.push_levels(false);
            }
        }
        self.bytes += 2 * self.columns.len();
        if self.bytes >= GROUP_BYTES {
            self.write_group()?;
        }
        Ok(())
    }

    fn notice(&mut self, message: String) {
        if self.notices.len() < MAX_NOTICES {
            self.notices
                .push(Value::Str(format!("{message:.NOTICE_CHARS$}")));
        }
    }

    fn finish(mut self) -> Result<()> {
        self.write_group()?;
        let notices = Value::List(self.notices).json().to_string();
        (self.writer).append_key_value_metadata(KeyValue::new("gprint.notices".into(), notices));
        self.writer.close()?;
        Ok(())
    }
}
