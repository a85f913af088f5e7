// The argument that the macros of printf.cuh put in front, which carries the call's site.
//
// A macro can't tell a call from a declaration, so the same tokens are both. `Mark(name)[Site()]`
// in a call is a `Site*`. In a declaration it is a parameter, an array of `Mark`, and so a `Mark*`,
// to which each `Site*` converts. Neither a declaration nor `decltype` may hold a lambda, so the
// site's texts are template arguments.
#pragma once

#include "call.cuh"

/// The `name` above.
enum { gprint_detail_mark };

namespace gprint::detail {

struct Mark {
  Mark() = default;
  /// In the body of a function that has the parameter, the name is that pointer.
  template <class Name>
  GPRINT_DETAIL_SHARED constexpr explicit Mark(Name /*name*/) {}

  template <class Site>
  GPRINT_DETAIL_SHARED constexpr Site* operator[](Site /*site*/) const {
    return nullptr;
  }

  /// The array's length.
  GPRINT_DETAIL_SHARED constexpr operator Size() const { return 1; }
};

/// The `Site` above.
template <class Source>
struct Marked : Mark, Source {};

#ifdef __CUDACC_RTC__
template <class Source>
GPRINT_DETAIL_SHARED constexpr Marked<Source>* mark_of(Source /*site*/) {
  return nullptr;
}
#else
/// A string literal as a type.
template <char... kLetters>
struct Spelt {
  static constexpr char kText[sizeof...(kLetters) + 1] = {kLetters..., 0};
};

/// The last three are `Spelt`.
template <wire::Kind kKind, u32 kLine, class File, class Format, class List>
struct SpeltSite {
  GPRINT_DETAIL_SHARED static constexpr Place place() {
    constexpr u32 bytes = 3 * sizeof(File::kText) + sizeof(Format::kText) + sizeof(List::kText);
    return {kKind, 0, kLine, File::kText, Format::kText, List::kText, bytes, false};
  }
};
#endif

}  // namespace gprint::detail

#ifdef __CUDACC_RTC__
// NVRTC lacks the extension below. There the mark has a lambda, and can only stand in a call.
#define GPRINT_DETAIL_MARKED(kind, format, list, ...) \
  ::gprint::detail::mark_of(GPRINT_DETAIL_SITE_VALUE(kind, format, list)), __VA_ARGS__
#else
// Compilers would warn of this GNU extension, and g++ of the parameter where it is unused.
#pragma GCC system_header

template <class Char, Char... kLetters>
GPRINT_DETAIL_SHARED gprint::detail::Spelt<kLetters...> operator""_gprint_spelt();

#define GPRINT_DETAIL_SPELT(text) decltype(text ""_gprint_spelt)
/// The mark, and then the last arguments. clang takes a bare comma in brackets for a subscript's.
#define GPRINT_DETAIL_MARKED(kind, format, list, ...)                                  \
  ::gprint::detail::Mark(gprint_detail_mark)[(                                         \
      ::gprint::detail::Marked<::gprint::detail::SpeltSite<                            \
          ::gprint::detail::wire::Kind::kind, __LINE__, GPRINT_DETAIL_SPELT(__FILE__), \
          GPRINT_DETAIL_SPELT(format), GPRINT_DETAIL_SPELT(list)>>())] __VA_OPT__(, ) __VA_ARGS__
#endif
