//! Reserve, fill, fence: one batch, written by its lanes together.

use gprint_wire::batch::{HEADER_WORDS, batch_words, checksum_term, mask, pack_block, pack_shape};
use gprint_wire::ring::{control, gate, handle};

use super::header::HeaderWriter;
use super::{room, tripwire};
use crate::arch::{self, switches};
use crate::gate::control_word;

/// The header's fields that the hardware doesn't supply.
#[derive(Clone, Copy)]
pub(crate) struct Batch {
    pub(crate) site_and_words: u64,
    pub(crate) lanes: u32,
    pub(crate) fragment: u32,
    /// `MORE` or zero.
    pub(crate) more: u32,
}

impl Batch {
    /// Writes the batch, or counts its records as lost and returns false.
    ///
    /// # Safety
    /// A logger is attached. All of `self.lanes` make this call, with the same `self` and place,
    /// and with payloads of the length that `self` states, at most `FRAGMENT_WORDS`.
    #[inline(always)]
    pub(super) unsafe fn publish(self, place: u64, payload: &[u64]) -> bool {
        let count = self.lanes.count_ones();
        // Counting again is cheaper than a register that is held through the wait.
        let recount = || arch::opaque(self.lanes).count_ones();
        let rank = (self.lanes & arch::lanes_below()).count_ones();
        // SAFETY: the caller's promise. The position is the same in every lane, so they all take
        // the same branch.
        unsafe {
            let reserved = if rank == 0 {
                room::reserve(batch_words(count, payload.len() as u32))
            } else {
                0
            };
            let position = arch::broadcast(self.lanes, reserved);
            let written = !room::is_void(position);
            if written {
                self.fill(position, rank, recount(), payload);
                // The checksum covers every lane's words, so one lane's record is only safe from a
                // fault once all of them are out. The fence is cumulative over what `join` orders.
                arch::join(self.lanes);
                if self.more == 0 && switches() & gate::FENCE != 0 {
                    arch::fence();
                }
            }
            if rank == 0 && switches() & gate::FENCE != 0 {
                tripwire::pass(position);
            }
            if rank == 0 && (!written || self.more == 0 && switches() & gate::KEEP_LAST != 0) {
                room::tally(place, recount());
            }
            written
        }
    }

    /// The stores need no order among them: the host takes nothing until the checksum holds.
    ///
    /// # Safety
    /// As for `publish`, and the batch's room at `position` is reserved.
    #[inline(always)]
    unsafe fn fill(self, position: u64, rank: u32, count: u32, payload: &[u64]) {
        let address = |index: u32| {
            let offset = (position as u32).wrapping_add(index)
                & arch::handle::<{ handle::RING_MASK }>() as u32;
            arch::word_at(arch::handle::<{ handle::RING }>(), offset as usize)
        };
        // SAFETY: the ring's mask keeps every address within the ring, and a header never wraps.
        // A logger is attached, and all the lanes have the same count.
        unsafe {
            let mut checksum = 0u64;
            let mut index = HEADER_WORDS as u32 + rank;
            for &word in payload {
                arch::store(address(index), word ^ mask(position));
                checksum = checksum.wrapping_add(checksum_term(index, word));
                index += count;
            }
            let header = HeaderWriter {
                batch: self,
                position,
                address: address(0),
                checksum,
            };
            if count >= HEADER_WORDS as u32 {
                header.write_together(rank);
            } else {
                header.write_alone(rank);
            }
        }
    }

    /// One of the words before the checksum, laid out as in `gprint_wire::batch::Header`.
    ///
    /// # Safety
    /// A logger is attached.
    #[inline(always)]
    pub(crate) unsafe fn header_word(self, index: u32, position: u64) -> u64 {
        match index {
            0 => position,
            1 => self.site_and_words,
            2 => {
                let ([x, y, z], dim) = (arch::thread_index(), arch::block_dim());
                let warp = (x + dim[0] * (y + dim[1] * z)) / 32;
                u64::from(self.lanes) | u64::from(pack_shape(dim, warp) | self.more) << 32
            }
            3 => pack_block(arch::block_index()),
            4 => u64::from(arch::grid_id()) | u64::from(self.fragment) << 32,
            // SAFETY: the word is within the control block.
            5 => unsafe { arch::load_settled(control_word(control::MARK)) },
            _ => arch::now(),
        }
    }
}
