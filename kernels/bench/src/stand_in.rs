//! A stand-in for `cuda_std::println!`: `core::fmt` on the device, then `vprintf`. It formats on
//! the stack, where the real one allocates.

use core::fmt::{self, Write};

use gprint_device::compat::kernel;

unsafe extern "C" {
    fn vprintf(format: *const u8, arguments: *const *const u8) -> i32;
}

/// Text with at least one zero after it.
struct Line {
    bytes: [u8; 64],
    len: usize,
}

impl Write for Line {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let end = self.len + text.len();
        if end >= self.bytes.len() {
            return Err(fmt::Error);
        }
        self.bytes[self.len..end].copy_from_slice(text.as_bytes());
        self.len = end;
        Ok(())
    }
}

/// Every thread prints.
///
/// # Safety
/// As for [`crate::scale::scale`].
#[kernel]
pub unsafe fn scale_stand_in(x: *const f32, y: *mut f32, n: u32) {
    let print = |i: u32, y: f32| {
        let mut line = Line {
            bytes: [0; 64],
            len: 0,
        };
        if writeln!(line, "i={i} x={y:.6}").is_ok() {
            // SAFETY: both strings end in a zero, and `%s` takes the one pointer.
            unsafe { vprintf(c"%s".as_ptr().cast(), &line.bytes.as_ptr()) };
        }
    };
    // SAFETY: the caller's promise.
    unsafe { crate::scale::scale_and(x, y, n, print) }
}
