// Encodes a call's arguments and hands them on. This depends only on their types, so calls with the
// same types share it.
#pragma once

#include "types/classes.cuh"

#if defined(__CUDACC__) || defined(GPRINT_EMULATOR)
#include "writer/requests.cuh"
#endif
#ifndef __CUDA_ARCH__
#include "host_record.hpp"
#endif

#if defined(__CUDA_ARCH__) || defined(GPRINT_EMULATOR)
/// The code that is being compiled may run as a GPU thread.
#define GPRINT_DETAIL_HAS_RING
#endif

namespace gprint::detail {

/// The limit under which no string or span is cut.
inline constexpr u64 kNoLimit = ~u64{0};

#ifdef GPRINT_DETAIL_HAS_RING
/// A short record. Every position in it is a constant, so the compiler keeps it in registers.
template <u32 kWords>
struct Held {
  u64 words[kWords + wire::call::kHeldWords] = {};
  u32 length = 0;

  GPRINT_DETAIL_INLINE void put(u64 bits, u32 bytes) {
    const u32 filled = length % 8;
    words[length / 8] |= bits << 8 * filled;
    if (filled + bytes > 8) words[length / 8 + 1] = bits >> 8 * (8 - filled);
    length += bytes;
  }
};

/// Sends a record that is long or varies. It is out of line, so that a function that recurses has
/// no frame of the writer's at each depth. It is static, so that a kernel's `__launch_bounds__`
/// reach it with -rdc too.
template <u64 kLimit, class... Arg>
static GPRINT_DETAIL_OUTLINE void send_in_pieces(u32 asked, const void* card,
                                                 Passed<Arg>... values) {
  constexpr bool kIsText =
      ((FormatOf<Arg>::kArgument.ranges == 0 && FormatOf<Arg>::kShape != Shape::whole) && ...);
  writer::Pieces<kIsText ? wire::call::kTextWords : wire::batch::kFragmentWords> pieces;
  if (pieces.begin(asked, card)) (encode_value(pieces, values, kLimit), ...);
  pieces.end();
}
#endif

template <class... Arg>
struct Record {
#ifdef GPRINT_DETAIL_HAS_RING
  static constexpr i64 kWireBytes = total_size(FormatOf<Arg>::kWireBytes...);

  static constexpr bool kIsHeld =
      kWireBytes != kVaries && kWireBytes <= i64{8} * wire::call::kFixedWords;
  static constexpr u32 kWords = kIsHeld ? static_cast<u32>(kWireBytes + 7) / 8 : 0;

  /// Sends a record, with each string and span cut at `kLimit` elements. `asked` is 0, or the
  /// writer's `kFilter` or `kFail`.
  template <u64 kLimit>
  GPRINT_DETAIL_INLINE static void send(u32 asked, const void* card, Passed<Arg>... values) {
    if constexpr (kIsHeld) {
      Held<kWords> held;
      (encode_value(held, values, kLimit), ...);
      writer::send_whole<kWords>(asked, card, held.words);
    } else {
      send_in_pieces<kLimit, Arg...>(asked, card, values...);
    }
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
