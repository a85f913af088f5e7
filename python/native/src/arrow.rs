//! Groups of rows as Arrow's record batches.

use std::collections::HashMap;
use std::iter::repeat_n;
use std::sync::{Arc, LazyLock};

use arrow_array::types::{
    Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type, UInt8Type, UInt16Type,
    UInt32Type, UInt64Type,
};
use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BooleanArray, DictionaryArray, LargeListArray, LargeStringArray,
    PrimitiveArray, RecordBatch,
};
use arrow_buffer::{
    ArrowNativeType, BooleanBuffer, BooleanBufferBuilder, Buffer, NullBuffer, OffsetBuffer,
    ScalarBuffer,
};
use arrow_schema::{ArrowError, Field, Schema, SchemaRef};
use gprint_cli::{Cells, Column, Group};

/// The columns whose texts repeat, and so are a dictionary's.
const NAMES: [&str; 4] = ["source", "kernel", "launch_name", "name"];

pub fn schema(columns: &[Column]) -> Result<SchemaRef, ArrowError> {
    let field = |column: &Column| {
        let empty = array(column, &Cells::default(), 0)?;
        Ok(Field::new(&column.name, empty.data_type().clone(), true))
    };
    let fields = columns
        .iter()
        .map(field)
        .collect::<Result<Vec<_>, ArrowError>>()?;
    Ok(Arc::new(Schema::new(fields)))
}

pub fn batch(
    schema: &SchemaRef,
    columns: &[Column],
    group: Group,
) -> Result<RecordBatch, ArrowError> {
    let (rows, cells) = group.into_columns();
    let arrays = (columns.iter().zip(&cells)).map(|(column, cells)| array(column, cells, rows));
    RecordBatch::try_new(Arc::clone(schema), arrays.collect::<Result<_, _>>()?)
}

fn nulls(cells: &Cells, rows: usize) -> Option<NullBuffer> {
    let mut valid = BooleanBufferBuilder::new(rows);
    for (filled, _) in cells.spans() {
        valid.append_n(filled.start - valid.len(), false);
        valid.append_n(filled.len(), true);
    }
    valid.append_n(rows - valid.len(), false);
    Some(NullBuffer::new(valid.finish())).filter(|nulls| nulls.null_count() > 0)
}

/// A column's values: one for each row, or with no `rows` its lists' elements, end to end.
struct Values<'a> {
    cells: &'a Cells,
    rows: Option<usize>,
}

impl Values<'_> {
    /// `convert` is called once for each value, however many rows share it. A null gets the default.
    fn expand<T: Copy + Default>(&self, mut convert: impl FnMut(u64) -> T) -> Vec<T> {
        let mut all = Vec::with_capacity(self.rows.unwrap_or_default());
        for (filled, values) in self.cells.spans() {
            if self.rows.is_some() {
                all.resize(filled.start, T::default());
            }
            match values {
                [shared] => all.extend(repeat_n(convert(*shared), filled.len())),
                _ => all.extend(values.iter().map(|value| convert(*value))),
            }
        }
        all.resize(self.rows.unwrap_or(all.len()), T::default());
        all
    }

    fn nulls(&self) -> Option<NullBuffer> {
        nulls(self.cells, self.rows?)
    }

    fn numbers<T: ArrowPrimitiveType>(
        &self,
        convert: impl FnMut(u64) -> T::Native,
    ) -> PrimitiveArray<T> {
        let is_zero = |(_, values): (_, &[u64])| values.iter().all(|bits| *bits == 0);
        let zeros = self.zeros().filter(|_| self.cells.spans().all(is_zero));
        PrimitiveArray::new(
            zeros.unwrap_or_else(|| self.expand(convert).into()),
            self.nulls(),
        )
    }

    /// A zero for each row, in memory that all columns share. Half of a usual table is such, as `block_z` is.
    fn zeros<T: ArrowNativeType>(&self) -> Option<ScalarBuffer<T>> {
        static ZEROS: LazyLock<Buffer> = LazyLock::new(|| Buffer::from_vec(vec![0u64; 1 << 20]));
        let rows = self
            .rows
            .filter(|rows| rows * size_of::<T>() <= ZEROS.len())?;
        Some(ScalarBuffer::new(ZEROS.clone(), 0, rows))
    }

    /// Takes the next text, given its length.
    fn texts<'a>(&'a self) -> impl FnMut(u64) -> &'a str {
        let mut left = self.cells.text();
        move |len| {
            str::from_utf8(left.split_off(..len as usize).unwrap_or_default()).unwrap_or_default()
        }
    }

    fn dictionary(&self) -> Result<ArrayRef, ArrowError> {
        let (mut next, mut indices, mut names) = (self.texts(), HashMap::new(), Vec::new());
        let keys = self.expand(|len| {
            let name = next(len);
            *indices.entry(name).or_insert_with(|| {
                names.push(name);
                names.len() as i32 - 1
            })
        });
        let keys = self
            .zeros()
            .filter(|_| names.len() <= 1)
            .unwrap_or_else(|| keys.into());
        let keys = PrimitiveArray::<Int32Type>::new(keys, self.nulls());
        let names = Arc::new(LargeStringArray::from(names));
        Ok(Arc::new(DictionaryArray::try_new(keys, names)?))
    }
}

fn array(column: &Column, cells: &Cells, rows: usize) -> Result<ArrayRef, ArrowError> {
    let values = Values {
        cells,
        rows: (!column.is_list).then_some(rows),
    };
    let flat: ArrayRef = match column.type_name {
        "bool" => Arc::new(BooleanArray::new(
            BooleanBuffer::from(values.expand(|bits| bits != 0)),
            values.nulls(),
        )),
        "u8" => Arc::new(values.numbers::<UInt8Type>(|bits| bits as u8)),
        "u16" => Arc::new(values.numbers::<UInt16Type>(|bits| bits as u16)),
        "u32" => Arc::new(values.numbers::<UInt32Type>(|bits| bits as u32)),
        "u64" | "pointer" => Arc::new(values.numbers::<UInt64Type>(|bits| bits)),
        "i8" => Arc::new(values.numbers::<Int8Type>(|bits| bits as i8)),
        "i16" => Arc::new(values.numbers::<Int16Type>(|bits| bits as i16)),
        "i32" => Arc::new(values.numbers::<Int32Type>(|bits| bits as i32)),
        "i64" => Arc::new(values.numbers::<Int64Type>(|bits| bits as i64)),
        "f64" => Arc::new(values.numbers::<Float64Type>(f64::from_bits)),
        narrower if narrower.starts_with(['f', 'b']) => {
            Arc::new(values.numbers::<Float32Type>(|bits| f32::from_bits(bits as u32)))
        }
        _ if NAMES.contains(&column.name.as_str()) => values.dictionary()?,
        _ => {
            let (offsets, text, _) =
                LargeStringArray::from(values.expand(values.texts())).into_parts();
            Arc::new(LargeStringArray::try_new(offsets, text, values.nulls())?)
        }
    };
    if !column.is_list {
        return Ok(flat);
    }
    let mut lengths = vec![0; rows];
    for (filled, elements) in cells.spans() {
        lengths[filled.start] += elements.len();
    }
    let element = Arc::new(Field::new_list_field(flat.data_type().clone(), true));
    let offsets = OffsetBuffer::from_lengths(lengths);
    Ok(Arc::new(LargeListArray::try_new(
        element,
        offsets,
        flat,
        nulls(cells, rows),
    )?))
}
