//! The control block of the ring that the module is attached to.

use gprint_wire::ring::control;

use crate::arch;

/// The address of a control block, through which a call finds everything else.
///
/// The host may point the module at another block while kernels run. It frees the old one only
/// after a later wait for the whole context, so an address stays good until its launch ends.
#[derive(Clone, Copy)]
pub(super) struct Control(u64);

/// The ring's length and how it is written: the word `control::SHAPE`.
#[derive(Clone, Copy)]
pub(super) struct Shape(u64);

impl Control {
    /// `address` is from the module's handle. `None` if no logger is attached.
    #[inline(always)]
    pub(super) fn at(address: u64) -> Option<Self> {
        (address != 0).then_some(Self(address))
    }

    /// The address of one of the block's words.
    #[inline(always)]
    pub(super) fn word(self, index: usize) -> u64 {
        // Otherwise the compiler works out each address once, and holds it in two registers.
        arch::word_at(arch::opaque_word(self.0), index)
    }

    /// A word of the block, from the multiprocessor's cache. If it has changed during this launch,
    /// this may still give the old value.
    #[inline(always)]
    pub(super) fn setting<const INDEX: usize>(self) -> u64 {
        const { assert!(INDEX < control::WORDS) };
        // SAFETY: the word is within the block.
        unsafe { arch::load_cached(self.word(INDEX)) }
    }

    /// The address of one of the mailbox's words.
    #[inline(always)]
    pub(super) fn mailbox_word(self, index: usize) -> u64 {
        arch::word_at(self.setting::<{ control::MAILBOX }>(), index)
    }

    #[inline(always)]
    pub(super) fn shape(self) -> Shape {
        Shape(self.setting::<{ control::SHAPE }>())
    }

    /// The address of the ring, or for a failure's report of the mailbox, and its mask.
    #[inline(always)]
    pub(super) fn memory(self, is_failure: bool) -> (u64, u32) {
        const SHIFT: usize = control::MAILBOX - control::RING;
        const { assert!(control::MAILBOX_SHAPE - control::SHAPE == SHIFT) };
        let shifted = Self(self.word(if is_failure { SHIFT } else { 0 }));
        (
            shifted.setting::<{ control::RING }>(),
            shifted.shape().mask(),
        )
    }
}

impl Shape {
    /// The ring's length in words, less one.
    #[inline(always)]
    pub(super) fn mask(self) -> u32 {
        self.0 as u32
    }

    #[inline(always)]
    pub(super) fn is_mapped(self) -> bool {
        self.0 & control::MAPPED != 0
    }

    #[inline(always)]
    pub(super) fn keeps_last(self) -> bool {
        self.0 & control::KEEP_LAST != 0
    }
}
