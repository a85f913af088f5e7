//! Records of more than two words. They wait on the stack, so that the writer needs no more
//! registers for a long one than for a short one.

use core::mem::MaybeUninit;

use gprint_wire::batch::{FRAGMENT_WORDS, ID_MASK, MORE};

use super::batch::{Batch, Lanes};
use crate::format::{Encoder, Words};
use crate::{Format, arch};

/// A batch, and after it this lane's words. One pointer then leads to both.
#[repr(C)]
pub(super) struct Stacked<const WORDS: usize> {
    batch: Batch,
    words: [MaybeUninit<u64>; WORDS],
}

impl<const WORDS: usize> Stacked<WORDS> {
    /// Sends the first `len` of `words`, as a whole record.
    #[inline(always)]
    pub(super) fn send_whole(mut batch: Batch, words: [u64; WORDS], len: usize) {
        const { assert!(WORDS <= 16) };
        let len = len.min(WORDS);
        batch.site_and_words = batch.site_and_words & ID_MASK | (len as u64) << 48;
        let mut stacked = Self {
            batch,
            words: [MaybeUninit::uninit(); WORDS],
        };
        // rust-cuda leaves even a short loop rolled, and that would put `words` on the stack too.
        macro_rules! copy {
            ($($index:literal)*) => {$(
                if const { $index < WORDS } && $index < len {
                    stacked.words[$index % WORDS].write(words[$index % WORDS]);
                }
            )*};
        }
        copy!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
        // SAFETY: the first `len` words are set.
        unsafe { send((&raw mut stacked).cast()) };
    }
}

/// Writes a batch, or counts its records as lost and returns false. Lanes share a batch when their
/// fragments have the same site, length and number.
///
/// # Safety
/// `batch` points to a whole [`Stacked`], in which as many words are set as the batch says.
#[inline(never)]
unsafe fn send(batch: *mut Batch) -> bool {
    arch::keep_in_memory(batch);
    // SAFETY: the caller's promise.
    let (batch, words) = unsafe {
        let len = (*batch).words() as usize;
        (
            &*batch,
            core::slice::from_raw_parts(batch.add(1).cast::<u64>(), len),
        )
    };
    arch::write_together(
        batch.key(),
        batch.fragment & MORE == 0,
        #[inline(always)]
        // SAFETY: every lane of each group is making these calls, and `publish` asks for no word past
        // the batch's length.
        |lanes| unsafe {
            let lanes = Lanes(arch::split(lanes, batch.fragment.into()));
            let payload = |column: u32| *words.get_unchecked(column as usize);
            batch.publish::<{ FRAGMENT_WORDS as u32 }>(lanes, payload)
        },
    )
}

/// A record of any length, which is sent a fragment at a time while it is encoded.
pub(super) struct Fragments {
    /// It has room for a fragment, and for the word which shows that another follows.
    stacked: Stacked<{ FRAGMENT_WORDS + 1 }>,
    /// How many of the words are set.
    len: u32,
    /// The record has been counted as lost, so the rest of it must not be sent.
    dropped: bool,
}

impl Fragments {
    #[inline(always)]
    pub(super) fn send(batch: Batch, max_slice: usize, arguments: &impl Format) {
        // Given the whole struct at once, LLVM fills the words with zeros, a byte at a time.
        let mut record = MaybeUninit::<Self>::uninit();
        let at = record.as_mut_ptr();
        // SAFETY: every field is set but the words, which needn't be.
        let record = unsafe {
            (&raw mut (*at).stacked.batch).write(batch);
            (&raw mut (*at).len).write(0);
            (&raw mut (*at).dropped).write(false);
            record.assume_init_mut()
        };
        Encoder::encode(record, max_slice, arguments);
        record.stacked.batch.fragment &= !MORE;
        record.send_fragment(record.len);
    }

    /// `len` is at most `self.len` and `FRAGMENT_WORDS`.
    #[inline(always)]
    fn send_fragment(&mut self, len: u32) {
        if !self.dropped {
            let batch = &mut self.stacked.batch;
            batch.site_and_words = batch.site_and_words & ID_MASK | u64::from(len) << 48;
            // SAFETY: the first `len` words are set.
            self.dropped = !unsafe { send((&raw mut self.stacked).cast()) };
        }
    }
}

impl Words for Fragments {
    const CALLS_WRITER: bool = true;

    #[inline(always)]
    fn push(&mut self, word: u64) {
        let words = &mut self.stacked.words;
        words[self.len as usize % words.len()].write(word);
        self.len += 1;
        if self.len > FRAGMENT_WORDS as u32 {
            self.stacked.batch.fragment |= MORE;
            self.send_fragment(FRAGMENT_WORDS as u32);
            // The number can't reach `MORE`: the record would have a terabyte.
            self.stacked.batch.fragment += 1;
            (self.stacked.words[0], self.len) = (self.stacked.words[FRAGMENT_WORDS], 1);
        }
    }
}
