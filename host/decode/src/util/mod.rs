//! Small tools for bytes, text and threads.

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
