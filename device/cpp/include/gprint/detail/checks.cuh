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
inline constexpr bool IS_BYTE =
    IS_SAME<T, char> || IS_SAME<T, signed char> || IS_SAME<T, unsigned char>;

template <class T>
struct ForPrintf {
  using Type = T;
};
template <class T>
struct ForPrintf<T*> {
  using Type = If<IS_BYTE<Bare<T>>, CString, T*>;
};
template <class T, Size N>
struct ForPrintf<T[N]> : ForPrintf<const T*> {};
/// The type as which printf sends a `T`. An array is a pointer, and one to bytes may be a string.
template <class T>
using Printed = typename ForPrintf<T>::Type;

template <class... A>
GPRINT_DETAIL_SHARED constexpr grammar::Verdict check_place(const Place& place) {
  constexpr int count = sizeof...(A);
  const grammar::Argument arguments[] = {FormatOf<A>::ARGUMENT..., {}};
  switch (place.kind) {
    case wire::Kind::CppPrintf:
      return grammar::check_printf(place.format, arguments, count);
    case wire::Kind::Fprintf:
      return grammar::check_fprintf(place.format, count);
    default:
      return place.has_format ? grammar::check_format(place.format, arguments, count)
                              : grammar::Verdict{};
  }
}

template <class T, grammar::Sort SORT>
inline constexpr bool IS_ONE =
    FormatOf<T>::ARGUMENT.sort == SORT && FormatOf<T>::ARGUMENT.ranges == 0;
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
  static_assert(IS_NUMERIC<T> || IS_STRING<T> ||
                    FormatOf<T>::ARGUMENT.sort == grammar::Sort::character ||
                    FormatOf<T>::ARGUMENT.sort == grammar::Sort::pointer,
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

/// A list of types. It is passed as a null pointer.
template <class... A>
struct Types;

/// Checks a call's format and types. It is true if it compiles.
template <class Site, class... A>
GPRINT_DETAIL_SHARED constexpr bool check_call(Types<A...>* /*types*/) {
  constexpr wire::Kind kind = Site::place().kind;
  constexpr grammar::Verdict verdict =
      check_place<If<kind == wire::Kind::CppPrintf, Printed<A>, A>...>(Site::place());
  static_assert(grammar::Report<verdict.fault, verdict.argument>::done);
  if constexpr (kind == wire::Kind::Save) {
    return check_save<A...>();
  } else if constexpr (kind == wire::Kind::Fprintf) {
    return (check_fprintf_argument<A>() && ...);
  } else if constexpr (takes_numeric_arrays(kind)) {
    return check_disp<A...>();
  } else {
    return true;
  }
}

}  // namespace gprint::detail
