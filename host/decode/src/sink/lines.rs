//! Joins each thread's pieces into its lines.

use std::collections::BTreeMap;

use crate::model::{Grid, Line, Record};

/// The longest unfinished line. One that reaches it is ended with a newline.
const LINE_BYTES: usize = 1 << 20;
/// All the unfinished lines are ended once they take this much memory.
const TOTAL_BYTES: usize = 128 << 20;

/// The GPU thread that writes a line. It stays the same when another stream's sync or mark parts
/// its launch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Author {
    grid: Grid,
    /// z, y and x, so that blocks sort in their order.
    block: [u32; 3],
    thread: u32,
}

impl Author {
    pub(super) fn of(record: &Record) -> Self {
        let ([x, y, z], thread) = (record.block, record.thread);
        Self {
            grid: record.launch.grid,
            block: [z, y, x],
            thread,
        }
    }

    /// Whether the record adds to the line that `unfinished` has begun.
    pub(super) fn continues(unfinished: Option<Self>, record: &Record) -> bool {
        unfinished == Some(Self::of(record)) && record.site.properties().line != Line::Apart
    }
}

struct Open {
    /// The first piece, without its values.
    first: Record,
    text: String,
}

impl Open {
    fn bytes(&self) -> usize {
        size_of::<(Author, Self)>() + self.text.len()
    }
}

#[derive(Default)]
pub(super) struct Lines {
    open: BTreeMap<Author, Open>,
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
        let thread = Author::of(record);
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
            self.bytes += size_of::<(Author, Open)>();

            Open {
                first: record.with_words(Vec::new()),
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
            self.end(|_| true, emit);
        }
    }

    /// At a sync: passes to `emit` the unfinished lines of the launches that were waited for.
    pub(super) fn end_finished(&mut self, emit: impl FnMut(&Record, &str)) {
        self.end(|first| first.launch.has_ended(), emit);
    }

    /// Passes to `emit` the unfinished lines whose first piece `picks` accepts, as they are and in
    /// thread order. Whoever writes another thread's text after one must add the newline.
    pub(super) fn end(
        &mut self,
        picks: impl Fn(&Record) -> bool,
        mut emit: impl FnMut(&Record, &str),
    ) {
        let lines = std::mem::take(&mut self.open).into_iter();
        let (mut ended, open): (Vec<_>, _) = lines.partition(|line| picks(&line.1.first));
        self.open = BTreeMap::from_iter(open);
        ended.sort_by_key(|line| line.1.first.launch.arrival);
        for (_, line) in ended {
            self.bytes -= line.bytes();
            emit(&line.first, &line.text);
        }
    }
}
