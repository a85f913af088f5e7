// Shuffles, votes, matches and reductions.
#pragma once

#include "turn.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA has chosen these names.

namespace gprint::detail::emulator {

/// Waits until the lanes of `mask` have made a call with this name, and gives this lane's result.
inline uint64_t meet(const char* name, unsigned mask, uint64_t value, uint32_t combine,
                     SourceLine at) {
  const Turn turn;
  return gprint_detail_warp(name, mask, value, combine, at.file, at.line);
}

template <class Ty>
uint64_t bits_of(const Ty& value) {
  static_assert(sizeof(Ty) <= 8, "a warp operation takes a value of at most 8 bytes");
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof(Ty));
  return bits;
}

enum class Shuffle : uint8_t { kIndex, kUp, kDown, kXor };

/// As PTX's `shfl.sync`, which reads five bits of the operand. An xor may reach into an earlier
/// segment, and a lane whose source is out of range keeps its own value.
template <class Ty>
Ty shuffle(const char* name, Shuffle mode, unsigned mask, Ty value, unsigned operand, int width,
           SourceLine at) {
  if (width < 1 || width > warpSize || (width & (width - 1)) != 0) {
    fail("a shuffle's width must be 1, 2, 4, 8, 16 or 32", at);
  }
  const int lane = static_cast<int>(position().lane), by = static_cast<int>(operand % 32);
  const int first = lane & -width, last = first + width - 1;
  const int source = mode == Shuffle::kIndex  ? first + by % width
                     : mode == Shuffle::kUp   ? lane - by
                     : mode == Shuffle::kDown ? lane + by
                                              : lane ^ by;
  const bool is_in_range = mode == Shuffle::kUp ? source >= first : source <= last;
  const auto taken = static_cast<uint32_t>(is_in_range ? source : lane);
  const uint64_t bits = meet(name, mask, bits_of(value), taken, at);
  __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof(Ty));
  return value;
}

}  // namespace gprint::detail::emulator

#define GPRINT_DETAIL_SHUFFLE(name, mode, Operand)                                                \
  template <class Ty>                                                                             \
  Ty name(unsigned mask, Ty value, Operand operand, int width = warpSize, GPRINT_DETAIL_CALLER) { \
    namespace emulator = gprint::detail::emulator;                                                \
    return emulator::shuffle(#name, emulator::Shuffle::mode, mask, value,                         \
                             static_cast<unsigned>(operand), width, at);                          \
  }
GPRINT_DETAIL_SHUFFLE(__shfl_sync, kIndex, int)
GPRINT_DETAIL_SHUFFLE(__shfl_up_sync, kUp, unsigned)
GPRINT_DETAIL_SHUFFLE(__shfl_down_sync, kDown, unsigned)
GPRINT_DETAIL_SHUFFLE(__shfl_xor_sync, kXor, int)
#undef GPRINT_DETAIL_SHUFFLE

#define GPRINT_DETAIL_MEET(name, value, combine) \
  static_cast<unsigned>(                         \
      gprint::detail::emulator::meet(#name, mask, value, gprint::detail::emulator::combine, at))

inline void __syncwarp(unsigned mask = 0xFFFFFFFF, GPRINT_DETAIL_CALLER) {
  gprint::detail::emulator::meet("__syncwarp", mask, 0, gprint::detail::emulator::kOr, at);
}

inline int __all_sync(unsigned mask, int predicate, GPRINT_DETAIL_CALLER) {
  return GPRINT_DETAIL_MEET(__all_sync, predicate != 0, kAnd) != 0;
}

inline int __any_sync(unsigned mask, int predicate, GPRINT_DETAIL_CALLER) {
  return GPRINT_DETAIL_MEET(__any_sync, predicate != 0, kOr) != 0;
}

inline int __uni_sync(unsigned mask, int predicate, GPRINT_DETAIL_CALLER) {
  return GPRINT_DETAIL_MEET(__uni_sync, predicate != 0 ? 1 : 2, kOr) != 3;
}

inline unsigned __ballot_sync(unsigned mask, int predicate, GPRINT_DETAIL_CALLER) {
  const unsigned bit = predicate != 0 ? 1U << gprint::detail::emulator::position().lane : 0;
  return GPRINT_DETAIL_MEET(__ballot_sync, bit, kOr);
}

template <class Ty>
unsigned __match_any_sync(unsigned mask, Ty value, GPRINT_DETAIL_CALLER) {
  return GPRINT_DETAIL_MEET(__match_any_sync, gprint::detail::emulator::bits_of(value), kEqual);
}

template <class Ty>
unsigned __match_all_sync(unsigned mask, Ty value, int* predicate, GPRINT_DETAIL_CALLER) {
  const uint64_t bits = gprint::detail::emulator::bits_of(value);
  const unsigned equal = GPRINT_DETAIL_MEET(__match_all_sync, bits, kEqual);
  const unsigned present = GPRINT_DETAIL_MEET(__match_all_sync, 0, kEqual);
  *predicate = equal == present;
  return equal == present ? present : 0;
}

#define GPRINT_DETAIL_REDUCE(name, combine)                                   \
  inline unsigned name(unsigned mask, unsigned value, GPRINT_DETAIL_CALLER) { \
    return GPRINT_DETAIL_MEET(name, value, combine);                          \
  }
// Flipping the sign bit maps the order of `int` onto that of `unsigned`.
#define GPRINT_DETAIL_REDUCE_SIGNED(name, flip)                                              \
  inline int name(unsigned mask, int value, GPRINT_DETAIL_CALLER) {                          \
    return static_cast<int>(name(mask, static_cast<unsigned>(value) ^ (flip), at) ^ (flip)); \
  }
GPRINT_DETAIL_REDUCE(__reduce_add_sync, kAdd)
GPRINT_DETAIL_REDUCE(__reduce_min_sync, kMin)
GPRINT_DETAIL_REDUCE(__reduce_max_sync, kMax)
GPRINT_DETAIL_REDUCE(__reduce_and_sync, kAnd)
GPRINT_DETAIL_REDUCE(__reduce_or_sync, kOr)
GPRINT_DETAIL_REDUCE(__reduce_xor_sync, kXor)
GPRINT_DETAIL_REDUCE_SIGNED(__reduce_add_sync, 0U)
GPRINT_DETAIL_REDUCE_SIGNED(__reduce_min_sync, 1U << 31)
GPRINT_DETAIL_REDUCE_SIGNED(__reduce_max_sync, 1U << 31)
#undef GPRINT_DETAIL_REDUCE_SIGNED
#undef GPRINT_DETAIL_REDUCE
#undef GPRINT_DETAIL_MEET

inline unsigned __activemask(GPRINT_DETAIL_CALLER) {
  const gprint::detail::emulator::Turn turn;
  return gprint_detail_active_lanes(at.file, at.line);
}

// NOLINTEND(bugprone-reserved-identifier)
