// Arrays, spans and views.
#pragma once

#include "../view.hpp"
#include "scalars.cuh"

namespace gprint::detail {

/// What arrays and spans of `T` have in common.
template <class T, Shape IF_NUMERIC>
struct RangeFormat {
  using Element = FormatOf<T>;
  static constexpr grammar::Argument ARGUMENT{Element::ARGUMENT.sort, Element::ARGUMENT.bytes,
                                              Element::ARGUMENT.ranges + 1};
  static constexpr Shape SHAPE = Element::SHAPE == Shape::row ? IF_NUMERIC : Shape::none;
};

template <class T, Size N>
struct ArrayFormat : RangeFormat<T, Shape::row> {
  static constexpr i64 SIZE = FormatOf<T>::SIZE == VARIES ? VARIES : FormatOf<T>::SIZE * i64{N};

  GPRINT_DETAIL_SHARED static constexpr void describe(Describer& out) {
    out.put(wire::Tag::Array);
    out.put(N, 8);
    FormatOf<T>::describe(out);
  }

  /// `Array` is `T[N]`, or a struct that has nothing else.
  template <class Out, class Array>
  GPRINT_DETAIL_SHARED_INLINE static void encode(Out& out, const Array& array, u64 limit) {
    const T* elements = reinterpret_cast<const T*>(&array);
    for (Size n = 0; n < N; ++n) encode_value(out, elements[n], limit);
  }
};

template <class T, Size N>
struct Format<T[N]> : ArrayFormat<T, N> {};

template <class T>
struct Format<Span<T>> : RangeFormat<T, Shape::whole> {
  static constexpr i64 SIZE = VARIES;

  GPRINT_DETAIL_SHARED static constexpr void describe(Describer& out) {
    out.put(wire::Tag::Slice);
    FormatOf<T>::describe(out);
  }

  template <class Out>
  GPRINT_DETAIL_SHARED_INLINE static void encode(Out& out, Span<T> span, u64 limit) {
    const T* const end = span.first + encode_length(out, span.length, limit);
    for (const T* element = span.first; element != end; ++element) {
      encode_value(out, *element, limit);
    }
  }
};

template <class T, int RANK>
struct Format<View<T, RANK>> {
  static_assert(Format<T>::SHAPE == Shape::row && Format<T>::ARGUMENT.ranges == 0,
                "gprint: a view's elements are numbers, bools or complex numbers; for other "
                "types use gprint::span, and for char, signed char");
  static constexpr grammar::Argument ARGUMENT{grammar::Sort::record};
  static constexpr Shape SHAPE = Shape::whole;
  static constexpr i64 SIZE = VARIES;

  GPRINT_DETAIL_SHARED static constexpr void describe(Describer& out) {
    out.put(wire::Tag::View);
    out.put(RANK, 1);
    Describer numeric{out.bytes, out.length, true};
    Format<T>::describe(numeric);
    out.length = numeric.length;
  }

  template <class Out>
  GPRINT_DETAIL_SHARED_INLINE static void encode(Out& out, const View<T, RANK>& view, u64 limit) {
    const Strided<T, RANK>& fields = detail_fields(view);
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
