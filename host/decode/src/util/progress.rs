//! Tells a slow thread from a stuck one.
//!
//! A thread that calls sinks has a [`Progress`], which other threads watch. Code far down its stack
//! moves that with [`step`] and [`working`]. On any other thread those do nothing.

use std::cell::OnceCell;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::time::{Duration, Instant};

/// A thread's count of the work that it has done. Both counters are hints that guard no memory, so
/// every access is relaxed.
#[derive(Debug, Default)]
pub struct Progress {
    steps: AtomicU64,
    /// How many [`Working`] guards are alive.
    working: AtomicU32,
}

thread_local! {
    static CURRENT: OnceCell<Arc<Progress>> = const { OnceCell::new() };
}

fn with_current(action: impl FnOnce(&Progress)) {
    let _ = CURRENT.try_with(|current| current.get().map(|progress| action(progress)));
}

impl Progress {
    /// Makes this the calling thread's, for the rest of its life.
    pub fn adopt(self: &Arc<Self>) {
        CURRENT.with(|current| _ = current.set(Arc::clone(self)));
    }

    /// A number that stays the same only while the thread is idle or stuck.
    pub fn read(&self) -> u64 {
        if self.working.load(Ordering::Relaxed) > 0 {
            self.step();
        }
        self.steps.load(Ordering::Relaxed)
    }

    /// Adds one to the count. Two steps at once may count as one, which is as good, and cheaper than an
    /// atomic addition.
    fn step(&self) {
        self.steps
            .store(self.steps.load(Ordering::Relaxed) + 1, Ordering::Relaxed);
    }
}

/// Says that a sink has taken something.
#[inline]
pub fn step() {
    with_current(Progress::step);
}

/// A guard for gprint's own work, such as formatting. That always ends, so while the guard lives the
/// thread counts as making progress.
#[derive(Debug)]
pub struct Working(());

/// Starts a piece of such work on this thread.
pub fn working() -> Working {
    with_current(|progress| _ = progress.working.fetch_add(1, Ordering::Relaxed));
    Working(())
}

impl Drop for Working {
    fn drop(&mut self) {
        step();
        with_current(|progress| _ = progress.working.fetch_sub(1, Ordering::Relaxed));
    }
}

/// Chooses how much to write at once. A write shows no progress until it returns, so pieces are
/// small until the destination has taken a great deal without delay.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pace {
    /// The bytes that have been taken since the last slow write.
    quick_bytes: usize,
}

impl Pace {
    pub(crate) fn piece_bytes(self) -> usize {
        (self.quick_bytes / 256).clamp(4 << 10, 1 << 20)
    }

    /// Calls `write`, which writes a piece of this length, and counts that as progress.
    pub(crate) fn write<T>(&mut self, bytes: usize, write: impl FnOnce() -> T) -> T {
        const SLOW: Duration = Duration::from_millis(20);
        let (start, outcome) = (Instant::now(), write());
        let is_quick = start.elapsed() < SLOW;
        self.quick_bytes = if is_quick {
            self.quick_bytes.saturating_add(bytes)
        } else {
            0
        };
        step();
        outcome
    }
}

/// A writer that writes at a [`Pace`].
pub(crate) struct Paced<W>(W, Pace);

impl<W> Paced<W> {
    pub(crate) fn new(writer: W) -> Self {
        Self(writer, Pace::default())
    }
}

impl<W: Write> Write for Paced<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let piece = &bytes[..bytes.len().min(self.1.piece_bytes())];
        self.1.write(piece.len(), || self.0.write(piece))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
