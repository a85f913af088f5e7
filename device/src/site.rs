//! A call site's constants: its place, and a descriptor for each list of argument types.

use core::marker::PhantomData;

use gprint_wire::call::card;
use gprint_wire::descriptor::{MAX_BYTES, Place};

use crate::Format;

/// A log call in the source. Each macro call defines a type that implements it.
pub trait Site {
    const PLACE: &'static Place;
    /// Its `file:line`, and a NUL.
    const POSITION: &'static str;
    const PLACE_ID: u64 = Self::PLACE.id();
    #[allow(clippy::absurd_extreme_comparisons, reason = "features set MAX_LEVEL")]
    const COMPILED_IN: bool = !OFF && Self::PLACE.level <= MAX_LEVEL;
}

const RELEASE: bool = !cfg!(debug_assertions);
const OFF: bool = cfg!(feature = "off") || RELEASE && cfg!(feature = "release_off");

/// The most verbose level that is compiled in. As in `log`, the strictest feature wins, and in a
/// release build any `release_` feature overrides the others.
const MAX_LEVEL: u8 = match () {
    _ if RELEASE && cfg!(feature = "release_max_level_off") => 0,
    _ if RELEASE && cfg!(feature = "release_max_level_error") => 1,
    _ if RELEASE && cfg!(feature = "release_max_level_warn") => 2,
    _ if RELEASE && cfg!(feature = "release_max_level_info") => 3,
    _ if RELEASE && cfg!(feature = "release_max_level_debug") => 4,
    _ if RELEASE && cfg!(feature = "release_max_level_trace") => 5,
    _ if cfg!(feature = "max_level_off") => 0,
    _ if cfg!(feature = "max_level_error") => 1,
    _ if cfg!(feature = "max_level_warn") => 2,
    _ if cfg!(feature = "max_level_info") => 3,
    _ if cfg!(feature = "max_level_debug") => 4,
    _ => 5,
};

/// A bit for each level whose calls are compiled in.
pub const COMPILED_LEVELS: u32 = if OFF { 0 } else { (2 << MAX_LEVEL) - 1 };

/// What tells the host how to print the records of the call `S` with arguments of type `A`.
pub(crate) struct Descriptor<S, A>(PhantomData<(S, A)>);

/// A [`card`], in an array of `WORDS`. An array's length can't depend on a generic type, so a card takes the
/// smallest of a few lengths that holds it. The others are never referred to.
///
/// It is no struct, since cuda-oxide would build that on the stack at each call.
struct Padded<S, A, const WORDS: usize>(PhantomData<(S, A)>);

impl<S: Site, A: Format, const WORDS: usize> Padded<S, A, WORDS> {
    const ROOM: usize = 8 * (WORDS - card::DESCRIPTOR);
    const FITS: bool = Descriptor::<S, A>::LEN <= Self::ROOM;
    const CARD: &'static [u64; WORDS] = &{
        let mut words = [0; WORDS];
        if Self::FITS && (Self::ROOM == 256 || Descriptor::<S, A>::LEN > Self::ROOM / 4) {
            // SAFETY: those are the bytes of the array from that word on, and any value suits them.
            let room = unsafe {
                let start = words.as_mut_ptr().add(card::DESCRIPTOR);
                core::slice::from_raw_parts_mut(start.cast(), Self::ROOM)
            };
            words[card::SITE] = S::PLACE.describe(A::TYPE, Descriptor::<S, A>::LEN, room);
        }
        words[card::PLACE] = S::PLACE_ID;
        words
    };
}

/// The words of a card with this much room for its descriptor.
const fn words(bytes: usize) -> usize {
    card::DESCRIPTOR + bytes.div_ceil(8)
}

impl<S: Site, A: Format> Descriptor<S, A> {
    const LEN: usize = S::PLACE.descriptor_len(A::TYPE);

    /// The address of the site's card.
    #[inline(always)]
    pub(crate) fn card() -> u64 {
        Self::padded().as_ptr() as u64
    }

    #[cfg(not(target_os = "cuda"))]
    pub(crate) fn bytes() -> &'static [u8] {
        bytemuck::cast_slice(&Self::padded()[card::DESCRIPTOR..])
    }

    #[inline(always)]
    fn padded() -> &'static [u64] {
        if Padded::<S, A, { words(256) }>::FITS {
            Padded::<S, A, { words(256) }>::CARD
        } else if Padded::<S, A, { words(1024) }>::FITS {
            Padded::<S, A, { words(1024) }>::CARD
        } else if Padded::<S, A, { words(4096) }>::FITS {
            Padded::<S, A, { words(4096) }>::CARD
        } else if Padded::<S, A, { words(16384) }>::FITS {
            Padded::<S, A, { words(16384) }>::CARD
        } else {
            Padded::<S, A, { words(MAX_BYTES) }>::CARD
        }
    }
}
