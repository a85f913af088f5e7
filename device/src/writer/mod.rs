//! The writer: one function that filters a call, gathers its record and sends it.
//!
//! This is its only source. The emulator runs it as it is. Kernels of every language get it as the PTX
//! that `cargo xtask writer` makes of it, so no compiler's flags change what it costs.
//!
//! Its registers come on top of those that a kernel holds across a call. So it keeps its state in a
//! [`Frame`] on the stack, loads again what it could have kept, and unrolls no loop.
//!
//! A fragment is whole in the frame before room is reserved for it. So no user code, and no load that
//! could fault, comes between reserving room in the ring and publishing it.

mod control;
mod describe;
mod filters;
mod frame;
mod header;
mod publish;
mod report;
mod room;
mod tripwire;

use gprint_wire::call::{HELD_WORDS, OWN_WORDS, answer, request};

use frame::Frame;
pub(crate) use report::MAX_PAUSES;

use crate::arch::{self, Stack};

const HELD_FRAME_WORDS: usize = gprint_wire::call::frame::PAYLOAD + HELD_WORDS;
const _: () = assert!(HELD_FRAME_WORDS + filters::SCRATCH_WORDS <= OWN_WORDS);

/// Does what `asked` says, as [`gprint_wire::call`] lays down.
///
/// # Safety
/// The value and the words are as that module says. `own` is [`OWN_WORDS`] that nothing else uses.
#[inline(always)]
pub unsafe fn run(own: Stack, asked: u32, mut value: u64, words: [u64; HELD_WORDS]) -> u32 {
    // If the compiler knew that it had tested a bit before, it would copy the code between the tests.
    let has = |bits: u32| arch::opaque(asked) & bits != 0;
    let stack = if has(request::HELD) {
        own
    } else {
        Stack::at(words[0])
    };
    // SAFETY: the caller's promise. A request that only filters doesn't touch the frame.
    let frame = unsafe { Frame::new(stack) };
    if has(request::BEGIN) {
        frame.begin(asked, value, words);
    }
    if has(request::FILTER) {
        let place = if has(request::BEGIN) {
            frame.place()
        } else {
            value
        };
        // SAFETY: the caller's promise.
        let verdict = unsafe { filters::apply(asked, place, own.skip(HELD_FRAME_WORDS as u32)) };
        if !has(request::BEGIN) {
            return verdict;
        } else if verdict != answer::YES {
            frame.drop_rest();
            return verdict;
        }
        // It is not needed again, and so takes no registers during the filters.
        value = 0;
    }
    if has(request::FAIL) {
        report::claim_slot(frame);
    }
    let piece = if has(request::PUT) {
        (value, asked >> request::BYTES_SHIFT)
    } else {
        (0, 0)
    };
    // SAFETY: the caller's promise covers the bytes to copy.
    if has(request::END) || unsafe { frame.fill(piece) } {
        publish::send(frame);
        if frame.has_more() {
            frame.begin_next_fragment();
        } else if frame.is_failure() {
            report::finish(frame);
        }
    }
    (!frame.is_dropped()).into()
}
