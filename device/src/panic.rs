//! Reports a panic as a failure, like an assert's.

use core::fmt;
use core::panic::PanicInfo;

use gprint_wire::descriptor::{Kind, Place};
use gprint_wire::types::Type;

use crate::Format;
use crate::call::fail;
use crate::format::{Both, Encoder, Output, encode_text};
use crate::site::Site;

/// The body of `panic_handler!(report)`.
#[inline(always)]
pub fn report_panic(info: &PanicInfo<'_>) -> ! {
    let (file, line, column) = info
        .location()
        .map_or(("", 0, 0), |at| (at.file(), at.line(), at.column()));
    report_panic_at(file, line, column, info.message())
}

/// Reports a panic as a failure. The emulator calls it too.
#[inline(always)]
pub fn report_panic_at(file: &str, line: u32, column: u32, message: impl fmt::Display) -> ! {
    struct Panic;
    impl Site for Panic {
        const PLACE: &'static Place = &Place {
            kind: Kind::Panic,
            level: 0,
            line: 0,
            column: 0,
            module: "panic",
            target: "panic",
            file: "",
            format: "{3}",
            names: &["file", "line", "column", "message"],
        };
        const POSITION: &'static str = "a panic\0";
    }
    fail::<Panic, _>(Both(Both(file, line), Both(column, Formatted(message))))
}

/// Text that only `core::fmt` can make, sent as a plain string.
struct Formatted<T>(T);

impl<T: fmt::Display> Format for Formatted<T> {
    const TYPE: &'static Type = &Type::Str;

    fn encode<W: Output>(&self, out: &mut Encoder<'_, W>) {
        // A small window keeps the handler within the stack that CUDA gives by default.
        encode_text::<64>(format_args!("{}", self.0), out);
    }
}
