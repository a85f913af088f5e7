// Chooses the format of a class or an enum.
#pragma once

#include "listed.cuh"
#include "standard.cuh"
#include "vectors.cuh"

namespace gprint::detail {

template <class Ty>
struct StandInFormat : FormatOf<StandIn<Ty>> {
  template <class Out>
  GPRINT_DETAIL_SHARED_INLINE static void encode(Out& out, const Ty& value, u64 limit) {
    encode_value(out, stand_in(value), limit);
  }
};

template <class Ty>
using SizeOf = decltype(example<Ty>().size());

/// Says why `Ty` can't be logged, and then stands in for it so that no other error follows.
template <class Ty>
struct NoFormat : Format<int> {
  static constexpr bool kIsContainer = !kIsSame<Find<SizeOf, Ty>, void>;
  static constexpr bool kIsPlain = __is_class(Ty) && __is_aggregate(Ty);
  static_assert(!kIsContainer,
                "gprint: this container can't be logged; pass gprint::span(pointer, length), or a "
                "view such as gprint::row_major(pointer, rows, columns)");
  static_assert(kIsContainer || !kIsPlain,
                "gprint: this struct can't be logged; list its members before the call, as in "
                "GPRINT_FORMAT(Particle, position, age);");
  static_assert(kIsContainer || kIsPlain || !__is_class(Ty),
                "gprint: this class can't be logged; say what it stands for before the call, as in "
                "GPRINT_FORMAT_AS(Meters, value.count()); or list members with GPRINT_FORMAT");
  static_assert(__is_class(Ty),
                "gprint: this type can't be logged; pass a member if it is a union, and else cast "
                "it to a number or a pointer");

  template <class Out>
  GPRINT_DETAIL_SHARED static void encode(Out& /*out*/, const Ty& /*value*/, u64 /*limit*/) {}
};

/// What the user has said comes first.
template <class Ty>
GPRINT_DETAIL_SHARED constexpr auto choose_format() {
  if constexpr (!kIsSame<Find<ChosenOf, Ty>, void>) {
    return StandInFormat<Ty>{};
  } else if constexpr (!kIsSame<Find<MembersOf, Ty>, void>) {
    return StructFormat<Ty>{};
  } else if constexpr (__is_enum(Ty)) {
    return If<kIsSame<Find<EnumeratorsOf, Ty>, void>, EnumFormat<Ty>, NamedEnumFormat<Ty>>{};
  } else if constexpr (is_complex<Ty>()) {
    return ComplexFormat<Ty>{};
  } else if constexpr (!kIsSame<StandardFormat<Ty>, void>) {
    return StandardFormat<Ty>{};
  } else if constexpr (vector_length<Ty>() != 0) {
    return VectorFormat<Ty, vector_length<Ty>()>{};
  } else if constexpr (!kIsSame<StandIn<Ty>, void>) {
    return StandInFormat<Ty>{};
  } else if constexpr (!kIsSame<Unpacked<Ty>, void>) {
    return PackedFormat<Ty>{};
  } else {
    return NoFormat<Ty>{};
  }
}

template <class Ty>
struct Format : decltype(choose_format<Ty>()) {};

}  // namespace gprint::detail
