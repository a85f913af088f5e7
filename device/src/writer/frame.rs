//! A record on the thread's stack, with all that the writer knows of it.

use gprint_wire::batch::{self, MORE};
use gprint_wire::call::frame::{LEFT, PAYLOAD, SOURCE};
use gprint_wire::call::{HELD_WORDS, card, request};

use super::control::Control;
use crate::arch::{self, Stack};

/// The address of the site's card.
const CARD: usize = 0;
/// The address of the control block. All of a record must go to one ring, so the handle is read once.
const CONTROL: usize = 1;
/// In the low half, the request that began the record, whose count of bytes is kept up to date. In the
/// high half, the fragment's number, with `MORE` set if another follows.
const STATE: usize = 2;
/// The position of the batch that is being written. Between a report's batches, that of the next.
pub(super) const POSITION: usize = 3;
/// Two words for a step that would otherwise hold them in registers.
pub(super) const SPARE: usize = 4;

/// Set in the state once nothing more of the record is to be sent.
const DROPPED: u32 = 1 << 9;

#[derive(Clone, Copy)]
pub(super) struct Frame(Stack);

impl Frame {
    /// # Safety
    /// Whenever the result is used, `stack` is this thread's frame, as long as its first request says.
    #[inline(always)]
    pub(super) unsafe fn new(stack: Stack) -> Self {
        Self(stack)
    }

    #[inline(always)]
    pub(super) fn get<const WORD: usize>(self) -> u64 {
        // SAFETY: `new`'s promise.
        unsafe { self.0.load::<WORD>() }
    }

    #[inline(always)]
    pub(super) fn set<const WORD: usize>(self, value: u64) {
        // SAFETY: `new`'s promise.
        unsafe { self.0.store::<WORD>(value) }
    }

    /// The frame as it would be if its payload started with the word `index`, which it has.
    #[inline(always)]
    fn skip(self, index: u32) -> Self {
        Self(self.0.skip(index))
    }

    #[inline(always)]
    fn state(self) -> u32 {
        self.get::<STATE>() as u32
    }

    #[inline(always)]
    pub(super) fn begin(self, asked: u32, card: u64, words: [u64; HELD_WORDS]) {
        self.set::<CARD>(card);
        if asked & request::HELD != 0 {
            self.set::<PAYLOAD>(words[0]);
            if asked >> request::BYTES_SHIFT > 8 {
                self.set::<{ PAYLOAD + 1 }>(words[1]);
                self.set::<{ PAYLOAD + 2 }>(words[2]);
                self.set::<{ PAYLOAD + 3 }>(words[3]);
            }
        } else {
            self.set::<LEFT>(0);
        }
        let control = arch::writers_control();
        self.set::<CONTROL>(control);
        self.set::<STATE>((asked | if control == 0 { DROPPED } else { 0 }).into());
    }

    /// `None` if no logger was attached when the record began.
    #[inline(always)]
    pub(super) fn attached(self) -> Option<Control> {
        Control::at(self.get::<CONTROL>())
    }

    /// The control block of a record that has not been dropped.
    #[inline(always)]
    pub(super) fn control(self) -> Control {
        // SAFETY: `begin` drops a record that has none.
        unsafe { self.attached().unwrap_unchecked() }
    }

    /// A word of the site's card, which has that many.
    #[inline(always)]
    pub(super) fn card_word(self, index: u32) -> u64 {
        // SAFETY: a card lives as long as its module.
        unsafe { arch::read_word(arch::word_at(self.get::<CARD>(), index as usize)) }
    }

    #[inline(always)]
    pub(super) fn place(self) -> u64 {
        self.card_word(card::PLACE as u32)
    }

    #[inline(always)]
    pub(super) fn site(self) -> u64 {
        self.card_word(card::SITE as u32)
    }

    #[inline(always)]
    pub(super) fn is_failure(self) -> bool {
        self.state() & request::FAIL != 0
    }

    #[inline(always)]
    pub(super) fn is_dropped(self) -> bool {
        self.state() & DROPPED != 0
    }

    #[inline(always)]
    pub(super) fn drop_rest(self) {
        self.set::<STATE>(self.get::<STATE>() | u64::from(DROPPED));
    }

    /// Which part of its record the frame holds, from zero, with `MORE` set if another follows.
    #[inline(always)]
    pub(super) fn fragment(self) -> u32 {
        (self.get::<STATE>() >> 32) as u32
    }

    #[inline(always)]
    pub(super) fn has_more(self) -> bool {
        self.fragment() & MORE != 0
    }

    /// How many words the fragment has.
    #[inline(always)]
    pub(super) fn words(self) -> u32 {
        let state = self.state();
        room(state).min(((state >> request::BYTES_SHIFT) + 7) >> 3)
    }

    /// The fragment's word `index`.
    #[inline(always)]
    pub(super) fn payload(self, index: u32) -> u64 {
        self.skip(index).get::<PAYLOAD>()
    }

    /// The address of the words that the record goes to, and the mask with which positions wrap there.
    #[inline(always)]
    pub(super) fn memory(self) -> (u64, u32) {
        self.control().memory(self.is_failure())
    }

    /// What the batch's words are xored with.
    #[inline(always)]
    pub(super) fn mask(self) -> u64 {
        batch::mask(self.get::<POSITION>())
    }

    /// Appends `size` bytes of `bits`, and then those that are left to copy. It stops and returns true
    /// once there are more than a fragment's.
    ///
    /// # Safety
    /// The bytes that are left to copy can be read.
    #[inline(always)]
    pub(super) unsafe fn fill(self, (mut bits, mut size): (u64, u32)) -> bool {
        loop {
            let state = self.state();
            let filled = state >> request::BYTES_SHIFT;
            let (at, used) = (self.skip(filled / 8), filled % 8);
            if used != 0 {
                at.set::<{ PAYLOAD + 1 }>(bits >> (64 - 8 * used));
                bits = at.get::<PAYLOAD>() | bits << (8 * used);
            }
            at.set::<PAYLOAD>(bits);
            let is_full = filled + size > 8 * room(state);
            let growth = u64::from(size << request::BYTES_SHIFT);
            let more = if is_full { u64::from(MORE) << 32 } else { 0 };
            self.set::<STATE>((self.get::<STATE>() + growth) | more);
            let left = self.get::<LEFT>();
            if is_full || left == 0 {
                return is_full;
            }
            let source = self.get::<SOURCE>();
            // SAFETY: the caller's promise.
            (bits, size) = unsafe {
                if left >= 8 && source.is_multiple_of(8) {
                    (arch::read_word(source), 8)
                } else {
                    (u64::from(arch::read_byte(source)), 1)
                }
            };
            self.set::<LEFT>(left - u64::from(size));
            self.set::<SOURCE>(source + u64::from(size));
        }
    }

    /// Leaves only the bytes that the last fragment had no room for.
    #[inline(always)]
    pub(super) fn begin_next_fragment(self) {
        let room = room(self.state());
        self.set::<PAYLOAD>(self.payload(room));
        // The number can't reach `MORE`: the record would have hundreds of gigabytes.
        let next = (self.get::<STATE>() ^ u64::from(MORE) << 32) + (1 << 32);
        self.set::<STATE>(next - u64::from((8 * room) << request::BYTES_SHIFT));
    }
}

/// How many words make a fragment.
#[inline(always)]
fn room(state: u32) -> u32 {
    state >> request::ROOM_SHIFT & 63
}
