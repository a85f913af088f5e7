// A batch's header, written in as few stores as its lanes can: each is a transfer over PCIe.
//
// Lanes may read different times and marks, so a word goes into the checksum in the lane that
// stores it.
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

/// A header is written as four pairs of words. The last word is the checksum.
struct Pair {
  u64 first, second;
};
constexpr u32 kLastPair = wire::batch::kChecksumWord / 2;
static_assert(wire::batch::kHeaderWords == 8 && wire::batch::kChecksumWord == 7);

/// What the lanes of a batch have in common.
struct Batch {
  Control control;
  u64 site_and_words;
  u64 place;
  /// Which part of its records the batch holds, from zero, with `kMore` set if another follows.
  u32 fragment;

  /// A number that stands for the site, the length and the ring. Lanes that arrive together share
  /// a batch if theirs are equal. Their rings differ only while the host moves the module.
  GPRINT_DETAIL_INLINE u64 key() const { return site_and_words ^ control.word(0); }
  GPRINT_DETAIL_INLINE u32 words() const { return static_cast<u32>(site_and_words >> 48); }
  GPRINT_DETAIL_INLINE bool ends_record() const { return (fragment & wire::batch::kMore) == 0; }

  /// The header's pair `n`, without the checksum.
  GPRINT_DETAIL_INLINE Pair header_pair(u32 n, Lanes lanes, u64 position) const {
    if (n == 0) {
      return {position, site_and_words};
    }
    if (n == 1) {
      const Index thread = arch::thread_index();
      const Index dim = arch::block_dim();
      const u32 warp = (thread.x + dim.x * (thread.y + dim.y * thread.z)) / 32;
      const u32 shape = wire::batch::pack_shape(dim, warp) | (fragment & wire::batch::kMore);
      return {lanes.bits | u64{shape} << 32, wire::batch::pack_block(arch::block_index())};
    }
    if (n == 2) {
      return {arch::grid_id() | u64{fragment & ~wire::batch::kMore} << 32,
              control.setting(wire::control::kMark)};
    }
    return {arch::now(), 0};
  }
};

/// Writes the header of the batch at `position`, whose room starts at `address()`. All of `lanes`
/// call it, each with the checksum of the payload that it has stored.
///
/// Four lanes or more store a pair each, which makes one transfer. With fewer, the first lane
/// stores them all.
template <class Address>
GPRINT_DETAIL_INLINE void write_header(const Batch& batch, Lanes lanes, u64 position, u64 checksum,
                                       const Address& address) {
  const auto store = [&](u32 n, u64 first, u64 second) {
    const u64 mask = wire::batch::mask(position);
    arch::store_pair(word_at(address(), 2 * n), first ^ mask, second ^ mask);
  };
  // This lane's pair, or a number past them all. The sum ends up in the first lane, so that one
  // has the last pair.
  u32 n = lanes.count() > kLastPair ? kLastPair - lanes.rank() : 0 - lanes.rank();
  Pair pair{};
  GPRINT_DETAIL_ROLLED
  for (; n <= kLastPair; n = arch::opaque(n + 1)) {
    pair = batch.header_pair(n, lanes, position);
    checksum += wire::batch::checksum_term(2 * n, pair.first);
    if (n == kLastPair) {
      break;
    }
    checksum += wire::batch::checksum_term(2 * n + 1, pair.second);
    if (lanes.count() > kLastPair) {
      break;
    }
    store(n, pair.first, pair.second);
  }
  const u64 total = arch::sum(lanes.bits, checksum);
  if (n <= kLastPair) {
    store(n, pair.first, n == kLastPair ? total : pair.second);
  }
}

}  // namespace gprint::detail::ring
