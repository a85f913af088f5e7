//! Writes to stdout and stderr. A dump may come from anywhere, so its control characters are escaped.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Write};

use gprint_decode::Record;

/// Spells out the control characters that a terminal would obey. Line endings and tabs stay.
pub fn escaped(text: &str) -> Cow<'_, str> {
    // A quick test for text that needs no change. In UTF-8, 0xC2 starts U+0080 to U+009F, which are
    // control characters too. `fold` has no early exit, so the compiler can vectorise it.
    let suspect = |b: u8| (b < b' ' && b != b'\n' && b != b'\t') | (b == 0x7F) | (b == 0xC2);
    if !text.bytes().fold(false, |any, byte| any | suspect(byte)) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        if !c.is_control() || c == '\n' || c == '\t' || text[at..].starts_with("\r\n") {
            safe.push(c);
        } else {
            safe.extend(c.escape_default());
        }
    }
    safe.into()
}

/// As `escaped`, with line endings spelt out too. For names, and for messages inside a report.
pub fn one_line(text: &str) -> String {
    escaped(&text.replace('\n', "\\n").replace('\r', "\\r")).into_owned()
}

/// The start of a text, for one line of a report.
pub fn abridged(text: impl Display) -> String {
    one_line(&gprint_decode::abridged(text))
}

/// Writes a line to stderr. A failure is ignored, as there is nowhere else to report it.
pub fn warn(message: impl Display) {
    let line = format!("gprint: {message}\n");
    let _ = io::stderr().write_all(escaped(&line).as_bytes());
}

/// Writes a report to stdout.
pub fn print(report: &str) -> io::Result<()> {
    io::stdout().write_all(escaped(report).as_bytes())?;
    io::stdout().flush()
}

/// What a line's prefix says of the record's launch, such as `step#7`, if anything.
pub fn kernel_title(record: &Record) -> Option<String> {
    let mut prefix = String::new();
    record.which_launch().write_prefix(&mut prefix);
    prefix.pop().map(|_| one_line(&prefix))
}

/// The record's launch, with its mark's label if it has one: `step#7`, or `launch 3 "warm-up"`.
pub fn launch_title(record: &Record) -> String {
    let label = (record.launch_name()).filter(|name| record.kernel() != Some(name));
    let label = label.map(|label| format!(" {label:?}")).unwrap_or_default();
    one_line(&record.which_launch().to_string()) + &label
}

/// Where a record came from, as in `step#7 block 2 thread 5`.
pub fn whence(record: &Record) -> String {
    format!("{} {}", launch_title(record), record.origin())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_what_a_terminal_would_obey() {
        assert_eq!(escaped("a\tµ°\r\nb\n"), "a\tµ°\r\nb\n");
        assert_eq!(escaped("\x1b]0;x\x07"), r"\u{1b}]0;x\u{7}");
        assert_eq!(escaped("\u{9b}2J"), r"\u{9b}2J");
        assert_eq!(escaped("ok\rbad\x7f"), r"ok\rbad\u{7f}");
    }
}
