// Atomic operations, in which every scope is the whole system. After each, other threads may run,
// so a thread can spin on one. They are templates, so that a program's own overloads come first.
#pragma once

#include <type_traits>

#include "turn.hpp"

namespace gprint::detail::emulator {

/// `Ty`, in a parameter from which it is not deduced.
template <class Ty>
using Same = std::enable_if_t<true, Ty>;

/// Replaces the word by what `change` makes of it, and gives the old value.
template <class Ty, class Change>
GPRINT_DETAIL_UNCHECKED Ty update(Ty* word, const Change& change, Atomic kind, SourceLine at) {
  if (gprint_detail_watch != nullptr) {
    const Turn turn;
    gprint_detail_atomic(word, sizeof(Ty), kind, at.file, at.line);
  }
  Ty old, changed;
  __atomic_load(word, &old, __ATOMIC_SEQ_CST);
  do {
    changed = change(old);
  } while (
      !__atomic_compare_exchange(word, &old, &changed, true, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a NaN that stays is no change.
  give_way(__builtin_memcmp(&old, &changed, sizeof(Ty)) == 0, at);
  return old;
}

/// The sum, which wraps if it is of integers.
template <class Ty>
Ty wrapping_sum(Ty a, Ty b) {
  if constexpr (std::is_integral_v<Ty>) {
    __builtin_add_overflow(a, b, &a);
    return a;
  } else {
    return a + b;
  }
}

template <class Ty>
Ty wrapping_difference(Ty a, Ty b) {
  __builtin_sub_overflow(a, b, &a);
  return a;
}

}  // namespace gprint::detail::emulator

// NOLINTBEGIN(bugprone-macro-parentheses)
#define GPRINT_DETAIL_ATOMIC_IN_SCOPE(name, kind, result)                                    \
  template <class Ty>                                                                        \
  Ty name(Ty* address, gprint::detail::emulator::Same<Ty> value, GPRINT_DETAIL_CALLER) {     \
    namespace emulator = gprint::detail::emulator;                                           \
    return emulator::update(                                                                 \
        address, [&]([[maybe_unused]] Ty old) -> Ty { return result; }, emulator::kind, at); \
  }
#define GPRINT_DETAIL_ATOMIC(name, kind, result)            \
  GPRINT_DETAIL_ATOMIC_IN_SCOPE(name, kind, result)         \
  GPRINT_DETAIL_ATOMIC_IN_SCOPE(name##_block, kind, result) \
  GPRINT_DETAIL_ATOMIC_IN_SCOPE(name##_system, kind, result)
#define GPRINT_DETAIL_COMPARE_AND_SWAP(name)                                                   \
  template <class Ty>                                                                          \
  Ty name(Ty* address, gprint::detail::emulator::Same<Ty> expected,                            \
          gprint::detail::emulator::Same<Ty> value, GPRINT_DETAIL_CALLER) {                    \
    const auto swap = [&](Ty old) { return old == expected ? value : old; };                   \
    return gprint::detail::emulator::update(address, swap, gprint::detail::emulator::kCombine, \
                                            at);                                               \
  }
// NOLINTEND(bugprone-macro-parentheses)

GPRINT_DETAIL_ATOMIC(atomicAdd, kCount, emulator::wrapping_sum(old, value))
GPRINT_DETAIL_ATOMIC(atomicSub, kCount, emulator::wrapping_difference(old, value))
GPRINT_DETAIL_ATOMIC(atomicExch, kStore, value)
GPRINT_DETAIL_ATOMIC(atomicMin, kCombine, value < old ? value : old)
GPRINT_DETAIL_ATOMIC(atomicMax, kCombine, old < value ? value : old)
GPRINT_DETAIL_ATOMIC(atomicInc, kCount, old >= value ? 0 : old + 1)
GPRINT_DETAIL_ATOMIC(atomicDec, kCount, old == 0 || old > value ? value : old - 1)
GPRINT_DETAIL_ATOMIC(atomicAnd, kCombine, (old & value))
GPRINT_DETAIL_ATOMIC(atomicOr, kCombine, old | value)
GPRINT_DETAIL_ATOMIC(atomicXor, kCount, old ^ value)
GPRINT_DETAIL_COMPARE_AND_SWAP(atomicCAS)
GPRINT_DETAIL_COMPARE_AND_SWAP(atomicCAS_block)
GPRINT_DETAIL_COMPARE_AND_SWAP(atomicCAS_system)
#undef GPRINT_DETAIL_COMPARE_AND_SWAP
#undef GPRINT_DETAIL_ATOMIC
#undef GPRINT_DETAIL_ATOMIC_IN_SCOPE
