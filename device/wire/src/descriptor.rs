//! A call site's descriptor: the constant that tells the host how to read its records.
//!
//! In order: [`MAGIC`], the [`VERSION`] (16 bits), the whole length (32), the [`Place`], the type
//! of each argument, and the site id (64). A text is a 16-bit length and UTF-8. The site id is the
//! [`hash`] of all that precedes it; the place id is the hash of the place's bytes alone.

use crate::types::{Type, byte_enum};
pub use crate::writer::{MAX_BYTES, hash};
use crate::writer::{Writer, hash_finish};

/// The version of the layout of descriptors, values and batches. Dumps store those, so the host must
/// go on reading every version that was released. The ring's protocol has [its own](crate::ring::VERSION).
pub const VERSION: u16 = 1;
/// Opens every descriptor, in every version.
pub const MAGIC: [u8; 8] = *b"\xD5gprint\x8A";
/// The size of the magic, version and length that start a descriptor.
pub const PREAMBLE_BYTES: usize = 14;

byte_enum! {
    /// Which macro a site is.
    Kind {
        /// `gprint!`.
        Print = 1,
        /// `gprintln!`. The format lacks the newline.
        Println = 2,
        /// A level macro.
        Log = 3,
        /// `gdisp!`: one argument and no format.
        Disp = 4,
        /// `gdisp!(long: ..)`.
        DispLong = 5,
        /// `gfprintf!`: the format is C's.
        Fprintf = 6,
        /// `gdbg!`: no format, and at most one argument, named by its expression.
        Dbg = 7,
        /// `gsave!`: no format; a name and an array.
        Save = 8,
        /// A failed assert or checked index. The format is the whole report.
        Assert = 9,
        /// `gpanic!`, whose format is its message. Or the panic handler, whose line is 0, and whose
        /// arguments are the file, line, column and message of the panic.
        Panic = 10,
        /// `geprintln!`. The format lacks the newline.
        Eprintln = 11,
        /// `GPRINTF`. The format is C's.
        CppPrintf = 16,
        /// `printf` with a format that is known only at run time, and is the first argument.
        CppPrintfDynamic = 17,
        /// `GPRINT`. Here and in the next four, the format is `std::format`'s, as it was written.
        CppPrint = 18,
        /// `GPRINTLN`. The format lacks the newline.
        CppPrintln = 19,
        /// A level macro of C++.
        CppLog = 20,
        /// `GASSERT`. The format is the claim, a NUL and the message; with no NUL, the whole report.
        CppAssert = 21,
        /// `GASSERT_EQ` or `GASSERT_NE`: the same, and the last two arguments are those compared.
        CppAssertCompare = 22,
        /// `GDBG`: as [`Kind::Dbg`], with the value in C++'s form.
        CppDbg = 23,
        /// `gdisp!(short: ..)`.
        DispShort = 24,
        /// `gdisp!(short g: ..)`.
        DispShortG = 25,
        /// `gdisp!(long g: ..)`.
        DispLongG = 26,
        /// `gdisp!(short e: ..)`.
        DispShortE = 27,
        /// `gdisp!(long e: ..)`.
        DispLongE = 28,
        /// `printf` with a literal format.
        CppPrintfLiteral = 29,
        /// Triton's `device_print`: [a tile](crate::tile), or no argument. The format is in std's grammar.
        /// With none, the tile is shown as a matrix.
        Tile = 30,
    }
}

/// A macro call in the source, without its arguments' types. The instantiations of a generic function
/// share one place. A descriptor holds these fields in this order.
#[derive(Debug)]
pub struct Place {
    /// Which macro it is, in one byte.
    pub kind: Kind,
    /// The log level, in one byte: 0 for none, else 1 (error) to 5 (trace).
    pub level: u8,
    /// `line!()`, in 32 bits.
    pub line: u32,
    /// `column!()`, in 32 bits.
    pub column: u32,
    /// `module_path!()`.
    pub module: &'static str,
    /// The `log` target; the module unless the call names one.
    pub target: &'static str,
    /// `file!()`.
    pub file: &'static str,
    /// The format string. One in std's grammar gives every argument by its index.
    pub format: &'static str,
    /// A 16-bit count, then each argument's name or expression.
    pub names: &'static [&'static str],
}

impl Writer<'_> {
    const fn place(&mut self, place: &Place) {
        self.bytes(&[place.kind as u8, place.level]);
        self.bytes(&place.line.to_le_bytes());
        self.bytes(&place.column.to_le_bytes());
        self.text(place.module);
        self.text(place.target);
        self.text(place.file);
        self.text(place.format);
        self.count(place.names.len());
        let mut index = 0;
        while index < place.names.len() {
            self.text(place.names[index]);
            index += 1;
        }
    }
}

impl Place {
    /// The place id: a hash of the place, and the key of the device's filters and counters.
    pub const fn id(&self) -> u64 {
        let mut writer = Writer::new(&mut []);
        writer.place(self);
        hash_finish(writer.state)
    }

    /// The length of the descriptor of this place with these arguments.
    pub const fn descriptor_len(&self, arguments: &Type) -> usize {
        let mut writer = Writer::new(&mut []);
        writer.place(self);
        arguments.describe(&mut writer, 0);
        PREAMBLE_BYTES + writer.len + 8
    }

    /// Writes as much of the descriptor as fits `out`, and returns the site id. `len` is
    /// [`Self::descriptor_len`].
    pub const fn describe(&self, arguments: &Type, len: usize, out: &mut [u8]) -> u64 {
        let mut writer = Writer::new(out);
        writer.bytes(&MAGIC);
        writer.bytes(&VERSION.to_le_bytes());
        writer.bytes(&(len as u32).to_le_bytes());
        writer.place(self);
        arguments.describe(&mut writer, 0);
        let id = hash_finish(writer.state);
        writer.bytes(&id.to_le_bytes());
        id
    }
}
