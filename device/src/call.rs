//! What a call compiles to: the encoding of its arguments, and requests to the writer.

use core::mem::MaybeUninit;

use gprint_wire::batch::FRAGMENT_WORDS;
use gprint_wire::call::request::{BEGIN, BYTES_SHIFT, END, FAIL, FILTER, HELD, PUT, ROOM_SHIFT};
use gprint_wire::call::{FIXED_WORDS, HELD_WORDS, TEXT_WORDS, answer, frame};
use gprint_wire::descriptor::Kind;
use gprint_wire::types::{MAX_FAILURE_SLICE, MAX_SLICE, Type};

use crate::format::{Encoder, Held, Output, fixed_words};
use crate::site::{Descriptor, Site};
use crate::unattached::Position;
use crate::{Format, arch, gate};

/// Writes one record if the filters let it through. It is for a call whose arguments are all plain
/// variables, which can be borrowed before the filters run.
#[inline(always)]
pub fn log_variables<S: Site, A: Format>(arguments: &A) {
    // Scalars in variables can be encoded ahead of the test, as that runs no user code and reads no
    // memory. The call then needs no branch, and ptxas moves the encoding behind the test.
    #[cfg(target_os = "cuda")]
    if const { matches!(fixed_words(A::TYPE), Some(..=HELD_WORDS)) && A::REFERENCES <= 1 } {
        return send_held::<S, A>(Some(gate::level_bit::<S>()), 0, arguments);
    }
    if gate::admits::<S>() {
        write::<S, A>(arguments);
    }
}

/// Writes one record, which the filters have let through.
#[inline(always)]
pub fn write<S: Site, A: Format>(arguments: &A) {
    #[cfg(not(target_os = "cuda"))]
    if crate::plain::is_running() {
        return crate::plain::print::<S, A>(arguments);
    }
    send::<S, A>(0, arguments);
}

/// Reports a failed assert or a panic, and ends the launch.
#[inline(always)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
pub fn fail<S: Site, A: Format>(arguments: A) -> ! {
    #[cfg(not(target_os = "cuda"))]
    if crate::plain::is_running() {
        crate::plain::fail::<S, A>(&arguments);
    }
    send::<S, A>(FAIL, &arguments);
    Position::of::<S>().trap()
}

/// As [`fail`], but for the trap. cuda-oxide turns any call that never returns into a bare one.
#[cfg(feature = "cuda-oxide")]
#[inline(always)]
pub fn report<S: Site, A: Format>(arguments: A) {
    #[cfg(not(target_os = "cuda"))]
    if crate::plain::is_running() {
        crate::plain::fail::<S, A>(&arguments);
    }
    send::<S, A>(FAIL, &arguments);
    Position::of::<S>().say_if_failure_is_lost();
}

/// Has the writer apply the filters. `asked` is zero or `ONLY_FOCUS`.
#[inline(always)]
pub(crate) fn filter(asked: u32, place: u64) -> u32 {
    // SAFETY: a request that begins no record reads no memory of ours.
    unsafe { arch::ask(asked | FILTER, place, [0; 8]) }
}

#[inline(always)]
fn send<S: Site, A: Format>(asked: u32, arguments: &A) {
    const FIXED: usize = frame::PAYLOAD + FIXED_WORDS;
    const TEXT: usize = frame::PAYLOAD + TEXT_WORDS + 1;
    const ARRAY: usize = frame::PAYLOAD + FRAGMENT_WORDS + 1;
    let is_array = const {
        matches!(
            S::PLACE.kind,
            Kind::Disp
                | Kind::DispShort
                | Kind::DispLong
                | Kind::DispShortG
                | Kind::DispLongG
                | Kind::DispShortE
                | Kind::DispLongE
                | Kind::Fprintf
                | Kind::Save
        )
    };
    if const { matches!(fixed_words(A::TYPE), Some(..=HELD_WORDS)) } {
        send_held::<S, A>(None, asked, arguments);
    } else if const { matches!(fixed_words(A::TYPE), Some(..=FIXED_WORDS)) } {
        let len = const { fixed_words(A::TYPE) }.unwrap_or(0);
        let words: [u64; FIXED_WORDS] = Held::encode(arguments);
        let mut record = Record::<FIXED>::new();
        // rust-cuda leaves even a short loop rolled, and that would put `words` on the stack too.
        macro_rules! copy {
            ($($index:literal)*) => {$(
                if $index < len {
                    record.frame[frame::PAYLOAD + $index].write(words[$index]);
                }
            )*};
        }
        copy!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
        // SAFETY: it is the site's card, and the frame holds that many words.
        unsafe { record.ask(asked | whole(len), Descriptor::<S, A>::card()) };
    } else if is_array {
        Record::<ARRAY>::send::<S, A>(asked, usize::MAX, arguments);
    } else if asked & FAIL != 0 {
        Record::<TEXT>::send::<S, A>(asked, MAX_FAILURE_SLICE, arguments);
    } else if const { is_text(A::TYPE) } {
        Record::<TEXT>::send::<S, A>(asked, MAX_SLICE, arguments);
    } else {
        Record::<ARRAY>::send::<S, A>(asked, MAX_SLICE, arguments);
    }
}

