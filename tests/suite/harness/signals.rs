//! Ways for a test to hold up a kernel or a sink, and to wait for one.

use std::io;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use gprint::{Notice, Record, Sink};

use super::{pinned_mut, process};

/// What the kernels in `hangs` wait for. As a sink, it is raised by the report of a fault.
#[derive(Clone, Copy)]
pub struct Flag(&'static AtomicU32);

impl Flag {
    pub fn new() -> Self {
        // SAFETY: the word is never freed, and the host only touches it through this.
        Self(unsafe { AtomicU32::from_ptr(pinned_mut(&[0]).as_mut_ptr()) })
    }

    pub fn address(self) -> *mut u32 {
        self.0.as_ptr()
    }

    pub fn raise(self) {
        // Relaxed: it guards no memory.
        self.0.store(1, Ordering::Relaxed);
    }
}

impl Sink for Flag {
    fn record(&mut self, _: &Record) -> io::Result<()> {
        Ok(())
    }

    fn notice(&mut self, notice: &Notice) -> io::Result<()> {
        if let Notice::Fault(_) = notice {
            self.raise();
        }
        Ok(())
    }
}

/// A sink that is stuck until it is opened.
#[derive(Clone, Default)]
pub struct Gate(Arc<OnceLock<()>>);

impl Gate {
    pub fn open(&self) {
        self.0.get_or_init(|| ());
    }
}

impl Sink for Gate {
    fn record(&mut self, _: &Record) -> io::Result<()> {
        self.0.wait();
        Ok(())
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut has_happened: impl FnMut() -> bool) {
    let (start, patience) = (Instant::now(), process::deadline() / 4);
    while !has_happened() {
        assert!(start.elapsed() < patience, "waited {patience:?} for {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}
