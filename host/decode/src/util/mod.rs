//! Small tools for bytes, text and threads.

use std::fmt::{self, Display, Write};

mod bytes;
pub mod progress;

pub(crate) use bytes::ByteReader;

/// Whether this crate was compiled with optimisation. Without it, text is made many times slower.
pub const IS_OPTIMISED: bool = !cfg!(unoptimised);

/// The longest start of `text` that has at most `bytes` bytes.
pub fn clipped(text: &str, bytes: usize) -> &str {
    let end = (0..=bytes.min(text.len())).rfind(|&end| text.is_char_boundary(end));
    &text[..end.unwrap_or(0)]
}

/// The lanes in a warp's mask, lowest first.
#[inline]
pub fn lanes_of(mut mask: u32) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros())?;
        mask &= mask - 1;
        Some(lane)
    })
}

/// A text's first few hundred bytes, and `...` if there is more. The rest is never formatted, since a
/// small record can hold a value whose text is huge.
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
    start.0.trim_end().to_owned() + mark
}
