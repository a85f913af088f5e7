// Checks a format of GPRINTF against its arguments, and says how far it reads a string.
#pragma once

#include "conversion.hpp"

namespace gprint::detail::grammar {

/// How a format reads an argument that is a char pointer. With a `limit_argument`, it reads to the
/// NUL if that is negative, and otherwise at most the larger of that and `limit`.
struct StringUse {
  /// False if no %s takes it, so that it may point at anything.
  bool is_read = false;
  /// The most bytes that are read, or -1 for all up to the NUL.
  int limit = 0;
  /// The index of the argument that is its precision, or -1.
  int limit_argument = -1;
};

/// The use of the argument of this index, from 0 after the format. A format is read up to its first
/// fault.
GPRINT_DETAIL_GRAMMAR StringUse string_use(const char* format, int index) {
  StringUse use;
  Scanner scanner{format};
  for (Conversion found; next_conversion(scanner, Dialect::glibc, found);) {
    if (found.argument != index || found.letter != 's') continue;
    use.is_read = true;
    if (found.precision_argument >= 0) {
      use.limit_argument = found.precision_argument;
    } else if (use.limit >= 0 && (found.precision < 0 || found.precision > use.limit)) {
      use.limit = found.precision;
    }
  }
  return use;
}

GPRINT_DETAIL_GRAMMAR bool is_integral(Argument type) {
  return type.ranges == 0 && (type.sort == Sort::integer || type.sort == Sort::enumeration ||
                              type.sort == Sort::character || type.sort == Sort::boolean);
}

/// What is wrong with printing a value of this type by this conversion.
GPRINT_DETAIL_GRAMMAR Fault conversion_fault(const Conversion& found, Argument type) {
  const Sort sort = type.sort;
  const char length = found.length;
  const bool is_address = sort == Sort::string || sort == Sort::pointer;
  if (type.ranges > 0 || !(is_address || sort == Sort::floating || is_integral(type)) ||
      (is_integral(type) && type.bytes > 8)) {
    return Fault::has_no_conversion;
  }
  if (found.letter == 's' && length == 'l') return Fault::wide_string;
  if (found.letter == 's' && sort != Sort::string) return Fault::wants_string;
  if (found.letter == 'p' && !is_address) return Fault::wants_pointer;
  if (has("sp", found.letter)) return length == 0 ? Fault::none : Fault::wrong_length;
  if (has("fFeEgGaA", found.letter)) {
    if (sort != Sort::floating) return Fault::wants_float;
    return length == 0 || has("lL", length) ? Fault::none : Fault::wrong_length;
  }
  if (!is_integral(type)) return Fault::wants_integer;
  if (found.letter == 'c') return length == 0 || length == 'l' ? Fault::none : Fault::wrong_length;
  const bool reads_64 = length == 'l' ? sizeof(long) == 8 : length != 0 && length != 'h';
  if (reads_64 == (type.bytes == 8)) return Fault::none;
  return reads_64 ? Fault::wants_shorter_length : Fault::wants_longer_length;
}

/// Whether one `StringUse` can't serve both this conversion of a string and the others of it.
GPRINT_DETAIL_GRAMMAR bool is_read_otherwise(const char* format, const Conversion& found) {
  const StringUse use = string_use(format, found.argument);
  if (found.letter == 'p') return use.is_read;
  return found.precision_argument >= 0 && found.precision_argument != use.limit_argument;
}

/// `arguments` are the types of the `count` arguments after the format.
GPRINT_DETAIL_GRAMMAR Verdict check_printf(const char* format, const Argument* arguments,
                                           int count) {
  Scanner scanner{format};
  int used = 0;
  for (Conversion found; next_conversion(scanner, Dialect::glibc, found);) {
    const int indices[] = {found.width_argument, found.precision_argument, found.argument};
    for (int n = 0; n < 3; ++n) {
      const int index = indices[n];
      if (index >= count) return {Fault::too_few_arguments, index + 1};
      if (index >= used) used = index + 1;
      if (n < 2 && index >= 0 && !is_integral(arguments[index])) {
        return {Fault::count_not_integer, index + 1};
      }
    }
    const Argument type = arguments[found.argument];
    scanner.fail(conversion_fault(found, type), found.argument);
    if (scanner.is_numbered && type.sort == Sort::string && is_read_otherwise(format, found)) {
      scanner.fail(Fault::two_readings, found.argument);
    }
  }
  if (used < count) {
    const bool has_braces = used == 0 && has(format, '{');
    scanner.fail(has_braces ? Fault::braces_in_printf : Fault::too_many_arguments, used);
  }
  return scanner.verdict;
}

}  // namespace gprint::detail::grammar
