//! The functions of `gprint.h` that make, use and close a logger. That header says what each asks of its
//! caller, and every `unsafe` block here rests on that.

use std::ffi::{CStr, c_char, c_void};
use std::sync::Arc;

use gprint::__private::ProgramLogger;
use gprint::StreamRef;

use crate::hooks::LISTING;
use crate::lines::{LineCallback, Lines};
use crate::logger::{Logger, with};
use crate::process;
use crate::status::{Failure, Status, guarded, slice, text};

/// CUDA's `struct CUstream_st` and `struct CUmod_st`.
type Stream = c_void;
type Module = c_void;
/// `gprint_launch_callback`.
type LaunchCallback = unsafe extern "C" fn(user: *mut c_void) -> *const c_char;

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_open(
    settings: *const *const c_char,
    on_line: Option<LineCallback>,
    user: *mut c_void,
    logger: *mut *mut Logger,
) -> Status {
    guarded(|| {
        // SAFETY: the caller's promise.
        let result = unsafe { logger.as_mut() };
        let result = result.ok_or_else(|| Failure::argument("the place for the logger is null"))?;
        *result = std::ptr::null_mut();
        process::embed();
        // SAFETY: the caller's promise.
        let lines = on_line.map(|callback| unsafe { Lines::new(callback, user) });
        let mut builder = gprint::Logger::builder();
        if let Some(lines) = &lines {
            builder = builder.writer(lines.waiting.clone()).save_dir(".");
        }
        let mut pair = settings;
        // SAFETY: the caller's promise. A value is only read after a name, and a name after a value.
        unsafe {
            while !pair.is_null() && !(*pair).is_null() {
                let name = text("a setting's name", *pair)?;
                let value = text(&format!("the value of `{name}`"), *pair.add(1))?;
                builder = builder.set_by_name(name, value).map_err(Failure::setting)?;
                pair = pair.add(2);
            }
        }
        let program = ProgramLogger::new(builder.build()?, &LISTING);
        let logger = Arc::new(Logger { program, lines });
        process::open(&logger);
        *result = Arc::into_raw(logger).cast_mut();
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_close(logger: *mut Logger) -> Status {
    // SAFETY: the caller's promise; this takes over its count.
    let logger = (!logger.is_null()).then(|| unsafe { Arc::from_raw(logger) });
    guarded(move || logger.map_or(Ok(()), |logger| process::close(&logger)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_sync(logger: *mut Logger) -> Status {
    // SAFETY: the caller's promise.
    unsafe { with(logger, |logger| Ok(logger.program.sync_device()?)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_sync_stream(logger: *mut Logger, stream: *mut Stream) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        with(logger, |logger| {
            Ok(logger.program.sync(StreamRef::from_raw(stream))?)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_flush(logger: *mut Logger) -> Status {
    // SAFETY: the caller's promise.
    unsafe { with(logger, |logger| Ok(logger.program.flush()?)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_set(
    logger: *mut Logger,
    name: *const c_char,
    value: *const c_char,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        with(logger, |logger| {
            let (name, value) = (text("the name", name)?, text("the value", value)?);
            Ok(logger
                .inner()
                .set_by_name(name, value)
                .map_err(Failure::setting)??)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_mark(
    logger: *mut Logger,
    stream: *mut Stream,
    name: *const c_char,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        with(logger, |logger| {
            Ok(logger
                .program
                .mark(StreamRef::from_raw(stream), text("the name", name)?)?)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_launch(
    logger: *mut Logger,
    stream: *mut Stream,
    kernel: *const c_char,
    launch: Option<LaunchCallback>,
    user: *mut c_void,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        with(logger, |logger| {
            let kernel = text("the kernel's name", kernel)?;
            let launch = launch.ok_or_else(|| Failure::argument("the launch function is null"))?;
            let launch = || match launch(user) {
                cause if cause.is_null() => Ok(()),
                cause => Err(CStr::from_ptr(cause).to_string_lossy().into_owned()),
            };
            let launched =
                logger
                    .program
                    .launch_kernel(StreamRef::from_raw(stream), kernel, launch)?;
            launched.map_err(|cause| {
                Failure::new(
                    Status::ErrorCuda,
                    format_args!("no thread of {kernel} ran: {cause}"),
                )
            })
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_attach(logger: *mut Logger) -> Status {
    // SAFETY: the caller's promise.
    unsafe { with(logger, |logger| Ok(logger.program.attach_here()?)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_attach_module(
    logger: *mut Logger,
    module: *mut Module,
    image: *const c_void,
    bytes: usize,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        with(logger, |logger| {
            if module.is_null() {
                return Err(Failure::argument("the module is null"));
            }
            Ok(logger
                .inner()
                .attach_raw(module, slice("the image", image.cast::<u8>(), bytes)?)?)
        })
    }
}
