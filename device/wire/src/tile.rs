//! A tile: a value that a whole block holds, as in Triton. Its threads send it in parts.
//!
//! Each part is a record of two words: a [`Part`], and one element's bits. Several threads may send the
//! same element. A tile with no dimensions is sent by the first lane of each warp.

/// The most elements in a tile.
pub const MAX_ELEMENTS: u32 = 1 << 22;

/// The first word of a part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    /// The element's position in row-major order. Bits 0 to 21.
    pub index: u32,
    /// How many parts each warp sends: a power of two. Its exponent is in bits 22 to 26.
    pub parts_of_warp: u32,
    /// How many warps send parts: a power of two. Its exponent is in bits 27 to 31.
    pub warps: u32,
    /// Tells apart the tiles that one block sends from one site. Bits 32 to 63.
    pub turn: u32,
}

impl Part {
    /// Reads the word.
    #[inline]
    pub const fn from_word(word: u64) -> Self {
        Self {
            index: word as u32 % MAX_ELEMENTS,
            parts_of_warp: 1 << (word >> 22 & 31),
            warps: 1 << (word >> 27 & 31),
            turn: (word >> 32) as u32,
        }
    }

    /// Makes the word.
    pub const fn word(self) -> u64 {
        let counts = self.parts_of_warp.ilog2() << 22 | self.warps.ilog2() << 27;
        (self.index | counts) as u64 | (self.turn as u64) << 32
    }
}
