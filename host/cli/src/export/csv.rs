//! Rows as CSV (RFC 4180), in which a kernel's text stays text.

use std::fmt::Write as _;
use std::io::Write;

use gprint::Value;

use super::table::{Column, Table};
use crate::error::Result;
use crate::terminal::escaped;

const BUFFER_BYTES: usize = 64 << 10;

pub struct Csv<W> {
    out: W,
    /// Spell out control characters, as the text may reach a terminal.
    escapes: bool,
    /// The row's cells, each with whether it is a list. A list is JSON, and `end_row` closes its bracket.
    cells: Vec<(String, bool)>,
    buffer: String,
}

/// Appends text in quotes. All text has them, so that an empty string differs from a null.
fn quote(text: &str, out: &mut String) {
    out.push('"');
    // A `'` in front stops a spreadsheet from running the text as a formula. Text that starts with
    // `'` gets one too, so that a reader can always remove the first.
    if text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r', '\'']) {
        out.push('\'');
    }
    for part in text.split_inclusive('"') {
        out.extend([part, if part.ends_with('"') { "\"" } else { "" }]);
    }
    out.push('"');
}

impl<W: Write> Csv<W> {
    pub fn new(columns: &[Column], escapes: bool, out: W) -> Self {
        let names: Vec<_> = columns.iter().map(|column| column.name.as_str()).collect();
        Self {
            out,
            escapes,
            cells: columns
                .iter()
                .map(|column| (String::new(), column.is_list))
                .collect(),
            buffer: names.join(",") + "\n",
        }
    }
}

impl<W: Write> Table for Csv<W> {
    fn text(&mut self, column: usize, text: &str) {
        match self.escapes {
            true => quote(&escaped(text), &mut self.cells[column].0),
            false => quote(text, &mut self.cells[column].0),
        }
    }

    fn value(&mut self, column: usize, value: &Value) {
        let (cell, is_list) = &mut self.cells[column];
        // Writing to a `String` can't fail.
        let _ = match value {
            _ if *is_list => {
                cell.push(if cell.is_empty() { '[' } else { ',' });
                write!(cell, "{}", value.json())
            }
            Value::Str(text) => return self.text(column, text),
            Value::Char(c) => return self.text(column, c.encode_utf8(&mut [0; 4])),
            Value::Pointer(address) => write!(cell, "{address}"),
            _ => write!(cell, "{value:?}"),
        };
    }

    fn end_row(&mut self) -> Result<()> {
        for (cell, is_list) in &mut self.cells {
            if *is_list && !cell.is_empty() {
                cell.push(']');
                quote(cell, &mut self.buffer);
            } else {
                self.buffer += cell;
            }
            self.buffer.push(',');
            cell.clear();
        }
        self.buffer.pop();
        self.buffer.push('\n');
        if self.buffer.len() >= BUFFER_BYTES {
            self.out.write_all(self.buffer.as_bytes())?;
            self.buffer.clear();
        }
        Ok(())
    }

    fn finish(mut self) -> Result<()> {
        self.out.write_all(self.buffer.as_bytes())?;
        Ok(self.out.flush()?)
    }
}
