// The steps that every checker takes through its format.
#pragma once

#include "verdict.hpp"

namespace gprint::detail::grammar {

GPRINT_DETAIL_GRAMMAR bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Whether `text` has the character `c` before its NUL.
GPRINT_DETAIL_GRAMMAR bool has(const char* text, char c) {
  while (*text != 0 && *text != c) ++text;
  return *text != 0;
}

/// A place in a format, and the first fault that was found in it.
struct Scanner {
  const char* at;
  Verdict verdict{};
  /// How many arguments have been taken without a number.
  int taken = 0;
  bool is_numbered = false;

  GPRINT_DETAIL_GRAMMAR bool is_sound() const { return verdict.fault == Fault::none; }

  /// Notes a fault, unless there was one before. `index` counts the arguments from 0.
  GPRINT_DETAIL_GRAMMAR void fail(Fault fault, int index = -1) {
    if (is_sound() && fault != Fault::none) verdict = {fault, index + 1};
  }

  /// Takes `c`, if it is next.
  GPRINT_DETAIL_GRAMMAR bool eat(char c) {
    if (*at != c) return false;
    ++at;
    return true;
  }

  /// Takes a number, or gives -1 if none is next.
  GPRINT_DETAIL_GRAMMAR int number() {
    if (!is_digit(*at)) return -1;
    int value = 0;
    for (; is_digit(*at); ++at) {
      if (value <= kMaxCount) value = 10 * value + (*at - '0');
    }
    if (value > kMaxCount) fail(Fault::too_large);
    return value;
  }

  /// Takes the argument of this index, or the next one for -1, and gives its index.
  GPRINT_DETAIL_GRAMMAR int take(int index) {
    is_numbered = is_numbered || index >= 0;
    if (index < 0) index = taken++;
    if (is_numbered && taken > 0) fail(Fault::mixed_numbering);
    return index;
  }
};

}  // namespace gprint::detail::grammar
