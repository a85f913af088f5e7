//! Packs values into words. Where the sizes are constants, it compiles to shifts and ors.

use gprint_wire::types::CUT;

use super::Format;

/// Where an [`Encoder`]'s words go.
pub trait Words {
    /// Takes the next eight bytes.
    fn push(&mut self, word: u64);
}

/// What [`Format::encode`] writes to.
pub struct Encoder<'a, W> {
    words: &'a mut W,
    /// The bytes that don't yet make a whole word. `filled` counts them, and is below 8.
    partial: u64,
    filled: u32,
    slice_limit: usize,
}

impl<'a, W: Words> Encoder<'a, W> {
    #[inline(always)]
    pub(crate) fn encode(words: &'a mut W, slice_limit: usize, value: &impl Format) {
        let mut encoder = Self {
            words,
            partial: 0,
            filled: 0,
            slice_limit,
        };
        value.encode(&mut encoder);
        if encoder.filled > 0 {
            encoder.words.push(encoder.partial);
        }
    }

    /// Appends `size` bytes, 1 to 8. The rest of `bits` is zero.
    #[inline(always)]
    pub fn put(&mut self, bits: u64, size: usize) {
        self.partial |= bits << (8 * self.filled);
        self.filled += size as u32;
        if self.filled >= 8 {
            self.words.push(self.partial);
            self.filled -= 8;
            self.partial = if self.filled == 0 {
                0
            } else {
                bits >> (8 * (size as u32 - self.filled))
            };
        }
    }

    /// Appends zeros.
    #[inline(always)]
    pub fn pad(&mut self, bytes: usize) {
        for _ in 0..bytes / 8 {
            self.put(0, 8);
        }
        if let rest @ 1.. = bytes % 8 {
            self.put(0, rest);
        }
    }

    #[inline(always)]
    pub(crate) fn slice_limit(&self) -> usize {
        self.slice_limit
    }

    /// Writes the length that precedes a slice of `len` elements, of which `sent` follow.
    #[inline(always)]
    pub(crate) fn length(&mut self, len: usize, sent: usize) {
        self.put(
            if sent == len {
                len as u64
            } else {
                len as u64 | CUT
            },
            8,
        );
        if sent != len {
            self.put(sent as u64, 4);
        }
    }
}
