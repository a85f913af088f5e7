// What GPRINTF and printf add to a call: the format says how much of a string may be read.
#pragma once

#include "call.cuh"

namespace gprint::detail {

/// The precision that a value gives to `%.*s`. A negative one is none.
template <class Ty>
GPRINT_DETAIL_SHARED_INLINE int precision_from([[maybe_unused]] const Ty& value) {
  if constexpr (kIsOne<Ty, grammar::Sort::integer> || kIsOne<Ty, grammar::Sort::enumeration> ||
                kIsOne<Ty, grammar::Sort::character> || kIsOne<Ty, grammar::Sort::boolean>) {
    return static_cast<int>(
        plain_number(value));  // NOLINT(*-signed-char-misuse): as C promotes it.
  } else {
    return 0;
  }
}

/// Limits a string to what its conversions read. `precisions` has one for each of `count`
/// arguments.
GPRINT_DETAIL_SHARED_INLINE void bound(CString& string, grammar::StringUse use,
                                       const int* precisions, int count) {
  string.is_read = use.is_read && use.limit_argument < count;
  const int given = string.is_read && use.limit_argument >= 0 ? precisions[use.limit_argument] : 0;
  if (use.limit >= 0 && given >= 0) {
    string.most = static_cast<u64>(given > use.limit ? given : use.limit);
  }
}

/// Sends the values of a literal format.
template <class Site, class... Arg>
struct LiteralPrintf : Described<Site, Arg...> {
  GPRINT_DETAIL_ENCODER static void send(u32 asked, Passed<Arg>... values) {
    if constexpr ((kIsSame<Arg, CString> || ...)) {
      bound_all(typename IndicesBelow<sizeof...(Arg)>::Type{}, values...);
    }
    LiteralPrintf::write(asked, values...);
  }

  template <u32... kEach>
  GPRINT_DETAIL_SHARED_INLINE static void bound_all(Indices<kEach...> /*all*/,
                                                    Passed<Arg>&... values) {
    const int precisions[] = {precision_from(values)...};
    (bound_one<kEach>(values, precisions), ...);
  }

  template <u32 kIndex, class Ty>
  GPRINT_DETAIL_SHARED_INLINE static void bound_one([[maybe_unused]] Ty& value,
                                                    [[maybe_unused]] const int* precisions) {
    if constexpr (kIsSame<Ty, CString>) {
      constexpr grammar::StringUse use = grammar::string_use(Site::place().format, kIndex);
      bound(value, use, precisions, sizeof...(Arg));
    }
  }
};

/// Making one logs the arguments of a `GPRINTF`.
template <class Site, class TypeList>
struct Printf;
template <class Site, class... Arg>
struct Printf<Site, Types<Arg...>*> : Described<Site, Printed<Arg>...> {
  GPRINT_DETAIL_SHARED_INLINE Printf(const char* /*format*/, Passed<Printed<Arg>>... values) {
    LiteralPrintf<Site, Printed<Arg>...>::send(0, values...);
  }
};

}  // namespace gprint::detail
