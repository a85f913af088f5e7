//! The widths and escapes that C++23 gives to UTF-8 text. What is not UTF-8 counts as the U+FFFD
//! that is printed for it.

use std::fmt::Write;

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthChar;

/// The columns of a grapheme cluster, which are those of its first character.
fn columns(cluster: &str) -> usize {
    match cluster.chars().next() {
        Some('\u{4DC0}'..='\u{4DFF}' | '\u{1F300}'..='\u{1F5FF}' | '\u{1F900}'..='\u{1F9FF}') => 2,
        Some(first) if first.width() == Some(2) => 2,
        _ => 1,
    }
}

/// The length of the longest start of `text` that fits `most` columns, and the columns of the text.
/// Those are counted only until they pass `most`.
pub(super) fn prefix(text: &[u8], most: usize) -> (usize, usize) {
    if text
        .iter()
        .take(most.saturating_add(1))
        .all(|byte| (b' '..=b'~').contains(byte))
    {
        return (text.len().min(most), text.len());
    }
    let clusters = text.utf8_chunks().flat_map(|chunk| {
        let valid = chunk
            .valid()
            .graphemes(true)
            .map(|cluster| (cluster.len(), columns(cluster)));
        valid.chain(Some((chunk.invalid().len(), 1)).filter(|invalid| invalid.0 > 0))
    });
    let (mut len, mut total) = (0, 0);
    for (bytes, columns) in clusters {
        total += columns;
        if total > most {
            break;
        }
        len += bytes;
    }
    (len, total)
}

/// Whether `c` is escaped in a string, where it follows an unescaped character or doesn't. Rust
/// escapes the same classes: separators, controls, and combining marks that have nothing to join.
fn is_escaped(c: char, follows_plain: bool) -> bool {
    match c {
        ' '..='~' => false,
        _ if follows_plain => String::from_iter(['a', c]).escape_debug().count() > 2,
        _ => c.escape_debug().len() > 1,
    }
}

/// `text` between quotes, as `{:?}` shows it.
pub(super) fn escaped(text: &[u8], quote: char) -> String {
    let mut out = String::from(quote);
    for chunk in text.utf8_chunks() {
        let mut follows_plain = false;
        for c in chunk.valid().chars() {
            let start = out.len();
            match c {
                '\t' | '\n' | '\r' | '\\' => out.extend(c.escape_default()),
                _ if c == quote => out.extend(c.escape_default()),
                _ if is_escaped(c, follows_plain) => out.extend(c.escape_unicode()),
                _ => out.push(c),
            }
            follows_plain = !out[start..].starts_with('\\');
        }
        for byte in chunk.invalid() {
            let _ = write!(out, "\\x{{{byte:x}}}");
        }
    }
    out.push(quote);
    out
}
