// Reads a string literal from its source text. printf's format may be any expression, and a site
// can't name that: it might be a local variable. But it can hold the expression's text.
#pragma once

#include "types/traits.hpp"

namespace gprint::detail {

template <u32 kRoom>
struct Literal {
  char text[kRoom];
  /// The source was nothing but plain literals, with no escape that has digits.
  bool is_valid;
};

/// What a backslash and `letter` stand for, or 0.
GPRINT_DETAIL_SHARED constexpr char escaped(char letter) {
  for (const char* pair = "n\nt\tr\r\\\\\"\"''a\ab\bf\fv\v"; *pair != 0; pair += 2) {
    if (*pair == letter) return pair[1];
  }
  return 0;
}

/// `kRoom` is above the length of the source.
template <u32 kRoom>
GPRINT_DETAIL_SHARED constexpr Literal<kRoom> read_literal(const char* source) {
  Literal<kRoom> literal{};
  char* to = literal.text;
  while (*source == '"') {
    for (++source; *source != '"'; ++source, ++to) {
      *to = *source == '\\' ? escaped(*++source) : *source;
      if (*to == 0) return literal;
    }
    source += source[1] == ' ' ? 2 : 1;
    literal.is_valid = *source == 0;
  }
  return literal;
}

}  // namespace gprint::detail
