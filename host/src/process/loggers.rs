//! The loggers that serve the whole process. The program's C++ units log to the newest that it has opened,
//! and to the process's own logger if there is none.

use std::cell::Cell;
use std::sync::{Arc, Mutex, MutexGuard};

use crate::cuda::Units;
use crate::logger::{Builder, Logger, OnLine, THREAD_WAIT};
use crate::model::Error;
use crate::util::system::process_id;
use crate::util::{divert_warnings, join_ended_threads, lock, warn};

/// The program's C++ units and their sites.
pub static UNITS: Units = Units::new();

struct Open {
    /// The id of the process to which the loggers belong.
    process: u32,
    /// The process's own logger.
    shared: Option<&'static Arc<Logger>>,
    /// Those that the program has opened, oldest first.
    opened: Vec<Arc<Logger>>,
}

/// Never held over a call on a logger.
static OPEN: Mutex<Open> = Mutex::new(Open {
    process: 0,
    shared: None,
    opened: Vec::new(),
});

/// Held while the units pass from one logger to another.
static HANDOVER: Mutex<()> = Mutex::new(());

thread_local! {
    static HAS_OPENED: Cell<bool> = const { Cell::new(false) };
}

impl Open {
    /// The list. A forked child starts afresh, since it has none of its parent's threads.
    fn lock() -> MutexGuard<'static, Self> {
        let (mut open, process) = (lock(&OPEN), process_id());
        if std::mem::replace(&mut open.process, process) != process {
            open.shared = None;
            open.change(|loggers| std::mem::forget(std::mem::take(loggers)));
        }
        open
    }

    /// Changes the list. Warnings then go to the only logger's `on_line`, which may be all that the user
    /// sees. With several loggers, there is no telling whose they are.
    fn change(&mut self, change: impl FnOnce(&mut Vec<Arc<Logger>>)) {
        change(&mut self.opened);
        divert_warnings(match &self.opened[..] {
            [only] => only.shared.lines.as_ref().map(|lines| lines.text.clone()),
            _ => None,
        });
    }

    /// Oldest first. The end of the process closes loggers, and a static's destructor may launch later.
    fn usable(&self) -> impl DoubleEndedIterator<Item = &Arc<Logger>> {
        self.shared
            .into_iter()
            .chain(&self.opened)
            .filter(|logger| !logger.is_closed())
    }
}

/// The logger that a program and its libraries share. It is made from the `GPRINT_*` variables at the
/// first call, and is closed when the process ends.
///
/// A variable that makes no sense draws a warning, and is ignored.
///
/// ```
/// // SAFETY: the kernel touches no memory.
/// unsafe { gprint::logger().emulate(1, 4, || gprint_device::gprintln!("hello"))? };
/// # Ok::<(), gprint::Error>(())
/// ```
///
/// # Panics
/// If the system refuses it a thread.
pub fn logger() -> &'static Logger {
    let logger = shared().unwrap_or_else(|error| panic!("{error}"));
    logger
        .gpus()
        .iter()
        .for_each(|gpu| logger.claim_lines(gpu.ring()));
    logger
}

fn shared() -> Result<&'static Arc<Logger>, Error> {
    let existing = || Open::lock().shared.filter(|logger| !logger.is_closed());
    if let Some(logger) = existing() {
        return Ok(logger);
    }
    let _handover = lock(&HANDOVER);
    if let Some(logger) = existing() {
        return Ok(logger);
    }
    let logger = &*Box::leak(Box::new(Arc::new(Builder::build_for_process(&UNITS)?)));
    if newest().is_none() {
        logger.take_units();
    }
    Open::lock().shared = Some(logger);
    Ok(logger)
}

/// Makes a logger to which the program's units log from now on, until a newer one is opened.
///
/// `on_line` takes all its text in place of stdout and stderr, at each [`Logger::deliver_lines`].
pub fn open(mut builder: Builder, on_line: Option<OnLine>) -> Result<Arc<Logger>, Error> {
    if let Some(on_line) = on_line {
        builder = builder.on_line(on_line);
    }
    let logger = Arc::new(builder.units(&UNITS).build_unattached()?);
    let _handover = lock(&HANDOVER);
    HAS_OPENED.set(true);
    if let Some(older) = newest() {
        older.leave_units();
        older.deliver_so_far(None);
    }
    Open::lock().change(|loggers| loggers.push(Arc::clone(&logger)));
    logger.take_units();
    Ok(logger)
}

/// Closes a logger from [`open`], and passes the units back to the one before it. The last joins the
/// threads of all. In a forked child it does nothing.
pub fn close(logger: &Logger) -> Result<(), Error> {
    let is_it = |open: &Arc<Logger>| std::ptr::eq(&**open, logger);
    if !Open::lock().opened.iter().any(is_it) {
        return Ok(());
    }
    let handover = lock(&HANDOVER);
    let had_units = newest().is_some_and(|newest| is_it(&newest));
    let closed = logger.close();
    let older = newest();
    older
        .iter()
        .filter(|_| had_units)
        .for_each(|older| older.take_units());
    drop(handover);
    let delivered = logger.deliver_lines();
    Open::lock().change(|loggers| loggers.retain(|open| !is_it(open)));
    if older.is_none() {
        crate::logger::stop_listening_if_idle();
        join_ended_threads(THREAD_WAIT);
    }
    closed.and(delivered)
}

/// The logger that has the program's units.
pub(super) fn newest() -> Option<Arc<Logger>> {
    Open::lock().usable().next_back().cloned()
}

/// The same, or else the process's own logger.
pub fn current() -> Result<Arc<Logger>, Error> {
    newest().map_or_else(|| shared().cloned(), Ok)
}

/// As [`newest`], but it makes the process's own logger if there is none and the program has a log call.
pub(super) fn newest_or_shared() -> Option<Arc<Logger>> {
    newest().or_else(|| UNITS.has_sites().then(shared)?.map_err(warn).ok().cloned())
}

/// Oldest first.
pub(super) fn all() -> Vec<Arc<Logger>> {
    Open::lock().usable().cloned().collect()
}

/// Whether this thread has ever opened a logger.
pub(super) fn has_thread_opened() -> bool {
    HAS_OPENED.get()
}
