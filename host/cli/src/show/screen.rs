//! Lays lines out as the library's `Text` sink does, with a dump's escapes spelt out.

use std::fmt::{self, Write as _};
use std::io::{self, Write};

use anstyle::AnsiColor;
use gprint::__private::properties;
use gprint::{Record, Site};
use log::Level;

use crate::terminal::{escaped, one_line};

const BUFFER_BYTES: usize = 64 << 10;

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
    style: Style,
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
        if let Some(dump) = dump {
            self.buffer.extend([&one_line(dump), ": "]);
        }
        // `gdbg!` names its place and thread itself.
        let prefix = self.style.prefix && !properties(site.kind()).names_origin;
        if prefix || site.level().is_some() || matches!(who, Who::Folded(_)) {
            self.head(site, prefix, who).map_err(io::Error::other)?;
        }
        match self.style.raw {
            true => self.buffer += text,
            false => self.buffer += &escaped(text),
        }
        if self.buffer.len() >= BUFFER_BYTES {
            self.flush()?;
        }
        Ok(())
    }

    fn head(&mut self, site: &Site, prefix: bool, who: Who<'_>) -> fmt::Result {
        let paint = |style| Some(style).filter(|_| self.style.color).unwrap_or_default();
        let out = &mut self.buffer;
        if let Some(level) = site.level() {
            let color = match level {
                Level::Error => AnsiColor::Red,
                Level::Warn => AnsiColor::Yellow,
                Level::Info => AnsiColor::Green,
                Level::Debug => AnsiColor::Blue,
                Level::Trace => AnsiColor::Cyan,
            };
            let style = paint(color.on_default());
            write!(out, "{style}{level:5}{style:#} ")?;
        }
        let dim = paint(anstyle::Style::new().dimmed());
        write!(out, "{dim}")?;
        if prefix {
            write!(out, "{}:{} ", escaped(site.file()), site.line())?;
        }
        match who {
            Who::Folded(who) => out.push_str(who),
            Who::Thread(record) => write!(out, "{}", record.origin())?,
        }
        // A matrix starts on a line of its own, to keep its columns.
        let gap = if properties(site.kind()).has_columns {
            '\n'
        } else {
            ' '
        };
        write!(out, ":{dim:#}{gap}")
    }

    pub fn flush(&mut self) -> io::Result<()> {
        let written = io::stdout().write_all(self.buffer.as_bytes());
        self.buffer.clear();
        written.and_then(|()| io::stdout().flush())
    }
}
