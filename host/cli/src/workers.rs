//! The threads that share a command's work.

use std::sync::mpsc::{self, Receiver};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon_core::{ScopeFifo, ThreadPoolBuilder};

use crate::error::{Error, Result};

/// More would only wait for the one thread that puts their results in order, and take memory.
const MAX_THREADS: usize = 16;

/// Starts the program's workers.
pub fn start() -> Result<()> {
    Ok(ThreadPoolBuilder::new()
        .num_threads(count()?)
        .build_global()?)
}

/// Does `work` with workers of its own, which end with it. No thread is then missed after a fork.
pub fn with_own<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    // `work` takes up one of them.
    let pool = ThreadPoolBuilder::new().num_threads(count()? + 1);
    pool.build()?.install(work)
}

/// One for each core, or as many as `GPRINT_THREADS` says.
fn count() -> Result<usize> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let threads = match std::env::var("GPRINT_THREADS") {
        Ok(text) if !text.trim().is_empty() => {
            (text.trim().parse()).map_err(|_| Error::BadThreads(text))?
        }
        _ => cores,
    };
    Ok(threads.clamp(1, MAX_THREADS))
}

/// Starts a job, whose result will come through the channel. If the job panics the channel closes, and
/// the scope then passes the panic on.
pub fn spawn<'scope, T: Send + 'scope>(
    scope: &ScopeFifo<'scope>,
    job: impl FnOnce() -> T + Send + 'scope,
) -> Receiver<T> {
    let (sender, result) = mpsc::sync_channel(1);
    scope.spawn_fifo(move |_| _ = sender.send(job()));
    result
}

/// Waits for the result of [`spawn`].
pub fn join<T>(result: &Receiver<T>) -> T {
    result.recv().expect("a worker has panicked")
}

/// Locks a mutex and ignores poison, since a panic ends the program anyway.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
