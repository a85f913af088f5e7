//! Writes a batch's header in as few stores as its lanes can: each is a transfer over PCIe.
//!
//! Lanes may read different times and marks, so a word goes into the checksum in the lane that
//! stores it.

use gprint_wire::batch::{CHECKSUM_WORD, MORE, checksum_term, pack_block, pack_shape, pack_site};
use gprint_wire::ring::control;

use super::frame::{Frame, POSITION, SPARE};
use crate::arch;

/// A header is written as four pairs of words. The last word is the checksum.
const LAST_PAIR: u32 = CHECKSUM_WORD as u32 / 2;

/// A bit for each lane of the warp that takes part in a batch.
#[derive(Clone, Copy)]
pub(super) struct Lanes(pub(super) u32);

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

/// The site's id, and above it how many words each lane has.
#[inline(always)]
pub(super) fn site_and_words(frame: Frame) -> u64 {
    pack_site(frame.site(), frame.words().into())
}

/// The pair `n` of [`gprint_wire::batch::Header`], without the checksum.
#[inline(always)]
fn pair(frame: Frame, lanes: Lanes, n: u32) -> [u64; 2] {
    // With two tests in turn, the compiler makes no table of jumps, which is slower.
    match (n & 2 != 0, arch::opaque(n) & 1 != 0) {
        (false, false) => [frame.get::<POSITION>(), site_and_words(frame)],
        (false, true) => {
            let ([x, y, z], dim) = (arch::thread_index(), arch::block_dim());
            let warp = (x + dim[0] * (y + dim[1] * z)) / 32;
            let shape = pack_shape(dim, warp) | frame.fragment() & MORE;
            let block = pack_block(arch::block_index());
            [u64::from(lanes.0) | u64::from(shape) << 32, block]
        }
        (true, false) => [
            u64::from(arch::grid_id()) | u64::from(frame.fragment() & !MORE) << 32,
            frame.control().setting::<{ control::MARK }>(),
        ],
        (true, true) => [arch::now(), 0],
    }
}

/// Four lanes or more store a pair each, which makes one transfer. With fewer, the first lane stores
/// them all. `checksum` is that of the payload that this lane has stored.
///
/// # Safety
/// All of `lanes` call it, and the batch's room at the frame's position is reserved.
#[inline(always)]
pub(super) unsafe fn write(frame: Frame, lanes: Lanes, mut checksum: u64) {
    let is_shared = || lanes.count() > LAST_PAIR;
    // This lane's pair, or a number past them all. The sum ends up in the first lane, so that one has
    // the last pair.
    let mut n = if is_shared() { LAST_PAIR } else { 0 }.wrapping_sub(lanes.rank());
    loop {
        if n <= LAST_PAIR {
            let words = pair(frame, lanes, n);
            frame.set::<SPARE>(words[0]);
            frame.set::<{ SPARE + 1 }>(words[1]);
            checksum = arch::opaque_word(checksum.wrapping_add(checksum_term(2 * n, words[0])));
            if n != LAST_PAIR {
                checksum = checksum.wrapping_add(checksum_term(2 * n + 1, words[1]));
            }
        }
        let is_final = n >= LAST_PAIR || is_shared();
        if is_final {
            // SAFETY: the caller's promise. Each lane comes here once.
            checksum = unsafe { arch::sum(lanes.0, checksum) };
        }
        if n <= LAST_PAIR {
            let second = if n == LAST_PAIR {
                checksum
            } else {
                frame.get::<{ SPARE + 1 }>()
            };
            let (start, wrap) = frame.memory();
            let offset = (frame.get::<POSITION>() as u32 & wrap) + 2 * n;
            let masked = [frame.get::<SPARE>() ^ frame.mask(), second ^ frame.mask()];
            // SAFETY: the caller's promise. A batch starts on a cache line, so the pair is aligned and
            // does not wrap.
            unsafe { arch::store_pair(arch::word_at(start, offset as usize), masked) };
        }
        if is_final {
            return;
        }
        n = arch::opaque(n + 1);
    }
}
