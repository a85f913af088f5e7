// Tells the host when a batch lies further on than the host means to search at a sync.
#pragma once

#include "control.cuh"

namespace gprint::detail::ring {

/// Trips the wire if `position` is at or past it, as every void position is.
///
/// With a mapped ring, the caller has fenced since it reserved `position`. The host writes the wire
/// and then reads the cursor; we add to the cursor and then read the wire. With a sequentially
/// consistent fence between each pair, either the host sees the reservation or we see the wire.
///
/// With a ring in device memory the wire only tells the host that something was logged, should the
/// context die. It is enough then to see a wire that was laid before this launch.
GPRINT_DETAIL_INLINE void pass_tripwire(Control control, Shape shape, u64 position) {
  if (!shape.is_mapped() && control.setting(wire::control::kTripwire) == 0) {
    return;
  }
  // Acquire: if the wire is gone, the store of the writer that removed it is with the host. If it
  // is there, our store follows the host's clearing of that word.
  const u64 laid = arch::load_acquire(control.word(wire::control::kTripwire));
  if (laid != 0 && laid <= position) {
    arch::store(control.mailbox_word(wire::mailbox::kTripped), laid);
    // It makes the removal below the release that the acquire above pairs with.
    arch::fence();
    // A wire that the host has laid since is a higher one, and must stay.
    arch::compare_exchange(control.word(wire::control::kTripwire), laid, 0);
  }
}

}  // namespace gprint::detail::ring
