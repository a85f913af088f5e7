//! The end of the process, by `exit` or by a signal, at which every logger is closed.

use std::ffi::c_int;
use std::panic::catch_unwind;
use std::sync::{Arc, Mutex, MutexGuard, Once};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, bounded};
use gprint_decode::dump::finish_host_dump;

use super::state::{Logger, Shared};
use crate::cuda::{KernelWait, wait_at_exit};
use crate::model::Error;
use crate::util::plea::{ANSWER_WAIT, KERNEL_WAIT, Plea};
use crate::util::system::{self, Listening};
use crate::util::{
    Relay, can_start_threads, divert_warnings, join_ended_threads, lock, spawn, warn,
    with_default_floats,
};

/// How long to wait for threads to end. Only a hung kernel or a stuck sink keeps one that long.
pub(crate) const THREAD_WAIT: Duration = Duration::from_secs(2);
/// How long a logger gets to read its rings after a signal. A thread that crashed may hold a lock of the
/// driver's, or of its own.
const RING_WAIT: Duration = Duration::from_secs(3);

#[derive(Default)]
struct Open {
    /// The id of the process to which all this belongs.
    process: u32,
    /// Oldest first.
    loggers: Vec<Arc<Shared>>,
    listening: Option<Listening>,
    closes_at_exit: bool,
}

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> c_int;
    #[cfg(target_os = "linux")]
    safe fn at_quick_exit(handler: extern "C" fn()) -> c_int;
}

impl Open {
    /// Never held over a call on a logger. A forked child starts afresh, since it has none of its parent's
    /// threads.
    fn lock() -> MutexGuard<'static, Self> {
        static OPEN: Mutex<Open> = Mutex::new(Open {
            process: 0,
            loggers: Vec::new(),
            listening: None,
            closes_at_exit: false,
        });
        let (mut open, process) = (lock(&OPEN), system::process_id());
        if open.process != process {
            std::mem::forget(std::mem::replace(
                &mut *open,
                Self {
                    process,
                    ..Self::default()
                },
            ));
        }
        open
    }

    /// Newest first.
    fn loggers() -> Vec<Logger> {
        Self::lock()
            .loggers
            .iter()
            .rev()
            .map(Logger::borrowing)
            .collect()
    }
}

/// Has the logger closed when the process ends.
pub(super) fn enter(logger: &Logger) -> Result<(), Error> {
    let mut open = Open::lock();
    if open.listening.is_none() {
        let (listening, pleas) = system::listen().map_err(Error::thread)?;
        spawn("gprint signals", || pleas.answer(answer)).map_err(Error::thread)?;
        open.listening = Some(listening);
    }
    if !std::mem::replace(&mut open.closes_at_exit, true) {
        // In a shared library, this is also called when that is unloaded.
        atexit(close_at_exit);
        #[cfg(target_os = "linux")]
        at_quick_exit(close_at_quick_exit);
    }
    open.loggers.push(Arc::clone(&logger.shared));
    Ok(())
}

/// Forgets a logger that has been closed.
pub(super) fn leave(logger: &Logger) {
    Open::lock()
        .loggers
        .retain(|open| !Arc::ptr_eq(open, &logger.shared));
}

/// Ends the thread that answers signals if no logger is open, so that this code can be unloaded.
pub(crate) fn stop_listening_if_idle() {
    let mut open = Open::lock();
    if open.loggers.is_empty() {
        open.listening = None;
    }
}

/// Called once CUDA has a context. Exit handlers run newest first, so this one precedes CUDA's own, after
/// which no kernel can be waited for. It closes nothing, as a static's destructor may yet use a logger.
pub(super) fn note_context() {
    static NOTED: Once = Once::new();
    extern "C" fn wait_for_kernels() {
        at_exit(|| {
            let wait = |logger: &Logger| {
                logger
                    .gpus()
                    .iter()
                    .for_each(|gpu| wait_at_exit(gpu).unwrap_or_else(warn))
            };
            ends_at_exit(&Open::loggers(), wait);
        });
    }
    NOTED.call_once(|| _ = atexit(wait_for_kernels));
}

