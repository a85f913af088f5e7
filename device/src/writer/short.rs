//! Records of up to four words, which a call passes to the writer in registers.
//!
//! Each word goes as two halves, which for the usual 32-bit values leaves nothing to encode.

use gprint_wire::batch::ID_MASK;

use super::batch::{Batch, Lanes};
use super::stacked::Stacked;
use crate::arch::{self, Callee};
use crate::control::Control;
use crate::format::{Held, fixed_words};
use crate::site::{Descriptor, Site};
use crate::unattached::Position;
use crate::{Format, gate};

/// Set beside a place's id if the filters other than the level are still to be applied.
pub(super) const UNFILTERED: u64 = 1 << 63;

pub(super) const fn fits<A: Format>() -> bool {
    matches!(fixed_words(A::TYPE), Some(..=4))
}

/// Sends the record unless `condition` is zero. Its type [`fits`].
#[inline(always)]
pub(super) fn send_if<S: Site, A: Format>(condition: u32, place: u64, arguments: &A) {
    let words = const { fixed_words(A::TYPE) }.unwrap_or(0) as u64;
    let ids = [Descriptor::<S, A>::announce() | words << 48, place];
    let position = Position::of::<S>();
    let [a, b, c, d] = Held::encode(arguments);
    let (low, high) = (|word: u64| word as u32, |word: u64| (word >> 32) as u32);
    #[rustfmt::skip]
    let halves = [low(a), high(a), low(b), high(b), low(c), high(c), low(d), high(d)];
    if const { matches!(fixed_words(A::TYPE), Some(..=2)) } {
        arch::call_if::<TwoWords>(condition, ids, position, halves);
    } else {
        arch::call_if::<FourWords>(condition, ids, position, halves);
    }
}

#[inline(always)]
fn word(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

/// The record's batch, if a logger is attached and the filters let the record through.
#[inline(always)]
fn admitted(site_and_words: u64, place: u64, position: Position) -> Option<Batch> {
    let is_unfiltered = place & UNFILTERED != 0 && gate::has_filters();
    let place = place & ID_MASK;
    if is_unfiltered && !gate::passes_filters(place, position) {
        return None;
    }
    Some(Batch {
        control: Control::attached()?,
        site_and_words,
        place,
        fragment: 0,
    })
}

/// Writes up to two words, and needs no stack.
struct TwoWords;

#[rustfmt::skip]
impl Callee for TwoWords {
    #[cold]
    #[inline(never)]
    extern "C-unwind" fn call(
        site_and_words: u64, place: u64, position: Position,
        a: u32, b: u32, c: u32, d: u32, _: u32, _: u32, _: u32, _: u32,
    ) {
        if let Some(batch) = admitted(site_and_words, place, position) {
            let payload = |column| if column == 0 { word(a, b) } else { word(c, d) };
            arch::write_together(batch.key(), true, #[inline(always)] |lanes| {
                // SAFETY: every one of the lanes is making this call.
                unsafe { batch.publish::<2>(Lanes(lanes), payload) }
            });
        }
    }
}

/// Puts up to four words on the stack, and writes them from there.
struct FourWords;

#[rustfmt::skip]
impl Callee for FourWords {
    #[cold]
    #[inline(never)]
    extern "C-unwind" fn call(
        site_and_words: u64, place: u64, position: Position,
        a: u32, b: u32, c: u32, d: u32, e: u32, f: u32, g: u32, h: u32,
    ) {
        if let Some(batch) = admitted(site_and_words, place, position) {
            let words = [word(a, b), word(c, d), word(e, f), word(g, h)];
            Stacked::send_whole(batch, words, (site_and_words >> 48) as usize);
        }
    }
}
