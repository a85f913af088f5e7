//! Hands a site's descriptor to the host, before the site's first batch. So the host can read the
//! records of any module, also after a crash.
//!
//! One writer at a time appends a descriptor in the mailbox, fences, and only then enters the site in the
//! table. Another's batch follows its load of that entry, as it depends on what that gave. So the host has
//! the descriptor before any of the site's batches.

use gprint_wire::call::card;
use gprint_wire::ring::{control, mailbox};

use super::frame::{Frame, SPARE};
use crate::arch;

/// How often a writer asks for its turn, which only a stray store could keep from coming.
const MAX_TRIES: u32 = 1 << 20;

#[inline(always)]
pub(super) fn make_known(frame: Frame) {
    let described = || frame.control().word(control::DESCRIBED);
    // SAFETY: the words are within the control block.
    unsafe {
        if free_entry(frame).is_none() {
            return;
        }
        // The first try is outside the loop, since a loop that waits splits the warp.
        let (mut before, mut tries) = (arch::fetch_or(described(), control::DESCRIBING), 0);
        while before & control::DESCRIBING != 0 {
            arch::pause();
            // It empties the cache, so that the search sees what the last turn has entered.
            arch::load_acquire(described());
            if free_entry(frame).is_none() || tries == MAX_TRIES {
                return;
            }
            before = arch::fetch_or(described(), control::DESCRIBING);
            tries = arch::opaque(tries + 1);
        }
        // With the last fence below, it shows us all that earlier turns have written.
        arch::fence();
        let mut used = (before >> 1) as u32;
        if let Some(entry) = free_entry(frame)
            && used + descriptor_words(frame) <= mailbox::DESCRIPTOR_WORDS as u32
        {
            frame.set::<SPARE>(frame.control().word(entry));
            used = append(frame, used);
            arch::store(frame.get::<SPARE>(), frame.site());
        }
        arch::fence();
        arch::store(described(), u64::from(used) << 1);
    }
}

/// The word of the control block in which to enter the site, unless it is in the table.
#[inline(always)]
fn free_entry(frame: Frame) -> Option<usize> {
    let site = frame.site();
    let mut slot = site as u32;
    loop {
        let entry = control::SITES + (arch::opaque(slot) % control::SITE_SLOTS as u32) as usize;
        // SAFETY: the word is within the table. That is never full, so the loop ends.
        let found = unsafe { arch::load_cached(frame.control().word(entry)) };
        if (found == 0) | (found == site) {
            return (found == 0).then_some(entry);
        }
        slot = slot.wrapping_add(1);
    }
}

#[inline(always)]
fn descriptor_words(frame: Frame) -> u32 {
    // A descriptor's length is in its bytes 10 to 13.
    ((frame.card_word(card::DESCRIPTOR as u32 + 1) >> 16) as u32 + 7) >> 3
}

/// Hands the host the descriptor, behind the `used` words of the others, and gives their new number.
///
/// # Safety
/// It fits.
#[inline(always)]
unsafe fn append(frame: Frame, used: u32) -> u32 {
    let store = |index: u32, word| {
        // SAFETY: the caller's promise.
        unsafe { arch::store(frame.control().mailbox_word(index as usize), word) };
    };
    let mut left = descriptor_words(frame);
    while left != 0 {
        left = arch::opaque(left - 1);
        let word = frame.card_word(card::DESCRIPTOR as u32 + left);
        store(mailbox::DESCRIPTORS as u32 + used + left, word);
    }
    // It pairs with the host's acquire of the count.
    arch::fence();
    let used = used + descriptor_words(frame);
    store(mailbox::DESCRIBED as u32, used.into());
    arch::fence();
    used
}
