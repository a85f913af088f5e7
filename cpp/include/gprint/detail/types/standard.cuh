// The views and wrappers of std and cuda::std. Each is known by what the standard gives it, so that
// none of their headers is needed here.
#pragma once

#include "arrays.cuh"

namespace gprint::detail {

/// Its `Type` is the format of a `std::array` or `cuda::std::array`, and otherwise `void`.
template <class Ty, class = void>
struct StandardArray {
  using Type = void;
};
template <template <class, Size> class Array, class Ty, Size kExtent>
struct StandardArray<Array<Ty, kExtent>, IfValid<typename Array<Ty, kExtent>::iterator>> {
  using Type =
      If<sizeof(Array<Ty, kExtent>) == kExtent * sizeof(Ty), ArrayFormat<Ty, kExtent>, void>;
};

GPRINT_DETAIL_BEGIN_USERS_CODE

template <class Ty>
struct StringViewFormat : StringFormat {
  template <class Out>
  GPRINT_DETAIL_SHARED_INLINE static void encode(Out& out, const Ty& text, u64 limit) {
    encode_bytes(out, text.data(), text.size(), limit);
  }
};

template <class Ty, class Element = typename Ty::element_type>
struct SpanFormat : Format<Span<Bare<Element>>> {
  template <class Out>
  GPRINT_DETAIL_SHARED_INLINE static void encode(Out& out, const Ty& span, u64 limit) {
    encode_value(out,
                 Span<Bare<Element>>{const_cast<const Bare<Element>*>(span.data()), span.size()},
                 limit);
  }
};

template <class Ty, class Element = Bare<typename Ty::element_type>, int kRank = Ty::rank()>
struct MdspanFormat : Format<View<Element, kRank>> {
  static_assert(Ty::is_always_strided() &&
                    kIsSame<typename Ty::data_handle_type, typename Ty::element_type*> &&
                    kIsSame<typename Ty::reference, typename Ty::element_type&>,
                "gprint: an mdspan needs strides and a plain accessor; copy it to one that has");

  template <class Out>
  GPRINT_DETAIL_SHARED_INLINE static void encode(Out& out, const Ty& view, u64 limit) {
    Strided<Element, kRank> fields{first_element(view.data_handle()), {}, {}, true};
    for (int axis = 0; axis < kRank; ++axis) {
      fields.shape[axis] = static_cast<i64>(view.extent(axis));
      fields.strides[axis] = static_cast<i64>(view.stride(axis));
    }
    encode_value(out, View<Element, kRank>(fields), limit);
  }
};

/// It lets `get<0>(tuple)` find the tuple's own function.
template <Size>
GPRINT_DETAIL_SHARED void get();

template <class Ty>
using FirstOf = decltype(example<Ty>().first);

template <class Ty, class... Member>
struct TupleFormat {
  static constexpr grammar::Argument kArgument{grammar::Sort::tuple};
  static constexpr Shape kShape = Shape::none;
  static constexpr i64 kWireBytes = total_size(FormatOf<Member>::kWireBytes...);

  GPRINT_DETAIL_SHARED static constexpr void describe(Describer& out) {
    out.put(wire::Tag::Tuple);
    out.put(sizeof...(Member), 2);
    (FormatOf<Member>::describe(out), ...);
  }

  template <class Out>
  GPRINT_DETAIL_SHARED_INLINE static void encode(Out& out, const Ty& tuple, u64 limit) {
    if constexpr (sizeof...(Member) == 2 && !kIsSame<Find<FirstOf, Ty>, void>) {
      encode_value(out, tuple.first, limit);
      encode_value(out, tuple.second, limit);
    } else {
      encode_each(out, tuple, limit, typename IndicesBelow<sizeof...(Member)>::Type{});
    }
  }

  template <class Out, u32... kEach>
  GPRINT_DETAIL_SHARED_INLINE static void encode_each(Out& out, const Ty& tuple, u64 limit,
                                                      Indices<kEach...> /*all*/) {
    (encode_value(out, get<kEach>(tuple), limit), ...);
  }
};

/// It is sent as Rust's `Option`.
template <class Ty, class Value = FormatOf<typename Ty::value_type>>
struct OptionalFormat {
  static constexpr grammar::Argument kArgument{grammar::Sort::record};
  static constexpr Shape kShape = Shape::none;
  static constexpr i64 kWireBytes = total_size(i64{1}, Value::kWireBytes);

  GPRINT_DETAIL_SHARED static constexpr void describe(Describer& out) {
    out.put(wire::Tag::Enum);
    out.put(2, 2);
    for (u16 fields = 0; fields < 2; ++fields) {
      out.text(fields == 0 ? "None" : "Some");
      out.put(wire::Form::Tuple);
      out.put(fields);
    }
    out.text("");
    Value::describe(out);
  }

  template <class Out>
  GPRINT_DETAIL_SHARED_INLINE static void encode(Out& out, const Ty& optional, u64 limit) {
    out.put(optional.has_value() ? 1 : 0, 1);
    if (optional.has_value()) return encode_value(out, *optional, limit);
    for (i64 left = Value::kWireBytes; left > 0; left -= 8) {
      out.put(0, left < 8 ? static_cast<u32>(left) : 8);
    }
  }
};

GPRINT_DETAIL_END_USERS_CODE

template <class Ty>
using IndexOf = decltype(example<Ty>().index());

/// Its `Type` is the format of a pair or tuple, and otherwise `void`. Each `get` must give the type
/// of that template argument, and a `variant` is none.
template <class Ty, class Each = void, class = void>
struct StandardTuple {
  using Type = void;
};
template <template <class...> class Tuple, class First, class... Rest>
struct StandardTuple<Tuple<First, Rest...>, void>
    : StandardTuple<Tuple<First, Rest...>, typename IndicesBelow<1 + sizeof...(Rest)>::Type> {};
template <template <class...> class Tuple, class... Member, u32... kEach>
struct StandardTuple<Tuple<Member...>, Indices<kEach...>,
                     IfValid<decltype(get<kEach>(example<Tuple<Member...>>()))...>> {
  using Ty = Tuple<Member...>;
  using Type =
      If<(kIsSame<Referred<decltype(get<kEach>(example<Ty>()))>, Referred<Member>> && ...) &&
             kIsSame<Find<IndexOf, Ty>, void>,
         TupleFormat<Ty, Referred<Member>...>, void>;
};

// Each is the format of the types that have what it names.
template <class Ty>
using AsStringView =
    If<kIsSame<typename Ty::traits_type::char_type, char> && sizeof(example<Ty>().size()) != 0,
       StringViewFormat<Ty>, void>;
template <class Ty>
using AsSpan = If<sizeof(example<Ty>().size_bytes()) != 0, SpanFormat<Ty>, void>;
template <class Ty>
using AsMdspan = If<sizeof(typename Ty::mapping_type) != 0, MdspanFormat<Ty>, void>;
template <class Ty>
using AsOptional = If<sizeof(example<Ty>().has_value()) != 0, OptionalFormat<Ty>,
                      decltype(static_cast<Ty*>(nullptr)->reset())>;

/// The format of one of the standard's types, or `void`.
template <class Ty>
using StandardFormat =
    OrElse<OrElse<typename StandardArray<Ty>::Type, typename StandardTuple<Ty>::Type>,
           OrElse<OrElse<Find<AsStringView, Ty>, Find<AsSpan, Ty>>,
                  OrElse<Find<AsMdspan, Ty>, Find<AsOptional, Ty>>>>;

}  // namespace gprint::detail
