//! The functions that only gprint's Python package calls. Its `_library.py` declares them.
//!
//! Every `unsafe` block here rests on what that file passes: C strings, arrays with their lengths, an
//! interpreter from `gprint_python_open`, which is never freed, and an errand until it is forgotten.

use std::cell::RefCell;
use std::ffi::{c_char, c_int};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError};
use gprint::process::{Errand, Interpreter, Relayed};
use gprint::sink::JsonLines;
use gprint::{Error, Logger, Record, Sink};

use crate::status::{Failure, Status, guarded, slice, text};

type Outcome = Receiver<Result<(), Error>>;

/// Names and values, from `count` strings that alternate.
///
/// # Safety
/// The strings outlive the result.
unsafe fn pairs<'a>(
    strings: *const *const c_char,
    count: usize,
) -> Result<Vec<(&'a str, &'a str)>, Failure> {
    // SAFETY: the caller's promise.
    unsafe {
        let (pairs, _) = slice("the settings", strings, count)?.as_chunks();
        let read = |&[name, value]: &[_; 2]| Ok((text("a name", name)?, text("a value", value)?));
        pairs.iter().map(read).collect()
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_python_open(
    settings: *const *const c_char,
    count: usize,
    interpreter: &mut *const Interpreter,
    logger: &mut *const Logger,
) -> Status {
    guarded(|| {
        let mut builder = Logger::builder();
        // SAFETY: see the module.
        for (name, value) in unsafe { pairs(settings, count) }? {
            builder = builder.set_by_name(name, value)?;
        }
        let opened = &*Box::leak(Box::new(Interpreter::open(builder)?));
        (*interpreter, *logger) = (opened, Arc::as_ptr(&opened.logger));
        Ok(())
    })
}

fn json(record: &Record) -> Vec<u8> {
    let mut line = Vec::new();
    let mut sink = JsonLines::new(&mut line);
    // Writing to a `Vec` can't fail.
    let _ = sink.record(record).and_then(|()| sink.flush());
    drop(sink);
    line
}

/// Takes the oldest piece of output. It returns 1 for stdout, 2 for stderr, 3 for a level macro's record as
/// JSON, and 0 if none came in time. The text is valid until this thread's next call.
#[unsafe(no_mangle)]
extern "C" fn gprint_python_take(
    interpreter: &Interpreter,
    milliseconds: u64,
    start: &mut *const u8,
    length: &mut usize,
) -> c_int {
    thread_local! {
        static TAKEN: RefCell<(Option<Arc<Relayed>>, Vec<u8>)> = RefCell::default();
    }
    TAKEN.with_borrow_mut(|(piece, line)| {
        *piece = interpreter.take(Duration::from_millis(milliseconds));
        let (stream, text) = match piece.as_deref() {
            None => return 0,
            Some(Relayed::Stdout(text)) => (1, text.as_bytes()),
            Some(Relayed::Stderr(text)) => (2, text.as_bytes()),
            Some(Relayed::Log(record)) => {
                *line = json(record);
                (3, line.as_slice())
            }
        };
        (*start, *length) = (text.as_ptr(), text.len());
        stream
    })
}

/// Returns whether it could.
#[unsafe(no_mangle)]
extern "C" fn gprint_python_print_taken(interpreter: &Interpreter) -> bool {
    interpreter.print_taken().is_ok()
}

#[unsafe(no_mangle)]
extern "C" fn gprint_python_is_behind(interpreter: &Interpreter) -> bool {
    interpreter.is_behind()
}

/// Begins the errand with this index.
#[unsafe(no_mangle)]
extern "C" fn gprint_python_begin(
    interpreter: &Interpreter,
    errand: usize,
    outcome: &mut *mut Outcome,
) -> Status {
    guarded(|| {
        let errand = [Errand::CatchUp, Errand::Settle, Errand::Sync, Errand::Close][errand];
        *outcome = Box::into_raw(Box::new(interpreter.begin(errand)?));
        Ok(())
    })
}

/// Waits for an errand, and returns its error.
#[unsafe(no_mangle)]
extern "C" fn gprint_python_wait(
    outcome: &Outcome,
    milliseconds: u64,
    has_ended: &mut bool,
) -> Status {
    guarded(|| {
        let ended = outcome.recv_timeout(Duration::from_millis(milliseconds));
        *has_ended = !matches!(ended, Err(RecvTimeoutError::Timeout));
        Ok(ended.unwrap_or(Ok(()))?)
    })
}

/// Closes every logger, in a process that will end without its exit handlers.
#[unsafe(no_mangle)]
extern "C" fn gprint_python_end_process() {
    gprint::process::close_at_exit();
}

/// Lets an errand go on alone.
#[unsafe(no_mangle)]
extern "C" fn gprint_python_forget(_outcome: Box<Outcome>) {}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_python_begin_recording(
    interpreter: &Interpreter,
    dump: *const c_char,
    filters: *const *const c_char,
    count: usize,
) -> Status {
    guarded(|| {
        // SAFETY: see the module.
        let (dump, filters) = unsafe { (text("the path", dump)?, pairs(filters, count)?) };
        Ok(interpreter.begin_recording(Path::new(dump), &filters)?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_python_end_recording(
    interpreter: &Interpreter,
    dump: *const c_char,
) -> Status {
    // SAFETY: see the module.
    guarded(|| Ok(interpreter.end_recording(Path::new(unsafe { text("the path", dump) }?))?))
}
