//! A batch: what the lanes of one warp write for one log call.
//!
//! A batch is a [`Header`], then `words` columns of one little-endian 64-bit word per lane, then
//! padding to a multiple of [`ALIGN_WORDS`]. Word `w` of the `r`-th lane present is at
//! `HEADER_WORDS + w * lanes + r`, so that a warp's stores coalesce.

use bytemuck::{Pod, Zeroable};

/// The length of a [`Header`].
pub const HEADER_WORDS: usize = 8;
/// Batches start on cache lines, so a header never wraps around the ring's end.
pub const ALIGN_WORDS: usize = 8;
/// The header word that holds the checksum.
pub const CHECKSUM_WORD: usize = 7;
/// The most words per lane in a batch in the ring. A longer record goes as fragments. A full warp's
/// batch is then under a quarter of the smallest ring.
pub const FRAGMENT_WORDS: usize = 63;
/// Site and place ids have 48 bits.
pub const ID_MASK: u64 = (1 << 48) - 1;
/// Set in a header's shape when another fragment of the same records follows.
pub const MORE: u32 = 1 << 31;

/// The first 64 bytes of a batch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    /// Where the batch was reserved, in words, not wrapped. Never zero.
    pub position: u64,
    /// The site id, and above it the number of words per lane.
    pub site_and_words: u64,
    /// A bit for each lane present.
    pub lanes: u32,
    /// See [`pack_shape`]; with [`MORE`] on top.
    pub shape: u32,
    /// See [`pack_block`].
    pub block: u64,
    /// The low half of `%gridid`.
    pub grid: u32,
    /// Counts a record's fragments from zero.
    pub fragment: u32,
    /// How many marks the context has seen.
    pub epoch: u32,
    /// The id of the last mark's name, or zero.
    pub name: u32,
    /// `%globaltimer`, in nanoseconds.
    pub time: u64,
    /// See [`checksum`].
    pub checksum: u64,
}

/// A header's [`Header::site_and_words`].
#[inline(always)]
pub const fn pack_site(site: u64, words: u64) -> u64 {
    site | words << 48
}

impl Header {
    /// The header at the start of `words`, if there is room for one.
    #[inline]
    pub fn read(words: &[u64]) -> Option<&Self> {
        words.first_chunk::<HEADER_WORDS>().map(bytemuck::cast_ref)
    }

    /// The id of the site's descriptor.
    #[inline]
    pub const fn site(&self) -> u64 {
        self.site_and_words & ID_MASK
    }

    /// Payload words for each lane.
    #[inline]
    pub const fn words(&self) -> usize {
        (self.site_and_words >> 48) as usize
    }

    /// How many lanes are present.
    #[inline]
    pub const fn lane_count(&self) -> usize {
        self.lanes.count_ones() as usize
    }

    /// Header and payload, without the padding.
    #[inline]
    pub const fn used_words(&self) -> usize {
        HEADER_WORDS + self.lane_count() * self.words()
    }

    /// The distance to the next batch.
    #[inline]
    pub const fn batch_words(&self) -> usize {
        batch_words(self.lanes.count_ones(), self.words() as u32) as usize
    }

    /// Whether another fragment follows.
    #[inline]
    pub const fn has_more(&self) -> bool {
        self.shape & MORE != 0
    }

    /// The block's index in the grid.
    #[inline]
    pub const fn block_index(&self) -> [u32; 3] {
        [
            self.block as u32,
            (self.block >> 32) as u16 as u32,
            (self.block >> 48) as u32,
        ]
    }

    /// The block's dimensions, each at least 1.
    #[inline]
    pub const fn block_dim(&self) -> [u32; 3] {
        [
            (self.shape & 1023) + 1,
            (self.shape >> 10 & 1023) + 1,
            (self.shape >> 20 & 63) + 1,
        ]
    }

    /// The warp's index in its block.
    #[inline]
    pub const fn warp(&self) -> u32 {
        self.shape >> 26 & 31
    }
}

/// The length of a batch with its padding.
#[inline(always)]
pub const fn batch_words(lanes: u32, words: u32) -> u32 {
    (HEADER_WORDS as u32 + lanes * words + (ALIGN_WORDS as u32 - 1)) & !(ALIGN_WORDS as u32 - 1)
}

/// Each dimension less one in 10, 10 and 6 bits, then the warp's index in 5.
#[inline(always)]
pub const fn pack_shape(block_dim: [u32; 3], warp: u32) -> u32 {
    (block_dim[0] - 1) | (block_dim[1] - 1) << 10 | (block_dim[2] - 1) << 20 | warp << 26
}

/// x in 32 bits, y and z in 16 each. The packed values sort as the blocks' linear indices do.
#[inline(always)]
pub const fn pack_block(block: [u32; 3]) -> u64 {
    block[0] as u64 | ((block[1] | block[2] << 16) as u64) << 32
}

/// In the ring, every word of the batch at `position` is xored with this.
///
/// So a word from an earlier lap can't pass for a new one of the same value. If it could, the host
/// might take the batch while that store was still to come, and it would land in a later batch.
/// The low half is zero, so the mask follows from the batch's first word.
#[inline(always)]
pub const fn mask(position: u64) -> u64 {
    ((position as u32).wrapping_mul(0x2C1B_3C6D) as u64) << 32
}

/// What the word at `index` of a batch adds to its checksum.
///
/// The key depends on the index non-linearly, so that the regular differences between stale and
/// fresh data (counters, swapped values) don't cancel. Only 32-bit multiplies are needed.
#[inline(always)]
pub const fn checksum_term(index: u32, word: u64) -> u64 {
    keyed_term(checksum_key(index), word)
}

/// The part of [`checksum_term`] that depends on the index alone, which a reader can tabulate.
#[inline(always)]
pub const fn checksum_key(index: u32) -> [u32; 2] {
    let step = index.wrapping_add(1).wrapping_mul(0x9E37_79B1);
    let key = step ^ step >> 15;
    [key, key.rotate_left(13) ^ 0x85EB_CA6B]
}

/// The rest of [`checksum_term`].
#[inline(always)]
pub const fn keyed_term(key: [u32; 2], word: u64) -> u64 {
    let (low, high) = (word as u32 ^ key[0], (word >> 32) as u32 ^ key[1]);
    // Adding the word keeps a factor of zero from hiding the other half.
    (low as u64 * high as u64).wrapping_add(word)
}

/// The wrapping sum of the terms of every used word but the checksum itself.
#[inline(always)]
pub fn checksum(used: &[u64]) -> u64 {
    let terms = used
        .iter()
        .enumerate()
        .map(|(index, &word)| checksum_term(index as u32, word));
    let own = used
        .get(CHECKSUM_WORD)
        .map_or(0, |&word| checksum_term(CHECKSUM_WORD as u32, word));
    terms.fold(0, u64::wrapping_add).wrapping_sub(own)
}
