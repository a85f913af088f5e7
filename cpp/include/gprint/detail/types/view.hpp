// Views: shapes laid over memory, for GDISP, GFPRINTF, GSAVE and the logger's `disp` and `save`.
#pragma once

#include "traits.hpp"

namespace gprint {
namespace detail {

/// An extent, index or stride of any integer type. A list in braces refuses to mix types otherwise.
struct AnyInteger {
  template <class Integer, class = decltype(Integer{} % 2)>
  GPRINT_DETAIL_SHARED constexpr AnyInteger(Integer integer) : value(static_cast<i64>(integer)) {}
  i64 value;
};

/// The elements of a pointer, or of an array of any depth. `kMost` is how many there can be.
template <class Data>
struct Elements {
  static_assert(kNever<Data>, "gprint: a view is made of a pointer or an array");
};
template <class Ty>
struct Elements<Ty*> {
  using Type = Bare<Ty>;
  static constexpr u64 kMost = ~u64{0} / 2 / sizeof(Ty);
};
template <class Ty, Size kExtent>
struct Elements<Ty (*)[kExtent]> : Elements<Ty*> {};
template <class Ty>
struct Elements<Ty[]> : Elements<Ty*> {};
template <class Ty, Size kExtent>
struct Elements<Ty[kExtent]> : Elements<Ty*> {
  static constexpr u64 kMost = sizeof(Ty[kExtent]) / sizeof(typename Elements<Ty*>::Type);
};
template <class Data>
using ElementOf = typename Elements<Bare<Data>>::Type;

template <class Data>
GPRINT_DETAIL_SHARED_INLINE const ElementOf<Data>* first_element(const Data& data) {
  const volatile void* address = data;
  return static_cast<const ElementOf<Data>*>(const_cast<const void*>(address));
}

/// A view's fields. The element at an index is at `first` plus the sum of index times stride.
template <class Ty, int kRank>
struct Strided {
  const Ty* first;
  i64 shape[kRank];
  i64 strides[kRank];
  /// If false, no element may be read.
  bool is_in_bounds;
};

/// What `span` makes.
template <class Ty>
struct Span {
  const Ty* first;
  u64 length;
};

}  // namespace detail

/// A shape laid over memory, made by `row_major`, `col_major` or `strided`.
///
/// A negative extent, or a shape that reaches past its array or its parent view, never stops the
/// kernel: the host prints a message in place of the elements.
template <class Ty, int kRank>
class View {
  static_assert(kRank >= 1 && kRank <= 32, "gprint: a view has 1 to 32 dimensions");

 public:
  GPRINT_DETAIL_SHARED explicit View(const detail::Strided<Ty, kRank>& fields) : fields_(fields) {}

  /// The part that starts at the index `origin`, counted from 0, and has this shape.
  [[nodiscard]] GPRINT_DETAIL_SHARED_INLINE View
  tile(const detail::AnyInteger (&origin)[kRank], const detail::AnyInteger (&shape)[kRank]) const {
    detail::Strided<Ty, kRank> part = fields_;
    for (int axis = 0; axis < kRank; ++axis) {
      const detail::i64 start = origin[axis].value;
      const detail::i64 extent = shape[axis].value;
      part.is_in_bounds =
          part.is_in_bounds && start >= 0 && extent >= 0 && extent <= part.shape[axis] - start;
      part.first += part.is_in_bounds ? start * part.strides[axis] : 0;
      part.shape[axis] = extent;
    }
    return View(part);
  }

  /// For gprint's own headers.
  GPRINT_DETAIL_SHARED friend const detail::Strided<Ty, kRank>& detail_fields(const View& view) {
    return view.fields_;
  }

 private:
  detail::Strided<Ty, kRank> fields_;
};

namespace detail {

/// A view with no gaps, whose last index runs fastest if `by_rows`, and otherwise its first.
template <class Data, int kRank>
GPRINT_DETAIL_SHARED_INLINE View<ElementOf<Data>, kRank> dense_view(
    const Data& data, const AnyInteger (&shape)[kRank], bool by_rows) {
  Strided<ElementOf<Data>, kRank> fields{first_element(data), {}, {}, true};
  u64 length = 1;
  // The length again, in a form that can't wrap.
  double size = 1;
  for (int step = 0; step < kRank; ++step) {
    const int axis = by_rows ? kRank - 1 - step : step;
    fields.shape[axis] = shape[axis].value;
    fields.strides[axis] = static_cast<i64>(length);
    fields.is_in_bounds = fields.is_in_bounds && shape[axis].value >= 0;
    length *= static_cast<u64>(shape[axis].value);
    size *= static_cast<double>(shape[axis].value);
  }
  fields.is_in_bounds =
      fields.is_in_bounds && size <= static_cast<double>(Elements<Bare<Data>>::kMost);
  return View<ElementOf<Data>, kRank>(fields);
}

}  // namespace detail

/// The start of a pointer's or an array's elements, with the last index running fastest, as in C.
template <class Data, class... Extent>
GPRINT_DETAIL_SHARED_INLINE auto row_major(const Data& data, Extent... extents) {
  return detail::dense_view<Data, sizeof...(Extent)>(data, {extents...}, true);
}

/// The same with the first index running fastest, as in MATLAB and cuBLAS.
template <class Data, class... Extent>
GPRINT_DETAIL_SHARED_INLINE auto col_major(const Data& data, Extent... extents) {
  return detail::dense_view<Data, sizeof...(Extent)>(data, {extents...}, false);
}

/// A view whose element at an index is at `first` plus the sum of index times stride. Strides count
/// elements, and may be negative.
template <class Ty, int kRank>
GPRINT_DETAIL_SHARED_INLINE auto strided(const Ty* first, const detail::AnyInteger (&shape)[kRank],
                                         const detail::AnyInteger (&strides)[kRank]) {
  detail::Strided<detail::Bare<Ty>, kRank> fields{detail::first_element(first), {}, {}, true};
  for (int axis = 0; axis < kRank; ++axis) {
    fields.shape[axis] = shape[axis].value;
    fields.strides[axis] = strides[axis].value;
    fields.is_in_bounds = fields.is_in_bounds && shape[axis].value >= 0;
  }
  return View<detail::Bare<Ty>, kRank>(fields);
}

/// The `length` elements at `first`, of any type that can be logged. They print as an array does.
/// A negative length counts as 0.
template <class Ty>
GPRINT_DETAIL_SHARED_INLINE detail::Span<Ty> span(const Ty* first, detail::AnyInteger length) {
  return {first, static_cast<detail::u64>(length.value < 0 ? 0 : length.value)};
}

}  // namespace gprint
