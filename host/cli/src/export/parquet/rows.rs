//! Fills a row group from a stretch, a batch at a time where it can.

use gprint_decode::{Line, Record, lanes_of};

use super::group::Group;
use crate::error::Result;
use crate::export::rows::Rows;
use crate::export::table::{Common, Schema, Table};
use crate::input::{Consumer, Cursor, Dump, Picked};
use crate::leaves::slot;

struct BatchRows<'a> {
    rows: Rows<'a, Group>,
    /// By slot, once it is known: the table's column for each of the site's, if they pair up.
    columns: Vec<Option<Option<Vec<usize>>>>,
    record: Option<Record>,
    /// A batch's messages, as lines and end to end.
    messages: String,
    joined: Vec<u8>,
}

/// The rows of a stretch, or as many of them as a group takes.
pub fn fill_group(cursor: &mut Cursor<'_>, schema: &Schema, dump: &Dump) -> Result<Group> {
    let mut filled = BatchRows {
        rows: Rows::new(schema, &dump.name, Group::new(&schema.columns)),
        columns: Vec::new(),
        record: None,
        messages: String::new(),
        joined: Vec::new(),
    };
    cursor.feed(&mut filled).map(|()| filled.rows.table)
}

impl BatchRows<'_> {
    /// As [`Rows::write_thread_cells`] for the whole batch, if its threads are in the block's first row and
    /// its messages can be made at once. Returns whether they are and can.
    fn write_threads(&mut self, picked: &Picked<'_>) -> bool {
        let (site, header, payload) = (picked.batch.site(), picked.batch.header(), picked.payload);
        let first_thread = 32 * header.warp();
        self.messages.clear();
        let at = |column| self.rows.schema.common(column);
        let is_quick = first_thread + picked.lanes.ilog2() < header.block_dim()[0]
            && (at(Common::Message).is_none()
                || site.properties().line == Line::Ends
                    && !site.format().contains('\n')
                    && payload.write_lines(site, &mut self.messages));
        if is_quick {
            let (table, numbers) = (&mut self.rows.table, &mut [0; 32][..payload.records]);
            self.joined.clear();
            let (lines, mut start) = (self.messages.as_bytes(), 0);
            for (len, end) in numbers.iter_mut().zip(memchr::memchr_iter(b'\n', lines)) {
                self.joined.extend_from_slice(&lines[start..end]);
                (*len, start) = ((end - start) as u64, end + 1);
            }
            at(Common::Message).inspect(|at| table.push(*at, numbers, &self.joined));
            (numbers.iter_mut().zip(lanes_of(picked.lanes))).for_each(|(n, lane)| *n = lane.into());
            at(Common::Lane).inspect(|at| table.push(*at, numbers, &[]));
            (numbers.iter_mut()).for_each(|n| *n += u64::from(first_thread));
            at(Common::ThreadX).inspect(|at| table.push(*at, numbers, &[]));
            at(Common::ThreadY).inspect(|at| table.index(*at, 0));
            at(Common::ThreadZ).inspect(|at| table.index(*at, 0));
        }
        is_quick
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
        if !self.write_threads(picked) {
            for (rank, lane) in lanes_of(picked.lanes).enumerate() {
                self.rows.table.aim(rank, 1);
                (self.rows).write_thread_cells(batch.record(lane, &mut self.record));
            }
        }
        self.rows.table.end_row();
        Ok(true)
    }

    fn record(&mut self, record: &Record, number: u64) -> Result<()> {
        self.rows.record(record, number)
    }

    fn bytes(&self) -> usize {
        self.rows.bytes()
    }
}
