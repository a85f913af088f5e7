//! Rows as CSV (RFC 4180), in which a kernel's text stays text.

use std::fmt::Write as _;
use std::io::Write;

use gprint_decode::{Coordinates, Value};

use super::rows::Rows;
use super::table::{Schema, Table};
use crate::error::Result;
use crate::filter::Filter;
use crate::input::{Cursor, Dump, Pass, Taken};
use crate::terminal::escaped;

struct Csv {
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

/// With `escapes`, control characters are spelt out.
pub fn write(
    dumps: &[Dump],
    (filter, pass): (&Filter, Pass<'_>),
    (schema, escapes): (&Schema, bool),
    mut out: impl Write,
) -> Result<()> {
    let columns = schema.columns.iter();
    let names: Vec<_> = columns.clone().map(|column| column.name.as_str()).collect();
    writeln!(out, "{}", names.join(","))?;
    let row_bytes = Some(128 + columns.len());
    for dump in dumps {
        let work = |cursor: &mut Cursor<'_>| {
            let cells = columns
                .clone()
                .map(|column| (String::new(), column.is_list));
            let table = Csv {
                escapes,
                cells: cells.collect(),
                buffer: String::new(),
            };
            let mut rows = Rows::new(schema, &dump.name, table);
            cursor.feed(&mut rows).map(|()| rows.table.buffer)
        };
        dump.scan(
            filter,
            Pass { row_bytes, ..pass },
            work,
            |taken| match taken {
                Taken::Part(text, _) => Ok(out.write_all(text.as_bytes())?),
                Taken::Notice(..) => Ok(()),
            },
        )?;
    }
    Ok(out.flush()?)
}

impl Table for Csv {
    fn index(&mut self, column: usize, index: u32) {
        Coordinates([index, 0, 0]).push_to(&mut self.cells[column].0);
    }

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
            Value::Str(text) | Value::Formatted(text) => return self.text(column, text),
            Value::Char(c) => return self.text(column, c.encode_utf8(&mut [0; 4])),
            Value::Pointer(address) => write!(cell, "{address}"),
            _ => write!(cell, "{value:?}"),
        };
    }

    fn end_row(&mut self) {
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
    }

    fn bytes(&self) -> usize {
        self.buffer.len()
    }
}
