// The writer on the emulator, which is libgprint's. The functions are documented in gpu.cuh.
#pragma once

#include <cuda_runtime.h>

#include "base.cuh"
#include "constants.cuh"

#define GPRINT_DETAIL_BREAKPOINT() __brkpt()

namespace gprint::detail::writer {

inline u32 ask(u32 asked, u64 value, u64 first, u64 second, u64 third, u64 fourth) {
  const uint64_t words[] = {first, second, third, fourth};
  const emulator::Turn turn;
  return gprint_detail_ask_writer(asked, value, words);
}

/// Outside an emulation they are all off.
inline u32 switches() { return gprint_detail_switches(); }

inline u64 stack_address(u64* frame) { return reinterpret_cast<u64>(frame); }

[[noreturn]] inline void trap() { __trap(); }

}  // namespace gprint::detail::writer
