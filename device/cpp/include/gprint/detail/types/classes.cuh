// Structs and enums: those that the user has listed, and those that are known by their members.
#pragma once

#include "../names.cuh"
#include "arrays.cuh"

/// Being global, it makes the compiler look for `GPRINT_FORMAT`'s function there too, and not only
/// in the type's own namespace.
template <class T>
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

  static constexpr i64 SIZE = total_size(FormatOf<Member>::SIZE...);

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
template <Size N>
struct Enumerators {
  const char* type;
  const char* names;
  u64 values[N];
};

template <class... Enum>
GPRINT_DETAIL_SHARED constexpr Enumerators<sizeof...(Enum)> list_enumerators(const char* type,
                                                                             const char* names,
                                                                             Enum... values) {
  return {type, names, {static_cast<u64>(values)...}};
}

/// An object, in an expression that is never evaluated.
template <class T>
GPRINT_DETAIL_SHARED const T& example();

// Each is well formed only for the types that have what it names.
template <class T>
using MembersOf = decltype(gprint_detail_members(GprintDetailKey<T>{}, &example<T>()));
template <class T>
using EnumeratorsOf = decltype(gprint_detail_enumerators(GprintDetailKey<T>{}));
template <class T>
using XOf = Bare<decltype(example<T>().x)>;
template <class T>
using YOf = Bare<decltype(example<T>().y)>;
template <class T>
using ZOf = Bare<decltype(example<T>().z)>;
template <class T>
using WOf = Bare<decltype(example<T>().w)>;
template <class T>
using ComplexPartOf =
    If<sizeof(example<T>().real()) == sizeof(example<T>().imag()), typename T::value_type, void>;

template <template <class> class Of, class T, class = void>
struct Found {
  using Type = void;
};
template <template <class> class Of, class T>
struct Found<Of, T, IfValid<Of<T>>> {
  using Type = Of<T>;
};
/// `Of<T>`, or `void` if there is none.
template <template <class> class Of, class T>
using Find = typename Found<Of, T>::Type;

template <class T>
struct StructFormat {
  static constexpr grammar::Argument ARGUMENT{grammar::Sort::record};
  static constexpr Shape SHAPE = Shape::none;
  static constexpr i64 SIZE = MembersOf<T>::SIZE;

  GPRINT_DETAIL_SHARED static constexpr void describe(Describer& out) {
    MembersOf<T>::describe(out);
  }

  template <class Out>
  GPRINT_DETAIL_SHARED_INLINE static void encode(Out& out, const T& value, u64 limit) {
    gprint_detail_members(GprintDetailKey<T>{}, &value).encode(out, limit);
  }
};

/// An enum with no listed names is its integer.
template <class T, class Underlying = __underlying_type(T)>
struct EnumFormat : IntegerFormat<Underlying> {
  template <class Out>
  GPRINT_DETAIL_SHARED_INLINE static void encode(Out& out, T value, u64 limit) {
    IntegerFormat<Underlying>::encode(out, static_cast<Underlying>(value), limit);
  }
};

template <class T>
struct NamedEnumFormat : EnumFormat<T> {
  static constexpr grammar::Argument ARGUMENT{grammar::Sort::enumeration, sizeof(T)};
  static constexpr Shape SHAPE = Shape::none;

  GPRINT_DETAIL_SHARED static constexpr void describe(Describer& out) {
    const auto listed = gprint_detail_enumerators(GprintDetailKey<T>{});
    out.put(wire::Tag::CEnum);
    out.text(listed.type);
    EnumFormat<T>::describe(out);
    out.put(sizeof listed.values / sizeof(u64), 2);
    const char* list = listed.names;
    for (const u64 value : listed.values) {
      const Name name = take_name(list);
      out.text(name.begin, name.end);
      out.put(value);
    }
  }
};

