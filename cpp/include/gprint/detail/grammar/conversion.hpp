// Reads C's conversions, such as %8.3f, as gprint-wire's `cformat` does on the host.
#pragma once

#include "scanner.hpp"

namespace gprint::detail::grammar {

/// Whose additions to C's grammar a format may use.
enum class Dialect : unsigned char { glibc, matlab };

/// A conversion. Arguments are given by their index from 0, and -1 stands for none.
struct Conversion {
  int argument = -1;
  int width_argument = -1;
  int precision_argument = -1;
  /// A precision that is written out.
  int precision = -1;
  /// The first letter of the length, but `q` for `ll`. 0 if there is none.
  char length = 0;
  char letter = 0;
};

/// Takes a `3$` and gives the index that it names, or -1 if none is next.
GPRINT_DETAIL_GRAMMAR int numbered_argument(Scanner& scanner) {
  const char* end = scanner.at;
  while (is_digit(*end)) ++end;
  if (end == scanner.at || *end != '$') return -1;
  const int number = scanner.number();
  ++scanner.at;
  if (number == 0) scanner.fail(Fault::argument_zero);
  return number - 1;
}

/// Reads the next conversion. False at the end of the format, or at a fault.
GPRINT_DETAIL_GRAMMAR bool next_conversion(Scanner& scanner, Dialect dialect, Conversion& found) {
  do {
    while (*scanner.at != 0 && *scanner.at != '%') ++scanner.at;
    if (!scanner.eat('%')) return false;
  } while (scanner.eat('%'));

  const bool is_glibc = dialect == Dialect::glibc;
  const int numbered = numbered_argument(scanner);
  found = Conversion{};
  while (has(is_glibc ? "-+ 0#'I" : "-+ 0#'", *scanner.at)) ++scanner.at;
  if (scanner.eat('*')) {
    found.width_argument = scanner.take(numbered_argument(scanner));
  } else {
    scanner.number();
  }
  if (scanner.eat('.')) {
    if (scanner.eat('*')) {
      found.precision_argument = scanner.take(numbered_argument(scanner));
    } else {
      found.precision = is_digit(*scanner.at) ? scanner.number() : 0;
    }
  }
  if (has(is_glibc ? "hljztLqZ" : "hljztLb", *scanner.at)) found.length = *scanner.at++;
  if (found.length == 'h') scanner.eat('h');
  if (found.length == 'l' && scanner.eat('l')) found.length = 'q';

  const char* letters = is_glibc ? "diuoxXfFeEgGaAcspbB" : "diuoxXfFeEgGaAcsp";
  found.letter = *scanner.at;
  if (!has(found.length == 'b' ? "uoxX" : letters, found.letter)) {
    scanner.fail(found.letter == 0 ? Fault::unfinished_conversion : Fault::unknown_conversion);
    return false;
  }
  ++scanner.at;
  found.argument = scanner.take(numbered);
  return scanner.is_sound();
}

}  // namespace gprint::detail::grammar
