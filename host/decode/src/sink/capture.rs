//! Records kept in memory, for tests.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use super::Sink;
use super::lines::{Author, Lines};
use crate::model::{Entry, Loss, Notice, Record};

/// Keeps all that it is given. Clones share one store: give one to the logger and read another.
///
/// ```
/// let capture = gprint::sink::Capture::new();
/// let logger = gprint::Logger::builder().sink(capture.clone()).build()?;
/// // SAFETY: the kernel touches no memory.
/// unsafe { logger.emulate(1, 2, || gprint_device::gprintln!("hi"))? };
/// assert_eq!(capture.text(), "hi\nhi\n");
/// # Ok::<(), gprint::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Capture {
    entries: Arc<Mutex<Vec<Entry>>>,
}

impl Capture {
    /// An empty one.
    pub fn new() -> Self {
        Self::default()
    }

    /// The messages so far, as lines, with no level or prefix.
    pub fn text(&self) -> String {
        let (mut lines, mut text, mut unfinished) = (Lines::default(), String::new(), None);
        let mut append = |first: &Record, line: &str| {
            if unfinished.is_some() && !Author::continues(unfinished, first) {
                text.push('\n');
            }
            text.push_str(line);
            unfinished = (!line.ends_with('\n')).then(|| Author::of(first));
        };
        let entries = self.entries();
        let mut last_entries = FxHashMap::default();
        for (index, entry) in entries.iter().enumerate() {
            if let Entry::Record(record) = entry {
                last_entries.insert(record.launch.arrival, index);
            }
        }
        for (index, entry) in entries.iter().enumerate() {
            // End only the lines of launches that log nothing after this sync. One that logs again
            // after it was not the one that was synced.
            let was_synced = |first: &Record| last_entries[&first.launch.arrival] < index;
            match entry {
                Entry::Record(record) => lines.push(record, &mut append),
                Entry::Sync => lines.end(was_synced, &mut append),
                Entry::Notice(_) => {}
            }
        }
        lines.end(|_| true, &mut append);
        text
    }

    /// The records so far.
    pub fn records(&self) -> Vec<Record> {
        self.select(|entry| match entry {
            Entry::Record(record) => Some(record.clone()),
            _ => None,
        })
    }

    /// The notices so far.
    pub fn notices(&self) -> Vec<Notice> {
        self.select(|entry| match entry {
            Entry::Notice(notice) => Some(notice.clone()),
            _ => None,
        })
    }

    /// The notices that are losses.
    pub fn losses(&self) -> Vec<Loss> {
        self.select(|entry| match entry {
            Entry::Notice(Notice::Loss(loss)) => Some(loss.clone()),
            _ => None,
        })
    }

    /// Forgets everything so far.
    pub fn clear(&self) {
        self.entries().clear();
    }

    fn entries(&self) -> MutexGuard<'_, Vec<Entry>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn select<T>(&self, pick: impl Fn(&Entry) -> Option<T>) -> Vec<T> {
        self.entries().iter().filter_map(pick).collect()
    }

    fn keep(&self, entry: Entry) -> io::Result<()> {
        self.entries().push(entry);
        Ok(())
    }
}

impl Sink for Capture {
    fn record(&mut self, record: &Record) -> io::Result<()> {
        self.keep(Entry::Record(record.clone()))
    }

    fn notice(&mut self, notice: &Notice) -> io::Result<()> {
        self.keep(Entry::Notice(notice.clone()))
    }

    fn sync(&mut self) -> io::Result<()> {
        self.keep(Entry::Sync)
    }
}
