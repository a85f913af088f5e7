// The fault that each checker finds in a wrong format. This file only has to compile.

#include <gprint/detail/grammar/format.hpp>
#include <gprint/detail/grammar/fprintf.hpp>
#include <gprint/detail/grammar/printf.hpp>

namespace gprint::detail::grammar {
namespace {

constexpr Argument INT{Sort::integer, 4}, LONG{Sort::integer, 8}, FLOAT{Sort::floating};
constexpr Argument CHAR{Sort::character, 1}, TEXT{Sort::string}, FLOATS{Sort::floating, 0, 1};
constexpr Argument VECTOR{Sort::float_vector}, STRUCT{Sort::record}, ENUM{Sort::enumeration, 4};

template <class... Types>
constexpr Verdict c(const char* format, Types... types) {
  const Argument arguments[] = {types..., INT};
  return check_printf(format, arguments, sizeof...(types));
}

template <class... Types>
constexpr Verdict cpp(const char* format, Types... types) {
  const Argument arguments[] = {types..., INT};
  return check_format(format, arguments, sizeof...(types));
}

constexpr bool is(Verdict verdict, Fault fault, int argument = 0) {
  return verdict.fault == fault && verdict.argument == argument;
}

static_assert(is(c("100%% %c %d %zu %.*s %p", CHAR, ENUM, LONG, INT, TEXT, TEXT), Fault::none));
static_assert(is(c("%d %d", INT), Fault::too_few_arguments, 2));
static_assert(is(c("%d", INT, INT), Fault::too_many_arguments, 2));
static_assert(is(c("{}", INT), Fault::braces_in_printf, 1));
static_assert(is(c("100%"), Fault::unfinished_conversion));
static_assert(is(c("%n", INT), Fault::unknown_conversion));
static_assert(is(c("%99999999999d", INT), Fault::too_large));
static_assert(is(c("%0$d", INT), Fault::argument_zero));
static_assert(is(c("%1$d %d", INT), Fault::mixed_numbering));
static_assert(is(c("%*d", FLOAT, INT), Fault::count_not_integer, 1));
static_assert(is(c("%d %d", INT, FLOAT), Fault::wants_integer, 2));
static_assert(is(c("%f", INT), Fault::wants_float, 1));
static_assert(is(c("%s", CHAR), Fault::wants_string, 1));
static_assert(is(c("%p", LONG), Fault::wants_pointer, 1));
static_assert(is(c("%ls", TEXT), Fault::wide_string, 1));
static_assert(is(c("%d", LONG), Fault::wants_longer_length, 1));
static_assert(is(c("%lld", INT), Fault::wants_shorter_length, 1));
static_assert(is(c("%hf", FLOAT), Fault::wrong_length, 1));
static_assert(is(c("%f", VECTOR), Fault::has_no_conversion, 1));
static_assert(is(c("%f", FLOATS), Fault::has_no_conversion, 1));
static_assert(is(c("%1$s %1$p", TEXT), Fault::two_readings, 1));
static_assert(is(c("%1$.*2$s %1$.*3$s", TEXT, INT, INT), Fault::two_readings, 1));

constexpr bool reads(const char* format, int index, int limit, int limit_argument = -1) {
  const StringUse use = string_use(format, index);
  return use.is_read && use.limit == limit && use.limit_argument == limit_argument;
}

static_assert(reads("%%s %d %s", 1, -1) && reads("%.3s", 0, 3) && reads("%.s", 0, 0));
static_assert(reads("%*.*s", 2, 0, 1) && reads("%1$.2s %1$.5s", 0, 5) &&
              reads("%1$s %1$.5s", 0, -1));
static_assert(!string_use("%p %s", 0).is_read && !string_use("%y %s", 0).is_read);

static_assert(is(cpp("{{{:8.3f} {::.3f} {:.1e} {:x}}}", VECTOR, FLOATS, STRUCT, ENUM),
                 Fault::none));
static_assert(is(cpp("{1}", INT, INT), Fault::none));
static_assert(is(cpp("{} {}", INT), Fault::too_few_arguments, 2));
static_assert(is(cpp("%d", INT), Fault::no_field));
static_assert(is(cpp("{", INT), Fault::unclosed_field));
static_assert(is(cpp("{:5", INT), Fault::unclosed_field));
static_assert(is(cpp("}"), Fault::lone_closing_brace));
static_assert(is(cpp("{x}"), Fault::bad_argument_number));
static_assert(is(cpp("{0} {}", INT), Fault::mixed_numbering));
static_assert(is(cpp("{:4097}", INT), Fault::too_large));
static_assert(is(cpp("{:{}}", INT, FLOAT), Fault::count_not_integer, 2));
static_assert(is(cpp("{:f5}", FLOAT), Fault::bad_spec, 1));
static_assert(is(cpp("{:d}", FLOAT), Fault::wrong_letter, 1));
static_assert(is(cpp("{:s}", STRUCT), Fault::wrong_letter, 1));
static_assert(is(cpp("{:+}", TEXT), Fault::wrong_flag, 1));
static_assert(is(cpp("{:.3}", INT), Fault::wrong_precision, 1));
static_assert(is(cpp("{:.3f}", FLOATS), Fault::bad_range_spec, 1));

static_assert(is(check_fprintf("%d %bx %2$s", 1), Fault::mixed_numbering));
static_assert(is(check_fprintf("%d %bx %s {}", 9), Fault::none));
static_assert(is(check_fprintf("%bd", 1), Fault::unknown_conversion));
static_assert(is(check_fprintf("{}", 1), Fault::braces_in_printf));

}  // namespace
}  // namespace gprint::detail::grammar
