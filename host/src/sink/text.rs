//! Records as lines of text.

use std::cell::Cell;
use std::fmt::{self, Write as _};
use std::io::{self, IsTerminal, Write};

use anstyle::AnsiColor;
use log::Level;

use super::Sink;
use super::lines::{Author, Lines, write_piece};
use crate::decode::Chunk;
use crate::model::{Record, Route, Site};
use crate::text::Coordinates;
use crate::util::progress::Pace;
use crate::util::{clipped, embedder};

const BUFFER_BYTES: usize = 64 << 10;
/// The most text that is formatted ahead for one chunk. A chunk with more is formatted a record at a
/// time.
const RENDERED_BYTES: usize = 4 << 20;

/// Writes records as lines, joining each thread's `gprint!` pieces. A level macro's line starts
/// with its level, block and thread.
pub struct Text {
    target: Target,
    pace: Pace,
    style: Style,
    lines: Lines,
    buffer: Buffer,
}

#[derive(Default)]
struct Buffer {
    text: String,
    /// The thread whose line was written last, to this buffer or already out, if that line lacks its
    /// newline.
    unfinished: Option<Author>,
}

impl Buffer {
    fn start_line(&mut self) {
        if self.unfinished.take().is_some() {
            self.text.push('\n');
        }
    }
}

pub(super) enum Target {
    Stdout,
    Stderr,
    Writer(Box<dyn Write + Send>),
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Style {
    prefix: bool,
    color: bool,
}

impl Text {
    fn to(target: Target, is_terminal: bool) -> Self {
        let color =
            is_terminal && !anstyle_query::no_color() && anstyle_query::term_supports_color();
        Self {
            target,
            pace: Pace::default(),
            style: Style {
                prefix: false,
                color,
            },
            lines: Lines::default(),
            buffer: Buffer::default(),
        }
    }

    /// A sink that writes to `writer`, without colour. It buffers its output, so the writer need not.
    pub fn new(writer: impl Write + Send + 'static) -> Self {
        Self::to(Target::Writer(Box::new(writer)), false)
    }

    /// To stdout, as `print!` writes, so `cargo test` captures it. In colour on a terminal, unless
    /// `NO_COLOR` is set.
    pub fn stdout() -> Self {
        Self::to(Target::Stdout, io::stdout().is_terminal())
    }

    /// As [`Text::stdout`], to stderr.
    pub fn stderr() -> Self {
        Self::to(Target::Stderr, io::stderr().is_terminal())
    }

    /// Starts each line with `file:line step#7 block 0 thread 3: `. The kernel and its launch are
    /// there if they are known.
    #[must_use]
    pub fn prefix(mut self, on: bool) -> Self {
        self.style.prefix = on;
        self
    }

    /// Colours levels and prefixes, or doesn't.
    #[must_use]
    pub fn color(mut self, on: bool) -> Self {
        self.style.color = on;
        self
    }

    pub(crate) fn style(&self) -> Style {
        self.style
    }

    /// Writes what [`Style::render`] made, unless it might continue an unfinished line.
    pub(crate) fn write_rendered(&mut self, text: &str) -> io::Result<bool> {
        let is_clear = self.lines.is_empty() && self.buffer.unfinished.is_none();
        if is_clear && !text.is_empty() {
            self.write_buffer()?;
            self.target.write(text, &mut self.pace)?;
        }
        Ok(is_clear)
    }

    fn write_buffer(&mut self) -> io::Result<()> {
        let written = if self.buffer.text.is_empty() {
            Ok(())
        } else {
            self.target.write(&self.buffer.text, &mut self.pace)
        };
        self.buffer.text.clear();
        written
    }
}

impl Sink for Text {
    fn record(&mut self, record: &Record) -> io::Result<()> {
        self.lines.push(record, |first, text| {
            self.style.write_lines(first, text, &mut self.buffer)
        });
        if self.buffer.text.len() >= BUFFER_BYTES {
            self.write_buffer()
        } else {
            Ok(())
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.write_buffer()?;
        match &mut self.target {
            Target::Writer(writer) => writer.flush(),
            // std flushes stdout at each newline, so only an unfinished line needs it here.
            Target::Stdout if self.buffer.unfinished.is_some() => io::stdout().flush(),
            Target::Stdout | Target::Stderr => Ok(()),
        }
    }

    fn sync(&mut self) -> io::Result<()> {
        self.lines
            .end_finished(|first, text| self.style.write_lines(first, text, &mut self.buffer));
        self.flush()
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Text").finish_non_exhaustive()
    }
}

impl Target {
    /// Writes in pieces, which end with a line where they can.
    pub(super) fn write(&mut self, mut text: &str, pace: &mut Pace) -> io::Result<()> {
        if let (Self::Stdout | Self::Stderr, Some(embedder)) = (&self, embedder::get()) {
            (embedder.flush_stdout)();
        }
        // The lock keeps other threads' text out of a line that takes several pieces.
        let _stdout = matches!(self, Self::Stdout).then(|| io::stdout().lock());
        let _stderr = matches!(self, Self::Stderr).then(|| io::stderr().lock());
        while !text.is_empty() {
            let mut piece = clipped(text, pace.piece_bytes());
            if let Some(newline) = piece.rfind('\n').filter(|_| piece.len() < text.len()) {
                piece = &piece[..=newline];
            }
            pace.write(piece.len(), || self.write_piece(piece))?;
            text = &text[piece.len()..];
        }
        Ok(())
    }

