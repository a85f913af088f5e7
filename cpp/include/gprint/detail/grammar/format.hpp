// Checks a format in std::format's grammar, as C++23 has it, against its arguments.
#pragma once

#include "scanner.hpp"

namespace gprint::detail::grammar {

/// The parts of a spec that depend on its argument's type.
struct Spec {
  bool has_sign_or_hash = false;
  bool has_zero = false;
  bool has_precision = false;
  bool has_locale = false;
  /// 0 if there is none.
  char letter = 0;
};

/// What is wrong with this spec for a value that is no range or tuple.
GPRINT_DETAIL_GRAMMAR Fault spec_fault(Spec spec, Sort sort) {
  const bool is_float = sort == Sort::floating || sort == Sort::float_vector;
  const bool is_integer =
      sort == Sort::integer || sort == Sort::integer_vector || sort == Sort::enumeration;
  // A struct's spec is for the numbers in it.
  if (sort == Sort::record) {
    const bool is_for_float = spec.letter == 0 || has("aAeEfFgG", spec.letter);
    if (!is_for_float && !has("bBcdoxX", spec.letter)) return Fault::wrong_letter;
    return spec.has_precision && !is_for_float ? Fault::wrong_precision : Fault::none;
  }
  const char* letters = is_float                  ? "aAeEfFgG"
                        : is_integer              ? "bBcdoxX"
                        : sort == Sort::character ? "bBcdoxX?"
                        : sort == Sort::boolean   ? "bBdoxXs"
                        : sort == Sort::string    ? "s?"
                                                  : "pP";
  if (spec.letter != 0 && !has(letters, spec.letter)) return Fault::wrong_letter;
  if (spec.has_precision && !is_float && sort != Sort::string) return Fault::wrong_precision;
  const bool is_number = is_float || has("bBdoxX", spec.letter) || is_integer;
  if (!is_number && (spec.has_sign_or_hash || (spec.has_zero && sort != Sort::pointer))) {
    return Fault::wrong_flag;
  }
  const bool has_no_locale = sort == Sort::string || sort == Sort::pointer;
  return spec.has_locale && has_no_locale ? Fault::wrong_flag : Fault::none;
}

/// Reads the replacement fields of a format.
struct Fields {
  Scanner scanner;
  const Argument* arguments;
  int count;

  /// Takes an argument's number, if there is one, and gives the argument's index.
  GPRINT_DETAIL_GRAMMAR int argument() {
    if (scanner.at[0] == '0' && is_digit(scanner.at[1])) scanner.fail(Fault::bad_argument_number);
    const int number = scanner.number();
    if (*scanner.at == 0) scanner.fail(Fault::unclosed_field);
    if (!has(":}", *scanner.at)) scanner.fail(Fault::bad_argument_number);
    const int index = scanner.take(number);
    if (index >= count) scanner.fail(Fault::too_few_arguments, index);
    return index;
  }

  /// Takes a width or precision, and says whether there was one.
  GPRINT_DETAIL_GRAMMAR bool width_or_precision() {
    if (!scanner.eat('{')) return scanner.number() >= 0;
    const int index = argument();
    if (!scanner.eat('}')) scanner.fail(Fault::bad_spec);
    if (scanner.is_sound() &&
        (arguments[index].sort != Sort::integer || arguments[index].ranges > 0)) {
      scanner.fail(Fault::count_not_integer, index);
    }
    return true;
  }

  /// Takes a fill, which is one character of UTF-8 but none of `refused`, and an alignment.
  GPRINT_DETAIL_GRAMMAR void fill_and_align(const char* refused) {
    if (*scanner.at == 0) return;
    const char* after = scanner.at + 1;
    while ((*after & 0xC0) == 0x80) ++after;
    if (has("<^>", *after) && !has(refused, *scanner.at)) {
      scanner.at = after + 1;
    } else if (has("<^>", *scanner.at)) {
      ++scanner.at;
    }
  }

  /// Takes the spec of a value that is no range or tuple.
  GPRINT_DETAIL_GRAMMAR Fault plain_spec(Sort sort) {
    Spec spec;
    fill_and_align("{}");
    spec.has_sign_or_hash = scanner.eat('+') || scanner.eat('-') || scanner.eat(' ');
    if (scanner.eat('#')) spec.has_sign_or_hash = true;
    spec.has_zero = scanner.eat('0');
    if (*scanner.at == '0') return Fault::bad_spec;
    width_or_precision();
    spec.has_precision = scanner.eat('.');
    if (spec.has_precision && !width_or_precision()) return Fault::bad_spec;
    spec.has_locale = scanner.eat('L');
    if (*scanner.at != 0 && *scanner.at != '}') spec.letter = *scanner.at++;
    if (*scanner.at != 0 && *scanner.at != '}') return Fault::bad_spec;
    return spec_fault(spec, sort);
  }

  /// Takes the spec of any value, up to the closing brace.
  GPRINT_DETAIL_GRAMMAR Fault spec(Argument type) {
    for (; type.ranges > 0 || type.sort == Sort::tuple; --type.ranges) {
      fill_and_align("{}:");
      if (*scanner.at == '0') return Fault::bad_range_spec;
      width_or_precision();
      const bool is_bare = scanner.eat('n');
      if (type.ranges == 0) {
        if (!is_bare) scanner.eat('m');
      } else if (type.ranges == 1 && type.sort == Sort::character && !is_bare &&
                 has("?s", *scanner.at)) {
        scanner.eat('?');
        if (!scanner.eat('s')) return Fault::bad_range_spec;
      } else {
        const bool is_map = type.ranges == 1 && type.sort == Sort::tuple && scanner.eat('m');
        if (!is_map && scanner.eat(':')) continue;
      }
      return *scanner.at == 0 || *scanner.at == '}' ? Fault::none : Fault::bad_range_spec;
    }
    return plain_spec(type.sort);
  }

  /// Takes a field, after its opening brace.
  GPRINT_DETAIL_GRAMMAR void field() {
    const int index = argument();
    if (scanner.is_sound() && scanner.eat(':')) scanner.fail(spec(arguments[index]), index);
    if (!scanner.eat('}')) scanner.fail(Fault::unclosed_field);
  }
};

/// `arguments` are the types of the `count` arguments after the format.
GPRINT_DETAIL_GRAMMAR Verdict check_format(const char* format, const Argument* arguments,
                                           int count) {
  Fields fields{{format}, arguments, count};
  Scanner& scanner = fields.scanner;
  while (*scanner.at != 0 && scanner.is_sound()) {
    const char c = *scanner.at++;
    if (c == '{' && !scanner.eat('{')) fields.field();
    if (c == '}' && !scanner.eat('}')) scanner.fail(Fault::lone_closing_brace);
  }
  // std::format lets arguments go unused. If all do, the format was most likely meant for printf.
  if (count > 0 && scanner.taken == 0 && !scanner.is_numbered) scanner.fail(Fault::no_field);
  return scanner.verdict;
}

}  // namespace gprint::detail::grammar
