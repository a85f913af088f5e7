//! What a sink is, and the channels that are sinks.

use std::io;

use crate::model::{Entry, Notice, Record};

/// Takes a logger's records, in order, on a thread of the logger's.
///
/// A sink that returns an error or panics is removed, and the next sync says so. A
/// [`BrokenPipe`](io::ErrorKind::BrokenPipe) removes it quietly. A slow sink slows the kernels. For a
/// stuck one, records wait on disk.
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
