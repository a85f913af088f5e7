//! The kinds of call, and one table of all that depends on the kind once a record has its message.

/// Which macro a [`Site`](crate::Site) is. A macro of C++ has the kind of its twin in Rust.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// `gprint!`.
    Print,
    /// `gprintln!`.
    Println,
    /// `gerror!`, `gwarn!`, `ginfo!`, `gdebug!` or `gtrace!`.
    Log,
    /// `gdisp!`.
    Disp,
    /// `gfprintf!`, and C++'s `GPRINTF` and `printf`: a format in C's grammar.
    Fprintf,
    /// `gdbg!`.
    Dbg,
    /// `gsave!`.
    Save,
    /// `gassert!` and its kin, or `gindex!`.
    Assert,
    /// A panic, or `gpanic!`.
    Panic,
    /// `geprintln!`.
    Eprintln,
    /// Triton's `device_print`: one record for a whole block, given as its first thread's.
    Tile,
}

/// How a message relates to its thread's line of text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line {
    /// It adds to the line, and only a newline of its own ends that.
    Continues,
    /// It adds to the line, and ends it.
    Ends,
    /// It is a line of its own, and leaves the thread's unfinished one alone.
    Apart,
}

/// Which of the default sinks takes a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// Standard output.
    Stdout,
    /// Standard error.
    Stderr,
    /// The `log` facade.
    Facade,
}

/// How sinks, reports and the viewer treat one [`Kind`].
#[derive(Clone, Copy, Debug)]
pub struct Properties {
    /// The kind's name in JSON and in tables.
    pub name: &'static str,
    /// Whether the message adds to its thread's line, and whether it ends it.
    pub line: Line,
    /// Which of the default sinks takes it.
    pub route: Route,
    /// The macro's name, for a kind that has no format string to show instead.
    pub formatless_macro: Option<&'static str>,
    /// The format is in C's grammar, and not in std's.
    pub has_c_format: bool,
    /// The message starts with its own file, line, block and thread, so it needs no prefix.
    pub names_origin: bool,
    /// The message has columns, so it starts on the line after a prefix.
    pub has_columns: bool,
    /// The values are a name and an array, to be written to a file.
    pub is_saved: bool,
    /// It is a panic's report. If its site has no line, the file and line are its first two values.
    pub is_panic: bool,
}

impl Kind {
    /// The kind's row of the table.
    #[inline]
    #[rustfmt::skip]
    pub const fn properties(self) -> &'static Properties {
        const PLAIN: Properties = Properties {
            name: "", line: Line::Apart, route: Route::Stdout, formatless_macro: None,
            has_c_format: false, names_origin: false, has_columns: false, is_saved: false, is_panic: false,
        };
        match self {
            Kind::Print => &Properties { name: "print", line: Line::Continues, ..PLAIN },
            Kind::Println => &Properties { name: "println", line: Line::Ends, ..PLAIN },
            Kind::Eprintln => &Properties { name: "eprintln", route: Route::Stderr, ..PLAIN },
            Kind::Log => &Properties { name: "log", route: Route::Facade, ..PLAIN },
            Kind::Disp => &Properties { name: "disp", line: Line::Continues, formatless_macro: Some("gdisp!"), has_columns: true, ..PLAIN },
            Kind::Fprintf => &Properties { name: "fprintf", line: Line::Continues, has_c_format: true, ..PLAIN },
            Kind::Dbg => &Properties { name: "dbg", route: Route::Stderr, formatless_macro: Some("gdbg!"), names_origin: true, ..PLAIN },
            Kind::Save => &Properties { name: "save", formatless_macro: Some("gsave!"), is_saved: true, ..PLAIN },
            Kind::Tile => &Properties { name: "tile", formatless_macro: Some("device_print"), names_origin: true, ..PLAIN },
            Kind::Assert => &Properties { name: "assert", ..PLAIN },
            Kind::Panic => &Properties { name: "panic", is_panic: true, ..PLAIN },
        }
    }
}
