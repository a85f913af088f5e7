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

/// Whether a literal of this size has a NUL before its end.
GPRINT_DETAIL_SHARED constexpr bool has_inner_nul(const char* literal, Size size) {
  return Describer::end_of(literal) != literal + size - 1;
}

template <class Ty>
inline constexpr bool kIsByte =
    kIsSame<Ty, char> || kIsSame<Ty, signed char> || kIsSame<Ty, unsigned char>;

template <class Ty>
struct ForPrintf {
  using Type = Ty;
};
template <class Ty>
struct ForPrintf<Ty*> {
  using Type = If<kIsByte<Bare<Ty>>, CString, Ty*>;
};
template <class Ty, Size kExtent>
struct ForPrintf<Ty[kExtent]> : ForPrintf<const Ty*> {};
/// The type as which printf sends a `Ty`. An array is a pointer, and one to bytes may be a string.
template <class Ty>
using Printed = typename ForPrintf<Ty>::Type;

template <class... Arg>
GPRINT_DETAIL_SHARED constexpr grammar::Verdict check_place(const Place& place) {
  constexpr int count = sizeof...(Arg);
  const grammar::Argument arguments[] = {FormatOf<Arg>::kArgument..., {}};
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

template <class Ty, grammar::Sort kSort>
inline constexpr bool kIsOne =
    FormatOf<Ty>::kArgument.sort == kSort && FormatOf<Ty>::kArgument.ranges == 0;
template <class Ty>
inline constexpr bool kIsString = kIsOne<Ty, grammar::Sort::string>;
template <class Ty>
inline constexpr bool kIsNumeric = FormatOf<Ty>::kShape != Shape::none;

template <class Ty>
GPRINT_DETAIL_SHARED constexpr bool check_disp() {
  static_assert(kIsNumeric<Ty> || kIsString<Ty>,
                "gprint: GDISP takes a number, a string, an array of numbers or a view, such as "
                "gprint::row_major(pointer, rows, columns); GDBG shows other types");
  return true;
}

template <class Ty>
GPRINT_DETAIL_SHARED constexpr bool check_fprintf_argument() {
  static_assert(kIsNumeric<Ty> || kIsString<Ty> ||
                    FormatOf<Ty>::kArgument.sort == grammar::Sort::character ||
                    FormatOf<Ty>::kArgument.sort == grammar::Sort::pointer,
                "gprint: GFPRINTF takes numbers, strings, pointers, arrays of numbers and views; "
                "GPRINTLN prints other types");
  return true;
}

template <class SavedName, class Ty>
GPRINT_DETAIL_SHARED constexpr bool check_save() {
  static_assert(kIsString<SavedName>, "gprint: GSAVE takes a name first, as in GSAVE(\"y\", view)");
  static_assert(kIsNumeric<Ty>,
                "gprint: GSAVE takes a number, an array of numbers or a view, such as "
                "gprint::row_major(pointer, rows, columns)");
  return true;
}

/// A list of types. It is passed as a null pointer.
template <class... Arg>
struct Types;

/// Checks a call's format and types. It is true if it compiles.
template <class Site, class... Arg>
GPRINT_DETAIL_SHARED constexpr bool check_call(Types<Arg...>* /*types*/) {
  constexpr wire::Kind kind = Site::place().kind;
  constexpr grammar::Verdict verdict =
      check_place<If<kind == wire::Kind::CppPrintf, Printed<Arg>, Arg>...>(Site::place());
  static_assert(grammar::Report<verdict.fault, verdict.argument>::done);
  if constexpr (kind == wire::Kind::Save) {
    return check_save<Arg...>();
  } else if constexpr (kind == wire::Kind::Fprintf) {
    return (check_fprintf_argument<Arg>() && ...);
  } else if constexpr (takes_numeric_arrays(kind)) {
    return check_disp<Arg...>();
  } else {
    return true;
  }
}

}  // namespace gprint::detail
