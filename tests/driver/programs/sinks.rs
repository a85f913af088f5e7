//! The sinks of a made-up program.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use gprint::{Entry, Notice, Record, Sink};

use super::program::BadSink;
use crate::fake::Flag;

/// A list that a sink fills and the program reads. Clones share it.
pub struct Shared<T>(Arc<Mutex<Vec<T>>>);

impl<T> Shared<T> {
    pub fn new() -> Self {
        Self(Arc::default())
    }

    pub fn lock(&self) -> MutexGuard<'_, Vec<T>> {
        self.0.lock().unwrap()
    }

    pub fn take(&self) -> Vec<T> {
        std::mem::take(&mut self.lock())
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl Sink for Shared<Entry> {
    fn record(&mut self, record: &Record) -> io::Result<()> {
        self.lock().push(Entry::Record(record.clone()));
        Ok(())
    }

    fn notice(&mut self, notice: &Notice) -> io::Result<()> {
        self.lock().push(Entry::Notice(notice.clone()));
        Ok(())
    }
}

impl Write for Shared<u8> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A sink that is slow, fails or panics.
pub struct Misbehaving {
    pub how: BadSink,
    pub records: usize,
    pub has_failed: Flag,
}

impl Sink for Misbehaving {
    fn record(&mut self, _record: &Record) -> io::Result<()> {
        const NAPS: usize = 4;
        self.records += 1;
        match self.how {
            BadSink::Dawdles(every)
                if self.records.is_multiple_of(every) && self.records <= NAPS * every =>
            {
                std::thread::sleep(Duration::from_millis(5));
            }
            BadSink::Fails(at) if self.records >= at => {
                self.has_failed.raise();
                return Err(io::Error::other("the disk is full"));
            }
            BadSink::Panics(at) if self.records >= at => {
                self.has_failed.raise();
                // Unlike `panic!`, this prints nothing.
                std::panic::resume_unwind(Box::new("the sink has a bug"));
            }
            _ => {}
        }
        Ok(())
    }
}
