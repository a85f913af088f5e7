//! The buffers of the emulated CUDA runtime. In each function, `file` is a literal.

use std::ffi::c_char;

use gprint::process;

use super::bridge::source_line;

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_detail_allocate(
    len: usize,
    is_device: bool,
    is_checked: bool,
    file: *const c_char,
    line: u32,
) -> *mut u8 {
    // SAFETY: see above.
    let at = unsafe { source_line(file, line) };
    process::allocate(len, is_device, is_checked, &at.to_string())
}

/// With no line, it is the program's managed variables.
#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_detail_lend(start: usize, len: usize, file: *const c_char, line: u32) {
    let origin = match line {
        0 => "of `__managed__` variables".into(),
        // SAFETY: see above.
        _ => format!("that were given to the device at {}", unsafe {
            source_line(file, line)
        }),
    };
    process::lend(start..start + len, origin);
}

#[unsafe(no_mangle)]
extern "C" fn gprint_detail_free(start: usize) -> bool {
    process::free(start)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_detail_note_copy(
    to: usize,
    from: usize,
    len: usize,
    device_sides: u32,
    file: *const c_char,
    line: u32,
) -> bool {
    // SAFETY: see above.
    let at = unsafe { source_line(file, line) };
    for (side, name, address) in [(1, "target", to), (2, "source", from)] {
        if device_sides & side != 0 && len > 0 && !process::is_in_buffer(address) {
            process::warn(format_args!(
                "the call at {at} fails, as its {name} is not the device's memory; check the order of its arguments, and that the buffer has not been freed"
            ));
            return false;
        }
    }
    let warn = |bytes| {
        process::warn(format_args!(
            "the call at {at} fails, as it asks for {bytes}"
        ))
    };
    process::note_copy(to, (from != 0).then_some(from), len)
        .map_err(warn)
        .is_ok()
}
