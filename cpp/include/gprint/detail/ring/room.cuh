// Reserving room in the ring, waiting for it, and giving up.
//
// A reservation may be written if and only if it ends at or below the bound. Reservations leave no
// position out, so the bound lies within exactly one waiting writer's. That writer, the head, polls
// the host and moves the bound; the others watch the bound, in device memory. If the head gives up
// it closes the ring. The bound then stands still, so the dropped reservations are one range, from
// the head's to the cursor as it was at closing.
//
// A batch's stores must follow the host's last read of the words that they replace. The host
// releases the tail after that read, the head acquires the tail and releases the bound, and every
// writer acquires the bound.
#pragma once

#include "control.cuh"
#include "gate.cuh"

namespace gprint::detail::ring::room {

/// Whether `reserve` gave no room.
GPRINT_DETAIL_INLINE bool is_void(u64 position) {
  return (position & wire::control::kCursorClosed) != 0;
}

/// Whether `len` words at `start` may be written. One comparison rejects an end past the bound, a
/// void reservation, and one from before the ring reopened (a whole ring or more behind the bound).
GPRINT_DETAIL_INLINE bool fits(u64 start, u32 len, u64 bound, u32 ring_mask) {
  return bound - start - len <= ring_mask;
}

/// How long the head has waited since the host's heartbeat last changed.
class Patience {
 public:
  /// Counts one poll. The heartbeat guards no memory, so its load is relaxed.
  GPRINT_DETAIL_INLINE bool is_spent(Control control) {
    const auto heartbeat =
        static_cast<u32>(arch::load(control.mailbox_word(wire::mailbox::kHeartbeat)));
    if (heartbeat != heartbeat_) {
      heartbeat_ = heartbeat;
      nanoseconds_ = 0;
    }
    const auto clock = static_cast<u32>(arch::now());
    const u32 passed = clock == clock_ ? kStillPoll : clock - clock_;
    nanoseconds_ += passed < kLongestPoll ? passed : kLongestPoll;
    clock_ = clock;
    return nanoseconds_ >= control.setting(wire::control::kPatience);
  }

 private:
  /// What a poll counts for if the clock has not moved: the length of its pause. So the wait ends
  /// on a GPU whose clock stands still.
  static constexpr u32 kStillPoll = 1'000;
  /// The most that a poll counts for, so that a stop in a debugger spends next to nothing.
  static constexpr u32 kLongestPoll = 1'000'000;

  u64 nanoseconds_ = 0;
  /// The low halves of the heartbeat and the clock, at the last poll.
  u32 heartbeat_ = 0;
  u32 clock_ = 0;
};

/// Drops the head's reservation, which begins at `start`, and all later ones until the host reopens
/// the ring.
GPRINT_DETAIL_INLINE void close(Control control, u64 start) {
  arch::fetch_or(control.word(wire::control::kBound), wire::control::kBoundClosed);
  arch::store(control.mailbox_word(wire::mailbox::kDroppedStart), start);
  // Once the host sees the range's end it may read the start and reopen the ring.
  arch::fence();
  const u64 end =
      arch::fetch_or(control.word(wire::control::kCursor), wire::control::kCursorClosed);
  arch::store(control.mailbox_word(wire::mailbox::kDroppedEnd), end);
  // The run is with the host before a fault can follow.
  arch::fence();
}

/// Waits until the bound has passed the caller's reservation or is closed, and says whether the
/// reservation may be written.
GPRINT_DETAIL_INLINE bool wait(Control control, u64 start, u32 len) {
  // The host reopens the bound and then the cursor. Having seen the new cursor, we must see the
  // new bound.
  arch::fence();
  Patience patience;
  for (;;) {
    const u64 bound = arch::load_acquire(control.word(wire::control::kBound));
    const auto room = static_cast<long long>(bound - start);
    if ((bound & wire::control::kBoundClosed) != 0 || room >= len) {
      return fits(start, len, bound, control.shape().mask());
    }
    // The head pauses too: the batch that the host awaits may be its own warp's.
    arch::pause();
    if (room < 0) {
      continue;
    }
    const u64 tail = arch::load(control.mailbox_word(wire::mailbox::kTail));
    const u64 freed = tail + control.shape().mask() + 1;
    if (freed > bound) {
      // It makes the load above an acquire, and the store below a release.
      arch::fence();
      arch::store(control.word(wire::control::kBound), freed);
    } else if (tail == wire::mailbox::kTailGone || patience.is_spent(control)) {
      close(control, start);
      return false;
    }
  }
}

/// The position of `len` words that the caller may write, or a void one.
GPRINT_DETAIL_INLINE u64 reserve(Control control, u32 len) {
  const Shape shape = control.shape();
  // A stale bound only sends us to `wait`. The acquire comes second so that both are under way at
  // once.
  const u64 start = arch::fetch_add(control.word(wire::control::kCursor), len);
  const u64 bound = arch::load_acquire(control.word(wire::control::kBound));
  const bool is_settled = fits(start, len, bound, shape.mask()) || shape.keeps_last() ||
                          is_void(start) || wait(control, start, len);
  return is_settled ? start : wire::control::kCursorClosed;
}

/// Adds to one of the place's counters, `kDropped` or `kWritten`. They guard no memory.
GPRINT_DETAIL_INLINE void count(Control control, u64 place, u32 counter, u32 records) {
  const u32 index =
      place_index(place_entry(control, place)) * wire::control::kPlaceCounters + counter;
  const u64 before = arch::fetch_add(control.word(wire::control::kCounters + index), records);
  const u64 after = before + records;
  // The host's copy is a lower bound for after a fault: refresh it at each power of two.
  if ((before ^ after) > before) {
    arch::store(control.mailbox_word(wire::mailbox::kCounters + index), after);
  }
}

}  // namespace gprint::detail::ring::room
