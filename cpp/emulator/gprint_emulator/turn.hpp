// `threadIdx` and its relatives, and the rest of what a kernel's thread keeps in its OS thread.
#pragma once

#include "bridge.hpp"
#include "vectors.hpp"

// They are variables, so that a debugger can read them and host code can have a `blockDim` of its
// own. They are weak and not inline, since glibc never unloads a library with an inline variable.
// The section keeps them out of the margins of `__shared__` variables.
#define GPRINT_DETAIL_BUILT_IN \
  __attribute__((weak, visibility("default"), section(".tdata"))) __thread
// NOLINTBEGIN(misc-definitions-in-headers)
GPRINT_DETAIL_BUILT_IN uint3 threadIdx = {0, 0, 0};
GPRINT_DETAIL_BUILT_IN uint3 blockIdx = {0, 0, 0};
GPRINT_DETAIL_BUILT_IN dim3 blockDim = {1, 1, 1};
GPRINT_DETAIL_BUILT_IN dim3 gridDim = {1, 1, 1};
/// The counter of a cooperative launch's barrier. Other launches have none.
GPRINT_DETAIL_BUILT_IN unsigned* gprint_detail_grid_counter = nullptr;
// NOLINTEND(misc-definitions-in-headers)
#undef GPRINT_DETAIL_BUILT_IN

constexpr int warpSize = 32;

namespace gprint::detail::emulator {

/// The C++ runtime's record of the exceptions that an OS thread is handling. The Itanium ABI gives
/// its layout, in section 2.2.2.
struct Exceptions {
  void* caught;
  unsigned uncaught;
};
__attribute__((visibility("default"))) Exceptions* exceptions() __asm__("__cxa_get_globals");

/// Keeps the running thread's indices and exceptions while others run on its OS thread.
class Turn {
 public:
  GPRINT_DETAIL_UNCHECKED Turn()
      : thread_(threadIdx), block_(blockIdx), exceptions_(*exceptions()) {
    *exceptions() = {};
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  GPRINT_DETAIL_UNCHECKED ~Turn() {
    threadIdx = thread_;
    blockIdx = block_;
    *exceptions() = exceptions_;
  }

 private:
  uint3 thread_, block_;
  Exceptions exceptions_;
};

/// Lets other threads run. `is_idle` says that this one has changed nothing, as in a spin.
inline void give_way(bool is_idle, SourceLine at) {
  const Turn turn;
  gprint_detail_give_way(is_idle, at.file, at.line);
}

/// Ends the launch, and reports `message` as this thread's panic.
[[noreturn]] inline void fail(const char* message, SourceLine at) {
  const Turn turn;
  gprint_detail_fail(message, at.file, at.line);
  __builtin_abort();
}

}  // namespace gprint::detail::emulator
