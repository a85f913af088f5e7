//! Text that the kernel formats itself, with `core::fmt`.

use core::fmt::{self, Write};

use gprint_wire::format::Foreign;
use gprint_wire::types::Type;

use super::{Encoder, Format, Output, spec};

/// Keeps a part of a text, and measures it.
///
/// The text doesn't go straight to the ring, because `core::fmt` makes indirect calls. If one could
/// reach the ring's writer, ptxas would count its registers for each kernel that can panic.
struct Window<const WINDOW: usize> {
    bytes: [u8; WINDOW],
    /// Where `bytes` starts in the text.
    start: usize,
    /// How much of the text has gone by.
    len: usize,
    /// The most bytes that may be sent.
    limit: usize,
    /// The start of the last character that begins within `limit`.
    boundary: usize,
}

impl<const WINDOW: usize> Window<WINDOW> {
    /// Runs the formatting code. An error from it ends the text with a mark, where std would panic.
    fn run(&mut self, text: fmt::Arguments<'_>) {
        if fmt::write(self, text).is_err() {
            // If the error was the window's own, it refuses this too.
            let _ = self.write_str("... <formatting failed>");
        }
    }
}

impl<const WINDOW: usize> Write for Window<WINDOW> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            let starts_char = byte & 0xC0 != 0x80;
            if starts_char && self.len <= self.limit {
                self.boundary = self.len;
            }
            match self.bytes.get_mut(self.len.wrapping_sub(self.start)) {
                Some(slot) => *slot = byte,
                // Only the first run has to see the end.
                None if self.start > 0 && self.len > self.start => return Err(fmt::Error),
                None => {}
            }
            self.len += 1;
        }
        Ok(())
    }
}

impl Format for fmt::Arguments<'_> {
    const TYPE: &'static Type = &Type::Styled(Foreign::Text as u8, &Type::Str);

    // Out of line, so that all the calls in a kernel share the code.
    #[inline(never)]
    fn encode<W: Output>(&self, out: &mut Encoder<'_, W>) {
        encode_text::<256>(*self, out);
    }
}

/// Sends the text as a string. It keeps `WINDOW` bytes from each run of the formatting code.
#[inline(always)]
pub(crate) fn encode_text<const WINDOW: usize>(
    text: fmt::Arguments<'_>,
    out: &mut Encoder<'_, impl Output>,
) {
    let limit = out.max_slice();
    let mut window = Window {
        bytes: [0; WINDOW],
        start: 0,
        len: 0,
        limit,
        boundary: 0,
    };
    window.run(text);
    let mut left = if window.len <= limit {
        window.len
    } else {
        window.boundary
    };
    out.length(window.len, left);
    loop {
        let part = left.min(WINDOW);
        out.each(&window.bytes[..part]);
        left -= part;
        if left == 0 {
            break;
        }
        (window.start, window.len) = (window.start + WINDOW, 0);
        window.run(text);
    }
}

impl spec::sealed::Sealed for fmt::Arguments<'_> {}
#[diagnostic::do_not_recommend]
impl spec::Display for fmt::Arguments<'_> {}

macro_rules! wrapper {
    ($(#[$doc:meta])* $name:ident, $own:ident) => {
        $(#[$doc])*
        ///
        /// It takes `{}` and `{:?}` alike. The placeholder's options reach the type's own code if the
        /// wrapper is made in the call's arguments; from a variable or a field it prints without them.
        ///
        /// This puts `core::fmt` into the kernel, which costs registers, stack and time. The type's
        /// code runs once for each 256 bytes of text, and the host gets the text and not the values.
        pub struct $name<'a, T: fmt::$own + ?Sized>(pub &'a T);

        impl<T: fmt::$own + ?Sized> fmt::Display for $name<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        impl<T: fmt::$own + ?Sized> fmt::Debug for $name<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        impl<T: fmt::$own + ?Sized> Format for $name<'_, T> {
            const TYPE: &'static Type = fmt::Arguments::TYPE;

            #[inline(always)]
            fn encode<W: Output>(&self, out: &mut Encoder<'_, W>) {
                format_args!("{self}").encode(out);
            }
        }

        impl<T: fmt::$own + ?Sized> spec::sealed::Sealed for $name<'_, T> {}
        #[diagnostic::do_not_recommend]
        impl<T: fmt::$own + ?Sized> spec::Display for $name<'_, T> {}
    };
}

wrapper! {
    /// Logs a value by running its own `Display` in the kernel.
    ///
    /// ```
    /// use gprint_device::{ViaDisplay, gprintln};
    /// gprintln!("{}", ViaDisplay(&'a'.to_uppercase()));
    /// ```
    ViaDisplay, Display
}

wrapper! {
    /// Logs a value by running its own `Debug` in the kernel.
    ///
    /// ```
    /// use gprint_device::{ViaDebug, gprintln};
    /// gprintln!("{:#?}", ViaDebug(&(0..8).step_by(2)));
    /// ```
    ViaDebug, Debug
}