    fn write_piece(&mut self, text: &str) -> io::Result<()> {
        /// Displays the text, and stores a write error instead of returning it. Only `print!` is
        /// captured by `cargo test`, and it would panic on the error.
        struct KeepError<'a>(&'a str, Cell<Option<io::Error>>);
        impl fmt::Display for KeepError<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.1.set(
                    f.write_str(self.0)
                        .err()
                        .map(|_| io::Error::last_os_error()),
                );
                Ok(())
            }
        }
        let quiet = KeepError(text, Cell::new(None));
        match self {
            Self::Stdout => print!("{quiet}"),
            Self::Stderr => eprint!("{quiet}"),
            Self::Writer(writer) => writer.write_all(text.as_bytes())?,
        }
        quiet.1.take().map_or(Ok(()), Err)
    }
}

impl Style {
    /// Appends a whole chunk's lines. Returns `None` if they must be taken one by one instead: a
    /// line is unfinished, or `takes` refuses a route.
    pub(crate) fn render(
        self,
        chunk: &Chunk,
        takes: impl Fn(Route) -> bool,
        out: &mut String,
    ) -> Option<()> {
        chunk.routes().all(takes).then_some(())?;
        let render_batch = |out: &mut String, site: &Site, columns: &[u64], lanes| {
            let is_bare = !self.prefix && out.len() <= RENDERED_BYTES;
            is_bare && site.render_lines(columns, lanes, out).is_some()
        };
        let render = |out: &mut String, record: &Record| {
            let start = out.len();
            self.write_head(record, out);
            let text = out.len();
            write_piece(record, out);
            if out.len() == text {
                out.truncate(start);
            }
            let is_whole = out.len() == start || out.ends_with('\n');
            (is_whole && out.len() <= RENDERED_BYTES)
                .then_some(())
                .ok_or(())
        };
        chunk.try_for_each_left(out, render_batch, render).ok()
    }

    fn write_lines(self, first: &Record, text: &str, out: &mut Buffer) {
        // A sync of another stream may have brought out the start of this line.
        if !Author::continues(out.unfinished, first) {
            out.start_line();
            self.write_head(first, &mut out.text);
        }
        out.text.push_str(text);
        out.unfinished = (!text.ends_with('\n')).then(|| Author::of(first));
    }

    #[inline]
    fn write_head(self, record: &Record, out: &mut String) {
        if record.level().is_some() || self.prefix && !record.site.properties().names_origin {
            // Writing to a `String` can't fail.
            let _ = self.write_origin(record, out);
        }
    }

    /// Writes the start of a line: level, file and line, block and thread, as they apply. It runs for
    /// every line of a level macro, so only colours go through std's formatter.
    fn write_origin(self, record: &Record, out: &mut String) -> fmt::Result {
        if let Some(level) = record.level() {
            let (name, color) = match level {
                Level::Error => ("ERROR", AnsiColor::Red),
                Level::Warn => ("WARN ", AnsiColor::Yellow),
                Level::Info => ("INFO ", AnsiColor::Green),
                Level::Debug => ("DEBUG", AnsiColor::Blue),
                Level::Trace => ("TRACE", AnsiColor::Cyan),
            };
            if self.color {
                let style = color.on_default();
                write!(out, "{style}{name}{style:#}")?;
            } else {
                out.push_str(name);
            }
            out.push(' ');
        }
        let dim = anstyle::Style::new().dimmed();
        if self.color {
            write!(out, "{dim}")?;
        }
        if self.prefix {
            out.push_str(record.site.file());
            out.push(':');
            crate::text::template::decimal(record.site.line(), out);
            out.push(' ');
            if let Some(launch) = &record.launch.kernel {
                write!(out, "{launch} ")?;
            }
        }
        out.push_str("block ");
        Coordinates(record.block()).push_to(out);
        out.push_str(" thread ");
        Coordinates(record.thread()).push_to(out);
        out.push(':');
        if self.color {
            write!(out, "{dim:#}")?;
        }
        // A matrix starts on a line of its own, to keep its columns.
        let is_matrix = record.site.properties().has_columns;
        out.push(if is_matrix { '\n' } else { ' ' });
        Ok(())
    }
}
