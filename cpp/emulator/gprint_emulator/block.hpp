// Barriers, fences, waiting and stopping.
#pragma once

#include "turn.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA has chosen these names.

inline int __syncthreads_count(int predicate, GPRINT_DETAIL_CALLER) {
  const gprint::detail::emulator::Turn turn;
  return static_cast<int>(gprint_detail_barrier(predicate != 0, at.file, at.line));
}

inline void __syncthreads(GPRINT_DETAIL_CALLER) { __syncthreads_count(0, at); }

inline int __syncthreads_and(int predicate, GPRINT_DETAIL_CALLER) {
  return __syncthreads_count(predicate == 0, at) == 0;
}

inline int __syncthreads_or(int predicate, GPRINT_DETAIL_CALLER) {
  return __syncthreads_count(predicate, at) != 0;
}

/// Like `__nanosleep` and `clock64`, it lets other threads run, since spin loops are made of these.
inline void __threadfence(GPRINT_DETAIL_CALLER) {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  gprint::detail::emulator::give_way(true, at);
}

inline void __threadfence_block(GPRINT_DETAIL_CALLER) { __threadfence(at); }
inline void __threadfence_system(GPRINT_DETAIL_CALLER) { __threadfence(at); }

inline void __nanosleep(unsigned /*nanoseconds*/, GPRINT_DETAIL_CALLER) {
  gprint::detail::emulator::give_way(true, at);
}

/// The clock of a GPU at 1 GHz.
inline long long clock64(GPRINT_DETAIL_CALLER) {
  gprint::detail::emulator::give_way(true, at);
  return static_cast<long long>(gprint_detail_now());
}

[[noreturn]] inline void __trap() {
  const gprint::detail::emulator::Turn turn;
  gprint_detail_trap();
  __builtin_abort();
}

// A macro, so that a debugger stops on the user's line. The `nop` keeps the next instruction there.
#if defined(__x86_64__)
#define __brkpt() __asm__ volatile("int3; nop" ::: "memory")
#elif defined(__aarch64__)
#define __brkpt() __asm__ volatile("brk #0xF000" ::: "memory")
#else
#define __brkpt() static_cast<void>(0)
#endif

// NOLINTEND(bugprone-reserved-identifier)
