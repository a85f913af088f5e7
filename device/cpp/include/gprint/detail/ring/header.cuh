// A batch's header, written in as few stores as its lanes can: each is a transfer over PCIe.
//
// Lanes may read different times and marks, so a word goes into the checksum in the lane that
// stores it. The words are spelled out: a loop would pick each through a jump table, which adds a
// microsecond to a short launch.
#pragma once

#include "control.cuh"
#include "layout.cuh"

namespace gprint::detail::ring {

/// A bit for each lane of the warp that takes part in a batch.
struct Lanes {
  u32 bits;

  /// How many they are. Counting again each time is cheaper than a register that holds the count.
  GPRINT_DETAIL_INLINE u32 count() const { return arch::count_ones(arch::opaque(bits)); }
  /// This lane's number among them.
  GPRINT_DETAIL_INLINE u32 rank() const { return arch::count_ones(bits & arch::lanes_below()); }
  GPRINT_DETAIL_INLINE bool is_first() const { return (bits & arch::lanes_below()) == 0; }
};

/// What the lanes of a batch have in common.
struct Batch {
  Control control;
  u64 site_and_words;
  u64 place;
  /// Which part of its records the batch holds, from zero, with `MORE` set if another follows.
  u32 fragment;

  /// A number that stands for the site, the length and the ring. Lanes that arrive together share
  /// a batch if theirs are equal. Their rings differ only while the host moves the module.
  GPRINT_DETAIL_INLINE u64 key() const { return site_and_words ^ control.word(0); }
  GPRINT_DETAIL_INLINE u32 words() const { return static_cast<u32>(site_and_words >> 48); }
  GPRINT_DETAIL_INLINE bool ends_record() const { return (fragment & wire::batch::MORE) == 0; }

  /// One of the header's words before the checksum.
  GPRINT_DETAIL_INLINE u64 header_word(u32 index, Lanes lanes, u64 position) const {
    switch (index) {
      case 0:
        return position;
      case 1:
        return site_and_words;
      case 2: {
        const Index thread = arch::thread_index();
        const Index dim = arch::block_dim();
        const u32 warp = (thread.x + dim.x * (thread.y + dim.y * thread.z)) / 32;
        const u32 shape = wire::batch::pack_shape(dim, warp) | (fragment & wire::batch::MORE);
        return lanes.bits | u64{shape} << 32;
      }
      case 3:
        return wire::batch::pack_block(arch::block_index());
      case 4:
        return arch::grid_id() | u64{fragment & ~wire::batch::MORE} << 32;
      case 5:
        return control.setting(wire::control::MARK);
      default:
        return arch::now();
    }
  }
};

/// One lane's part in writing the header of a batch whose room is reserved.
struct HeaderWriter {
  const Batch& batch;
  Lanes lanes;
  u64 position;
  /// Where the batch's room starts: on a cache line, so a header never wraps around the ring.
  u64 address;
  /// The checksum of the words that this lane stores.
  u64 checksum;

  /// Eight lanes or more store a word each, which makes one transfer. With fewer, the first lane
  /// stores four pairs of words. All the batch's lanes call it.
  GPRINT_DETAIL_INLINE void write() {
    // The word that this lane stores after the checksum has been summed.
    u64 last = 0;
    if (is_shared()) {
      const u32 index = own_index();
      last = pick<LAST - 1>(index);
      if (index < LAST) {
        checksum += wire::batch::checksum_term(index, last);
      }
    } else if (lanes.is_first()) {
      take_and_store_pair(0);
      take_and_store_pair(2);
      take_and_store_pair(4);
      last = take(LAST - 1);
    }
    const u64 total = arch::sum(lanes.bits, checksum);
    if (is_shared()) {
      const u32 index = own_index();
      if (index <= LAST) {
        const u64 word = index == LAST ? total : last;
        arch::store(word_at(address, index), word ^ wire::batch::mask(position));
      }
    } else if (lanes.is_first()) {
      store_pair(LAST - 1, last, total);
    }
  }

 private:
  static constexpr u32 LAST = wire::batch::CHECKSUM_WORD;

  GPRINT_DETAIL_INLINE bool is_shared() const { return lanes.count() > LAST; }

  /// This lane's word of a shared header, or a number past them all. The sum ends up in the first
  /// lane, so that one has the checksum.
  GPRINT_DETAIL_INLINE u32 own_index() const { return LAST - lanes.rank(); }

  /// The header's word `index`, if that is at most `HIGHEST`. It takes no branch.
  template <u32 HIGHEST>
  GPRINT_DETAIL_INLINE u64 pick(u32 index) const {
    u64 lower = 0;
    if constexpr (HIGHEST > 0) {
      lower = pick<HIGHEST - 1>(index);
    }
    const u64 word = batch.header_word(HIGHEST, lanes, position);
    return index == HIGHEST ? word : lower;
  }

  /// Gives a word of the header, and adds it to the checksum.
  GPRINT_DETAIL_INLINE u64 take(u32 index) {
    const u64 word = batch.header_word(index, lanes, position);
    // Left free to reorder the sum, the compiler holds every word in registers until the end.
    checksum = arch::opaque_word(checksum + wire::batch::checksum_term(index, word));
    return word;
  }

  GPRINT_DETAIL_INLINE void take_and_store_pair(u32 index) {
    const u64 first = take(index);
    store_pair(index, first, take(index + 1));
  }

  GPRINT_DETAIL_INLINE void store_pair(u32 index, u64 first, u64 second) const {
    const u64 mask = wire::batch::mask(position);
    arch::store_pair(word_at(address, index), first ^ mask, second ^ mask);
  }
};

}  // namespace gprint::detail::ring
