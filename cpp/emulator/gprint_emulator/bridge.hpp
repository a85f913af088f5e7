// What libgprint does for an emulated thread. Each function mirrors a method of the Rust emulator's
// `Machine` or `Block`. Outside an emulation they answer as for a launch of one thread.
#pragma once

#include <stddef.h>
#include <stdint.h>

extern "C" {

/// Fills the 14 words of a `Position`. False outside an emulation.
bool gprint_detail_position(uint32_t* words);
uint32_t gprint_detail_switches(void);
uint64_t gprint_detail_now(void);
void gprint_detail_announce(uint64_t place, const void* descriptor, size_t bytes);

// These may let other threads run, so they are called within a `Turn`. If the launch ends
// meanwhile, they never return.
uint32_t gprint_detail_ask_writer(uint32_t asked, uint64_t value, const uint64_t* words);
uint32_t gprint_detail_barrier(bool vote, const char* file, uint32_t line);
/// `combine` is a lane below 32 whose value to take, or else a `Combine`.
uint64_t gprint_detail_warp(const char* name, uint32_t mask, uint64_t value, uint32_t combine,
                            const char* file, uint32_t line);
uint32_t gprint_detail_active_lanes(const char* file, uint32_t line);
void gprint_detail_give_way(bool is_idle, const char* file, uint32_t line);

// These end the launch, and return only outside an emulation.
void gprint_detail_trap(void);
void gprint_detail_fail(const char* message, const char* file, uint32_t line);

/// Tells the checker of an atomic operation that is about to be done. `kind` is an `Atomic`.
void gprint_detail_atomic(const volatile void* address, size_t bytes, uint32_t kind,
                          const char* file, uint32_t line);
/// Only a program with checked code has this, from cpp/sanitizer_hooks.c.
__attribute__((weak)) void gprint_detail_watch(void (*on_event)(), const void* context);

// The buffers that kernels may use. A checked one has unused bytes on each side.
void* gprint_detail_allocate(size_t bytes, bool is_device, bool is_checked, const char* file,
                             uint32_t line);
void gprint_detail_lend(void* memory, size_t bytes, const char* file, uint32_t line);
/// False if no buffer starts there.
bool gprint_detail_free(void* memory);
/// Notes what a copy, or with no source a fill, will write. False, with a warning, if it leaves a
/// buffer. In `device_sides`, 1 says that the target must be in one, and 2 that the source must.
bool gprint_detail_note_copy(void* to, const void* from, size_t bytes, uint32_t device_sides,
                             const char* file, uint32_t line);
}

/// For the emulator's own functions, whose accesses are no business of the checker's.
#ifdef __clang__
#define GPRINT_DETAIL_UNCHECKED __attribute__((disable_sanitizer_instrumentation))
#else
#define GPRINT_DETAIL_UNCHECKED __attribute__((no_sanitize_thread))
#endif
/// For a built-in function that touches the kernel's memory, so that a report names its caller.
#define GPRINT_DETAIL_IN_CALLER inline __attribute__((always_inline))

namespace gprint::detail::emulator {

/// Where a thread is in its launch.
struct Position {
  uint32_t thread[3], block[3], block_dim[3], grid_dim[3], lane, grid_id;
};

inline Position position() {
  uint32_t words[14] = {};
  gprint_detail_position(words);
  Position position;
  static_assert(sizeof position == sizeof words);
  __builtin_memcpy(&position, words, sizeof words);
  return position;
}

/// Whether this OS thread is running a kernel's thread.
inline bool is_running() {
  uint32_t words[14];
  return gprint_detail_position(words);
}

/// Tells the logger of a log call, before its filters run. Only a block's first call takes time.
inline void announce(uint64_t place, const void* descriptor, size_t bytes) {
  gprint_detail_announce(place, descriptor, bytes);
}

/// A line of a kernel's source.
struct SourceLine {
  const char* file;
  uint32_t line;

  /// As a default argument, the line of the call.
  static constexpr SourceLine caller(const char* file = __builtin_FILE(),
                                     uint32_t line = __builtin_LINE()) {
    return {file, line};
  }
};

/// How a lane's result comes from the values of the lanes that met.
enum Combine : uint32_t { kEqual = 32, kAdd, kMin, kMax, kAnd, kOr, kXor };

/// What an atomic operation does with the old value: it replaces it, counts on from it, or changes
/// it in a way that a kernel may first test with a plain read.
enum Atomic : uint32_t { kStore, kCount, kCombine };

}  // namespace gprint::detail::emulator

/// The last parameter of a built-in function that a report may have to place.
#define GPRINT_DETAIL_CALLER \
  ::gprint::detail::emulator::SourceLine at = ::gprint::detail::emulator::SourceLine::caller()
