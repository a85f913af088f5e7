// The arithmetic of a batch. Each function is the twin of one in gprint-wire's `batch`, where it is
// explained, and is held to that one's result for a sample.
#pragma once

#include "base.cuh"
#include "constants.cuh"

namespace gprint::detail::wire::batch {

/// A header's word 1: the site's id, and above it how many words each lane has.
GPRINT_DETAIL_INLINE constexpr u64 site_and_words(u64 site, u32 words) {
  return (site & kIdMask) | u64{words} << 48;
}

/// The length of a batch with its padding.
GPRINT_DETAIL_INLINE constexpr u32 batch_words(u32 lanes, u32 words) {
  return (kHeaderWords + lanes * words + (kAlignWords - 1)) & ~(kAlignWords - 1);
}

GPRINT_DETAIL_INLINE constexpr u32 pack_shape(ring::Index block_dim, u32 warp) {
  return (block_dim.x - 1) | (block_dim.y - 1) << 10 | (block_dim.z - 1) << 20 | warp << 26;
}

GPRINT_DETAIL_INLINE constexpr u64 pack_block(ring::Index block) {
  return block.x | u64{block.y | block.z << 16} << 32;
}

/// In the ring, every word of the batch at `position` is xored with this.
GPRINT_DETAIL_INLINE constexpr u64 mask(u64 position) {
  return u64{static_cast<u32>(position) * 0x2C1B3C6DU} << 32;
}

/// What the word at `index` of a batch adds to its checksum.
GPRINT_DETAIL_INLINE constexpr u64 checksum_term(u32 index, u64 word) {
  const u32 step = (index + 1) * 0x9E3779B1U;
  const u32 key = step ^ step >> 15;
  const u32 low = static_cast<u32>(word) ^ key;
  const u32 high = static_cast<u32>(word >> 32) ^ (key << 13 | key >> 19) ^ 0x85EBCA6BU;
  return u64{low} * high + word;
}

static_assert(batch_words(sample::kWarpIndex, sample::kAxisZ) == sample::kBatchWords);
static_assert(pack_shape({sample::kAxisX, sample::kAxisY, sample::kAxisZ}, sample::kWarpIndex) ==
              sample::kShape);
static_assert(pack_block({sample::kAxisX, sample::kAxisY, sample::kAxisZ}) == sample::kPackedBlock);
static_assert(mask(sample::kWord) == sample::kMask);
static_assert(checksum_term(sample::kAxisX, sample::kWord) == sample::kChecksumTerm);

}  // namespace gprint::detail::wire::batch
