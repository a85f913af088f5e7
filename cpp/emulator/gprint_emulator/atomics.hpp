// Atomic operations, in which every scope is the whole system. After each, other threads may run,
// so a thread can spin on one. They are templates, so that a program's own overloads come first.
#pragma once

#include <type_traits>

#include "turn.hpp"

namespace gprint::detail::emulator {

/// `T`, in a parameter from which it is not deduced.
template <class T>
using Same = std::enable_if_t<true, T>;

/// Replaces the word by what `change` makes of it, and gives the old value.
template <class T, class Change>
GPRINT_DETAIL_UNCHECKED T update(T* word, const Change& change, Atomic kind, SourceLine at) {
  if (gprint_detail_watch != nullptr) {
    const Turn turn;
    gprint_detail_atomic(word, sizeof(T), kind, at.file, at.line);
  }
  T old, changed;
  __atomic_load(word, &old, __ATOMIC_SEQ_CST);
  do {
    changed = change(old);
  } while (
      !__atomic_compare_exchange(word, &old, &changed, true, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a NaN that stays is no change.
  give_way(__builtin_memcmp(&old, &changed, sizeof(T)) == 0, at);
  return old;
}

/// The sum, which wraps if it is of integers.
template <class T>
T wrapping_sum(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    __builtin_add_overflow(a, b, &a);
    return a;
  } else {
    return a + b;
  }
}

template <class T>
T wrapping_difference(T a, T b) {
  __builtin_sub_overflow(a, b, &a);
  return a;
}

}  // namespace gprint::detail::emulator

// NOLINTBEGIN(bugprone-macro-parentheses)
#define GPRINT_DETAIL_ATOMIC_IN_SCOPE(name, kind, result)                                  \
  template <class T>                                                                       \
  T name(T* address, gprint::detail::emulator::Same<T> value, GPRINT_DETAIL_CALLER) {      \
    namespace emulator = gprint::detail::emulator;                                         \
    return emulator::update(                                                               \
        address, [&]([[maybe_unused]] T old) -> T { return result; }, emulator::kind, at); \
  }
#define GPRINT_DETAIL_ATOMIC(name, kind, result)            \
  GPRINT_DETAIL_ATOMIC_IN_SCOPE(name, kind, result)         \
  GPRINT_DETAIL_ATOMIC_IN_SCOPE(name##_block, kind, result) \
  GPRINT_DETAIL_ATOMIC_IN_SCOPE(name##_system, kind, result)
#define GPRINT_DETAIL_COMPARE_AND_SWAP(name)                                                       \
  template <class T>                                                                               \
  T name(T* address, gprint::detail::emulator::Same<T> expected,                                   \
         gprint::detail::emulator::Same<T> value, GPRINT_DETAIL_CALLER) {                          \
    const auto swap = [&](T old) { return old == expected ? value : old; };                        \
    return gprint::detail::emulator::update(address, swap, gprint::detail::emulator::COMBINE, at); \
  }
// NOLINTEND(bugprone-macro-parentheses)

GPRINT_DETAIL_ATOMIC(atomicAdd, COUNT, emulator::wrapping_sum(old, value))
GPRINT_DETAIL_ATOMIC(atomicSub, COUNT, emulator::wrapping_difference(old, value))
GPRINT_DETAIL_ATOMIC(atomicExch, STORE, value)
GPRINT_DETAIL_ATOMIC(atomicMin, COMBINE, value < old ? value : old)
GPRINT_DETAIL_ATOMIC(atomicMax, COMBINE, old < value ? value : old)
GPRINT_DETAIL_ATOMIC(atomicInc, COUNT, old >= value ? 0 : old + 1)
GPRINT_DETAIL_ATOMIC(atomicDec, COUNT, old == 0 || old > value ? value : old - 1)
GPRINT_DETAIL_ATOMIC(atomicAnd, COMBINE, (old & value))
GPRINT_DETAIL_ATOMIC(atomicOr, COMBINE, old | value)
GPRINT_DETAIL_ATOMIC(atomicXor, COUNT, old ^ value)
GPRINT_DETAIL_COMPARE_AND_SWAP(atomicCAS)
GPRINT_DETAIL_COMPARE_AND_SWAP(atomicCAS_block)
GPRINT_DETAIL_COMPARE_AND_SWAP(atomicCAS_system)
#undef GPRINT_DETAIL_COMPARE_AND_SWAP
#undef GPRINT_DETAIL_ATOMIC
#undef GPRINT_DETAIL_ATOMIC_IN_SCOPE
