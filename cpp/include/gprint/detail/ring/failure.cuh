// Failed asserts. They bypass the ring and its filters: the first few failing threads each get a
// slot of host memory, and every failing thread waits for those reports before it traps.
#pragma once

#include "header.cuh"
#include "packer.cuh"
#include "writer.cuh"

namespace gprint::detail::ring {

/// Waits for the threads that are still writing their reports.
GPRINT_DETAIL_INLINE void wait_for_reports() {
  // The bound covers a reporter that never finishes, as when one of its conversions hangs.
  constexpr u32 kMaxPauses = 1U << 20;
  const Control control = Control::of_module();
  for (u32 pauses = 0; control.is_attached() && pauses < kMaxPauses; ++pauses) {
    // The acquire pairs with the fence in `Failure::seal`.
    const u64 done = arch::load_acquire(control.word(wire::control::kFailuresDone));
    const u64 begun = arch::load(control.word(wire::control::kFailuresBegun));
    if (done >= begun || done >= wire::mailbox::kFailureSlots) {
      break;
    }
    arch::pause();
  }
}

/// Does that, and then traps, which stops all threads.
[[noreturn]] GPRINT_DETAIL_OUTLINE void trap_after_reports() {
  wait_for_reports();
  arch::trap();
}

/// A failing thread's report, which it writes into a slot of the mailbox as a batch of one lane.
class Failure {
 public:
  /// Takes the next slot, if there is one. The ticket guards no memory, so it is relaxed.
  GPRINT_DETAIL_INLINE explicit Failure(u64 site) : control_(Control::of_module()), site_(site) {
    if (!control_.is_attached()) {
      return;
    }
    const u64 ticket = arch::fetch_add(control_.word(wire::control::kFailuresBegun), 1);
    if (ticket < wire::mailbox::kFailureSlots) {
      const u32 offset = static_cast<u32>(ticket) * wire::mailbox::kFailureWords;
      slot_ = control_.mailbox_word(wire::mailbox::kFailures + offset);
    }
  }

  /// False if no logger is attached, or other threads have taken all the slots.
  GPRINT_DETAIL_INLINE bool is_wanted() const { return slot_ != 0; }

  /// Appends 1 to 8 bytes. The rest of `bits` is zero. What doesn't fit the slot is dropped, and
  /// the host then reports the failure without its values.
  GPRINT_DETAIL_INLINE void put(u64 bits, u32 bytes) {
    if (is_wanted() && packer_.pack(bits, bytes) && len_ < wire::mailbox::kFailureWords) {
      set(len_++, bits);
    }
  }

  GPRINT_DETAIL_INLINE void push(u64 word) { put(word, 8); }

  /// Hands the report to the host.
  GPRINT_DETAIL_INLINE void hand_over() {
    if (is_wanted()) {
      if (packer_.padding() != 0) {
        put(0, packer_.padding());
      }
      seal();
    }
  }

  /// Does that, and ends the launch.
  [[noreturn]] GPRINT_DETAIL_INLINE void finish() {
    hand_over();
    trap_after_reports();
  }

 private:
  static constexpr u64 kPosition = 1;

  GPRINT_DETAIL_INLINE void set(u32 index, u64 word) {
    arch::store(word_at(slot_, index), word ^ wire::batch::mask(kPosition));
    checksum_ += wire::batch::checksum_term(index, word);
  }

  /// Writes the header, and counts the report as done.
  GPRINT_DETAIL_INLINE void seal() {
    const u32 words = len_ - wire::batch::kHeaderWords;
    const Batch batch{control_, wire::batch::site_and_words(site_, words), 0, 0};
    const Lanes own_lane{arch::lanes_below() + 1};
    GPRINT_DETAIL_ROLLED
    for (u32 n = 0; n <= kLastPair; ++n) {
      const Pair pair = batch.header_pair(n, own_lane, kPosition);
      set(2 * n, pair.first);
      set(2 * n + 1, n == kLastPair ? checksum_ : pair.second);
    }
    // The report must be with the host before another thread learns that it may trap.
    arch::fence();
    arch::fetch_add(control_.word(wire::control::kFailuresDone), 1);
  }

  Control control_;
  u64 site_;
  u64 slot_ = 0;
  u64 checksum_ = 0;
  u32 len_ = wire::batch::kHeaderWords;
  Packer packer_;
};

/// Reports the first `len` words. They go by value, so that an assert needs no stack.
template <u32 kWords>
[[noreturn]] GPRINT_DETAIL_OUTLINE void fail_held(u64 site, u32 len, Held<kWords> held) {
  Failure failure(site);
  for (u32 n = 0; n < kWords; ++n) {
    if (n < len) {
      failure.push(held.words[n]);
    }
  }
  failure.finish();
}

/// Reports a failure whose record has a fixed length, and ends the launch. Short records share one
/// copy of the code.
template <u32 kWords>
[[noreturn]] GPRINT_DETAIL_INLINE void fail(u64 site, const u64* words) {
  static_assert(kWords <= kHeldWords);
  fail_held(site, kWords, Held<(kWords <= 4 ? 4 : kWords)>::template of<kWords>(words));
}

}  // namespace gprint::detail::ring