/// Closes every logger, as `exit` does.
pub extern "C" fn close_at_exit() {
    at_exit(|| {
        Relay::current().inspect(|relay| relay.bypass());
        let loggers = Open::loggers();
        let close = |logger: &Logger| {
            logger
                .close_within(KernelWait::AT_EXIT)
                .unwrap_or_else(Error::print)
        };
        let has_closed = ends_at_exit(&loggers, close);
        divert_warnings(None);
        if !has_closed {
            let _ = for_each_logger(&loggers, close_sinks).recv_timeout(ANSWER_WAIT);
            return system::say_cut_short();
        }
        loggers
            .iter()
            .for_each(|logger| logger.deliver_lines().unwrap_or_else(warn));
        // A static's destructor may yet make a logger.
        Open::lock().closes_at_exit = false;
        stop_listening_if_idle();
        join_ended_threads(THREAD_WAIT);
    });
}

#[cfg(target_os = "linux")]
extern "C" fn close_at_quick_exit() {
    close_at_exit();
    finish_host_dump();
}

/// Calls `action` for each logger, and waits. Returns false if it gave up: a program's handler may call
/// `exit` while its thread holds a lock that the action needs.
fn ends_at_exit(loggers: &[Logger], action: fn(&Logger)) -> bool {
    let done = for_each_logger(loggers, action);
    let progress = || Vec::from_iter(loggers.iter().map(|logger| logger.shared.outlet.progress()));
    let mut before = progress();
    while done.recv_timeout(RING_WAIT) == Err(RecvTimeoutError::Timeout) {
        let is_still = std::mem::replace(&mut before, progress()) == before;
        if is_still && system::may_be_in_handler() && !system::is_reader_behind() {
            return false;
        }
    }
    true
}

/// Ends a logger whose rings can't be read. The drain threads have sent on what they could, without CUDA.
fn close_sinks(logger: &Logger) {
    logger.shared.outlet.close().into_iter().for_each(warn);
    logger.print_held_lines();
}

fn at_exit(action: fn()) {
    give_way_to_signal();
    // A panic has been printed, and must not leave a C function.
    let _ = catch_unwind(|| with_default_floats(action));
    give_way_to_signal();
}

/// Holds a thread of the program's while a signal ends the process, so that it launches nothing more, and
/// doesn't exit with another status.
pub(super) fn give_way_to_signal() {
    let is_ours = || {
        std::thread::current()
            .name()
            .is_some_and(|name| name.starts_with("gprint "))
    };
    if system::is_dying() && !is_ours() {
        // A handler of the program's may yet jump out of an abort.
        let start = Instant::now();
        while system::is_dying() && start.elapsed() < 2 * ANSWER_WAIT {
            std::thread::sleep(Duration::from_millis(10));
        }
        system::survive();
    }
}

/// Calls `action` for each logger at once, on threads that are left behind if they are stuck. An exiting
/// thread has lost its own variables, which a `log` logger may need. The channel closes when all are done.
fn for_each_logger(loggers: &[Logger], action: fn(&Logger)) -> Receiver<()> {
    let (working, done) = bounded(0);
    for logger in loggers {
        let (logger, working) = (Logger::borrowing(&logger.shared), working.clone());
        let _ = spawn("gprint ending", move || (action(&logger), drop(working)).0);
    }
    done
}

/// Returns whether all was done in time.
fn answer(plea: Plea) -> bool {
    let (start, loggers) = (Instant::now(), Open::loggers());
    let ends_within = |done: &Receiver<()>, wait| {
        done.recv_deadline(start + wait) != Err(RecvTimeoutError::Timeout)
    };
    if plea == Plea::Deliver {
        return ends_within(
            &for_each_logger(&loggers, |logger| logger.deliver_so_far(None)),
            ANSWER_WAIT,
        );
    }
    finish_host_dump();
    divert_warnings(None);
    Relay::current().inspect(|relay| relay.bypass());
    fn close(logger: &Logger, limit: Option<Duration>) {
        let closed = logger.close_within(KernelWait::up_to(limit));
        logger.print_held_lines();
        closed.unwrap_or_else(Error::print);
    }
    if plea == Plea::Crash && !can_start_threads() {
        // The wait for kernels then has no limit, and the handler's may end it.
        loggers
            .iter()
            .for_each(|logger| logger.deliver_so_far(None));
        loggers.iter().for_each(|logger| close(logger, None));
        return true;
    }
    let closing = for_each_logger(&loggers, |logger| close(logger, Some(KERNEL_WAIT)));
    if ends_within(&closing, RING_WAIT) {
        return true;
    }
    ends_within(&for_each_logger(&loggers, close_sinks), ANSWER_WAIT);
    ends_within(&closing, RING_WAIT)
}
