// Arrays, spans and views.
#pragma once

#include "scalars.cuh"
#include "view.hpp"

namespace gprint::detail {

/// What arrays and spans of `Ty` have in common.
template <class Ty, Shape kIfNumeric>
struct RangeFormat {
  using Element = FormatOf<Ty>;
  static constexpr grammar::Argument kArgument{Element::kArgument.sort, Element::kArgument.bytes,
                                               Element::kArgument.ranges + 1};
  static constexpr Shape kShape = Element::kShape == Shape::row ? kIfNumeric : Shape::none;
};

template <class Ty, Size kExtent>
struct ArrayFormat : RangeFormat<Ty, Shape::row> {
  static constexpr i64 kWireBytes =
      FormatOf<Ty>::kWireBytes == kVaries ? kVaries : FormatOf<Ty>::kWireBytes * i64{kExtent};

  GPRINT_DETAIL_SHARED static constexpr void describe(Describer& out) {
    out.put(wire::Tag::Array);
    out.put(kExtent, 8);
    FormatOf<Ty>::describe(out);
  }

  /// `Array` is `Ty[kExtent]`, or a struct that has nothing else.
  template <class Out, class Array>
  GPRINT_DETAIL_SHARED_INLINE static void encode(Out& out, const Array& array, u64 limit) {
    // nvcc refuses reinterpret_cast for nested arrays.
    // NOLINTNEXTLINE(bugprone-casting-through-void)
    const Ty* elements = static_cast<const Ty*>(static_cast<const void*>(&array));
    for (Size n = 0; n < kExtent; ++n) encode_value(out, elements[n], limit);
  }
};

template <class Ty, Size kExtent>
struct Format<Ty[kExtent]> : ArrayFormat<Ty, kExtent> {};

template <class Ty>
struct Format<Span<Ty>> : RangeFormat<Ty, Shape::whole> {
  static constexpr i64 kWireBytes = kVaries;

  GPRINT_DETAIL_SHARED static constexpr void describe(Describer& out) {
    out.put(wire::Tag::Slice);
    FormatOf<Ty>::describe(out);
  }

  template <class Out>
  GPRINT_DETAIL_SHARED_INLINE static void encode(Out& out, Span<Ty> span, u64 limit) {
    const Ty* const end = span.first + encode_length(out, span.length, limit);
    for (const Ty* element = span.first; element != end; ++element) {
      encode_value(out, *element, limit);
    }
  }
};

template <class Ty, int kRank>
struct Format<View<Ty, kRank>> {
  static_assert(Format<Ty>::kShape == Shape::row && Format<Ty>::kArgument.ranges == 0,
                "gprint: a view's elements are numbers, bools or complex numbers; for other "
                "types give gprint::span to GPRINTLN or GDBG, and for char, use signed char");
  static constexpr grammar::Argument kArgument{grammar::Sort::record};
  static constexpr Shape kShape = Shape::whole;
  static constexpr i64 kWireBytes = kVaries;

  GPRINT_DETAIL_SHARED static constexpr void describe(Describer& out) {
    out.put(wire::Tag::View);
    out.put(kRank, 1);
    Describer numeric{out.bytes, out.length, true};
    Format<Ty>::describe(numeric);
    out.length = numeric.length;
  }

  template <class Out>
  GPRINT_DETAIL_SHARED_INLINE static void encode(Out& out, const View<Ty, kRank>& view, u64 limit) {
    const Strided<Ty, kRank>& fields = detail_fields(view);
    bool is_empty = false;
    for (const i64 extent : fields.shape) {
      out.put(static_cast<u64>(extent), 8);
      is_empty = is_empty || extent == 0;
    }
    // One thread reads several times faster in the order of the memory.
    const bool by_rows = magnitude(fields.strides[kRank - 1]) < magnitude(fields.strides[0]);
    const auto order = by_rows ? wire::ViewOrder::RowMajor : wire::ViewOrder::ColumnMajor;
    out.put(static_cast<u64>(fields.is_in_bounds ? order : wire::ViewOrder::OutOfBounds), 1);
    if (!fields.is_in_bounds || is_empty) return;

    i64 index[kRank] = {};
    i64 offset = 0;
    for (int carried = 0; carried < kRank;) {
      encode_value(out, fields.first[offset], limit);
      for (carried = 0; carried < kRank; ++carried) {
        const int axis = by_rows ? kRank - 1 - carried : carried;
        offset += fields.strides[axis];
        if (++index[axis] < fields.shape[axis]) break;
        offset -= fields.strides[axis] * fields.shape[axis];
        index[axis] = 0;
      }
    }
  }

  GPRINT_DETAIL_SHARED static i64 magnitude(i64 stride) { return stride < 0 ? -stride : stride; }
};

}  // namespace gprint::detail
