//! A batch and its lanes.

use gprint_wire::batch::{MORE, pack_block, pack_shape};
use gprint_wire::ring::control;

use crate::arch;
use crate::control::Control;

/// What the lanes of a batch have in common.
pub(crate) struct Batch {
    pub(crate) control: Control,
    /// The site's id, and above it how many words each lane has.
    pub(crate) site_and_words: u64,
    pub(crate) place: u64,
    /// Which part of its records the batch holds, from zero, with `MORE` set if another follows.
    pub(crate) fragment: u32,
}

/// A bit for each lane of the warp that takes part in a batch.
#[derive(Clone, Copy)]
pub(crate) struct Lanes(pub(crate) u32);

impl Lanes {
    /// How many they are. Counting again each time is cheaper than a register that holds the count.
    #[inline(always)]
    pub(super) fn count(self) -> u32 {
        arch::opaque(self.0).count_ones()
    }

    /// This lane's number among them.
    #[inline(always)]
    pub(super) fn rank(self) -> u32 {
        (self.0 & arch::lanes_below()).count_ones()
    }

    #[inline(always)]
    pub(super) fn is_first(self) -> bool {
        self.0 & arch::lanes_below() == 0
    }
}

impl Batch {
    /// A number that stands for the site, the length and the ring. Lanes that arrive together share
    /// a batch if theirs are equal. Their rings differ only while the host moves the module.
    #[inline(always)]
    pub(super) fn key(&self) -> u64 {
        self.site_and_words ^ self.control.word(0)
    }

    #[inline(always)]
    pub(super) fn words(&self) -> u32 {
        (self.site_and_words >> 48) as u32
    }

    /// One of the words before the checksum, laid out as in `gprint_wire::batch::Header`.
    #[inline(always)]
    pub(crate) fn header_word(&self, index: u32, lanes: Lanes, position: u64) -> u64 {
        match index {
            0 => position,
            1 => self.site_and_words,
            2 => {
                let ([x, y, z], dim) = (arch::thread_index(), arch::block_dim());
                let warp = (x + dim[0] * (y + dim[1] * z)) / 32;
                u64::from(lanes.0) | u64::from(pack_shape(dim, warp) | self.fragment & MORE) << 32
            }
            3 => pack_block(arch::block_index()),
            4 => u64::from(arch::grid_id()) | u64::from(self.fragment & !MORE) << 32,
            5 => self.control.setting::<{ control::MARK }>(),
            _ => arch::now(),
        }
    }
}
