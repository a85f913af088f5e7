// A view as the arguments of gprint_disp and gprint_save.
#pragma once

#include <algorithm>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "../gprint.h"
#include "hooks.h"
#include "types/conversion.hpp"
#include "types/view.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA's types, which need not be complete.
struct __half;
struct __nv_bfloat16;
// NOLINTEND(bugprone-reserved-identifier)
struct float2;
struct double2;

namespace gprint::detail {

/// The type of a complex number's parts, or void for any other type.
template <class Ty, class = void>
struct ComplexPart {
  using Type = std::conditional_t<std::is_same_v<Ty, float2>, float,
                                  std::conditional_t<std::is_same_v<Ty, double2>, double, void>>;
};
template <class Ty>
struct ComplexPart<Ty, std::void_t<decltype(std::declval<const Ty&>().imag())>> {
  using Type = std::decay_t<decltype(std::declval<const Ty&>().imag())>;
};

template <class Ty>
constexpr gprint_element element_code() {
  using Part = typename ComplexPart<Ty>::Type;
  if constexpr (std::is_same_v<Ty, bool>) {
    return GPRINT_BOOL;
  } else if constexpr (std::is_integral_v<Ty> && sizeof(Ty) <= 8) {
    constexpr int wider = sizeof(Ty) == 1 ? 0 : sizeof(Ty) == 2 ? 1 : sizeof(Ty) == 4 ? 2 : 3;
    return static_cast<gprint_element>((std::is_signed_v<Ty> ? GPRINT_INT8 : GPRINT_UINT8) + wider);
  } else if constexpr (std::is_same_v<Ty, __half>) {
    return GPRINT_FLOAT16;
  } else if constexpr (std::is_same_v<Ty, __nv_bfloat16>) {
    return GPRINT_BFLOAT16;
  } else if constexpr (std::is_same_v<Ty, float> || std::is_same_v<Ty, double>) {
    return std::is_same_v<Ty, float> ? GPRINT_FLOAT32 : GPRINT_FLOAT64;
  } else {
    static_assert(std::is_same_v<Part, float> || std::is_same_v<Part, double>,
                  "gprint: disp and save take a view of bools, integers of up to 64 bits, floats "
                  "or complex numbers");
    return std::is_same_v<Part, float> ? GPRINT_COMPLEX64 : GPRINT_COMPLEX128;
  }
}

/// What libgprint gets for a `Ty`: that itself, or the number that stands in for it.
template <class Ty>
using SentAs = std::conditional_t<std::is_same_v<Ty, __half> || std::is_same_v<Ty, __nv_bfloat16>,
                                  Ty, decltype(plain_number(example<Ty>()))>;

template <class Ty, int kRank>
struct HostArray {
  HostArray(gprint_logger* logger, const Strided<Ty, kRank>& view) : data(view.first) {
    // The offsets of the lowest and the highest element.
    ptrdiff_t low = 0, high = 0;
    for (int axis = 0; axis < kRank; ++axis) {
      shape[axis] = static_cast<size_t>(view.shape[axis]);
      strides[axis] = view.strides[axis];
      (strides[axis] < 0 ? low : high) += (view.shape[axis] - 1) * strides[axis];
    }
    if constexpr (!std::is_same_v<SentAs<Ty>, Ty>) {
      if (std::count(shape, shape + kRank, 0) == 0) convert(logger, view.first + low, low, high);
    }
  }

  /// Copies the elements to the host, where their own code converts them.
  void convert(gprint_logger* logger, const Ty* lowest, ptrdiff_t low, ptrdiff_t high) {
    struct alignas(Ty) Bytes {
      unsigned char bytes[sizeof(Ty)];
    };
    std::vector<Bytes> copies(static_cast<size_t>(high - low + 1));
    status = gprint_detail_copy(logger, copies.data(), lowest, copies.size() * sizeof(Ty));
    numbers = std::make_unique<SentAs<Ty>[]>(copies.size());
    for (size_t n = 0; n < copies.size(); ++n) {
      numbers[n] = plain_number(*std::launder(reinterpret_cast<const Ty*>(copies[n].bytes)));
    }
    data = numbers.get() - low;
  }

  gprint_status status = GPRINT_OK;
  const void* data;
  gprint_element element = element_code<SentAs<Ty>>();
  size_t shape[kRank];
  ptrdiff_t strides[kRank];
  std::unique_ptr<SentAs<Ty>[]> numbers;
};

}  // namespace gprint::detail
