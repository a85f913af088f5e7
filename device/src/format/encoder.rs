//! Turns values into a record's bytes.

use gprint_wire::types::{CUT, Type};

use super::Format;

/// Where an [`Encoder`]'s bytes go.
pub trait Output {
    /// Appends `size` bytes, 1 to 8. The rest of `bits` is zero.
    fn put(&mut self, bits: u64, size: usize);

    fn copy(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.put(byte.into(), 1));
    }
}

/// How many words every value of the type takes. `None` if it holds a string, slice or view.
pub(crate) const fn fixed_words(of: &Type) -> Option<usize> {
    match of.size() {
        Some(bytes) => Some(bytes.div_ceil(8)),
        None => None,
    }
}

/// The first `N` words of a value, which the compiler keeps in registers. Where the sizes are constants,
/// packing compiles to shifts and ors.
pub(crate) struct Held<const N: usize> {
    words: [u64; N],
    bytes: usize,
}

impl<const N: usize> Held<N> {
    /// The value's words, and zeros after them. Its type has a fixed size.
    #[inline(always)]
    pub(crate) fn encode(value: &impl Format) -> [u64; N] {
        let mut held = Self {
            words: [0; N],
            bytes: 0,
        };
        Encoder::encode(&mut held, 0, value);
        held.words
    }
}

impl<const N: usize> Output for Held<N> {
    #[inline(always)]
    fn put(&mut self, bits: u64, size: usize) {
        let (index, used) = (self.bytes / 8, self.bytes % 8);
        if let Some(word) = self.words.get_mut(index) {
            *word |= bits << (8 * used);
        }
        if used + size > 8
            && let Some(word) = self.words.get_mut(index + 1)
        {
            *word = bits >> (64 - 8 * used);
        }
        self.bytes += size;
    }
}

/// What [`Format::encode`] writes to.
pub struct Encoder<'a, W> {
    output: &'a mut W,
    max_slice: usize,
}

impl<'a, W: Output> Encoder<'a, W> {
    #[inline(always)]
    pub(crate) fn encode(output: &'a mut W, max_slice: usize, value: &impl Format) {
        value.encode(&mut Self { output, max_slice });
    }

    /// Appends `size` bytes, 1 to 8. The rest of `bits` is zero.
    #[inline(always)]
    pub fn put(&mut self, bits: u64, size: usize) {
        self.output.put(bits, size);
    }

    /// Appends the elements.
    #[inline(always)]
    pub(crate) fn each<T: Format>(&mut self, elements: &[T]) {
        if const { T::REFERENCES == 0 && matches!(T::TYPE, Type::Scalar(_)) } {
            #[allow(
                clippy::manual_slice_size_calculation,
                reason = "cuda-oxide lacks `size_of_val`"
            )]
            let (start, len) = (elements.as_ptr().cast(), elements.len() * size_of::<T>());
            // SAFETY: these are numbers, which have no padding, and are sent as they lie in memory.
            self.output
                .copy(unsafe { core::slice::from_raw_parts(start, len) });
        } else {
            for element in elements {
                element.encode(self);
            }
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
        self.put(len as u64 | if sent == len { 0 } else { CUT }, 8);
        if sent != len {
            self.put(sent as u64, 4);
        }
    }
}
