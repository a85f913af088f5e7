//! Writes records to a table, as rows.

use gprint_decode::{Array, Layout, Record, Value};

use super::table::{Common, Schema, Table};
use crate::error::{Error, Result};
use crate::input::Consumer;
use crate::leaves::{Paths, Role};

/// The most text of variants' names in one row. A record holds each as a byte or two, so a small one
/// could ask for any amount.
const MAX_VARIANT_BYTES: usize = 32 << 20;

pub struct Rows<'a, T> {
    pub table: T,
    pub schema: &'a Schema,
    /// The dump's name.
    source: &'a str,
    paths: Paths,
    message: String,
}

impl<'a, T: Table> Rows<'a, T> {
    pub fn new(schema: &'a Schema, source: &'a str, table: T) -> Self {
        Self {
            table,
            schema,
            source,
            paths: Paths::default(),
            message: String::new(),
        }
    }

    /// The cells that are the same in all the rows of a batch.
    pub fn write_batch_cells(&mut self, record: &Record) {
        let (table, site, [x, y, z]) = (&mut self.table, record.site(), record.block());
        let at = |column| self.schema.common(column);
        for (column, text) in [
            (Common::Source, Some(self.source)),
            (Common::LaunchName, record.launch_name()),
            (Common::Kernel, record.kernel()),
            (Common::Level, record.level().map(|level| level.as_str())),
            (Common::Module, Some(site.module())),
            (Common::File, Some(site.file())),
        ] {
            at(column)
                .zip(text)
                .inspect(|(at, text)| table.text(*at, text));
        }
        for (column, index) in [
            (Common::Device, record.device()),
            (Common::BlockX, Some(x)),
            (Common::BlockY, Some(y)),
            (Common::BlockZ, Some(z)),
            (Common::Warp, Some(record.warp())),
            (Common::Line, Some(site.line())),
            (Common::Col, Some(site.column())),
        ] {
            at(column)
                .zip(index)
                .inspect(|(at, index)| table.index(*at, *index));
        }
        for (column, number) in [
            (Common::Launch, Some(record.launch())),
            (Common::Replay, Some(record.which_launch().replay())),
            (Common::KernelLaunch, record.kernel_launch()),
            (Common::Time, Some(record.time().as_nanos() as u64)),
        ] {
            let value = number.map(|number| Value::I64(number as i64));
            at(column)
                .zip(value)
                .inspect(|(at, value)| table.value(*at, value));
        }
    }

    /// The other cells that every row has.
    #[inline]
    pub fn write_thread_cells(&mut self, record: &Record) {
        let [x, y, z] = record.thread();
        for (column, index) in [
            (Common::ThreadX, x),
            (Common::ThreadY, y),
            (Common::ThreadZ, z),
            (Common::Lane, record.lane()),
        ] {
            (self.schema.common(column)).inspect(|at| self.table.index(*at, index));
        }
        if let Some(at) = self.schema.common(Common::Message) {
            self.message.clear();
            record.write_message(&mut self.message);
            self.table.text(at, &self.message);
        }
    }

    /// A row for each element, with its name, indices and value in the columns from `first`. A view that
    /// is out of bounds has no elements, and gets one row with neither.
    fn write_elements(&mut self, record: &Record, array: &Array, first: usize) {
        let name = record.saved_name();
        let first_index = first + name.iter().len();
        let first_value = first_index + array.shape().len();
        let begin_row = |rows: &mut Self| {
            rows.write_batch_cells(record);
            rows.write_thread_cells(record);
            name.inspect(|name| rows.table.text(first, name));
        };
        if array.is_out_of_bounds() {
            begin_row(self);
            self.table.end_row();
            return;
        }
        for (mut position, value) in array.values(Layout::RowMajor).enumerate() {
            begin_row(self);
            for (axis, extent) in array.shape().iter().enumerate().rev() {
                (self.table).value(first_index + axis, &Value::I64((position % extent) as i64));
                position /= extent;
            }
            match &value {
                Value::Complex(parts) => {
                    self.table.value(first_value, &parts[0]);
                    self.table.value(first_value + 1, &parts[1]);
                }
                real => self.table.value(first_value, real),
            }
            self.table.end_row();
        }
    }

    /// The column of each of the record's values, if it fills no others and none of them is a list.
    pub fn single_columns(&mut self, record: &Record) -> Result<Option<Vec<usize>>> {
        let (mut columns, mut are_single) = (Vec::new(), true);
        self.paths
            .walk(record, |leaf| match self.schema.column(&leaf) {
                Some(column) if leaf.role == Role::Data && leaf.index.is_empty() => {
                    columns.push(column)
                }
                column => are_single &= column.is_none() && leaf.role != Role::Data,
            })?;
        Ok(are_single.then_some(columns))
    }
}

impl<T: Table> Consumer for Rows<'_, T> {
    fn record(&mut self, record: &Record, _: u64) -> Result<()> {
        if let Some(first) = self.schema.first_of_element {
            (record.array()).inspect(|array| self.write_elements(record, array, first));
            return Ok(());
        }
        self.write_batch_cells(record);
        self.write_thread_cells(record);
        let mut variant_bytes = 0;
        self.paths.walk(record, |leaf| {
            if let Some(column) = self.schema.column(&leaf) {
                if leaf.role != Role::Data {
                    variant_bytes += leaf.value.as_str().map_or(0, str::len);
                }
                if variant_bytes <= MAX_VARIANT_BYTES {
                    self.table.value(column, leaf.value);
                }
            }
        })?;
        if variant_bytes > MAX_VARIANT_BYTES {
            let site = record.site().to_string();
            return Err(Error::RowTooLong(site, MAX_VARIANT_BYTES >> 20));
        }
        self.table.end_row();
        Ok(())
    }

    fn bytes(&self) -> usize {
        self.table.bytes() + self.paths.bytes()
    }
}
