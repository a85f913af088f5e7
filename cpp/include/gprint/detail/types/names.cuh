// Splits the text of a macro's arguments into their names. The preprocessor could only do that for
// a limited number, and not at all where an argument has a comma in braces.
#pragma once

#include "format.cuh"

namespace gprint::detail {

/// Which brackets hide a comma, besides `()`.
enum class Brackets : u8 { no_others, square_and_curly, angle_too };

/// The closing quote of the literal that opens at `quote`.
GPRINT_DETAIL_SHARED constexpr const char* closing_quote(const char* quote, bool is_raw) {
  const char* at = quote + 1;
  if (is_raw) {
    while (*at != '(') ++at;
    const auto delimiter = at - quote;
    while (at[0] != ')' || at[delimiter] != '"') ++at;
    return at + delimiter;
  }
  while (*at != *quote) at += *at == '\\' ? 2 : 1;
  return at;
}

/// The comma or NUL that ends the argument which starts at `begin`.
GPRINT_DETAIL_SHARED constexpr const char* argument_end(const char* begin, Brackets brackets) {
  int depth = 0;
  int angles = 0;
  for (const char* at = begin;; ++at) {
    switch (*at) {
      case 0:
        return at;
      case ',':
        if (depth == 0 && angles == 0) return at;
        break;
      case '"':
        at = closing_quote(at, at != begin && at[-1] == 'R');
        break;
      case '\'':
        // Otherwise it separates digits.
        if (at[1] == '\\' || at[2] == '\'') at = closing_quote(at, false);
        break;
      case '(':
      case ')':
        depth += *at == '(' ? 1 : -1;
        break;
      case '[':
      case '{':
        if (brackets != Brackets::no_others) ++depth;
        break;
      case ']':
      case '}':
        if (brackets != Brackets::no_others) --depth;
        break;
      case '<':
        if (brackets == Brackets::angle_too && depth == 0) ++angles;
        break;
      case '>':
        if (depth == 0 && angles > 0 && at[-1] != '-') --angles;
        break;
      default:
        break;
    }
  }
}

/// One argument's text, without the spaces around it.
struct Name {
  const char* begin;
  const char* end;
};

/// Takes the first argument off the list.
GPRINT_DETAIL_SHARED constexpr Name take_name(const char*& list,
                                              Brackets brackets = Brackets::no_others) {
  if (*list == ' ') ++list;
  Name name{list, argument_end(list, brackets)};
  list = *name.end == 0 ? name.end : name.end + 1;
  if (name.end != name.begin && name.end[-1] == ' ') --name.end;
  return name;
}

/// Writes a name for each of `count` arguments. Where the list doesn't split into that many, as
/// when it has a pack, they are `arg0`, `arg1` and so on.
GPRINT_DETAIL_SHARED constexpr void describe_names(Describer& out, const char* list, u32 count) {
  const u32 start = out.length;
  const Brackets attempts[] = {Brackets::square_and_curly, Brackets::angle_too};
  for (const Brackets brackets : attempts) {
    const char* rest = list;
    u32 found = 0;
    for (; found < count && *rest != 0; ++found) {
      const Name name = take_name(rest, brackets);
      out.text(name.begin, name.end);
    }
    if (found == count && (*rest == 0 || count == 0)) return;
    out.length = start;
  }
  for (u32 index = 0; index < count; ++index) {
    char name[] = "arg0000";
    char* end = name + 4;
    for (u32 higher = index / 10; higher != 0; higher /= 10) ++end;
    char* digit = end;
    for (u32 rest = index; rest != 0; rest /= 10) *--digit = static_cast<char>('0' + rest % 10);
    out.text(name, end);
  }
}

}  // namespace gprint::detail
