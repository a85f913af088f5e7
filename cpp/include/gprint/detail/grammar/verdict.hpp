// What the checkers of formats are told and what they answer, and the compile error for each fault.
#pragma once

#if defined(__CUDACC__) && !defined(GPRINT_EMULATOR)
/// A function for compile time that device code may also call.
#define GPRINT_DETAIL_GRAMMAR __host__ __device__ constexpr
#else
#define GPRINT_DETAIL_GRAMMAR constexpr
#endif

namespace gprint::detail::grammar {

/// As much of a type as a format depends on.
enum class Sort : unsigned char {
  boolean,
  character,
  integer,
  floating,
  string,
  pointer,
  enumeration,
  integer_vector,
  float_vector,  ///< A complex number too.
  tuple,
  record,  ///< A struct or a view.
};

/// The type of one argument.
struct Argument {
  Sort sort;
  /// The size of an integer or enum.
  unsigned char bytes = 0;
  /// How many arrays or spans are around the `sort`.
  unsigned char ranges = 0;
};

/// The largest width or precision.
inline constexpr int kMaxCount = 4096;

/// What is wrong with a format. `Report` has the words for each.
enum class Fault : unsigned char {
  none,
  too_few_arguments,
  too_large,
  mixed_numbering,
  count_not_integer,
  // In C's grammar.
  unfinished_conversion,
  unknown_conversion,
  argument_zero,
  too_many_arguments,
  braces_in_printf,
  wide_string,
  wants_integer,
  wants_float,
  wants_string,
  wants_pointer,
  wants_longer_length,
  wants_shorter_length,
  wrong_length,
  has_no_conversion,
  two_readings,
  // In std::format's.
  unclosed_field,
  lone_closing_brace,
  bad_argument_number,
  bad_spec,
  no_field,
  wrong_letter,
  wrong_flag,
  wrong_precision,
  bad_range_spec,
};

struct Verdict {
  Fault fault = Fault::none;
  /// The argument that the fault concerns, from 1 after the format. 0 if there is none.
  int argument = 0;
};

/// Fails to compile, with a sentence that names the fault, unless that is `none`. The compiler
/// shows `argument` among the template's arguments.
template <Fault fault, int argument>
struct Report {
  static_assert(fault != Fault::too_few_arguments,
                "gprint: the format needs more arguments than the call has");
  static_assert(fault != Fault::too_large,
                "gprint: a number in the format is above the limit of 4096");
  static_assert(fault != Fault::mixed_numbering,
                "gprint: the format numbers only some arguments; number all or none");
  static_assert(fault != Fault::count_not_integer,
                "gprint: an argument that gives a width or precision must be an integer");
  static_assert(fault != Fault::unfinished_conversion,
                "gprint: the format ends inside a conversion; add a letter such as d, f or s, or "
                "write %% for a percent sign");
  static_assert(fault != Fault::unknown_conversion,
                "gprint: unknown conversion; end it with one of d i u o x X f F e E g G a A c s p, "
                "or write %% for a percent sign");
  static_assert(fault != Fault::argument_zero, "gprint: arguments are numbered from 1, as in %1$d");
  static_assert(fault != Fault::too_many_arguments,
                "gprint: the call has more arguments than the format prints");
  static_assert(
      fault != Fault::braces_in_printf,
      "gprint: this macro takes C's conversions, such as %d; for {}, use GPRINT or GPRINTLN");
  static_assert(fault != Fault::wide_string,
                "gprint: wide strings (%ls) can't be printed; use %s and UTF-8");
  static_assert(fault != Fault::wants_integer,
                "gprint: %d, %u, %x, %c and their kin take an integer; a float needs %f, a string "
                "%s and a pointer %p");
  static_assert(fault != Fault::wants_float,
                "gprint: %f, %e, %g and %a take a floating-point number; an integer needs %d");
  static_assert(fault != Fault::wants_string,
                "gprint: %s takes a char pointer or array; one char needs %c, other pointers %p");
  static_assert(fault != Fault::wants_pointer, "gprint: %p takes a pointer");
  static_assert(
      fault != Fault::wants_longer_length,
      "gprint: the conversion is for an int, and the argument has 64 bits; write %ld, %lld or %zu");
  static_assert(fault != Fault::wants_shorter_length,
                "gprint: the conversion is for 64 bits, and the argument has fewer; drop the l, "
                "ll, z, j or t");
  static_assert(fault != Fault::wrong_length,
                "gprint: the conversion's letter takes no such length (h, l, ll, z)");
  static_assert(fault != Fault::has_no_conversion,
                "gprint: C has no conversion for a vector, struct, array or 128-bit integer; use "
                "GPRINTLN and {}");
  static_assert(
      fault != Fault::two_readings,
      "gprint: one string is read by %s and %p, or to two precisions given by *; pass it twice");
  static_assert(fault != Fault::unclosed_field,
                "gprint: a { is never closed; write {{ to print one");
  static_assert(fault != Fault::lone_closing_brace,
                "gprint: a } closes nothing; write }} to print one");
  static_assert(
      fault != Fault::bad_argument_number,
      "gprint: a field is {}, {0} or {:spec}; C++ has no {name}, so pass the value as an argument");
  static_assert(
      fault != Fault::bad_spec,
      "gprint: a spec is {:[[fill]align][sign][#][0][width][.precision][letter]}, in that order");
  static_assert(fault != Fault::no_field,
                "gprint: the format has no {} for its arguments; for %d and its kin, use GPRINTF");
  static_assert(fault != Fault::wrong_letter,
                "gprint: the spec's letter doesn't suit the argument; integers take b B c d o x X, "
                "floats a A e E f F g G, strings s ?, pointers p P");
  static_assert(
      fault != Fault::wrong_flag,
      "gprint: a sign, #, 0 or L in a spec needs a number; a char or bool prints as one with {:d}");
  static_assert(fault != Fault::wrong_precision,
                "gprint: only floats and strings take a precision");
  static_assert(fault != Fault::bad_range_spec,
                "gprint: an array, span or tuple takes a fill, a width and n; its elements' spec "
                "follows a second colon, as in {::.3f}");

  static constexpr bool done = true;
};

}  // namespace gprint::detail::grammar
