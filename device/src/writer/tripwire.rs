//! Tells the host when a batch lies further on than it looks.
//!
//! At a sync the host must know that no finished batch lies behind another stream's unfinished one.
//! Copying the cursor for that takes longer than a short launch. So it lays a wire a little way
//! ahead, and searches only up to there unless a writer has tripped it.

use gprint_wire::ring::{control, mailbox};

use crate::arch;
use crate::gate::{control_word, mailbox_word};

/// Trips the wire if `position` is at or past it, as every void position is.
///
/// # Safety
/// A logger is attached.
#[inline(always)]
pub(super) unsafe fn pass(position: u64) {
    // SAFETY: the words are within the control block and the mailbox. The host lays the wire and
    // then reads the cursor, and this load waits for a branch on the cursor's old value. So either
    // the host sees the reservation, or we see the wire.
    unsafe {
        let wire = arch::load(control_word(control::TRIPWIRE));
        if wire != 0 && wire <= position {
            arch::store(mailbox_word(mailbox::TRIPPED), 1);
            // A writer that finds no wire relies on that store being with the host.
            arch::fence();
            // A wire that the host has laid since is a higher one, and must stay.
            arch::compare_exchange(control_word(control::TRIPWIRE), wire, 0);
        }
    }
}
