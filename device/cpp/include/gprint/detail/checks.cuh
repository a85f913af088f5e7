// Whether a call's format and types suit its macro. Each fault is a compile error.
#pragma once

#include "descriptor.cuh"
#include "grammar/format.hpp"
#include "grammar/fprintf.hpp"
#include "grammar/printf.hpp"
#include "types/classes.cuh"

namespace gprint::detail {

/// Whether the text of a macro's argument is empty or starts as a string literal does.
GPRINT_DETAIL_SHARED constexpr bool starts_as_literal(const char* text) {
  return text[0] == 0 || text[0] == '"' || (text[0] == 'R' && text[1] == '"');
}

template <class T>
inline constexpr grammar::Argument ARGUMENT_OF = FormatOf<T>::ARGUMENT;

template <class... A>
GPRINT_DETAIL_SHARED constexpr grammar::Verdict check_place(const Place& place) {
  constexpr int count = sizeof...(A);
  const grammar::Argument arguments[] = {ARGUMENT_OF<A>..., {}};
  switch (place.kind) {
    case wire::Kind::CppPrintf:
      return grammar::check_printf(place.format, arguments, count);
    case wire::Kind::Fprintf:
      return grammar::check_fprintf(place.format, count);
    case wire::Kind::CppAssertCompare:
      return grammar::check_format(place.format, arguments, count - 2);
    default:
      return place.has_format ? grammar::check_format(place.format, arguments, count)
                              : grammar::Verdict{};
  }
}

template <class T, grammar::Sort SORT>
inline constexpr bool IS_ONE = ARGUMENT_OF<T>.sort == SORT && ARGUMENT_OF<T>.ranges == 0;
template <class T>
inline constexpr bool IS_STRING = IS_ONE<T, grammar::Sort::string>;
template <class T>
inline constexpr bool IS_NUMERIC = FormatOf<T>::SHAPE != Shape::none;

template <class T>
GPRINT_DETAIL_SHARED constexpr bool check_disp() {
  static_assert(IS_NUMERIC<T> || IS_STRING<T>,
                "gprint: GDISP takes a number, a string, an array of numbers or a view, such as "
                "gprint::row_major(pointer, rows, columns); GDBG shows other types");
  return true;
}

template <class T>
GPRINT_DETAIL_SHARED constexpr bool check_fprintf_argument() {
  static_assert(IS_NUMERIC<T> || IS_STRING<T> || ARGUMENT_OF<T>.sort == grammar::Sort::character ||
                    ARGUMENT_OF<T>.sort == grammar::Sort::pointer,
                "gprint: GFPRINTF takes numbers, strings, pointers, arrays of numbers and views; "
                "GPRINTLN prints other types");
  return true;
}

template <class SavedName, class T>
GPRINT_DETAIL_SHARED constexpr bool check_save() {
  static_assert(IS_STRING<SavedName>, "gprint: GSAVE takes a name first, as in GSAVE(\"y\", view)");
  static_assert(IS_NUMERIC<T>,
                "gprint: GSAVE takes a number, an array of numbers or a view, such as "
                "gprint::row_major(pointer, rows, columns)");
  return true;
}

/// Checks the types of the macros that take only some.
template <wire::Kind KIND, class... A>
GPRINT_DETAIL_SHARED constexpr bool check_types() {
  if constexpr (KIND == wire::Kind::Save) {
    return check_save<A...>();
  } else if constexpr (KIND == wire::Kind::Fprintf) {
    return (check_fprintf_argument<A>() && ...);
  } else if constexpr (takes_numeric_arrays(KIND)) {
    return check_disp<A...>();
  } else {
    return true;
  }
}

}  // namespace gprint::detail
