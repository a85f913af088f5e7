//! The functions of `gprint.h` that make, use and close a logger. That header says what each asks of its
//! caller, and every `unsafe` block here rests on that.

use std::ffi::{CStr, c_char, c_void};
use std::sync::Arc;

use gprint::process::{self, OnLine};
use gprint::{Logger, StreamRef};

use crate::refusal::after_sync;
use crate::status::{Failure, Status, guarded, slice, text, with};

/// CUDA's `struct CUstream_st` and `struct CUmod_st`.
type Stream = c_void;
type Module = c_void;
/// `gprint_launch_callback`.
type LaunchCallback = unsafe extern "C" fn(user: *mut c_void) -> *const c_char;

/// `gprint_line_callback`.
type LineCallback = unsafe extern "C" fn(user: *mut c_void, line: *const c_char, length: usize);

/// # Safety
/// `callback` can be called with `user` for as long as the result lives.
unsafe fn calling(callback: LineCallback, user: *mut c_void) -> OnLine {
    let (user, mut terminated) = (user.expose_provenance(), String::new());
    Box::new(move |line| {
        terminated.clear();
        terminated.extend([line, "\0"]);
        let user = std::ptr::with_exposed_provenance_mut(user);
        // SAFETY: the caller's promise, and the line has this length before its terminator.
        unsafe { callback(user, terminated.as_ptr().cast(), line.len()) };
    })
}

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
        // SAFETY: the caller's promise.
        let on_line = on_line.map(|callback| unsafe { calling(callback, user) });
        let (mut builder, mut pair) = (Logger::builder(), settings);
        // SAFETY: the caller's promise. A value is only read after a name, and a name after a value.
        unsafe {
            while !pair.is_null() && !(*pair).is_null() {
                let name = text("a setting's name", *pair)?;
                let value = text(&format!("the value of `{name}`"), *pair.add(1))?;
                builder = builder.set_by_name(name, value)?;
                pair = pair.add(2);
            }
        }
        *result = Arc::into_raw(process::open(builder, on_line)?).cast_mut();
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_close(logger: *mut Logger) -> Status {
    // SAFETY: the caller's promise; this takes over its count.
    let logger = (!logger.is_null()).then(|| unsafe { Arc::from_raw(logger) });
    guarded(move || logger.map_or(Ok(()), |logger| Ok(process::close(&logger)?)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_sync(logger: *mut Logger) -> Status {
    // SAFETY: the caller's promise.
    unsafe { with(logger, |logger| after_sync(logger.sync_device())) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_sync_stream(logger: *mut Logger, stream: *mut Stream) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        with(logger, |logger| {
            after_sync(logger.sync(StreamRef::from_raw(stream)))
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_flush(logger: *mut Logger) -> Status {
    // SAFETY: the caller's promise.
    unsafe { with(logger, |logger| Ok(logger.flush()?)) }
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
            Ok(logger.set_by_name(name, value)?)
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
            Ok(logger.mark(StreamRef::from_raw(stream), text("the name", name)?)?)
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
            let stream = StreamRef::from_raw(stream);
            logger.attach_units()?;
            let Err(cause) = logger.launch_kernel(stream, kernel, launch) else {
                return Ok(());
            };
            logger.check_for_crash()?;
            let message = format_args!("no thread of {kernel} ran: {cause}");
            Err(Failure::new(Status::ErrorCuda, message))
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_attach(logger: *mut Logger) -> Status {
    // SAFETY: the caller's promise.
    unsafe { with(logger, |logger| Ok(logger.attach_units()?)) }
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
            let bytes = match bytes {
                0 if !image.is_null() => length_of(image.cast()),
                bytes => bytes,
            };
            Ok(logger.attach_raw(module, slice("the image", image.cast::<u8>(), bytes)?)?)
        })
    }
}

/// The length of a cubin or fatbin by its header, and else of PTX by its terminator.
///
/// # Safety
/// `image` is one of those.
unsafe fn length_of(image: *const c_char) -> usize {
    // SAFETY: the caller's promise. Each field is within the header of the kind whose magic was found.
    unsafe {
        let text = CStr::from_ptr(image).to_bytes();
        let short = |at| usize::from(image.add(at).cast::<u16>().read_unaligned());
        let long = |at| image.add(at).cast::<u64>().read_unaligned() as usize;
        match text {
            // The tables of segments and sections come last, in either order.
            [0x7F, b'E', b'L', b'F', ..] => {
                (long(32) + short(54) * short(56)).max(long(40) + short(58) * short(60))
            }
            [0x50, 0xED, 0x55, 0xBA, ..] => short(6) + long(8),
            _ => text.len(),
        }
    }
}
