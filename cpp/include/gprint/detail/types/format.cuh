// What gprint knows of a type: how a descriptor describes it, and how a record sends its values.
// docs/wire-format.md has both layouts.
#pragma once

#include "../grammar/verdict.hpp"
#include "../writer/constants.cuh"
#include "traits.hpp"

namespace gprint::detail {

/// Writes a descriptor's bytes at compile time. With no `bytes`, it only counts them.
struct Describer {
  u8* bytes = nullptr;
  u32 length = 0;
  /// The types are those of a numeric array, in which a `float2` is a `cuComplex`.
  bool is_numeric = false;

  /// Writes a number or a code of the wire's.
  template <class Ty>
  GPRINT_DETAIL_SHARED constexpr void put(Ty value, u32 size = sizeof(Ty)) {
    for (u32 n = 0; bytes != nullptr && n < size; ++n) {
      bytes[length + n] = static_cast<u8>(static_cast<u64>(value) >> 8 * n);
    }
    length += size;
  }

  GPRINT_DETAIL_SHARED constexpr void append(const char* begin, const char* end) {
    const u32 size = static_cast<u32>(end - begin);
    if (bytes != nullptr) {
      for (u8* to = bytes + length; begin != end;) *to++ = static_cast<u8>(*begin++);
    }
    length += size;
  }

  GPRINT_DETAIL_SHARED constexpr void text(const char* begin, const char* end) {
    put(end - begin, 2);
    append(begin, end);
  }

  GPRINT_DETAIL_SHARED constexpr void text(const char* string) { text(string, end_of(string)); }

  GPRINT_DETAIL_SHARED static constexpr const char* end_of(const char* string) {
    while (*string != 0) ++string;
    return string;
  }
};

/// What a type can be in GDISP, GFPRINTF and GSAVE.
enum class Shape : u8 {
  none,
  /// A number, or nested arrays of numbers: a row of a larger array, or a whole one.
  row,
  /// Only a whole array, as its length is not in its type.
  whole,
};

/// The `kWireBytes` of a type whose values differ in size.
inline constexpr i64 kVaries = -1;

GPRINT_DETAIL_SHARED constexpr i64 total_size() { return 0; }
template <class... Sizes>
GPRINT_DETAIL_SHARED constexpr i64 total_size(Sizes... sizes) {
  return ((sizes == kVaries) || ...) ? kVaries : (sizes + ...);
}

/// How an unqualified type is logged. Each has:
/// - `kArgument`, for the checkers of formats, and `kShape`;
/// - `kWireBytes`, the bytes of a value in a record;
/// - `describe(Describer&)`;
/// - `encode(out, value, limit)`, which calls `out.put(bits, bytes)` and `out.copy(bytes,
///   length)`, and cuts each string or span at `limit` elements.
template <class Ty>
struct Format;

template <class Ty>
using FormatOf = Format<Bare<Ty>>;

/// Encodes a value that may be volatile. It is read once, like any other.
template <class Out, class Ty>
GPRINT_DETAIL_SHARED_INLINE void encode_value(Out& out, const Ty& value, u64 limit) {
  FormatOf<Ty>::encode(out, const_cast<const Bare<Ty>&>(value), limit);
}

/// Writes the length that precedes a string or span, and gives the number of elements to send.
template <class Out>
GPRINT_DETAIL_SHARED_INLINE u64 encode_length(Out& out, u64 length, u64 limit) {
  if (length <= limit) {
    out.put(length, 8);
    return length;
  }
  out.put(length | wire::types::kCut, 8);
  out.put(limit, 4);
  return limit;
}

/// A type's bytes in a descriptor, at most.
template <class Ty>
GPRINT_DETAIL_SHARED constexpr u32 count_description() {
  Describer counter;
  FormatOf<Ty>::describe(counter);
  return counter.length;
}
template <class Ty>
inline constexpr u32 kDescriptionBytes = count_description<Ty>();

}  // namespace gprint::detail
