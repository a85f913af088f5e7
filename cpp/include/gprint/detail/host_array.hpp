// A view as the arguments of gprint_disp and gprint_save.
#pragma once

#include <type_traits>
#include <utility>

#include "../gprint.h"
#include "types/view.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA's types, which need not be complete.
struct __half;
struct __nv_bfloat16;
// NOLINTEND(bugprone-reserved-identifier)
struct float2;
struct double2;

namespace gprint::detail {

/// The type of a complex number's parts, or void for any other type.
template <class T, class = void>
struct ComplexPart {
  using Type = std::conditional_t<std::is_same_v<T, float2>, float,
                                  std::conditional_t<std::is_same_v<T, double2>, double, void>>;
};
template <class T>
struct ComplexPart<T, std::void_t<decltype(std::declval<const T&>().imag())>> {
  using Type = std::decay_t<decltype(std::declval<const T&>().imag())>;
};

template <class T>
constexpr gprint_element element_code() {
  using Part = typename ComplexPart<T>::Type;
  if constexpr (std::is_same_v<T, bool>) {
    return GPRINT_BOOL;
  } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
    constexpr int wider = sizeof(T) == 1 ? 0 : sizeof(T) == 2 ? 1 : sizeof(T) == 4 ? 2 : 3;
    return static_cast<gprint_element>((std::is_signed_v<T> ? GPRINT_INT8 : GPRINT_UINT8) + wider);
  } else if constexpr (std::is_same_v<T, __half>) {
    return GPRINT_FLOAT16;
  } else if constexpr (std::is_same_v<T, __nv_bfloat16>) {
    return GPRINT_BFLOAT16;
  } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
    return std::is_same_v<T, float> ? GPRINT_FLOAT32 : GPRINT_FLOAT64;
  } else {
    static_assert(std::is_same_v<Part, float> || std::is_same_v<Part, double>,
                  "gprint: disp and save take a view of bools, integers of up to 64 bits, floats "
                  "or complex numbers");
    return std::is_same_v<Part, float> ? GPRINT_COMPLEX64 : GPRINT_COMPLEX128;
  }
}

template <class T, int RANK>
struct HostArray {
  explicit HostArray(const Strided<T, RANK>& view) : data(view.first) {
    for (int axis = 0; axis < RANK; ++axis) {
      shape[axis] = static_cast<size_t>(view.shape[axis]);
      strides[axis] = view.strides[axis];
    }
  }

  const void* data;
  gprint_element element = element_code<T>();
  size_t shape[RANK];
  ptrdiff_t strides[RANK];
};

}  // namespace gprint::detail
