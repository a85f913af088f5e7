// Structs and enums: those that the user has listed, and those that are known by their members.
#pragma once

#include "arrays.cuh"
#include "names.cuh"

/// Being global, it makes the compiler look for `GPRINT_FORMAT`'s function there too, and not only
/// in the type's own namespace.
template <class Ty>
struct GprintDetailKey {};

namespace gprint::detail {

/// A struct's members, as copies of the small ones and references to the others.
template <class... Member>
struct Members {
  template <class Out>
  GPRINT_DETAIL_SHARED_INLINE void encode(Out& /*out*/, u64 /*limit*/) const {}
};
template <class First, class... Rest>
struct Members<First, Rest...> {
  GPRINT_DETAIL_SHARED_INLINE Members(const First& head, const Rest&... tail)
      : first(head), rest{tail...} {}

  template <class Out>
  GPRINT_DETAIL_SHARED_INLINE void encode(Out& out, u64 limit) const {
    encode_value(out, first, limit);
    rest.encode(out, limit);
  }

  Passed<First> first;
  Members<Rest...> rest;
};

/// What `GPRINT_FORMAT`'s function returns. `Names` has the text of the macro's arguments.
template <class Names, class... Member>
struct ListedMembers : Members<Member...> {
  using Members<Member...>::Members;

  static constexpr i64 WIRE_BYTES = total_size(FormatOf<Member>::WIRE_BYTES...);

  GPRINT_DETAIL_SHARED static constexpr void describe(Describer& out) {
    out.put(wire::Tag::Struct);
    out.text(Names::type());
    out.put(wire::Form::Named);
    out.put(sizeof...(Member), 2);
    const char* list = Names::members();
    Name name{};
    ((name = take_name(list), out.text(name.begin, name.end), FormatOf<Member>::describe(out)),
     ...);
  }
};

template <class Names, class... Member>
GPRINT_DETAIL_SHARED_INLINE ListedMembers<Names, Member...> list_members(const Member&... members) {
  return {members...};
}

/// What `GPRINT_FORMAT_ENUM`'s function returns.
template <Size EXTENT>
struct Enumerators {
  const char* type;
  const char* names;
  u64 values[EXTENT];
};

template <class... Enum>
GPRINT_DETAIL_SHARED constexpr Enumerators<sizeof...(Enum)> list_enumerators(const char* type,
                                                                             const char* names,
                                                                             Enum... values) {
  return {type, names, {static_cast<u64>(values)...}};
}

/// An object, in an expression that is never evaluated.
template <class Ty>
GPRINT_DETAIL_SHARED const Ty& example();

// Each is well formed only for the types that have what it names.
template <class Ty>
using MembersOf = decltype(gprint_detail_members(GprintDetailKey<Ty>{}, &example<Ty>()));
template <class Ty>
using EnumeratorsOf = decltype(gprint_detail_enumerators(GprintDetailKey<Ty>{}));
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

template <template <class> class Of, class Ty, class = void>
struct Found {
  using Type = void;
};
template <template <class> class Of, class Ty>
struct Found<Of, Ty, IfValid<Of<Ty>>> {
  using Type = Of<Ty>;
};
/// `Of<Ty>`, or `void` if there is none.
template <template <class> class Of, class Ty>
using Find = typename Found<Of, Ty>::Type;

template <class Ty>
struct StructFormat {
  static constexpr grammar::Argument ARGUMENT{grammar::Sort::record};
  static constexpr Shape SHAPE = Shape::none;
  static constexpr i64 WIRE_BYTES = MembersOf<Ty>::WIRE_BYTES;

  GPRINT_DETAIL_SHARED static constexpr void describe(Describer& out) {
    MembersOf<Ty>::describe(out);
  }

  template <class Out>
  GPRINT_DETAIL_SHARED_INLINE static void encode(Out& out, const Ty& value, u64 limit) {
    gprint_detail_members(GprintDetailKey<Ty>{}, &value).encode(out, limit);
  }
};

/// An enum with no listed names is its integer.
template <class Ty, class Underlying = __underlying_type(Ty)>
struct EnumFormat : IntegerFormat<Underlying> {
  template <class Out>
  GPRINT_DETAIL_SHARED_INLINE static void encode(Out& out, Ty value, u64 limit) {
    IntegerFormat<Underlying>::encode(out, static_cast<Underlying>(value), limit);
  }
};

template <class Ty>
struct NamedEnumFormat : EnumFormat<Ty> {
  static constexpr grammar::Argument ARGUMENT{grammar::Sort::enumeration, sizeof(Ty)};
  static constexpr Shape SHAPE = Shape::none;

  GPRINT_DETAIL_SHARED static constexpr void describe(Describer& out) {
    const auto listed = gprint_detail_enumerators(GprintDetailKey<Ty>{});
    out.put(wire::Tag::CEnum);
    out.text(listed.type);
    EnumFormat<Ty>::describe(out);
    out.put(sizeof listed.values / sizeof(u64), 2);
    const char* list = listed.names;
    for (const u64 value : listed.values) {
      const Name name = take_name(list);
      out.text(name.begin, name.end);
      out.put(value);
    }
  }
};

/// A struct of nothing but `EXTENT` numbers of one type, named x, y, z and w: CUDA's vectors and
/// `dim3`.
template <class Ty, u32 EXTENT>
struct VectorFormat {
  using Part = Format<XOf<Ty>>;
  static constexpr bool IS_FLOAT = Part::ARGUMENT.sort == grammar::Sort::floating;
  /// `cuComplex` and `cuDoubleComplex` are other names of `float2` and `double2`.
  static constexpr bool MAY_BE_COMPLEX = IS_FLOAT && EXTENT == 2;
  static constexpr grammar::Argument ARGUMENT{IS_FLOAT ? grammar::Sort::float_vector
                                                       : grammar::Sort::integer_vector};
  static constexpr Shape SHAPE = MAY_BE_COMPLEX ? Shape::row : Shape::none;
  static constexpr i64 WIRE_BYTES = EXTENT * Part::WIRE_BYTES;

