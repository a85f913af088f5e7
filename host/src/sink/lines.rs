//! Joins each thread's pieces into its lines.

use std::collections::BTreeMap;

use crate::model::{Line, Record};

/// A line is broken once it is this long.
const LINE_BYTES: usize = 1 << 20;
/// All the unfinished lines are ended once they take this much memory.
const TOTAL_BYTES: usize = 128 << 20;

/// Launch, block (z first) and thread.
type Thread = (u64, [u32; 3], u32);

struct Open {
    /// The first piece, without its values.
    first: Record,
    text: String,
}

impl Open {
    fn bytes(&self) -> usize {
        size_of::<(Thread, Self)>() + self.text.len()
    }
}

#[derive(Default)]
pub(super) struct Lines {
    open: BTreeMap<Thread, Open>,
    bytes: usize,
    scratch: String,
}

/// Appends the record's text with its newline, if it has one.
#[inline]
pub(super) fn write_piece(record: &Record, out: &mut String) {
    record.write_message(out);
    if record.site.properties().line != Line::Continues {
        out.push('\n');
    }
}

impl Lines {
    pub(super) fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    /// Gives `emit` the lines that `record` completes, with the record that began them.
    pub(super) fn push(&mut self, record: &Record, mut emit: impl FnMut(&Record, &str)) {
        self.scratch.clear();
        write_piece(record, &mut self.scratch);
        if record.site.properties().line == Line::Apart {
            return emit(record, &self.scratch);
        }
        let [x, y, z] = record.block;
        let thread = (record.launch(), [z, y, x], record.thread);
        let (whole, rest) = self
            .scratch
            .split_at(self.scratch.rfind('\n').map_or(0, |newline| newline + 1));
        if !whole.is_empty() {
            match self.open.remove(&thread) {
                Some(open) => {
                    self.bytes -= open.bytes();
                    emit(&open.first, &(open.text + whole));
                }
                None => emit(record, whole),
            }
        }
        if rest.is_empty() {
            return;
        }
        let open = self.open.entry(thread).or_insert_with(|| {
            self.bytes += size_of::<(Thread, Open)>();
            let (site, launch) = (record.site.clone(), record.launch.clone());
            Open {
                first: Record {
                    site,
                    launch,
                    words: Vec::new(),
                    ..*record
                },
                text: String::new(),
            }
        });
        open.text.push_str(rest);
        self.bytes += rest.len();
        if open.text.len() >= LINE_BYTES
            && let Some(open) = self.open.remove(&thread)
        {
            self.bytes -= open.bytes();
            emit(&open.first, &(open.text + "\n"));
        } else if self.bytes > TOTAL_BYTES {
            self.end_all(emit);
        }
    }

    /// Gives up every unfinished line as it is, in thread order. Whoever writes more text after one
    /// must add the newline, so that no two threads share a line.
    pub(super) fn end_all(&mut self, mut emit: impl FnMut(&Record, &str)) {
        self.bytes = 0;
        for open in std::mem::take(&mut self.open).into_values() {
            emit(&open.first, &open.text);
        }
    }
}
