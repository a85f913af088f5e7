//! Records as lines of text.

use std::fmt::{self, Write as _};
use std::io::{self, IsTerminal, Write};

use anstyle::AnsiColor;
use log::Level;

use super::Sink;
use super::lines::{Author, Lines, write_piece};
use super::pieces::{Joining, Pieces};
use super::target::Target;
use crate::batch::Batches;
use crate::model::Record;
use crate::text::Coordinates;
use crate::util::progress::Pace;

const BUFFER_BYTES: usize = 64 << 10;
/// The most text that is formatted ahead for one [`Batches`]. More is formatted a record at a
/// time.
const RENDERED_BYTES: usize = 4 << 20;

/// Writes records as lines, joining each thread's `gprint!` pieces. A level macro's line starts
/// with its level, block and thread.
pub struct Text {
    target: Target,
    pace: Pace,
    style: Style,
    pieces: Pieces,
    lines: Lines,
    buffer: Buffer,
}

#[derive(Default)]
struct Buffer {
    text: String,
    /// The thread whose line was written last, to this buffer or already out, if that line lacks its
    /// newline.
    unfinished: Option<Author>,
    /// Whether a plain `printf` began that line. Another's text then follows with no newline of ours.
    is_drop_in: bool,
}

impl Buffer {
    fn start_line(&mut self) {
        if self.unfinished.take().is_some() {
            self.text.push('\n');
        }
    }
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
            pieces: Pieces::default(),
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
        let is_clear =
            self.pieces.is_empty() && self.lines.is_empty() && self.buffer.unfinished.is_none();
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
        let mut write = |record: &Record, joining| {
            (self.style).write_record(record, joining, &mut self.lines, &mut self.buffer)
        };
        match self.style.prefix {
            true => write(record, Joining::ByThread),
            false => self.pieces.push(record, write),
        }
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
        self.pieces.end_finished(|record, joining| {
            (self.style).write_record(record, joining, &mut self.lines, &mut self.buffer)
        });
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

impl Style {
    /// Appends the lines of all these records. Returns `None` if they must be taken one by one instead,
    /// as a line is unfinished or there is too much text.
    pub(crate) fn render(self, batches: &Batches, out: &mut String) -> Option<()> {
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
        let mut record = None;
        for batch in batches.iter() {
            let is_bare = !self.prefix && out.len() <= RENDERED_BYTES;
            if !(is_bare && batch.payload().write_lines(batch.site(), out)) {
                batch
                    .try_for_each(&mut record, |record| render(out, record))
                    .ok()?;
            }
        }
        Some(())
    }

    fn write_record(self, record: &Record, joining: Joining, lines: &mut Lines, out: &mut Buffer) {
        if joining == Joining::ByThread {
            return lines.push(record, |first, text| self.write_lines(first, text, out));
        }
        // What another macro has left of a line comes first.
        let own =
            |first: &Record| (first.launch.grid, first.block) == (record.launch.grid, record.block);
        lines.end(own, |first, text| self.write_lines(first, text, out));
        let mut text = String::new();
        write_piece(record, &mut text);
        if !text.is_empty() {
            self.write_lines(record, &text, out);
        }
    }

    fn write_lines(self, first: &Record, text: &str, out: &mut Buffer) {
        // A sync of another stream may have brought out the start of this line.
        let is_drop_in = first.site.is_drop_in() && !self.prefix;
        if !(Author::continues(out.unfinished, first) || is_drop_in && out.is_drop_in) {
            out.start_line();
            self.write_head(first, &mut out.text);
        }
        out.text.push_str(text);
        out.is_drop_in = is_drop_in;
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
            record.launch.write_prefix(out);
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
