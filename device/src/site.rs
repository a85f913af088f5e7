//! A call site's constants: its place, and a descriptor for each list of argument types.

use core::marker::PhantomData;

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

/// The layout of [`gprint_wire::call::card`].
#[repr(C)]
struct Card<Bytes: ?Sized> {
    place: u64,
    site: u64,
    descriptor: Bytes,
}

/// A card, with its descriptor in an array of `SIZE`. An array's length can't depend on a generic type, so
/// a descriptor takes the smallest of a few sizes that holds it. The others are never referred to.
struct Padded<S, A, const SIZE: usize>(PhantomData<(S, A)>);

impl<S: Site, A: Format, const SIZE: usize> Padded<S, A, SIZE> {
    const FITS: bool = Descriptor::<S, A>::LEN <= SIZE;
    const CARD: &'static Card<[u8; SIZE]> = &{
        let (mut descriptor, mut site) = ([0; SIZE], 0);
        if Self::FITS && (SIZE == 256 || Descriptor::<S, A>::LEN > SIZE / 4) {
            site = S::PLACE.describe(A::TYPE, Descriptor::<S, A>::LEN, &mut descriptor);
        }
        let place = S::PLACE_ID;
        Card {
            place,
            site,
            descriptor,
        }
    };
}

impl<S: Site, A: Format> Descriptor<S, A> {
    const LEN: usize = S::PLACE.descriptor_len(A::TYPE);

    /// The address of the site's card.
    #[inline(always)]
    pub(crate) fn card() -> u64 {
        core::ptr::from_ref(Self::padded()).cast::<u64>() as u64
    }

    #[cfg(not(target_os = "cuda"))]
    pub(crate) fn bytes() -> &'static [u8] {
        &Self::padded().descriptor
    }

    #[inline(always)]
    fn padded() -> &'static Card<[u8]> {
        if Padded::<S, A, 256>::FITS {
            Padded::<S, A, 256>::CARD
        } else if Padded::<S, A, 1024>::FITS {
            Padded::<S, A, 1024>::CARD
        } else if Padded::<S, A, 4096>::FITS {
            Padded::<S, A, 4096>::CARD
        } else if Padded::<S, A, 16384>::FITS {
            Padded::<S, A, 16384>::CARD
        } else {
            Padded::<S, A, MAX_BYTES>::CARD
        }
    }
}
