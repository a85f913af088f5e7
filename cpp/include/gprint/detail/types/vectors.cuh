// Vectors and complex numbers. They are known by their members, where that can't give a wrong
// number.
#pragma once

#include "arrays.cuh"
#include "conversion.hpp"

// clang-format off
struct char1; struct short1; struct int1; struct long1; struct longlong1;
struct uchar1; struct ushort1; struct uint1; struct ulong1; struct ulonglong1;
struct float2; struct float4;
// clang-format on

namespace gprint::detail {

template <class Ty>
using XOf = Bare<decltype(example<Ty>().x)>;
template <class Ty>
using YOf = Bare<decltype(example<Ty>().y)>;
template <class Ty>
using ZOf = Bare<decltype(example<Ty>().z)>;
template <class Ty>
using WOf = Bare<decltype(example<Ty>().w)>;
template <class Ty>
using ComplexPartOf =
    If<sizeof(example<Ty>().real()) == sizeof(example<Ty>().imag()), typename Ty::value_type, void>;

/// A struct of nothing but `kExtent` numbers of one type, named x, y, z and w: CUDA's vectors and
/// `dim3`.
template <class Ty, u32 kExtent>
struct VectorFormat {
  using Part = Format<XOf<Ty>>;
  static constexpr bool kIsFloat = Part::kArgument.sort == grammar::Sort::floating;
  /// `cuComplex` and `cuDoubleComplex` are other names of `float2` and `double2`.
  static constexpr bool kMayBeComplex = kIsFloat && kExtent == 2;
  static constexpr grammar::Argument kArgument{kIsFloat ? grammar::Sort::float_vector
                                                        : grammar::Sort::integer_vector};
  static constexpr Shape kShape = kMayBeComplex ? Shape::row : Shape::none;
  static constexpr i64 kWireBytes = kExtent * Part::kWireBytes;

  GPRINT_DETAIL_SHARED static constexpr void describe(Describer& out) {
    if (kMayBeComplex && out.is_numeric) {
      out.put(wire::Tag::Complex);
      return Part::describe(out);
    }
    out.put(wire::Tag::Styled);
    out.put(wire::types::kCudaVector);
    out.put(wire::Tag::Struct);
    out.text("vector");
    out.put(wire::Form::Named);
    out.put(kExtent, 2);
    const char* const names = "xyzw";
    for (u32 n = 0; n < kExtent; ++n) {
      out.text(names + n, names + n + 1);
      Part::describe(out);
    }
  }

  template <class Out>
  GPRINT_DETAIL_SHARED_INLINE static void encode(Out& out, const Ty& vector, u64 limit) {
    Part::encode(out, vector.x, limit);
    if constexpr (kExtent > 1) Part::encode(out, vector.y, limit);
    if constexpr (kExtent > 2) Part::encode(out, vector.z, limit);
    if constexpr (kExtent > 3) Part::encode(out, vector.w, limit);
  }
};

/// The vector that a class of packed floats converts to, or `void`.
template <class Ty>
using Unpacked = typename FirstOperator<Ty, float4, float2>::Type;

/// The number of components if `Ty` is a vector, and otherwise 0.
template <class Ty, class First = Find<XOf, Ty>>
GPRINT_DETAIL_SHARED constexpr u32 vector_length() {
  if constexpr (kIsSame<First, void>) {
    return 0;
  } else {
    constexpr u32 length = !kIsSame<First, Find<YOf, Ty>>   ? 1
                           : !kIsSame<First, Find<ZOf, Ty>> ? 2
                           : !kIsSame<First, Find<WOf, Ty>> ? 3
                                                            : 4;
    if constexpr (sizeof(Ty) != length * sizeof(First) || kIsAny<StandIn<Ty>, float, double> ||
                  (length == 1 && !kIsSame<StandIn<Ty>, void>)) {
      return 0;
    } else {
      constexpr grammar::Argument part = Format<First>::kArgument;
      // Integers may be the bits of floats. A lone one most often is.
      constexpr bool are_numbers = length == 1 ? kIsAny<Ty, char1, short1, int1, long1, longlong1,
                                                        uchar1, ushort1, uint1, ulong1, ulonglong1>
                                               : sizeof(First) > 2 || kIsSame<Unpacked<Ty>, void>;
      const bool is_vector = part.sort == grammar::Sort::floating ||
                             (part.sort == grammar::Sort::integer && are_numbers);
      return is_vector && part.ranges == 0 ? length : 0;
    }
  }
}

/// Packed floats, such as `__nv_fp8x4_e4m3`.
template <class Ty>
struct PackedFormat : Format<Unpacked<Ty>> {
  static constexpr Shape kShape = Shape::none;

  GPRINT_DETAIL_BEGIN_USERS_CODE
  template <class Out>
  GPRINT_DETAIL_SHARED_INLINE static void encode(Out& out, const Ty& value, u64 limit) {
    encode_value(out, static_cast<Unpacked<Ty>>(value), limit);
  }
  GPRINT_DETAIL_END_USERS_CODE
};

/// It is well formed for `std::complex` and its copies, whose layout the standard fixes.
template <class Ty>
using ProjectionOf = decltype(proj(example<Ty>()));

/// The `complex` of std, cuda::std, thrust, PyTorch and the like.
template <class Ty, class Part = ComplexPartOf<Ty>>
struct ComplexFormat : ArrayFormat<Part, 2> {
  static constexpr grammar::Argument kArgument{grammar::Sort::float_vector};

  GPRINT_DETAIL_SHARED static constexpr void describe(Describer& out) {
    out.put(wire::Tag::Complex);
    Format<Part>::describe(out);
  }

  GPRINT_DETAIL_BEGIN_USERS_CODE
  template <class Out>
  GPRINT_DETAIL_SHARED_INLINE static void encode(Out& out, const Ty& value, u64 limit) {
    if constexpr (kIsSame<Find<ProjectionOf, Ty>, Ty>) {
      // Device code can't call the functions of std's.
      ArrayFormat<Part, 2>::encode(out, value, limit);
    } else {
      encode_value<Out, Part>(out, value.real(), limit);
      encode_value<Out, Part>(out, value.imag(), limit);
    }
  }
  GPRINT_DETAIL_END_USERS_CODE
};

template <class Ty>
GPRINT_DETAIL_SHARED constexpr bool is_complex() {
  using Part = Find<ComplexPartOf, Ty>;
  if constexpr (kIsSame<Part, void>) {
    return false;
  } else {
    return sizeof(Ty) == 2 * sizeof(Part) &&
           Format<Part>::kArgument.sort == grammar::Sort::floating;
  }
}

}  // namespace gprint::detail
