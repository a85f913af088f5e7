//! Makes a stretch's text on a worker. It is what the screen would show, provided that no line is
//! unfinished when the stretch begins.

use gprint_decode::{Line, Record};

use super::screen::{Style, Who};
use crate::error::Result;
use crate::filter::Filter;
use crate::input::{Consumer, Picked};

pub struct Ahead<'a> {
    style: Style,
    dump: Option<&'a str>,
    text_filter: &'a Filter,
    message: String,
    /// `None` once a record has left its line unfinished.
    pub text: Option<String>,
}

impl<'a> Ahead<'a> {
    pub fn new(style: Style, dump: Option<&'a str>, text_filter: &'a Filter) -> Self {
        Self {
            style,
            dump,
            text_filter,
            message: String::new(),
            text: Some(String::with_capacity(1 << 19)),
        }
    }
}

impl Consumer for Ahead<'_> {
    fn batch(&mut self, picked: &Picked<'_>) -> Result<bool> {
        let (Some(text), site) = (&mut self.text, picked.batch.site()) else {
            return Ok(true);
        };
        let is_bare = picked.columns.is_some()
            && self.dump.is_none()
            && !self.style.has_head(site)
            && !self.text_filter.has_text();

        self.message.clear();
        let is_written = is_bare && picked.payload.write_lines(site, &mut self.message);
        self.style.write_text(&self.message, text);
        Ok(is_written)
    }

    fn record(&mut self, record: &Record, _: u64) -> Result<()> {
        let (message, site) = (&mut self.message, record.site());
        message.clear();
        record.write_message(message);
        if site.properties().line != Line::Continues {
            message.push('\n');
        }
        match &mut self.text {
            _ if message.is_empty() => {}
            _ if !message.ends_with('\n') => self.text = None,
            Some(text) if self.text_filter.passes_text(message) => {
                (self.style).write_line(self.dump, site, Who::Thread(record), message, text)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn bytes(&self) -> usize {
        self.text.as_ref().map_or(0, String::len)
    }
}
