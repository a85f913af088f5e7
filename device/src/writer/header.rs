//! Writes a batch's header in as few stores as its lanes can: each is a transfer over PCIe.
//!
//! Lanes may read different times and marks, so a word goes into the checksum in the lane that
//! stores it. The words are spelled out: a loop would pick each through a jump table, which adds a
//! microsecond to a short launch.

use gprint_wire::batch::{CHECKSUM_WORD, checksum_term, mask};

use super::batch::{Batch, Lanes};
use crate::arch;

const LAST: u32 = CHECKSUM_WORD as u32;

/// One lane's part in writing a header. Only made for a batch whose room is reserved.
pub(super) struct HeaderWriter<'a> {
    pub(super) batch: &'a Batch,
    pub(super) lanes: Lanes,
    pub(super) position: u64,
    /// Where the batch's room starts.
    pub(super) address: u64,
    /// The checksum of the words that this lane stores.
    pub(super) checksum: u64,
}

impl HeaderWriter<'_> {
    /// Eight lanes or more store a word each, which makes one transfer. With fewer, the first lane
    /// stores four pairs of words.
    ///
    /// # Safety
    /// All the batch's lanes call it.
    #[inline(always)]
    pub(super) unsafe fn write(mut self) {
        // The word that this lane stores after the checksum has been summed.
        let mut last = 0;
        if self.is_shared() {
            let index = self.own_index();
            macro_rules! pick {
                ($($candidate:literal)*) => {$(
                    let word = self.batch.header_word($candidate, self.lanes, self.position);
                    last = if index == $candidate { word } else { last };
                )*};
            }
            pick!(0 1 2 3 4 5 6);
            if index < LAST {
                self.checksum = self.checksum.wrapping_add(checksum_term(index, last));
            }
        } else if self.lanes.is_first() {
            self.take_and_store_pair(0);
            self.take_and_store_pair(2);
            self.take_and_store_pair(4);
            last = self.take(LAST - 1);
        }
        // SAFETY: the caller's promise.
        let checksum = unsafe { arch::sum(self.lanes.0, self.checksum) };
        if self.is_shared() {
            let index = self.own_index();
            if index <= LAST {
                let word = if index == LAST { checksum } else { last };
                let address = arch::word_at(self.address, index as usize);
                // SAFETY: the index is one of the header's.
                unsafe { arch::store(address, word ^ mask(self.position)) };
            }
        } else if self.lanes.is_first() {
            self.store_pair(LAST - 1, [last, checksum]);
        }
    }

    #[inline(always)]
    fn is_shared(&self) -> bool {
        self.lanes.count() > LAST
    }

    /// This lane's word of a shared header, or a number past them all. The sum ends up in the first
    /// lane, so that one has the checksum.
    #[inline(always)]
    fn own_index(&self) -> u32 {
        LAST.wrapping_sub(self.lanes.rank())
    }

    #[inline(always)]
    fn take_and_store_pair(&mut self, index: u32) {
        let pair = [self.take(index), self.take(index + 1)];
        self.store_pair(index, pair);
    }

    /// Gives a word of the header, and adds it to the checksum.
    #[inline(always)]
    fn take(&mut self, index: u32) -> u64 {
        let word = self.batch.header_word(index, self.lanes, self.position);
        // Left free to reorder the sum, the compiler holds every word in registers until the end.
        self.checksum = arch::opaque_word(self.checksum.wrapping_add(checksum_term(index, word)));
        word
    }

    #[inline(always)]
    fn store_pair(&self, index: u32, [first, second]: [u64; 2]) {
        let (address, mask) = (
            arch::word_at(self.address, index as usize),
            mask(self.position),
        );
        // SAFETY: the callers' indices are even ones of the header's. A batch starts on a cache line,
        // so the pair is aligned.
        unsafe { arch::store_pair(address, [first ^ mask, second ^ mask]) };
    }
}
