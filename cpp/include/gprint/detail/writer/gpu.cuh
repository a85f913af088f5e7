// The writer on a GPU: the PTX that is generated from gprint-device's, as one `asm` statement. No
// compiler's flags change what that costs.
#pragma once

#ifndef __CUDACC_RTC__
#include <stdio.h>
#endif

#include "base.cuh"
#include "constants.cuh"

// The handle, through which kernels find their ring. The host fills it in.
//
// Under nvcc each translation unit has its own, also with -rdc: the host's side of an inline
// variable would be merged across shared libraries, whose device code is not. Without -rdc it keeps
// this name in the image. NVRTC has no host pass, so there the name is the only way to find it.
#if !defined(__CUDACC_RTC__)
[[maybe_unused]] static __device__ gprint::detail::u64
    GPRINT_DETAIL_HANDLE[gprint::detail::wire::handle::kWords] = {
        gprint::detail::wire::gate::kFresh};
#else
extern "C" {
#ifdef __CUDACC_RDC__
inline
#endif
    __device__ gprint::detail::u64 GPRINT_DETAIL_HANDLE[gprint::detail::wire::handle::kWords] = {
        gprint::detail::wire::gate::kFresh};
}
#endif

/// Stops in the debugger. As a macro, its instructions belong to the user's line. A debugger may
/// report the instruction after the breakpoint, so that one must be ours too.
#ifdef GPRINT_DETAIL_OLD_GPU
#define GPRINT_DETAIL_BREAKPOINT() asm volatile("brkpt;" ::: "memory")
#else
#define GPRINT_DETAIL_BREAKPOINT() asm volatile("brkpt; nanosleep.u32 0;" ::: "memory")
#endif

namespace gprint::detail::writer {

/// The address by which the writer knows a frame on this thread's stack.
GPRINT_DETAIL_INLINE u64 stack_address(u64* frame) {
  u64 address;
  asm volatile("cvta.to.local.u64 %0, %1;" : "=l"(address) : "l"(frame) : "memory");
  return address;
}

#ifdef GPRINT_DETAIL_OLD_GPU
/// Says once for a unit that its calls can't be made, and once more if one of them is an assert.
template <class... Word>
static GPRINT_DETAIL_OUTLINE u32 ask(u32 asked, Word... /*words*/) {
  static u32 said[2];
  const bool fails = (asked & wire::request::kFail) != 0;
  if (atomicExch(&said[fails], 1) == 0) {
    printf("gprint: %s; only GPRINTF and printf can print in code for a GPU before sm_70\n",
           fails ? "an assert has failed" : "a call is lost");
  }
  return wire::answer::kNo;
}
#else
/// Makes a request of the writer, as gprint-wire's `call` lays down. A unit has one copy of it.
template <class = void>
static GPRINT_DETAIL_OUTLINE u32 ask(u32 asked, u64 value, u64 first, u64 second, u64 third,
                                     u64 fourth) {
  u64 own[wire::call::kOwnWords];
  u32 answer;
  asm volatile(
      "{ .reg .b64 handle; cvta.to.global.u64 handle, %8;\n"
#include "ptx.inc"
      "}"
      : "=r"(answer)
      : "r"(asked), "l"(value), "l"(first), "l"(second), "l"(third), "l"(fourth),
        "l"(stack_address(own)), "l"(GPRINT_DETAIL_HANDLE)
      : "memory");
#ifdef __CUDACC_RTC__
  // No host knows of this module, so CUDA's own printf has to say it.
  if (answer == wire::answer::kUnheard) {
    printf(
        "gprint: a call in a module from NVRTC is lost, as no logger has attached it; call "
        "logger.attach(module)\n");
  }
#endif
  return answer;
}
#endif

/// The handle's switches, as they were at some time during this launch. The host may change them,
/// but every value is safe to act on, so the compiler may keep or repeat the load.
///
/// nvcc tests them once before a loop, and runs a copy of it without the calls that are off. It
/// would do neither for an inlined load.
#if defined(GPRINT_DETAIL_NO_CALLS) || defined(_MSC_VER)
static GPRINT_DETAIL_INLINE
#else
[[maybe_unused]] static __attribute__((const)) __device__ __noinline__
#endif
    u32 switches() {
  u32 bits;
  asm("{ .reg .b64 handle; cvta.to.global.u64 handle, %1; ld.global.u32 %0, [handle]; }"
      : "=r"(bits)
      : "l"(GPRINT_DETAIL_HANDLE));
  return bits;
}

/// Ends the launch with an error.
[[noreturn]] GPRINT_DETAIL_INLINE void trap() {
  for (;;) asm volatile("trap;" ::: "memory");
}

}  // namespace gprint::detail::writer
