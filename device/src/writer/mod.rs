//! Turns a call's arguments into batches.
//!
//! Arguments are first encoded into the thread's own registers or stack. So no user code, and no
//! load that could fault, comes between reserving room in the ring and publishing it.

mod batch;
mod header;
mod room;
mod tripwire;

use core::mem::MaybeUninit;

use gprint_wire::batch::{FRAGMENT_WORDS, MORE};
use gprint_wire::descriptor::Kind;
use gprint_wire::types::SLICE_LIMIT;

pub(crate) use batch::Batch;

use crate::format::{Encoder, Words};
use crate::site::{Descriptor, Site};
use crate::{Format, arch};

/// Arguments of a fixed size up to this stay in registers.
const REGISTER_WORDS: usize = 16;

/// Writes one record.
///
/// # Safety
/// [`crate::gate::admits`] has just returned true, which means that a logger is attached.
#[inline(always)]
pub unsafe fn write<S: Site, A: Format>(arguments: &A) {
    let site = Descriptor::<S, A>::announce();
    if let Some(words) = const { register_words(A::TYPE.size()) } {
        let mut held = Registers {
            words: [0; REGISTER_WORDS],
            len: 0,
        };
        Encoder::encode(&mut held, 0, arguments);
        let site_and_words = site | (words as u64) << 48;
        arch::write_together(site_and_words, true, |lanes| {
            let batch = Batch {
                site_and_words,
                lanes,
                fragment: 0,
                more: 0,
            };
            // SAFETY: a logger is attached, and every one of the lanes is making this call.
            unsafe { batch.publish(S::PLACE_ID, &held.words[..words]) }
        });
    } else {
        let slice_limit = const {
            match S::PLACE.kind {
                Kind::Disp | Kind::DispLong | Kind::Fprintf | Kind::Save => usize::MAX,
                _ => SLICE_LIMIT,
            }
        };
        let mut staged = [MaybeUninit::uninit(); FRAGMENT_WORDS];
        let mut fragments = Fragments {
            site,
            place: S::PLACE_ID,
            staged: &mut staged,
            len: 0,
            sent: 0,
            dropped: false,
        };
        Encoder::encode(&mut fragments, slice_limit, arguments);
        fragments.send(0);
    }
}

const fn register_words(size: Option<usize>) -> Option<usize> {
    match size {
        Some(bytes) if bytes <= REGISTER_WORDS * 8 => Some(bytes.div_ceil(8)),
        _ => None,
    }
}

struct Registers {
    words: [u64; REGISTER_WORDS],
    len: usize,
}

impl Words for Registers {
    #[inline(always)]
    fn push(&mut self, word: u64) {
        if let Some(slot) = self.words.get_mut(self.len) {
            *slot = word;
        }
        self.len += 1;
    }
}

/// Sends a record of any size a fragment at a time. Only made while a logger is attached.
struct Fragments<'a> {
    site: u64,
    place: u64,
    /// The first `len` words are set.
    staged: &'a mut [MaybeUninit<u64>; FRAGMENT_WORDS],
    len: usize,
    sent: u32,
    /// The record has been counted as lost, so the rest of it must not be sent.
    dropped: bool,
}

impl Fragments<'_> {
    #[inline(always)]
    fn send(&mut self, more: u32) {
        if !self.dropped {
            // SAFETY: see the type and its `staged` field.
            self.dropped = !unsafe {
                let payload = core::slice::from_raw_parts(self.staged.as_ptr().cast(), self.len);
                send_fragment(self.site, self.place, payload, self.sent, more)
            };
        }
        self.sent = self.sent.wrapping_add(1);
        self.len = 0;
    }
}

impl Words for Fragments<'_> {
    #[inline(always)]
    fn push(&mut self, word: u64) {
        if self.len >= FRAGMENT_WORDS {
            self.send(MORE);
        }
        self.staged[self.len].write(word);
        self.len += 1;
    }
}

/// Lanes share a batch when their fragments have the same site, length and number.
///
/// # Safety
/// A logger is attached.
#[inline(never)]
unsafe fn send_fragment(site: u64, place: u64, payload: &[u64], fragment: u32, more: u32) -> bool {
    let site_and_words = site | (payload.len() as u64) << 48;
    // SAFETY: the caller's promise; every lane of each group is making these calls.
    arch::write_together(site_and_words, more == 0, |lanes| unsafe {
        Batch {
            site_and_words,
            lanes: arch::split(lanes, u64::from(fragment) << 32 | u64::from(more)),
            fragment,
            more,
        }
        .publish(place, payload)
    })
}
