// Turns a call's encoded arguments into batches.
//
// Arguments are first encoded into the thread's own registers or stack. So no user code, and no
// load that could fault, comes between reserving room in the ring and publishing it.
//
// Only the encoding is compiled into the user's code. The rest is in functions that all the calls
// in a kernel share. Their registers come on top of those that the kernel holds across a call, and
// each level of calls adds more. So the writer is one flat function, in two copies: for a record in
// registers, and for one on the stack.
#pragma once

#include "packer.cuh"
#include "publish.cuh"

namespace gprint::detail::ring {

/// The longest record that `write` and `fail` take.
constexpr u32 kHeldWords = 16;

/// Writes a record of up to two words, and needs no stack.
GPRINT_DETAIL_OUTLINE void write_two(u64 site_and_words, u64 place, u64 first, u64 second) {
  const Batch batch{Control::of_module(), site_and_words, place, 0};
  if (batch.control.is_attached()) {
    arch::write_together(batch.key(), true, [&](u32 lanes) {
      return publish(batch, {lanes}, [&](u32 n) { return n == 0 ? first : second; });
    });
  }
}

/// A batch, and after it this lane's words. One pointer then leads to both. They wait on the stack,
/// so that the writer needs no more registers for a long record than for a short one.
template <u32 kWords>
struct Stacked {
  Batch batch;
  u64 words[kWords];
};

/// Writes the batch that starts a `Stacked`, or counts its records as lost and returns false. Lanes
/// share a batch when their fragments have the same site, length and number.
GPRINT_DETAIL_OUTLINE bool send(const void* stacked) {
  arch::keep_in_memory(stacked);
  const Batch& batch = *static_cast<const Batch*>(stacked);
  const auto* words =
      reinterpret_cast<const u64*>(static_cast<const char*>(stacked) + sizeof(Batch));
  return batch.control.is_attached() &&
         arch::write_together(batch.key(), batch.ends_record(), [&](u32 lanes) {
           return publish(batch, {arch::split(lanes, batch.fragment)},
                          [&](u32 n) { return words[n]; });
         });
}

/// A record's words, as an argument that goes by value, and so in registers.
template <u32 kWords>
struct Held {
  u64 words[kWords];

  /// The first `kLen` of `from`, and then zeros.
  template <u32 kLen>
  GPRINT_DETAIL_INLINE static Held of(const u64* from) {
    Held held{};
    for (u32 n = 0; n != kLen; ++n) {
      held.words[n] = from[n];
    }
    return held;
  }
};

/// Puts a record on the stack, and writes it from there. Were this inlined, each call in a kernel
/// would get stack of its own.
template <u32 kWords>
GPRINT_DETAIL_OUTLINE void write_stacked(u64 site_and_words, u64 place, Held<kWords> held) {
  Stacked<kWords> stacked;
  stacked.batch = {Control::of_module(), site_and_words, place, 0};
  for (u32 n = 0; n < kWords; ++n) {
    stacked.words[n] = held.words[n];
  }
  send(&stacked);
}

/// Writes a record of a fixed length, which `admits` has let through.
template <u32 kWords>
GPRINT_DETAIL_INLINE void write(u64 site, u64 place, const u64* words) {
  static_assert(kWords <= kHeldWords);
  const u64 site_and_words = wire::batch::site_and_words(site, kWords);
  if constexpr (kWords <= 2) {
    const auto held = Held<2>::of<kWords>(words);
    write_two(site_and_words, place, held.words[0], held.words[1]);
  } else {
    write_stacked(site_and_words, place, Held<kWords>::template of<kWords>(words));
  }
}

/// A record of any length, which `admits` has let through. It is sent a fragment at a time while it
/// is encoded. Its functions are out of line, so that its state takes no registers meanwhile.
class Fragments {
 public:
  GPRINT_DETAIL_INLINE Fragments(u64 site, u64 place) {
    // All of a record must go to one ring, so the module's handle is read once.
    stacked_.batch = {Control::of_module(), site, place, 0};
  }
  Fragments(const Fragments&) = delete;
  Fragments& operator=(const Fragments&) = delete;

  /// Appends 1 to 8 bytes. The rest of `bits` is zero.
  GPRINT_DETAIL_OUTLINE void put(u64 bits, u32 bytes) {
    if (!packer_.pack(bits, bytes)) {
      return;
    }
    stacked_.words[len_++] = bits;
    if (len_ > kMost) {
      stacked_.batch.fragment |= wire::batch::kMore;
      send_fragment(kMost);
      // The number can't reach `kMore`: the record would have a terabyte.
      ++stacked_.batch.fragment;
      stacked_.words[0] = stacked_.words[kMost];
      len_ = 1;
    }
  }

  GPRINT_DETAIL_INLINE void push(u64 word) { put(word, 8); }

  /// Pads the record to a whole word, and sends the rest of it.
  GPRINT_DETAIL_INLINE void finish() {
    if (packer_.padding() != 0) {
      put(0, packer_.padding());
    }
    stacked_.batch.fragment &= ~wire::batch::kMore;
    send_fragment(len_);
  }

 private:
  static constexpr u32 kMost = wire::batch::kFragmentWords;

  GPRINT_DETAIL_INLINE void send_fragment(u32 len) {
    if (!is_dropped_) {
      Batch& batch = stacked_.batch;
      batch.site_and_words = wire::batch::site_and_words(batch.site_and_words, len);
      is_dropped_ = !send(&stacked_);
    }
  }

  /// It has room for a fragment, and for the word which shows that another follows.
  Stacked<kMost + 1> stacked_;
  Packer packer_;
  /// How many of the words are set.
  u32 len_ = 0;
  /// The record has been counted as lost, so the rest of it must not be sent.
  bool is_dropped_ = false;
};

}  // namespace gprint::detail::ring