  GPRINT_DETAIL_SHARED static constexpr void describe(Describer& out) {
    if (MAY_BE_COMPLEX && out.is_numeric) {
      out.put(wire::Tag::Complex);
      return Part::describe(out);
    }
    out.put(wire::Tag::Styled);
    out.put(wire::types::CUDA_VECTOR);
    out.put(wire::Tag::Struct);
    out.text("vector");
    out.put(wire::Form::Named);
    out.put(EXTENT, 2);
    const char* const names = "xyzw";
    for (u32 n = 0; n < EXTENT; ++n) {
      out.text(names + n, names + n + 1);
      Part::describe(out);
    }
  }

  template <class Out>
  GPRINT_DETAIL_SHARED_INLINE static void encode(Out& out, const Ty& vector, u64 limit) {
    Part::encode(out, vector.x, limit);
    if constexpr (EXTENT > 1) Part::encode(out, vector.y, limit);
    if constexpr (EXTENT > 2) Part::encode(out, vector.z, limit);
    if constexpr (EXTENT > 3) Part::encode(out, vector.w, limit);
  }
};

/// The number of components if `Ty` is a vector, and otherwise 0.
template <class Ty, class First = Find<XOf, Ty>>
GPRINT_DETAIL_SHARED constexpr u32 vector_length() {
  if constexpr (IS_SAME<First, void>) {
    return 0;
  } else {
    constexpr u32 length = !IS_SAME<First, Find<YOf, Ty>>   ? 1
                           : !IS_SAME<First, Find<ZOf, Ty>> ? 2
                           : !IS_SAME<First, Find<WOf, Ty>> ? 3
                                                            : 4;
    if constexpr (sizeof(Ty) == length * sizeof(First)) {
      constexpr grammar::Argument part = Format<First>::ARGUMENT;
      const bool is_number =
          part.sort == grammar::Sort::integer || part.sort == grammar::Sort::floating;
      return is_number && part.ranges == 0 ? length : 0;
    } else {
      return 0;
    }
  }
}

/// The `complex` of std, cuda::std, thrust or PyTorch. Each is its real part, then its imaginary.
template <class Part>
struct ComplexFormat : ArrayFormat<Part, 2> {
  static constexpr grammar::Argument ARGUMENT{grammar::Sort::float_vector};

  GPRINT_DETAIL_SHARED static constexpr void describe(Describer& out) {
    out.put(wire::Tag::Complex);
    Format<Part>::describe(out);
  }
};

template <class Ty>
GPRINT_DETAIL_SHARED constexpr bool is_complex() {
  using Part = Find<ComplexPartOf, Ty>;
  if constexpr (IS_SAME<Part, void>) {
    return false;
  } else {
    return sizeof(Ty) == 2 * sizeof(Part) && Format<Part>::ARGUMENT.sort == grammar::Sort::floating;
  }
}

/// Its `Type` is the format of a `std::array` or `cuda::std::array`, and otherwise `void`.
template <class Ty, class = void>
struct StandardArray {
  using Type = void;
};
template <template <class, Size> class Array, class Ty, Size EXTENT>
struct StandardArray<Array<Ty, EXTENT>, IfValid<typename Array<Ty, EXTENT>::iterator>> {
  using Type = If<sizeof(Array<Ty, EXTENT>) == EXTENT * sizeof(Ty), ArrayFormat<Ty, EXTENT>, void>;
};

/// Says that `Ty` can't be logged, and then stands in for it so that no other error follows.
template <class Ty>
struct NoFormat : Format<int> {
  static_assert(NEVER<Ty>,
                "gprint: this type can't be logged; for a struct, list its members before the "
                "call, as in GPRINT_FORMAT(Particle, position, age);");

  template <class Out>
  GPRINT_DETAIL_SHARED static void encode(Out& /*out*/, const Ty& /*value*/, u64 /*limit*/) {}
};

template <class Ty>
GPRINT_DETAIL_SHARED constexpr auto choose_format() {
  if constexpr (__is_enum(Ty)) {
    return If<IS_SAME<Find<EnumeratorsOf, Ty>, void>, EnumFormat<Ty>, NamedEnumFormat<Ty>>{};
  } else if constexpr (!IS_SAME<Find<MembersOf, Ty>, void>) {
    return StructFormat<Ty>{};
  } else if constexpr (!IS_SAME<typename StandardArray<Ty>::Type, void>) {
    return typename StandardArray<Ty>::Type{};
  } else if constexpr (is_complex<Ty>()) {
    return ComplexFormat<ComplexPartOf<Ty>>{};
  } else if constexpr (vector_length<Ty>() != 0) {
    return VectorFormat<Ty, vector_length<Ty>()>{};
  } else {
    return NoFormat<Ty>{};
  }
}

template <class Ty>
struct Format : decltype(choose_format<Ty>()) {};

}  // namespace gprint::detail
