//! Rows as Parquet, a row group at a time.

mod cells;
mod group;
mod rows;

use std::io::Write;
use std::sync::Arc;

use gprint_decode::Value;
use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::errors::Result as ParquetResult;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{SchemaDescriptor, Type};

pub use self::cells::Cells;
use self::group::Encoded;
pub use self::group::Group;
pub use self::rows::fill_group;
use super::table::{Column, Schema, Table};
use crate::error::Result;
use crate::filter::Filter;
use crate::input::{Cursor, Dump, Pass, Taken};

/// A stretch becomes a row group. The file's footer grows with their number, so they are long.
const STRETCH_BYTES: usize = 4 << 20;
/// Rows that take less memory than this are too few for a group, and are joined with those that follow.
const SMALL_BYTES: usize = 512 << 10;
/// How many notices go into the file's metadata, and the most characters of each.
const MAX_NOTICES: usize = 100;
const NOTICE_CHARS: usize = 60_000;

/// The Parquet types for a leaf's type. Half floats widen exactly to FLOAT, which every reader has.
/// Parquet has no 128-bit integer, so those are text.
fn storage(type_name: &str) -> (Physical, Option<LogicalType>) {
    let integer = |bits| Some(LogicalType::integer(bits, type_name.starts_with('i')));
    match type_name {
        "bool" => (Physical::BOOLEAN, None),
        "u8" | "i8" => (Physical::INT32, integer(8)),
        "u16" | "i16" => (Physical::INT32, integer(16)),
        "u32" | "i32" => (Physical::INT32, integer(32)),
        "u64" | "i64" | "pointer" => (Physical::INT64, integer(64)),
        "f8e4m3" | "f8e5m2" | "f8e8m0" | "f4e2m1" | "f16" | "bf16" | "f32" => {
            (Physical::FLOAT, None)
        }
        "f64" => (Physical::DOUBLE, None),
        _ => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
    }
}

fn field(column: &Column) -> ParquetResult<Arc<Type>> {
    let (physical, logical) = storage(column.type_name);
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

fn properties(schema: &SchemaDescriptor) -> WriterProperties {
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_data_page_row_count_limit(usize::MAX)
        .set_dictionary_enabled(false)
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true);
    for column in schema.columns() {
        if column.physical_type() == Physical::BYTE_ARRAY {
            // Messages seldom repeat. A text's min and max would keep all its column's text in memory
            // until the file's end.
            properties = properties
                .set_column_dictionary_enabled(column.path().clone(), column.name() != "message")
                .set_column_statistics_enabled(column.path().clone(), EnabledStatistics::None);
        }
    }
    properties.build()
}

/// What a worker makes of a stretch.
enum Part {
    Whole(Encoded),
    Small(Group),
}

struct Parquet<'a, W: Write> {
    writer: SerializedFileWriter<W>,
    columns: &'a [Column],
    /// The small parts since the last row group.
    pending: Group,
}

impl<W: Write + Send> Parquet<'_, W> {
    fn add(&mut self, part: Part) -> Result<()> {
        match part {
            Part::Whole(encoded) => self.write_pending().and_then(|()| self.write(encoded)),
            Part::Small(group) => {
                self.pending.append(group);
                match self.pending.bytes() >= STRETCH_BYTES {
                    true => self.write_pending(),
                    false => Ok(()),
                }
            }
        }
    }

    fn write_pending(&mut self) -> Result<()> {
        if self.pending.is_empty() {
            return Ok(());
        }
        let group = std::mem::replace(&mut self.pending, Group::new(self.columns));
        self.write(group.encode(self.writer.schema_descr(), self.writer.properties())?)
    }

    fn write(&mut self, encoded: Encoded) -> Result<()> {
        let mut group = self.writer.next_row_group()?;
        for (bytes, description) in encoded {
            group.append_column(&bytes, description)?;
        }
        Ok(group.close().map(drop)?)
    }
}

pub fn write(
    dumps: &[Dump],
    (filter, pass): (&Filter, Pass<'_>),
    schema: &Schema,
    out: impl Write + Send,
) -> Result<()> {
    let columns = &schema.columns;
    let fields = columns.iter().map(field).collect::<ParquetResult<_>>()?;
    let root = Arc::new(
        Type::group_type_builder("record")
            .with_fields(fields)
            .build()?,
    );
    let descriptor = SchemaDescriptor::new(Arc::clone(&root));
    let properties = Arc::new(properties(&descriptor));
    let mut file = Parquet {
        writer: SerializedFileWriter::new(out, root, Arc::clone(&properties))?,
        columns,
        pending: Group::new(columns),
    };
    let pass = Pass {
        row_bytes: Some(32),
        stretch_bytes: STRETCH_BYTES,
        ..pass
    };
    let mut notices = Vec::new();
    for dump in dumps {
        let work = |cursor: &mut Cursor<'_>| match fill_group(cursor, schema, dump)? {
            group if group.bytes() < SMALL_BYTES => Ok(Part::Small(group)),
            group => Ok(Part::Whole(group.encode(&descriptor, &properties)?)),
        };
        dump.scan(filter, pass, work, |taken| match taken {
            Taken::Part(part, _) => file.add(part),
            Taken::Notice(notice, _) => {
                if notices.len() < MAX_NOTICES {
                    let message = format!("{}: {notice}", dump.name);
                    notices.push(Value::Str(format!("{message:.NOTICE_CHARS$}")));
                }
                Ok(())
            }
        })?;
    }
    file.write_pending()?;
    let notices = Value::List(notices).json().to_string();
    (file.writer).append_key_value_metadata(KeyValue::new("gprint.notices".into(), notices));
    Ok(file.writer.close().map(drop)?)
}
