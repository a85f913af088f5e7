//! What the library keeps for the whole process: its open loggers, the threads that they leave, and its
//! share in the program's stdout and exit.

use std::cell::Cell;
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use gprint::__private::{Embedder, warn};

use crate::logger::Logger;
use crate::status::{Failure, caught};

/// How long a close waits for threads to end. Only a hung kernel or a stuck sink keeps one that long.
const THREAD_WAIT: Duration = Duration::from_secs(2);

struct State {
    /// The id of the process to which the rest belongs.
    process: u32,
    /// The open loggers, oldest first. The last has the program's kernels.
    loggers: Vec<Arc<Logger>>,
    threads: Vec<JoinHandle<()>>,
}

/// Never held over a call.
static STATE: Mutex<State> = Mutex::new(State {
    process: 0,
    loggers: Vec::new(),
    threads: Vec::new(),
});
/// Held while the kernels pass from one logger to another.
static HANDOVER: Mutex<()> = Mutex::new(());

thread_local! {
    pub(crate) static HAS_MADE_A_LOGGER: Cell<bool> = const { Cell::new(false) };
}

/// Takes a lock, poisoned or not.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The state. A forked child starts afresh, since it has none of its parent's threads.
fn state() -> MutexGuard<'static, State> {
    let (mut state, process) = (lock(&STATE), std::process::id());
    if std::mem::replace(&mut state.process, process) != process {
        std::mem::forget(std::mem::take(&mut state.loggers));
        std::mem::forget(std::mem::take(&mut state.threads));
    }
    state
}

/// Fits gprint into the program. It comes before the first logger is built.
pub(crate) fn embed() {
    let embedder = Embedder {
        flush_stdout,
        take_warning,
        adopt_thread,
    };
    embedder.install();
}

/// Enters a new logger, and gives it the program's kernels.
pub(crate) fn open(logger: &Arc<Logger>) {
    static CLOSES_AT_EXIT: Once = Once::new();
    let _handover = lock(&HANDOVER);
    HAS_MADE_A_LOGGER.set(true);
    newest().inspect(|older| older.program.leave_units());
    state().loggers.push(Arc::clone(logger));
    logger.program.take_units();
    // Handlers run newest first, so this one precedes those that CUDA has just registered.
    // SAFETY: the C library runs a library's handlers before it unloads that.
    CLOSES_AT_EXIT.call_once(|| _ = unsafe { libc::atexit(close_all) });
}

/// Closes a logger, and passes the kernels back to the one before it. The last joins the threads of all.
pub(crate) fn close(logger: &Logger) -> Result<(), Failure> {
    if !owns(logger) {
        return Ok(());
    }
    let mut last = false;
    let outcome = logger.delivering(|logger| {
        let _handover = lock(&HANDOVER);
        let closed = logger.program.close();
        let is_it = |open: &Arc<Logger>| std::ptr::eq(&**open, logger);
        if newest().is_some_and(|newest| is_it(&newest)) {
            let older = state().loggers.iter().rfind(|open| !is_it(open)).cloned();
            last = older.inspect(|older| older.program.take_units()).is_none();
        }
        Ok(closed?)
    });
    state()
        .loggers
        .retain(|open| !std::ptr::eq(&**open, logger));
    if last {
        join_threads();
    }
    outcome
}

/// Whether the logger is open, and was made by this process.
pub(crate) fn owns(logger: &Logger) -> bool {
    state()
        .loggers
        .iter()
        .any(|open| std::ptr::eq(&**open, logger))
}

/// The logger that has the program's kernels.
pub(crate) fn newest() -> Option<Arc<Logger>> {
    state().loggers.last().cloned()
}

extern "C" fn close_all() {
    while let Some(logger) = newest() {
        if let Err(failure) = caught(|| close(&logger)) {
            warn(failure.message);
        }
    }
}

fn join_threads() {
    let (threads, start) = (std::mem::take(&mut state().threads), Instant::now());
    for thread in threads {
        while !thread.is_finished() && start.elapsed() < THREAD_WAIT {
            std::thread::sleep(Duration::from_micros(100));
        }
        if thread.is_finished() {
            // A panic there has been printed already.
            let _ = thread.join();
        }
    }
}

fn adopt_thread(thread: JoinHandle<()>) {
    let ended: Vec<_> = {
        let threads = &mut state().threads;
        threads.push(thread);
        threads
            .extract_if(.., |thread| thread.is_finished())
            .collect()
    };
    ended.into_iter().for_each(|thread| _ = thread.join());
}

/// Passes a warning to the callback, which may be all that the user sees. With several loggers open, there
/// is no telling whose it is.
fn take_warning(line: &str) -> bool {
    let loggers = state().loggers.clone();
    let [only] = &loggers[..] else { return false };
    only.lines
        .as_ref()
        .is_some_and(|lines| lines.waiting.add(line).is_ok())
}

/// Writes out what `printf` and `std::cout` have buffered.
pub(crate) fn flush_stdout() {
    #[cfg(target_os = "linux")]
    unsafe extern "C" {
        static mut stdout: *mut libc::FILE;
    }
    // Null stands for every stream.
    #[cfg(not(target_os = "linux"))]
    let stdout = std::ptr::null_mut();
    // SAFETY: this is the C library's own stream, which locks itself.
    unsafe { libc::fflush(stdout) };
}
