//! Fills a row group from a stretch, a batch at a time where it can.

use gprint::__private::lanes_of;
use gprint::Record;

use super::group::Group;
use crate::error::Result;
use crate::export::rows::Rows;
use crate::export::table::Table;
use crate::input::{Consumer, Picked};
use crate::leaves::slot;

pub struct BatchRows<'a> {
    pub rows: Rows<'a, Group>,
    /// By slot, once it is known: the table's column for each of the site's, if they pair up.
    columns: Vec<Option<Option<Vec<usize>>>>,
    record: Option<Record>,
}

impl<'a> BatchRows<'a> {
    pub fn new(rows: Rows<'a, Group>) -> Self {
        Self {
            rows,
            columns: Vec::new(),
            record: None,
        }
    }
}

impl Consumer for BatchRows<'_> {
    fn batch(&mut self, picked: &Picked<'_>) -> Result<bool> {
        // A wide format could make a whole batch's messages too long for one go.
        let is_short = picked.batch.site().format().len() <= 256;
        let Some(sources) = picked.columns.filter(|_| is_short) else {
            return Ok(false);
        };
        let (batch, rows) = (picked.batch, &mut self.rows);
        let first = batch.record(picked.first_lane(), &mut self.record);
        let columns = match slot(&mut self.columns, picked.slot) {
            Some(known) => known,
            unknown => unknown.insert(rows.single_columns(first)?),
        };
        let Some(columns) = columns.as_ref().filter(|all| all.len() == sources.len()) else {
            return Ok(false);
        };
        rows.table.aim(0, picked.payload.records);
        rows.write_batch_cells(first);
        for (column, source) in columns.iter().zip(sources) {
            rows.table.copy_column(*column, picked.payload, *source);
        }
        for (rank, lane) in lanes_of(picked.lanes).enumerate() {
            rows.table.aim(rank, 1);
            rows.write_thread_cells(batch.record(lane, &mut self.record));
        }
        rows.table.end_row();
        Ok(true)
    }

    fn record(&mut self, record: &Record, number: u64) -> Result<()> {
        self.rows.record(record, number)
    }

    fn bytes(&self) -> usize {
        self.rows.bytes()
    }
}
