//! One batch, written by its lanes together: reserve room, fill it, and fence.

use gprint_wire::batch::{HEADER_WORDS, MORE, batch_words, checksum_term, mask};
use gprint_wire::ring::control;

use super::batch::{Batch, Lanes};
use super::header::HeaderWriter;
use super::{room, tripwire};
use crate::arch;
use crate::control::Shape;

impl Batch {
    /// Writes the batch, or counts its records as lost and returns false. `payload` gives this
    /// lane's word of each number below the batch's length, which is at most `MOST`.
    ///
    /// # Safety
    /// All of `lanes` make this call, with equal batches. `MOST` is at most `FRAGMENT_WORDS`.
    #[inline(always)]
    pub(super) unsafe fn publish<const MOST: u32>(
        &self,
        lanes: Lanes,
        payload: impl Fn(u32) -> u64,
    ) -> bool {
        let reserved = if lanes.is_first() {
            room::reserve(self.control, batch_words(lanes.count(), self.words()))
        } else {
            0
        };
        // SAFETY: the caller's promise.
        let position = unsafe {
            // This puts the other lanes' stores after the first one's acquire of the bound.
            arch::join(lanes.0);
            arch::broadcast(lanes.0, reserved)
        };
        let (shape, written) = (self.control.shape(), !room::is_void(position));
        if written {
            // SAFETY: the caller's promise. All the lanes have this position, so all are here.
            unsafe {
                self.fill::<MOST>(lanes, shape, position, payload);
                // The checksum covers every lane's words, so one lane's record is only safe from a
                // fault once all of them are out. The fence is cumulative over what this orders.
                arch::join(lanes.0);
            }
            // The last fragment's fence and position stand for the earlier ones'.
            if self.fragment & MORE != 0 {
                return true;
            }
        }
        if shape.is_mapped() {
            arch::fence();
        }
        if lanes.is_first() {
            tripwire::pass(self.control, shape, position);
            if !written || shape.keeps_last() {
                let counter = if written {
                    control::WRITTEN
                } else {
                    control::DROPPED
                };
                room::count(self.control, self.place, counter, lanes.count());
            }
        }
        written
    }

    /// Stores the payload and the header. The stores need no order among them: the host takes nothing
    /// until the checksum holds.
    ///
    /// # Safety
    /// As for `publish`, and the batch's room at `position` is reserved.
    #[inline(always)]
    unsafe fn fill<const MOST: u32>(
        &self,
        lanes: Lanes,
        shape: Shape,
        position: u64,
        payload: impl Fn(u32) -> u64,
    ) {
        let ring = self.control.setting::<{ control::RING }>();
        let address = |index: u32| {
            let offset = (position as u32).wrapping_add(index) & shape.mask();
            arch::word_at(ring, offset as usize)
        };
        let (mut checksum, mut index) = (0u64, HEADER_WORDS as u32 + lanes.rank());
        let mut column = 0;
        while column < MOST && column < self.words() {
            let word = payload(column);
            // SAFETY: the ring's mask keeps every address within the ring.
            unsafe { arch::store(address(index), word ^ mask(position)) };
            checksum = checksum.wrapping_add(checksum_term(index, word));
            index += lanes.count();
            column += 1;
        }
        let header = HeaderWriter {
            batch: self,
            lanes,
            position,
            address: address(0),
            checksum,
        };
        // SAFETY: the caller's promise. A header never wraps around the ring's end.
        unsafe { header.write() };
    }
}
