//! The bound on the text of one message.

use std::fmt::{self, Write};

/// The most text of one message; the rest is cut. Widths and names multiply, so a small record could
/// ask for any amount.
pub(crate) const MAX_TEXT_BYTES: usize = 64 << 20;
pub(crate) const CUT_TEXT_MARK: &str = "... <cut at 64 MiB of text>";

/// A writer that appends to `out`, and fails once that has reached `end`.
pub(super) struct Capped<'a> {
    pub(super) out: &'a mut String,
    pub(super) end: usize,
}

impl Write for Capped<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.out.len() >= self.end {
            return Err(fmt::Error);
        }
        self.out.write_str(text)
    }
}
