//! Where records go.

mod capture;
mod console;
pub(crate) mod each_line;
mod facade;
mod json;
mod lines;
pub(crate) mod save;
mod text;

use std::io;

pub use capture::Capture;
pub(crate) use console::Console;
pub use each_line::EachLine;
pub(crate) use facade::{Facade, logger_takes};
pub use json::JsonLines;
pub(crate) use text::Style;
pub use text::Text;

use crate::model::{Entry, Notice, Record};
use crate::util::embedder;
use crate::util::progress::Pace;

/// Takes a logger's records, in order, on a thread of the logger's.
///
/// A sink that returns an error or panics is removed, and the next sync says so. A
/// [`BrokenPipe`](io::ErrorKind::BrokenPipe) removes it quietly. A slow sink slows the kernels; a
/// stuck one costs records, which are counted.
pub trait Sink: Send {
    /// Takes one record. Clone it to keep it.
    fn record(&mut self, record: &Record) -> io::Result<()>;

    /// Takes a notice. The logger also writes every loss to stderr, and returns every fault.
    fn notice(&mut self, _notice: &Notice) -> io::Result<()> {
        Ok(())
    }

    /// Called after each group of records: pass on what is buffered.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }

    /// Called at a sync, time-out or fault, and at the end: pass on everything.
    fn sync(&mut self) -> io::Result<()> {
        self.flush()
    }
}

fn send<T>(sender: &crossbeam_channel::Sender<T>, item: T) -> io::Result<()> {
    sender
        .send(item)
        .map_err(|_| io::ErrorKind::BrokenPipe.into())
}

/// Sends each record.
impl Sink for crossbeam_channel::Sender<Record> {
    fn record(&mut self, record: &Record) -> io::Result<()> {
        send(self, record.clone())
    }
}

/// Sends each record, notice and sync.
impl Sink for crossbeam_channel::Sender<Entry> {
    fn record(&mut self, record: &Record) -> io::Result<()> {
        send(self, Entry::Record(record.clone()))
    }

    fn notice(&mut self, notice: &Notice) -> io::Result<()> {
        send(self, Entry::Notice(notice.clone()))
    }

    fn sync(&mut self) -> io::Result<()> {
        send(self, Entry::Sync)
    }
}

/// Prints `gprint: message` on stderr. An error is ignored, as there is nowhere left to report it.
#[doc(hidden)]
pub fn warn(message: impl std::fmt::Display) {
    let line = format!("gprint: {message}\n");
    if !embedder::get().is_some_and(|embedder| (embedder.take_warning)(&line)) {
        let _ = text::Target::Stderr.write(&line, &mut Pace::default());
    }
}
