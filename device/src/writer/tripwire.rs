//! Tells the host when a batch lies further on than the host means to search.
//!
//! At a sync the host must know that no finished batch lies behind another stream's unfinished one.
//! Copying the cursor for that takes longer than a short launch. So it names a position a little way
//! ahead, the wire, and searches only up to there unless a writer says that it has gone past.

use gprint_wire::ring::{control, mailbox};

use super::control::{Control, Shape};
use crate::arch;

/// Trips the wire if `position` is at or past it, as every void position is.
///
/// With a mapped ring, the caller has fenced since it reserved `position`. The host writes the wire and then reads the
/// cursor; we add to the cursor and then read the wire. With a sequentially consistent fence between
/// each pair, either the host sees the reservation or we see the wire.
///
/// With a ring in device memory the wire only tells the host that something was logged, should the
/// context die. It is enough then to see a wire that was laid before this launch.
#[inline(always)]
pub(super) fn pass(control: Control, shape: Shape, position: u64) {
    if !shape.is_mapped() && control.setting::<{ control::TRIPWIRE }>() == 0 {
        return;
    }
    // SAFETY: the words are within the control block and the mailbox.
    unsafe {
        // Acquire: if the wire is gone, the store of the writer that removed it is with the host.
        // If it is there, our store follows the host's clearing of that word.
        let wire = arch::load_acquire(control.word(control::TRIPWIRE));
        if wire != 0 && wire <= position {
            arch::store(control.mailbox_word(mailbox::TRIPPED), wire);
            arch::fence();
            // A wire that the host has laid since is a higher one, and must stay.
            arch::compare_exchange(control.word(control::TRIPWIRE), wire, 0);
        }
    }
}
