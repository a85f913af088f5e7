//! Packs values into words. Where the sizes are constants, it compiles to shifts and ors.

use gprint_wire::types::{CUT, Type};

use super::Format;
use crate::arch;

/// Where an [`Encoder`]'s words go.
pub trait Words {
    /// Whether `push` may call the ring's writer, whose registers come on top of the encoder's.
    const CALLS_WRITER: bool = false;

    /// Takes the next eight bytes.
    fn push(&mut self, word: u64);
}

/// How many words every value of the type takes. `None` if it holds a string, slice or view.
pub(crate) const fn fixed_words(of: &Type) -> Option<usize> {
    match of.size() {
        Some(bytes) => Some(bytes.div_ceil(8)),
        None => None,
    }
}

/// The first `N` words of a value, which the compiler keeps in registers.
pub(crate) struct Held<const N: usize> {
    words: [u64; N],
    len: usize,
}

impl<const N: usize> Held<N> {
    /// The value's words, and zeros after them. Its type has a fixed size.
    #[inline(always)]
    pub(crate) fn encode(value: &impl Format) -> [u64; N] {
        let mut held = Self {
            words: [0; N],
            len: 0,
        };
        Encoder::encode(&mut held, 0, value);
        held.words
    }
}

impl<const N: usize> Words for Held<N> {
    #[inline(always)]
    fn push(&mut self, word: u64) {
        if let Some(slot) = self.words.get_mut(self.len) {
            *slot = word;
        }
        self.len += 1;
    }
}

/// What [`Format::encode`] writes to.
pub struct Encoder<'a, W> {
    words: &'a mut W,
    /// The bytes that don't yet make a whole word. `filled` counts them, and is below 8.
    partial: u64,
    filled: u32,
    max_slice: usize,
}

impl<'a, W: Words> Encoder<'a, W> {
    #[inline(always)]
    pub(crate) fn encode(words: &'a mut W, max_slice: usize, value: &impl Format) {
        let mut encoder = Self {
            words,
            partial: 0,
            filled: 0,
            max_slice,
        };
        value.encode(&mut encoder);
        if encoder.filled > 0 {
            encoder.put(0, 8 - encoder.filled as usize);
        }
    }

    /// Appends `size` bytes, 1 to 8. The rest of `bits` is zero.
    #[inline(always)]
    pub fn put(&mut self, bits: u64, size: usize) {
        if W::CALLS_WRITER {
            self.pack_out_of_line(bits, size as u32);
        } else {
            self.pack(bits, size as u32);
        }
    }

    /// `pack` as a function of its own. The encoder then stays on the stack, so no register holds it
    /// while a fragment is sent.
    #[inline(never)]
    fn pack_out_of_line(&mut self, bits: u64, size: u32) {
        self.pack(bits, size);
    }

    #[inline(always)]
    fn pack(&mut self, bits: u64, size: u32) {
        self.partial |= bits << (8 * self.filled);
        self.filled += size;
        if self.filled >= 8 {
            let word = self.partial;
            self.filled -= 8;
            self.partial = if self.filled == 0 {
                0
            } else {
                bits >> (8 * (size - self.filled))
            };
            self.words.push(word);
        }
    }

    /// Appends the elements.
    #[inline(always)]
    pub(crate) fn each(&mut self, elements: &[impl Format]) {
        // The loop's state is kept on the stack, as its registers would come on top of the writer's.
        let mut state = (self, elements.iter());
        if W::CALLS_WRITER {
            arch::keep_in_memory(&mut state);
        }
        for element in state.1.by_ref() {
            element.encode(state.0);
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
    pub(crate) fn max_slice(&self) -> usize {
        self.max_slice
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
