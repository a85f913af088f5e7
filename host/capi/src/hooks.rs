//! The functions of `detail/hooks.h`, which gprint's own headers call as a program is loaded, launches a
//! kernel, waits for it and is unloaded.

use std::ffi::{CStr, c_char, c_int, c_void};

use gprint::process::{self, UNITS, Unit, warn};
use gprint::{Logger, StreamRef};

use crate::status::{Failure, Status, caught, slice, with};

/// CUDA's `struct CUstream_st`.
type Stream = c_void;
/// `gprint_detail_wait`.
type DetailWait = process::Wait;

/// `gprint_detail_find_handle`.
type DetailFindHandle = unsafe extern "C" fn(address: *mut *mut c_void) -> *const c_char;

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_detail_list_site(descriptor: *const c_void, bytes: usize) -> u64 {
    // SAFETY: the header passes an array and its size.
    UNITS.add_site(unsafe { std::slice::from_raw_parts(descriptor.cast(), bytes) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_detail_list_unit(
    file: *const c_char,
    ring_version: u16,
    find_handle: DetailFindHandle,
    is_debug_build: c_int,
) -> u64 {
    let owned = |text| {
        // SAFETY: the header passes a literal, and the runtime's names for its errors are static.
        unsafe { CStr::from_ptr(text) }
            .to_string_lossy()
            .into_owned()
    };
    let find_handle = move || {
        let mut address = std::ptr::null_mut();
        // SAFETY: the host calls this only until the unit is removed, which its unloading waits for.
        match unsafe { find_handle(&mut address) } {
            error if error.is_null() => Ok(address.expose_provenance() as u64),
            error => Err(owned(error)),
        }
    };
    UNITS.add_unit(Unit {
        file: owned(file),
        ring_version,
        is_debug_build: is_debug_build != 0,
        find_handle: Box::new(find_handle),
    })
}

#[unsafe(no_mangle)]
extern "C" fn gprint_detail_unlist(ticket: u64) {
    UNITS.remove(ticket);
}

#[unsafe(no_mangle)]
extern "C" fn gprint_detail_before_launch() {
    unreturned(|| process::before_launch(true));
}

#[unsafe(no_mangle)]
extern "C" fn gprint_detail_before_launch_anywhere() {
    unreturned(|| process::before_launch(false));
}

/// Runs the body of a function that can return no error.
fn unreturned(body: impl FnOnce()) {
    let body = || {
        body();
        Ok(())
    };
    caught(body).unwrap_or_else(|failure: Failure| warn(failure.message));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_detail_before_wait(stream: *const *mut Stream) -> *mut DetailWait {
    let mut wait = std::ptr::null_mut();
    // SAFETY: the header passes null, or the address of a stream that the program is about to wait for.
    let stream = unsafe { stream.as_ref().map(|stream| StreamRef::from_raw(*stream)) };
    unreturned(|| wait = Box::into_raw(Box::new(DetailWait::begin(stream))));
    wait
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_detail_after_wait(wait: *mut DetailWait, error: c_int) {
    if !wait.is_null() {
        // SAFETY: the header passes, once, what the function above gave it.
        unreturned(|| unsafe { Box::from_raw(wait) }.end(error == 0));
    }
}

#[unsafe(no_mangle)]
extern "C" fn gprint_detail_owns_cout() -> c_int {
    process::owns_cout().into()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_detail_print_host_call(
    descriptor: *const c_void,
    descriptor_bytes: usize,
    payload: *const c_void,
    payload_bytes: usize,
) {
    // SAFETY: the header passes two arrays and their sizes.
    let print = || unsafe {
        let descriptor = slice("the descriptor", descriptor.cast(), descriptor_bytes)?;
        let payload = slice("the payload", payload.cast(), payload_bytes)?;
        process::print_host_call(descriptor, payload);
        Ok(())
    };
    caught(print).unwrap_or_else(|failure| warn(failure.message));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_detail_copy(
    logger: *mut Logger,
    to: *mut c_void,
    from: *const c_void,
    bytes: usize,
) -> Status {
    // SAFETY: the header passes its logger, a buffer of that size, and a view's memory.
    unsafe {
        with(logger, |logger| {
            Ok(logger.read(
                from.cast(),
                std::slice::from_raw_parts_mut(to.cast(), bytes),
            )?)
        })
    }
}
