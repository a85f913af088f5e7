// Arrays, spans and views.
#pragma once

#include "scalars.cuh"
#include "view.hpp"

namespace gprint::detail {

/// What arrays and spans of `Ty` have in common.
template <class Ty, Shape IF_NUMERIC>
struct RangeFormat {
  using Element = FormatOf<Ty>;
  static constexpr grammar::Argument ARGUMENT{Element::ARGUMENT.sort, Element::ARGUMENT.bytes,
                                              Element::ARGUMENT.ranges + 1};
  static constexpr Shape SHAPE = Element::SHAPE == Shape::row ? IF_NUMERIC : Shape::none;
};

template <class Ty, Size EXTENT>
struct ArrayFormat : RangeFormat<Ty, Shape::row> {
  static constexpr i64 WIRE_BYTES =
      FormatOf<Ty>::WIRE_BYTES == VARIES ? VARIES : FormatOf<Ty>::WIRE_BYTES * i64{EXTENT};

  GPRINT_DETAIL_SHARED static constexpr void describe(Describer& out) {
    out.put(wire::Tag::Array);
    out.put(EXTENT, 8);
    FormatOf<Ty>::describe(out);
  }

  /// `Array` is `Ty[EXTENT]`, or a struct that has nothing else.
  template <class Out, class Array>
  GPRINT_DETAIL_SHARED_INLINE static void encode(Out& out, const Array& array, u64 limit) {
    // nvcc refuses reinterpret_cast for nested arrays.
    // NOLINTNEXTLINE(bugprone-casting-through-void)
    const Ty* elements = static_cast<const Ty*>(static_cast<const void*>(&array));
    for (Size n = 0; n < EXTENT; ++n) encode_value(out, elements[n], limit);
  }
};

template <class Ty, Size EXTENT>
struct Format<Ty[EXTENT]> : ArrayFormat<Ty, EXTENT> {};

template <class Ty>
struct Format<Span<Ty>> : RangeFormat<Ty, Shape::whole> {
  static constexpr i64 WIRE_BYTES = VARIES;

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

template <class Ty, int RANK>
struct Format<View<Ty, RANK>> {
  static_assert(Format<Ty>::SHAPE == Shape::row && Format<Ty>::ARGUMENT.ranges == 0,
                "gprint: a view's elements are numbers, bools or complex numbers; for other "
                "types give gprint::span to GPRINTLN or GDBG, and for char, use signed char");
  static constexpr grammar::Argument ARGUMENT{grammar::Sort::record};
  static constexpr Shape SHAPE = Shape::whole;
  static constexpr i64 WIRE_BYTES = VARIES;

  GPRINT_DETAIL_SHARED static constexpr void describe(Describer& out) {
    out.put(wire::Tag::View);
    out.put(RANK, 1);
    Describer numeric{out.bytes, out.length, true};
    Format<Ty>::describe(numeric);
    out.length = numeric.length;
  }

  template <class Out>
  GPRINT_DETAIL_SHARED_INLINE static void encode(Out& out, const View<Ty, RANK>& view, u64 limit) {
    const Strided<Ty, RANK>& fields = detail_fields(view);
    bool is_empty = false;
    for (const i64 extent : fields.shape) {
      out.put(static_cast<u64>(extent), 8);
      is_empty = is_empty || extent == 0;
    }
    // One thread reads several times faster in the order of the memory.
    const bool by_rows = magnitude(fields.strides[RANK - 1]) < magnitude(fields.strides[0]);
    const auto order = by_rows ? wire::ViewOrder::RowMajor : wire::ViewOrder::ColumnMajor;
    out.put(static_cast<u64>(fields.is_in_bounds ? order : wire::ViewOrder::OutOfBounds), 1);
    if (!fields.is_in_bounds || is_empty) return;

    i64 index[RANK] = {};
    i64 offset = 0;
    for (int carried = 0; carried < RANK;) {
      encode_value(out, fields.first[offset], limit);
      for (carried = 0; carried < RANK; ++carried) {
        const int axis = by_rows ? RANK - 1 - carried : carried;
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
