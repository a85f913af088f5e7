//! Writes to stdout and stderr. A dump may come from anywhere, so its control characters are escaped.

use std::borrow::Cow;
use std::fmt::{self, Display, Write as _};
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

/// Text for one line of a report: its first few hundred bytes, and `...` if there is more. The rest is
/// never formatted, since a small record can hold a value whose text is huge.
pub fn abridged(text: impl Display) -> String {
    const BYTES: usize = 400;
    struct Start(String);
    impl fmt::Write for Start {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            for c in text.chars() {
                if self.0.len() >= BYTES {
                    return Err(fmt::Error);
                }
                self.0.push(c);
            }
            Ok(())
        }
    }
    let mut start = Start(String::new());
    let mark = write!(start, "{text}").map_or("...", |()| "");
    one_line(start.0.trim_end()) + mark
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

/// The record's kernel and which of its launches this was, as in `step#7`, if they are known.
pub fn kernel_title(record: &Record) -> Option<String> {
    record
        .kernel()
        .map(|_| one_line(&record.which_launch().to_string()))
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
