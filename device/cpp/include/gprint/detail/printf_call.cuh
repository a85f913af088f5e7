// What GPRINTF and printf add to a call: the format says how much of a string may be read.
#pragma once

#include "call.cuh"

namespace gprint::detail {

/// The precision that a value gives to `%.*s`. A negative one is none.
template <class T>
GPRINT_DETAIL_SHARED_INLINE int precision_from([[maybe_unused]] const T& value) {
  if constexpr (IS_ONE<T, grammar::Sort::integer> || IS_ONE<T, grammar::Sort::enumeration> ||
                IS_ONE<T, grammar::Sort::character> || IS_ONE<T, grammar::Sort::boolean>) {
    return static_cast<int>(value);  // NOLINT(bugprone-signed-char-misuse): as C promotes it.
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
template <class Site, class... A>
struct LiteralPrintf : Described<Site, A...> {
  GPRINT_DETAIL_SHARED_INLINE static void send(Passed<A>... values) {
    if constexpr ((IS_SAME<A, CString> || ...)) {
      bound_all(typename IndicesBelow<sizeof...(A)>::Type{}, values...);
    }
    LiteralPrintf::write(values...);
  }

  template <u32... I>
  GPRINT_DETAIL_SHARED_INLINE static void bound_all(Indices<I...> /*all*/, Passed<A>&... values) {
    const int precisions[] = {precision_from(values)...};
    (bound_one<I>(values, precisions), ...);
  }

  template <u32 INDEX, class T>
  GPRINT_DETAIL_SHARED_INLINE static void bound_one([[maybe_unused]] T& value,
                                                    [[maybe_unused]] const int* precisions) {
    if constexpr (IS_SAME<T, CString>) {
      constexpr grammar::StringUse use = grammar::string_use(Site::place().format, INDEX);
      bound(value, use, precisions, sizeof...(A));
    }
  }
};

/// Making one logs the arguments of a `GPRINTF`.
template <class Site, class TypeList>
struct Printf;
template <class Site, class... A>
struct Printf<Site, Types<A...>*> : Described<Site, Printed<A>...> {
  GPRINT_DETAIL_SHARED_INLINE Printf(const char* /*format*/, Passed<Printed<A>>... values) {
    LiteralPrintf<Site, Printed<A>...>::send(values...);
  }
};

}  // namespace gprint::detail
