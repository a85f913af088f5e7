//! One batch, written by its lanes together: reserve room, fill it, and fence.

use gprint_wire::batch::{HEADER_WORDS, batch_words, checksum_term};
use gprint_wire::ring::control;

use super::frame::{Frame, POSITION};
use super::header::{self, Lanes};
use super::{describe, report, room, tripwire};
use crate::arch;

/// Sends the frame's fragment, or counts its record as lost and drops the rest of it.
///
/// Lanes that arrive together share a batch if they agree in the site, the length, the fragment's number
/// and the ring. Their rings differ only while the host moves the module. A report is written alone.
#[inline(always)]
pub(super) fn send(frame: Frame) {
    if frame.is_dropped() {
        return;
    }
    let is_part = u64::from(frame.fragment() != 0) << 63;
    let key = header::site_and_words(frame) ^ is_part ^ frame.control().word(0);
    let is_written = arch::write_together(
        (!frame.is_failure()).then_some(key),
        !frame.has_more(),
        #[inline(always)]
        // SAFETY: every lane of each group is making these calls.
        |lanes| unsafe {
            let lanes = match frame.fragment() {
                0 => lanes,
                fragment => arch::split(lanes, fragment),
            };
            publish(frame, Lanes(lanes))
        },
    );
    if !is_written {
        frame.drop_rest();
    }
}

/// Writes the batch, or counts its records as lost and returns false.
///
/// # Safety
/// All of `lanes` make this call, and their frames agree as [`send`] says.
#[inline(always)]
unsafe fn publish(frame: Frame, lanes: Lanes) -> bool {
    let len = || batch_words(lanes.count(), frame.words());
    let mut position = 0;
    if lanes.is_first() {
        describe::make_known(frame);
        position = if frame.is_failure() {
            report::reserve(frame, len())
        } else {
            room::reserve(frame, len())
        };
    }
    // SAFETY: the caller's promise. All the lanes get one position, so all take the same branch.
    unsafe {
        frame.set::<POSITION>(arch::broadcast(lanes.0, position));
        // This puts the other lanes' stores after the first one's acquire of the bound.
        arch::join(lanes.0);
        if !room::is_void(frame.get::<POSITION>()) {
            fill(frame, lanes);
            // The checksum covers every lane's words, so one lane's record is only safe from a
            // fault once all of them are out. The fence is cumulative over what this orders.
            arch::join(lanes.0);
        }
    }
    let position = frame.get::<POSITION>();
    let is_written = !room::is_void(position);
    if frame.is_failure() {
        frame.set::<POSITION>(position + u64::from(len()));
    // The last fragment's fence and position stand for the earlier ones'.
    } else if !is_written || !frame.has_more() {
        let (control, shape) = (frame.control(), frame.control().shape());
        if shape.is_mapped() {
            arch::fence();
        }
        if lanes.is_first() {
            tripwire::pass(control, shape, position);
            if !is_written || shape.keeps_last() {
                let counter = if is_written {
                    control::WRITTEN
                } else {
                    control::DROPPED
                };
                room::count(control, frame.place(), counter, lanes.count());
            }
        }
        // SAFETY: the caller's promise. The lanes leave together, as they came.
        unsafe { arch::join(lanes.0) };
    }
    is_written
}

/// Stores the payload and the header. The stores need no order among them: the host takes nothing
/// until the checksum holds.
///
/// # Safety
/// As for `publish`, and the batch's room at the frame's position is reserved.
#[inline(always)]
unsafe fn fill(frame: Frame, lanes: Lanes) {
    // One loop for both the checksum and the stores would take more registers.
    let mut checksum = 0u64;
    each_word(frame, lanes, 0, |index, word| {
        checksum = checksum.wrapping_add(checksum_term(index, word));
    });
    // SAFETY: the caller's promise.
    unsafe { header::write(frame, lanes, checksum) };
    let (start, wrap) = frame.memory();
    let (mask, position) = (frame.mask(), frame.get::<POSITION>() as u32);
    each_word(frame, lanes, position, |position, word| {
        // SAFETY: the batch's room has this word.
        unsafe {
            arch::store(
                arch::word_at(start, (position & wrap) as usize),
                word ^ mask,
            )
        }
    });
}

/// Visits this lane's words, each with its position if the batch were at `position`.
#[inline(always)]
fn each_word(frame: Frame, lanes: Lanes, position: u32, mut visit: impl FnMut(u32, u64)) {
    let (mut left, count) = (frame.words(), lanes.count());
    let mut position = position.wrapping_add(HEADER_WORDS as u32 + left * count + lanes.rank());
    while left != 0 {
        (left, position) = (arch::opaque(left - 1), position.wrapping_sub(count));
        visit(position, frame.payload(left));
    }
}
