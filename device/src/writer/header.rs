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
    /// Of the words that this lane has stored.
    pub(super) checksum: u64,
}

impl HeaderWriter<'_> {
    /// One store, with a word from each of the first eight lanes.
    ///
    /// # Safety
    /// The batch has eight lanes or more, and all call it.
    #[inline(always)]
    pub(super) unsafe fn write_together(mut self) {
        // The sum ends up in the first lane, so that one has the last word.
        let (index, mut own) = (LAST.wrapping_sub(self.lanes.rank()), 0);
        macro_rules! pick {
            ($($candidate:literal)*) => {$(
                let word = self.batch.header_word($candidate, self.lanes, self.position);
                own = if index == $candidate { word } else { own };
            )*};
        }
        pick!(0 1 2 3 4 5 6);
        if index < LAST {
            self.checksum = self.checksum.wrapping_add(checksum_term(index, own));
        }
        // SAFETY: the caller's promise, and the index is one of the header's.
        unsafe {
            let checksum = arch::sum(self.lanes.0, self.checksum);
            if index <= LAST {
                let word = if index == LAST { checksum } else { own };
                let address = arch::word_at(self.address, index as usize);
                arch::store(address, word ^ mask(self.position));
            }
        }
    }

    /// Four stores of two words, by the first lane.
    ///
    /// # Safety
    /// All the batch's lanes call it.
    #[inline(always)]
    pub(super) unsafe fn write_alone(mut self) {
        // SAFETY: the caller's promise.
        unsafe {
            // With the sum between the halves, fewer words are in registers at once.
            if self.lanes.is_first() {
                self.store_pair(0);
                self.store_pair(2);
            }
            self.checksum = arch::sum(self.lanes.0, self.checksum);
            if self.lanes.is_first() {
                self.store_pair(4);
                self.store_pair(6);
            }
        }
    }

    /// # Safety
    /// `index` is an even one of the header's.
    #[inline(always)]
    unsafe fn store_pair(&mut self, index: u32) {
        let pair = [self.take(index), self.take(index + 1)];
        // SAFETY: the caller's promise. A batch starts on a cache line, so the pair is aligned.
        unsafe { arch::store_pair(arch::word_at(self.address, index as usize), pair) };
    }

    /// The word as it goes in the ring. The checksum is taken last.
    #[inline(always)]
    fn take(&mut self, index: u32) -> u64 {
        if index == LAST {
            return self.checksum ^ mask(self.position);
        }
        let word = self.batch.header_word(index, self.lanes, self.position);
        // Left free to reorder the sum, the compiler holds every word in registers until the end.
        self.checksum = arch::opaque_word(self.checksum.wrapping_add(checksum_term(index, word)));
        word ^ mask(self.position)
    }
}
