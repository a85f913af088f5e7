// Encodes a call's arguments and hands them on. This depends only on their types, so calls with the
// same types share it.
#pragma once

#include "types/classes.cuh"

#if defined(__CUDACC__) || defined(GPRINT_EMULATOR)
#include "ring/ring.cuh"
#endif
#ifndef __CUDA_ARCH__
#include "host_record.hpp"
#endif

#if defined(__CUDA_ARCH__) || defined(GPRINT_EMULATOR)
/// The code that is being compiled may run as a GPU thread.
#define GPRINT_DETAIL_HAS_RING
#endif

namespace gprint::detail {

#ifdef GPRINT_DETAIL_HAS_RING
/// A short record. Every position in it is a constant, so the compiler keeps it in registers.
template <u32 kWords>
struct Held {
  u64 words[kWords + 1] = {};
  u32 length = 0;

  GPRINT_DETAIL_INLINE void put(u64 bits, u32 bytes) {
    const u32 filled = length % 8;
    words[length / 8] |= bits << 8 * filled;
    if (filled + bytes > 8) words[length / 8 + 1] = bits >> 8 * (8 - filled);
    length += bytes;
  }
};
#endif

template <class... Arg>
struct Record {
#ifdef GPRINT_DETAIL_HAS_RING
  static constexpr i64 kWireBytes = total_size(FormatOf<Arg>::kWireBytes...);
  static constexpr bool kIsHeld = kWireBytes != kVaries && kWireBytes <= i64{8} * ring::kHeldWords;
  static constexpr u32 kWords = kIsHeld ? static_cast<u32>(kWireBytes + 7) / 8 : 0;

  /// Writes a record that the filters have let through.
  GPRINT_DETAIL_INLINE static void write(u64 site, u64 place, [[maybe_unused]] u64 limit,
                                         Passed<Arg>... values) {
    if constexpr (kIsHeld) {
      Held<kWords> held;
      (encode_value(held, values, limit), ...);
      ring::write<kWords>(site, place, held.words);
    } else {
      write_fragments(site, place, limit, values...);
    }
  }

  /// It is out of line because nvcc gives each inlined `Fragments` a stack of its own.
  GPRINT_DETAIL_OUTLINE static void write_fragments(u64 site, u64 place, [[maybe_unused]] u64 limit,
                                                    Passed<Arg>... values) {
    ring::Fragments fragments(site, place);
    (encode_value(fragments, values, limit), ...);
    fragments.finish();
  }

  /// Reports a failed assert, and ends the launch.
  [[noreturn]] GPRINT_DETAIL_INLINE static void fail(u64 site, Passed<Arg>... values) {
    if constexpr (kIsHeld) {
      Held<kWords> held;
      (encode_value(held, values, 0), ...);
      ring::fail<kWords>(site, held.words);
    } else {
      fail_at_length(site, values...);
    }
  }

  [[noreturn]] GPRINT_DETAIL_OUTLINE static void fail_at_length(u64 site, Passed<Arg>... values) {
    ring::Failure failure(site);
    if (failure.is_wanted()) (encode_value(failure, values, wire::types::kMaxFailureSlice), ...);
    failure.finish();
  }
#endif

#ifndef __CUDA_ARCH__
  /// Prints a call that the host itself makes.
  static void print(const void* descriptor, u32 length, [[maybe_unused]] u64 limit,
                    Passed<Arg>... values) {
    HostRecord record;
    (encode_value(record, values, limit), ...);
    record.print(descriptor, length);
  }
#endif
};

}  // namespace gprint::detail
