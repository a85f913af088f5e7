//! The process's open loggers. The newest has the program's units, and all are closed at exit.

use std::cell::Cell;
use std::ffi::c_int;
use std::panic::catch_unwind;
use std::sync::{Arc, Mutex, MutexGuard, Once};
use std::time::Duration;
use std::{io, ptr};

use crate::cuda::Units;
use crate::logger::{Builder, Logger, OnLine};
use crate::model::Error;
use crate::util::{divert_warnings, join_ended_threads, lock, warn, with_default_floats};

/// How long the last close waits for threads to end. Only a hung kernel or a stuck sink keeps one that
/// long.
const THREAD_WAIT: Duration = Duration::from_secs(2);

/// The program's C++ units and their sites.
pub static UNITS: Units = Units::new();

struct Open {
    /// The id of the process to which the loggers belong.
    process: u32,
    /// Oldest first.
    loggers: Vec<Arc<Logger>>,
}

/// Never held over a call on a logger.
static OPEN: Mutex<Open> = Mutex::new(Open {
    process: 0,
    loggers: Vec::new(),
});

/// Held while the units pass from one logger to another.
static HANDOVER: Mutex<()> = Mutex::new(());

thread_local! {
    static HAS_OPENED: Cell<bool> = const { Cell::new(false) };
}

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> c_int;
}

impl Open {
    /// The list. A forked child starts afresh, since it has none of its parent's threads.
    fn lock() -> MutexGuard<'static, Self> {
        let (mut open, process) = (lock(&OPEN), std::process::id());
        if std::mem::replace(&mut open.process, process) != process {
            open.change(|loggers| std::mem::forget(std::mem::take(loggers)));
        }
        open
    }

    /// Changes the list. Warnings then go to the only logger's `on_line`, which may be all that the user
    /// sees. With several loggers, there is no telling whose they are.
    fn change(&mut self, change: impl FnOnce(&mut Vec<Arc<Logger>>)) {
        change(&mut self.loggers);
        divert_warnings(match &self.loggers[..] {
            [only] => only.lines.as_ref().map(|lines| lines.text.clone()),
            _ => None,
        });
    }

    fn has(&self, logger: &Logger) -> bool {
        self.loggers.iter().any(|open| ptr::eq(&**open, logger))
    }
}

/// Makes a logger to which the program's units log from now on, until a newer one is opened.
///
/// `on_line` takes all its text in place of stdout and stderr, at each [`deliver_lines`].
pub fn open(mut builder: Builder, on_line: Option<OnLine>) -> Result<Arc<Logger>, Error> {
    static CLOSES_AT_EXIT: Once = Once::new();
    if let Some(on_line) = on_line {
        builder = builder.on_line(on_line);
    }
    let logger = Arc::new(builder.units(&UNITS).build_unattached()?);
    let _handover = lock(&HANDOVER);
    HAS_OPENED.set(true);
    newest().inspect(|older| older.leave_units());
    Open::lock().change(|loggers| loggers.push(Arc::clone(&logger)));
    logger.take_units();
    // Handlers run newest first, so this one precedes those that CUDA has just registered.
    CLOSES_AT_EXIT.call_once(|| _ = atexit(close_all));
    Ok(logger)
}

/// Closes a logger from [`open`], and passes the units back to the one before it. The last joins the
/// threads of all. In a forked child it does nothing.
pub fn close(logger: &Logger) -> Result<(), Error> {
    if !Open::lock().has(logger) {
        return Ok(());
    }
    let is_other = |open: &Arc<Logger>| !ptr::eq(&**open, logger);
    let handover = lock(&HANDOVER);
    let closed = logger.close();
    let older = Open::lock()
        .loggers
        .iter()
        .rfind(|open| is_other(open))
        .cloned();
    if let Some(older) = &older
        && newest().is_some_and(|newest| !is_other(&newest))
    {
        older.take_units();
    }
    drop(handover);
    let delivered = deliver_lines(logger);
    Open::lock().change(|loggers| loggers.retain(is_other));
    if older.is_none() {
        join_ended_threads(THREAD_WAIT);
    }
    closed.and(delivered)
}

extern "C" fn close_all() {
    // A panic has been printed, and must not leave a C function.
    let _ = catch_unwind(|| {
        with_default_floats(|| {
            while let Some(logger) = newest() {
                close(&logger).unwrap_or_else(warn);
            }
        })
    });
}

/// Gives the logger's `on_line` the lines so far, on this thread. Within that function it leaves them
/// for the next time.
pub fn deliver_lines(logger: &Logger) -> Result<(), Error> {
    // In a forked child the lines are the parent's.
    let lines = logger.lines.as_ref().filter(|_| Open::lock().has(logger));
    let delivered = lines.map_or(Ok(()), |lines| lines.deliver());
    delivered.map_err(|error| {
        let message = format!("lines for the callback were lost in their temporary file: {error}");
        Error::Sink(io::Error::other(message))
    })
}

/// The logger that has the program's units.
pub fn newest() -> Option<Arc<Logger>> {
    Open::lock().loggers.last().cloned()
}

/// Whether this thread has ever opened a logger.
pub fn has_thread_opened() -> bool {
    HAS_OPENED.get()
}
