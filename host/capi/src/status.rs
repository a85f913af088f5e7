//! Errors as C sees them: a code, and a message that is kept for the thread. Also the checks of C's
//! arguments.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use std::sync::Arc;

use gprint::{Error, FaultKind, Logger, process};

/// `gprint_status`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub enum Status {
    Ok = 0,
    ErrorArgument = 1,
    ErrorSetting = 2,
    ErrorCuda = 3,
    ErrorCrash = 4,
    ErrorAssert = 5,
    ErrorTimeout = 6,
    ErrorOutput = 7,
    ErrorOther = 8,
}

/// An error on its way to C.
pub(crate) struct Failure {
    pub(crate) status: Status,
    pub(crate) message: String,
}

impl Failure {
    pub(crate) fn new(status: Status, message: impl ToString) -> Self {
        let message = message.to_string();
        Self { status, message }
    }

    pub(crate) fn argument(message: impl ToString) -> Self {
        Self::new(Status::ErrorArgument, message)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match &error {
            Error::Fault(fault) => match fault.kind() {
                FaultKind::Assert | FaultKind::Panic => Status::ErrorAssert,
                FaultKind::Timeout => Status::ErrorTimeout,
                _ => Status::ErrorCrash,
            },
            // Its own message names cust.
            Error::NoContext => {
                let message = "this thread has no CUDA context; call cudaSetDevice first";
                return Self::new(Status::ErrorCuda, message);
            }
            Error::Dimension { .. } | Error::Image { .. } | Error::Capturing => {
                Status::ErrorArgument
            }
            Error::Variable { .. } | Error::Setting { .. } | Error::RingSize { .. } => {
                Status::ErrorSetting
            }
            Error::NoDriver { .. } | Error::NoGpu | Error::Ptx { .. } => Status::ErrorCuda,
            Error::Unsupported { .. } | Error::Cuda { .. } => Status::ErrorCuda,
            Error::Sink(_) | Error::SinkStuck { .. } | Error::Dump(_) => Status::ErrorOutput,
            _ => Status::ErrorOther,
        };
        Self::new(status, error)
    }
}

thread_local! {
    static LAST_MESSAGE: RefCell<CString> = RefCell::default();
}

/// Runs the body of an exported function. It turns a panic into an error, and keeps an error's message.
pub(crate) fn guarded(body: impl FnOnce() -> Result<(), Failure>) -> Status {
    let Err(Failure { status, message }) = caught(body) else {
        return Status::Ok;
    };
    let text = CString::new(message.replace('\0', "\\0")).unwrap_or_default();
    // A static destructor runs after its thread's variables are gone.
    if LAST_MESSAGE.try_with(|last| last.replace(text)).is_err() {
        process::warn(message);
    }
    status
}

/// Runs the body of an exported function that takes a logger. The logger's callback then gets its lines,
/// which come ahead of an error.
///
/// # Safety
/// `logger` is null, or is from `gprint_open` and has not been closed.
pub(crate) unsafe fn with(
    logger: *mut Logger,
    action: impl FnOnce(&Logger) -> Result<(), Failure>,
) -> Status {
    guarded(|| {
        if logger.is_null() {
            return Err(Failure::argument(
                "the logger is null, or has been closed; make another",
            ));
        }
        // SAFETY: the caller's promise: C holds one count of an `Arc`. The extra count keeps the logger
        // alive if its callback closes it.
        let logger = unsafe {
            Arc::increment_strong_count(logger);
            Arc::from_raw(logger)
        };
        let (outcome, delivered) = (caught(|| action(&logger)), logger.deliver_lines());
        outcome.and(delivered.map_err(Failure::from))
    })
}

/// Runs `body`, and turns a panic into an error. All of gprint's threads start within such a body, and so
/// inherit the default floating-point mode.
pub(crate) fn caught(body: impl FnOnce() -> Result<(), Failure>) -> Result<(), Failure> {
    // No state of the library's is left half changed by a panic.
    process::with_default_floats(|| catch_unwind(AssertUnwindSafe(body))).unwrap_or_else(|_| {
        let message = "gprint panicked, which is a fault of its own; the details are on stderr";
        Err(Failure::new(Status::ErrorOther, message))
    })
}

#[unsafe(no_mangle)]
extern "C" fn gprint_last_error() -> *const c_char {
    let last = LAST_MESSAGE.try_with(|last| last.borrow().as_ptr());
    last.unwrap_or(c"see the message on stderr".as_ptr())
}

/// The argument `name`, which is a C string.
///
/// # Safety
/// Unless it is null, `text` is a C string that outlives the result.
pub(crate) unsafe fn text<'a>(name: &str, text: *const c_char) -> Result<&'a str, Failure> {
    if text.is_null() {
        return Err(Failure::argument(format_args!("{name} is null")));
    }
    // SAFETY: the caller's promise.
    let text = unsafe { CStr::from_ptr(text) }.to_str();
    text.map_err(|_| Failure::argument(format_args!("{name} is not UTF-8")))
}

/// The argument `name`, which is an array.
///
/// # Safety
/// Unless it is null, `first` points to `len` elements that outlive the result.
pub(crate) unsafe fn slice<'a, T>(
    name: &str,
    first: *const T,
    len: usize,
) -> Result<&'a [T], Failure> {
    match len {
        0 => Ok(&[]),
        _ if first.is_null() => Err(Failure::argument(format_args!("{name} is null"))),
        // SAFETY: the caller's promise.
        _ => Ok(unsafe { std::slice::from_raw_parts(first, len) }),
    }
}
