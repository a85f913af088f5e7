// Structs and enums whose members the user has listed.
#pragma once

#include "../grammar/format.hpp"
#include "conversion.hpp"
#include "names.cuh"
#include "scalars.cuh"

namespace gprint::detail {

/// A struct's members. `Names` has the text of the macro's arguments, and any format.
template <class Names, class... Member>
struct Members {
  static constexpr i64 kWireBytes = total_size(FormatOf<Member>::kWireBytes...);

  GPRINT_DETAIL_SHARED static constexpr grammar::Verdict check() {
    const grammar::Argument arguments[] = {FormatOf<Member>::kArgument...};
    return Names::kHasFormat ? grammar::check_format(Names::format(), arguments, sizeof...(Member))
                             : grammar::Verdict{};
  }

  GPRINT_DETAIL_SHARED static constexpr void describe(Describer& out) {
    static_assert(grammar::Report<check().fault, check().argument>::done);
    out.put(Names::kHasFormat ? wire::Tag::CFormat : wire::Tag::Struct);
    if (Names::kHasFormat) out.text(Names::format());
    out.text(Names::type());
    out.put(wire::Form::Named);
    out.put(sizeof...(Member), 2);
    const char* list = Names::members();
    ((describe_name(out, list), FormatOf<Member>::describe(out)), ...);
  }

  /// Writes the first name of the list, without a leading `value.`.
  GPRINT_DETAIL_SHARED static constexpr void describe_name(Describer& out, const char*& list) {
    const Name name = take_name(list, Brackets::square_and_curly);
    const char* start = name.begin;
    const char* prefix = "value.";
    while (*prefix != 0 && *start == *prefix) ++start, ++prefix;
    out.text(*prefix == 0 && Names::kHasFormat ? start : name.begin, name.end);
  }
};

// `GPRINT_FORMAT`'s function returns one that calls a visitor with the members. They are used
// within that call, since a packed member or a function's result is a temporary.
struct MemberLister {
  template <class Names, class... Member>
  GPRINT_DETAIL_SHARED Members<Names, Member...> operator()(Names /*names*/,
                                                            const Member&... /*members*/) const {
    return {};
  }
};

/// `kAlignment` is the struct's.
template <class Out, Size kAlignment>
struct MemberEncoder {
  Out& out;
  u64 limit;

  template <class Names, class... Member>
  GPRINT_DETAIL_SHARED_INLINE void operator()(Names /*names*/, const Member&... members) const {
    (encode(members), ...);
  }

  template <class Member>
  GPRINT_DETAIL_SHARED_INLINE void encode(const Member& member) const {
    if constexpr (alignof(Member) <= kAlignment || !__is_trivially_copyable(Member)) {
      encode_value(out, member, limit);
    } else {
      // The struct may be packed, and a GPU crashes on a load that is not aligned.
      alignas(Member) u8 bytes[sizeof(Member)];
      const volatile void* from = &member;
      for (Size n = 0; n < sizeof bytes; ++n) bytes[n] = static_cast<const volatile u8*>(from)[n];
      Copy<Member> copy;
      memcpy(static_cast<void*>(&copy), bytes, sizeof bytes);
      encode_value(out, copy.value, limit);
    }
  }

  /// Room for a value that need have no constructor.
  template <class Member>
  union Copy {
    GPRINT_DETAIL_SHARED Copy() {}
    Bare<Member> value;
  };
};

/// What `GPRINT_FORMAT_ENUM`'s function returns.
template <Size kExtent>
struct Enumerators {
  const char* type;
  const char* names;
  u64 values[kExtent];
};

template <class... Enum>
GPRINT_DETAIL_SHARED constexpr Enumerators<sizeof...(Enum)> list_enumerators(const char* type,
                                                                             const char* names,
                                                                             Enum... values) {
  return {type, names, {static_cast<u64>(values)...}};
}

template <class Ty>
using MembersOf =
    decltype(gprint_detail_members(GprintDetailKey<Ty>{}, example<Ty>())(MemberLister{}));
template <class Ty>
using EnumeratorsOf = decltype(gprint_detail_enumerators(GprintDetailKey<Ty>{}));

template <class Ty>
struct StructFormat {
  static constexpr grammar::Argument kArgument{grammar::Sort::record};
  static constexpr Shape kShape = Shape::none;
  static constexpr i64 kWireBytes = MembersOf<Ty>::kWireBytes;

  GPRINT_DETAIL_SHARED static constexpr void describe(Describer& out) {
    MembersOf<Ty>::describe(out);
  }

  template <class Out>
  GPRINT_DETAIL_SHARED_INLINE static void encode(Out& out, const Ty& value, u64 limit) {
    gprint_detail_members(GprintDetailKey<Ty>{},
                          value)(MemberEncoder<Out, alignof(Ty)>{out, limit});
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
  static constexpr grammar::Argument kArgument{grammar::Sort::enumeration, sizeof(Ty)};
  static constexpr Shape kShape = Shape::none;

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

}  // namespace gprint::detail
