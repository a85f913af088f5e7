//! The control block of the ring that the module is attached to.

use gprint_wire::ring::control;

use crate::arch;

/// The address of a control block, through which a call finds everything else.
///
/// The host may point the module at another block while kernels run. It frees the old one only
/// after a later wait for the whole context, so an address stays good until its launch ends.
#[derive(Clone, Copy)]
pub(crate) struct Control(u64);

/// The ring's length and how it is written: the word `control::SHAPE`.
#[derive(Clone, Copy)]
pub(crate) struct Shape(u64);

impl Control {
    /// `None` if no logger is attached.
    #[inline(always)]
    pub(crate) fn attached() -> Option<Self> {
        let address = arch::control_address();
        (address != 0).then_some(Self(address))
    }

    /// The address of one of the block's words.
    #[inline(always)]
    pub(crate) fn word(self, index: usize) -> u64 {
        // Otherwise the compiler works out each address once, and holds it in two registers.
        arch::word_at(arch::opaque_word(self.0), index)
    }

    /// A word of the block, from the multiprocessor's cache. If it has changed during this launch,
    /// this may still give the old value.
    #[inline(always)]
    pub(crate) fn setting<const INDEX: usize>(self) -> u64 {
        const { assert!(INDEX < control::WORDS) };
        // SAFETY: the word is within the block.
        unsafe { arch::load_cached(self.word(INDEX)) }
    }

    /// The address of one of the mailbox's words.
    #[inline(always)]
    pub(crate) fn mailbox_word(self, index: usize) -> u64 {
        arch::word_at(self.setting::<{ control::MAILBOX }>(), index)
    }

    #[inline(always)]
    pub(crate) fn shape(self) -> Shape {
        Shape(self.setting::<{ control::SHAPE }>())
    }
}

impl Shape {
    /// The ring's length in words, less one.
    #[inline(always)]
    pub(crate) fn mask(self) -> u32 {
        self.0 as u32
    }

    #[inline(always)]
    pub(crate) fn is_mapped(self) -> bool {
        self.0 & control::MAPPED != 0
    }

    #[inline(always)]
    pub(crate) fn keeps_last(self) -> bool {
        self.0 & control::KEEP_LAST != 0
    }
}