/// A struct of nothing but `N` numbers of one type, named x, y, z and w: CUDA's vectors and `dim3`.
template <class T, u32 N>
struct VectorFormat {
  using Part = Format<XOf<T>>;
  static constexpr bool IS_FLOAT = Part::ARGUMENT.sort == grammar::Sort::floating;
  /// `cuComplex` and `cuDoubleComplex` are other names of `float2` and `double2`.
  static constexpr bool MAY_BE_COMPLEX = IS_FLOAT && N == 2;
  static constexpr grammar::Argument ARGUMENT{IS_FLOAT ? grammar::Sort::float_vector
                                                       : grammar::Sort::integer_vector};
  static constexpr Shape SHAPE = MAY_BE_COMPLEX ? Shape::row : Shape::none;
  static constexpr i64 SIZE = N * Part::SIZE;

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
    out.put(N, 2);
    const char* const names = "xyzw";
    for (u32 n = 0; n < N; ++n) {
      out.text(names + n, names + n + 1);
      Part::describe(out);
    }
  }

  template <class Out>
  GPRINT_DETAIL_SHARED_INLINE static void encode(Out& out, const T& vector, u64 limit) {
    Part::encode(out, vector.x, limit);
    if constexpr (N > 1) Part::encode(out, vector.y, limit);
    if constexpr (N > 2) Part::encode(out, vector.z, limit);
    if constexpr (N > 3) Part::encode(out, vector.w, limit);
  }
};

/// The number of components if `T` is a vector, and otherwise 0.
template <class T, class X = Find<XOf, T>>
GPRINT_DETAIL_SHARED constexpr u32 vector_length() {
  if constexpr (IS_SAME<X, void>) {
    return 0;
  } else {
    constexpr u32 length = !IS_SAME<X, Find<YOf, T>>   ? 1
                           : !IS_SAME<X, Find<ZOf, T>> ? 2
                           : !IS_SAME<X, Find<WOf, T>> ? 3
                                                       : 4;
    if constexpr (sizeof(T) == length * sizeof(X)) {
      constexpr grammar::Argument part = Format<X>::ARGUMENT;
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

template <class T>
GPRINT_DETAIL_SHARED constexpr bool is_complex() {
  using Part = Find<ComplexPartOf, T>;
  if constexpr (IS_SAME<Part, void>) {
    return false;
  } else {
    return sizeof(T) == 2 * sizeof(Part) && Format<Part>::ARGUMENT.sort == grammar::Sort::floating;
  }
}

/// Its `Type` is the format of a `std::array` or `cuda::std::array`, and otherwise `void`.
template <class T, class = void>
struct StandardArray {
  using Type = void;
};
template <template <class, Size> class Array, class T, Size N>
struct StandardArray<Array<T, N>, IfValid<typename Array<T, N>::iterator>> {
  using Type = If<sizeof(Array<T, N>) == N * sizeof(T), ArrayFormat<T, N>, void>;
};

/// Says that `T` can't be logged, and then stands in for it so that no other error follows.
template <class T>
struct NoFormat : Format<int> {
  static_assert(NEVER<T>,
                "gprint: this type can't be logged; for a struct, list its members before the "
                "call, as in GPRINT_FORMAT(Particle, position, age);");

  template <class Out>
  GPRINT_DETAIL_SHARED static void encode(Out& /*out*/, const T& /*value*/, u64 /*limit*/) {}
};

template <class T>
GPRINT_DETAIL_SHARED constexpr auto choose_format() {
  if constexpr (__is_enum(T)) {
    return If<IS_SAME<Find<EnumeratorsOf, T>, void>, EnumFormat<T>, NamedEnumFormat<T>>{};
  } else if constexpr (!IS_SAME<Find<MembersOf, T>, void>) {
    return StructFormat<T>{};
  } else if constexpr (!IS_SAME<typename StandardArray<T>::Type, void>) {
    return typename StandardArray<T>::Type{};
  } else if constexpr (is_complex<T>()) {
    return ComplexFormat<ComplexPartOf<T>>{};
  } else if constexpr (vector_length<T>() != 0) {
    return VectorFormat<T, vector_length<T>()>{};
  } else {
    return NoFormat<T>{};
  }
}

template <class T>
struct Format : decltype(choose_format<T>()) {};

}  // namespace gprint::detail
