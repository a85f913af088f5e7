//! Lays lines out as the library's `Text` sink does, with a dump's escapes spelt out.

use std::fmt::{self, Write as _};
use std::io::{self, Write};

use anstyle::AnsiColor;
use gprint_decode::{Coordinates, Record, Site};
use log::Level;

use crate::terminal::{escaped, kernel_title, one_line};

const BUFFER_BYTES: usize = 64 << 10;

#[derive(Clone, Copy)]
pub struct Style {
    pub prefix: bool,
    pub color: bool,
    pub raw: bool,
}

/// Who logged a line.
pub enum Who<'a> {
    /// The thread of the record that began it.
    Thread(&'a Record),
    /// A set of threads in words, from `--fold`.
    Folded(&'a str),
}

pub struct Screen {
    pub style: Style,
    buffer: String,
    /// Whether the last text lacked a newline. It gets one only if more text follows.
    unfinished: bool,
}

impl Screen {
    pub fn new(style: Style) -> Self {
        Self {
            style,
            buffer: String::new(),
            unfinished: false,
        }
    }

    pub fn line(
        &mut self,
        dump: Option<&str>,
        site: &Site,
        who: Who<'_>,
        text: &str,
    ) -> io::Result<()> {
        if std::mem::replace(&mut self.unfinished, !text.ends_with('\n')) {
            self.buffer.push('\n');
        }
        (self.style).write_line(dump, site, who, text, &mut self.buffer)?;
        if self.buffer.len() >= BUFFER_BYTES {
            self.flush()?;
        }
        Ok(())
    }

    /// Shows whole lines that [`Style::write_line`] has laid out.
    pub fn lines(&mut self, text: &str) -> io::Result<()> {
        if !text.is_empty() && std::mem::take(&mut self.unfinished) {
            self.buffer.push('\n');
        }
        if self.buffer.len() + text.len() < BUFFER_BYTES {
            self.buffer += text;
            return Ok(());
        }
        self.flush()?;
        io::stdout().write_all(text.as_bytes())
    }

    pub fn flush(&mut self) -> io::Result<()> {
        let written = io::stdout().write_all(self.buffer.as_bytes());
        self.buffer.clear();
        written.and_then(|()| io::stdout().flush())
    }
}

impl Style {
    fn has_prefix(self, site: &Site) -> bool {
        // `gdbg!` names its place and thread itself.
        self.prefix && !site.properties().names_origin
    }

    /// Whether a thread's line starts with where it came from.
    pub fn has_head(self, site: &Site) -> bool {
        self.has_prefix(site) || site.level().is_some()
    }

    pub fn write_line(
        self,
        dump: Option<&str>,
        site: &Site,
        who: Who<'_>,
        text: &str,
        out: &mut String,
    ) -> io::Result<()> {
        if let Some(dump) = dump {
            out.extend([&one_line(dump), ": "]);
        }
        if self.has_head(site) || matches!(who, Who::Folded(_)) {
            self.write_head(site, who, out).map_err(io::Error::other)?;
        }
        self.write_text(text, out);
        Ok(())
    }

    pub fn write_text(self, text: &str, out: &mut String) {
        match self.raw {
            true => *out += text,
            false => *out += &escaped(text),
        }
    }

    /// It is called for every line of a level macro, so it spares std's formatter where it can.
    fn write_head(self, site: &Site, who: Who<'_>, out: &mut String) -> fmt::Result {
        if let Some(level) = site.level() {
            let color = match level {
                Level::Error => AnsiColor::Red,
                Level::Warn => AnsiColor::Yellow,
                Level::Info => AnsiColor::Green,
                Level::Debug => AnsiColor::Blue,
                Level::Trace => AnsiColor::Cyan,
            };
            match (self.color, color.on_default()) {
                (true, style) => write!(out, "{style}{level:5}{style:#} ")?,
                _ => out.extend([level.as_str(), &"      "[level.as_str().len()..]]),
            }
        }
        let dim = anstyle::Style::new().dimmed();
        if self.color {
            write!(out, "{dim}")?;
        }
        if self.has_prefix(site) {
            write!(out, "{}:{} ", escaped(site.file()), site.line())?;
        }
        match who {
            Who::Folded(who) => out.push_str(who),
            Who::Thread(record) => {
                if self.has_prefix(site)
                    && let Some(kernel) = kernel_title(record)
                {
                    out.extend([&kernel, " "]);
                }
                out.push_str("block ");
                Coordinates(record.block()).push_to(out);
                out.push_str(" thread ");
                Coordinates(record.thread()).push_to(out);
            }
        }
        out.push(':');
        if self.color {
            write!(out, "{dim:#}")?;
        }
        // A matrix starts on a line of its own, to keep its columns.
        let is_matrix = site.properties().has_columns;
        out.push(if is_matrix { '\n' } else { ' ' });
        Ok(())
    }
}