/// Whether the arguments are only strings and numbers.
const fn is_text(arguments: &Type) -> bool {
    match arguments {
        Type::Both(first, second) => is_text(first) && is_text(second),
        Type::Styled(_, inner) => is_text(inner),
        other => matches!(other, Type::Str | Type::Scalar(_)),
    }
}

/// The request that sends a record of `words` at once.
#[inline(always)]
const fn whole(words: usize) -> u32 {
    BEGIN | END | (FRAGMENT_WORDS as u32) << ROOM_SHIFT | (8 * words as u32) << BYTES_SHIFT
}

/// Sends a record of up to [`HELD_WORDS`]. A `condition` is the level's bit, if the filters are still to be
/// applied. Each word goes as two halves,
/// which for the usual 32-bit values leaves nothing to encode.
#[inline(always)]
fn send_held<S: Site, A: Format>(condition: Option<u32>, asked: u32, arguments: &A) {
    let asked = asked | HELD | whole(const { fixed_words(A::TYPE) }.unwrap_or(0));
    let [a, b, c, d] = Held::encode(arguments);
    let (low, high) = (|word: u64| word as u32, |word: u64| (word >> 32) as u32);
    #[rustfmt::skip]
    let halves = [low(a), high(a), low(b), high(b), low(c), high(c), low(d), high(d)];
    let card = Descriptor::<S, A>::card();
    // SAFETY: it is the site's card, and the words are the whole record.
    unsafe {
        match condition {
            Some(level) => arch::ask_if(level, asked | FILTER, card, Position::of::<S>(), halves),
            None => _ = arch::ask(asked, card, halves),
        }
    }
}

/// A record in a frame of the call's own, of `WORDS` in all.
struct Record<const WORDS: usize> {
    frame: [MaybeUninit<u64>; WORDS],
}

impl<const WORDS: usize> Record<WORDS> {
    #[inline(always)]
    fn new() -> Self {
        Self {
            frame: [const { MaybeUninit::uninit() }; WORDS],
        }
    }

    /// # Safety
    /// The request and its value are as [`gprint_wire::call`] says.
    #[inline(always)]
    unsafe fn ask(&mut self, asked: u32, value: u64) -> u32 {
        let at = arch::stack_address(self.frame.as_mut_ptr().cast());
        let halves = [at as u32, (at >> 32) as u32, 0, 0, 0, 0, 0, 0];
        // SAFETY: the caller's promise.
        unsafe { arch::ask(asked, value, halves) }
    }

    /// Sends a record of any length, a fragment at a time while it is encoded.
    #[inline(always)]
    fn send<S: Site, A: Format>(asked: u32, max_slice: usize, arguments: &A) {
        let room = (WORDS - frame::PAYLOAD - 1) as u32;
        let mut record = Self::new();
        // SAFETY: it is the site's card, and the frame has that room. Nothing else begins or ends it.
        unsafe {
            let begun = record.ask(
                asked | BEGIN | room << ROOM_SHIFT,
                Descriptor::<S, A>::card(),
            );
            if asked & FAIL == 0 || begun == answer::YES {
                Encoder::encode(&mut record, max_slice, arguments);
            }
            record.ask(END, 0);
        }
    }
}

impl<const WORDS: usize> Output for Record<WORDS> {
    #[inline(always)]
    fn put(&mut self, bits: u64, size: usize) {
        // SAFETY: only `send` makes this an output, once the record has begun.
        unsafe { self.ask(PUT | (size.min(8) as u32) << BYTES_SHIFT, bits) };
    }

    #[inline(always)]
    fn copy(&mut self, bytes: &[u8]) {
        self.frame[frame::SOURCE].write(bytes.as_ptr() as u64);
        self.frame[frame::LEFT].write(bytes.len() as u64);
        // SAFETY: as in `put`. The bytes can be read, and the writer leaves their count set.
        unsafe {
            while {
                self.ask(PUT, 0);
                self.frame[frame::LEFT].assume_init() != 0
            } {}
        }
    }
}
