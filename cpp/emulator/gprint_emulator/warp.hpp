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

template <class T>
uint64_t bits_of(const T& value) {
  static_assert(sizeof(T) <= 8, "a warp operation takes a value of at most 8 bytes");
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof(T));
  return bits;
}

enum class Shuffle : uint8_t { INDEX, UP, DOWN, XOR };

/// As PTX's `shfl.sync`, which reads five bits of the operand. An xor may reach into an earlier
/// segment, and a lane whose source is out of range keeps its own value.
template <class T>
T shuffle(const char* name, Shuffle mode, unsigned mask, T value, unsigned operand, int width,
          SourceLine at) {
  if (width < 1 || width > warpSize || (width & (width - 1)) != 0) {
    fail("a shuffle's width must be 1, 2, 4, 8, 16 or 32", at);
  }
  const int lane = static_cast<int>(position().lane), by = static_cast<int>(operand % 32);
  const int first = lane & -width, last = first + width - 1;
  const int source = mode == Shuffle::INDEX  ? first + by % width
                     : mode == Shuffle::UP   ? lane - by
                     : mode == Shuffle::DOWN ? lane + by
                                             : lane ^ by;
  const bool is_in_range = mode == Shuffle::UP ? source >= first : source <= last;
  const auto taken = static_cast<uint32_t>(is_in_range ? source : lane);
  const uint64_t bits = meet(name, mask, bits_of(value), taken, at);
  __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof(T));
  return value;
}

}  // namespace gprint::detail::emulator

#define GPRINT_DETAIL_SHUFFLE(name, mode, Operand)                                              \
  template <class T>                                                                            \
  T name(unsigned mask, T value, Operand operand, int width = warpSize, GPRINT_DETAIL_CALLER) { \
    namespace emulator = gprint::detail::emulator;                                              \
    return emulator::shuffle(#name, emulator::Shuffle::mode, mask, value,                       \
                             static_cast<unsigned>(operand), width, at);                        \
  }
GPRINT_DETAIL_SHUFFLE(__shfl_sync, INDEX, int)
GPRINT_DETAIL_SHUFFLE(__shfl_up_sync, UP, unsigned)
GPRINT_DETAIL_SHUFFLE(__shfl_down_sync, DOWN, unsigned)
GPRINT_DETAIL_SHUFFLE(__shfl_xor_sync, XOR, int)
#undef GPRINT_DETAIL_SHUFFLE

#define GPRINT_DETAIL_MEET(name, value, combine) \
  static_cast<unsigned>(                         \
      gprint::detail::emulator::meet(#name, mask, value, gprint::detail::emulator::combine, at))

inline void __syncwarp(unsigned mask = 0xFFFFFFFF, GPRINT_DETAIL_CALLER) {
  gprint::detail::emulator::meet("__syncwarp", mask, 0, gprint::detail::emulator::OR, at);
}

inline int __all_sync(unsigned mask, int predicate, GPRINT_DETAIL_CALLER) {
  return GPRINT_DETAIL_MEET(__all_sync, predicate != 0, AND) != 0;
}

inline int __any_sync(unsigned mask, int predicate, GPRINT_DETAIL_CALLER) {
  return GPRINT_DETAIL_MEET(__any_sync, predicate != 0, OR) != 0;
}

inline int __uni_sync(unsigned mask, int predicate, GPRINT_DETAIL_CALLER) {
  return GPRINT_DETAIL_MEET(__uni_sync, predicate != 0 ? 1 : 2, OR) != 3;
}

inline unsigned __ballot_sync(unsigned mask, int predicate, GPRINT_DETAIL_CALLER) {
  const unsigned bit = predicate != 0 ? 1U << gprint::detail::emulator::position().lane : 0;
  return GPRINT_DETAIL_MEET(__ballot_sync, bit, OR);
}

template <class T>
unsigned __match_any_sync(unsigned mask, T value, GPRINT_DETAIL_CALLER) {
  return GPRINT_DETAIL_MEET(__match_any_sync, gprint::detail::emulator::bits_of(value), EQUAL);
}

template <class T>
unsigned __match_all_sync(unsigned mask, T value, int* predicate, GPRINT_DETAIL_CALLER) {
  const uint64_t bits = gprint::detail::emulator::bits_of(value);
  const unsigned equal = GPRINT_DETAIL_MEET(__match_all_sync, bits, EQUAL);
  const unsigned present = GPRINT_DETAIL_MEET(__match_all_sync, 0, EQUAL);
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
GPRINT_DETAIL_REDUCE(__reduce_add_sync, ADD)
GPRINT_DETAIL_REDUCE(__reduce_min_sync, MIN)
GPRINT_DETAIL_REDUCE(__reduce_max_sync, MAX)
GPRINT_DETAIL_REDUCE(__reduce_and_sync, AND)
GPRINT_DETAIL_REDUCE(__reduce_or_sync, OR)
GPRINT_DETAIL_REDUCE(__reduce_xor_sync, XOR)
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
