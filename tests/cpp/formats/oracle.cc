// Prints seeded calls with the text that snprintf or std::format gives them, for the host's tests
// in host/src/text/against_cpp.rs. It also holds the headers' checkers to the formats that those
// take.
//
// `oracle printf|format SEED COUNT` prints a line for each call: in hexadecimal, its format, its
// types and values as on the wire, and its text. It exits with 77 if this library can't be the
// oracle.

#include <cstdio>
#include <cstdlib>
#include <gprint/detail/grammar/format.hpp>
#include <gprint/detail/grammar/printf.hpp>
#include <string>
#include <utility>
#include <vector>
#if __has_include(<format>)
#include <format>
#endif

#include "random.hpp"

namespace {

using gprint::detail::grammar::Argument;
using gprint::detail::grammar::Fault;
using gprint::detail::grammar::Sort;
using std::string;

template <class T>
string bytes_of(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// A type's description, its sort, the letters that suit it, and how to make and send a value.
template <class T>
struct Wire {
  static constexpr bool is_float = std::is_floating_point_v<T>;
  static constexpr Sort sort = is_float                  ? Sort::floating
                               : std::is_same_v<T, bool> ? Sort::boolean
                               : std::is_same_v<T, char> ? Sort::character
                               : std::is_pointer_v<T>    ? Sort::pointer
                                                         : Sort::integer;
  static constexpr Argument argument{sort, sizeof(T)};
  static constexpr const char* letters = is_float                ? "aAeeEfffFggG"
                                         : sort == Sort::pointer ? "p"
                                                                 : "bBcddoxxX";

  static string type() {
    const int width = __builtin_ctz(sizeof(T));
    const int code = is_float                  ? 11 + width
                     : sort == Sort::boolean   ? 15
                     : sort == Sort::character ? 48
                     : sort == Sort::pointer ? 17
                                             : (std::numeric_limits<T>::is_signed ? 6 : 1) + width;
    return bytes_of(static_cast<char>(code));
  }
  static string value(T value) { return bytes_of(value); }
  static T make(Random& random) {
    if constexpr (is_float) {
      return random.floating<T>();
    } else if constexpr (sort == Sort::pointer) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): it is only printed.
      return reinterpret_cast<T>(random.integer<std::uintptr_t>());
    } else if constexpr (sort == Sort::boolean) {
      return random.one_in(2);
    } else {
      return random.integer<T>();
    }
  }
};

template <>
struct Wire<string> {
  static constexpr Argument argument{Sort::string};
  [[maybe_unused]] static constexpr const char* letters = "s?";
  static string type() { return bytes_of<char>(49); }
  static string value(const string& text) { return bytes_of(text.size()) + text; }
  static string make(Random& random) { return random.text(); }
};

template <class T>
struct Wire<std::vector<T>> {
  static constexpr Argument argument{Wire<T>::argument.sort, 0, Wire<T>::argument.ranges + 1};
  static constexpr const char* letters = Wire<T>::letters;
  static string type() { return bytes_of<char>(34) + Wire<T>::type(); }
  static string value(const std::vector<T>& items) {
    string bytes = bytes_of(items.size());
    for (const T& item : items) bytes += Wire<T>::value(item);
    return bytes;
  }
  static std::vector<T> make(Random& random) {
    std::vector<T> items(random.below(4));
    for (T& item : items) item = Wire<T>::make(random);
    return items;
  }
};

using Pair = std::pair<int, string>;

template <>
struct Wire<Pair> {
  [[maybe_unused]] static constexpr Argument argument{Sort::tuple};
  [[maybe_unused]] static constexpr const char* letters = "nm";
  static string type() { return string{35, 2, 0} + Wire<int>::type() + Wire<string>::type(); }
  static string value(const Pair& pair) {
    return bytes_of(pair.first) + Wire<string>::value(pair.second);
  }
  static Pair make(Random& random) { return {random.below(100), random.text()}; }
};

void print_case(std::initializer_list<string> parts) {
  for (const string& part : parts) {
    for (const unsigned char byte : part) std::printf("%02x", byte);
    std::printf(" ");
  }
  std::printf("\n");
}

[[noreturn]] void disagree(const string& format, Fault fault) {
  std::fprintf(stderr, "the checker is wrong about \"%s\": fault %d\n", format.c_str(),
               static_cast<int>(fault));
  std::exit(1);
}

/// A conversion of a `T`. Its width and precision may be arguments, and all three may be numbered.
template <class T>
void printf_case(Random& random, const char* lengths, const char* letters) {
  const T value = Wire<T>::make(random);
  // With numbered arguments glibc has two bugs, which gprint doesn't copy: `q` reads 32 bits, and a
  // negative width lets the 0 flag append zeros, so that -25 prints as -25000.
  const int stars = random.pick({0, 0, 0, 0, 1, *lengths == 'q' ? 1 : 2});
  const int width = random.below(50) - (stars == 2 ? 0 : 25), precision = random.below(24) - 3;
  string format = stars == 2 ? "a%%%3$" : "a%%%";
  for (int n = random.pick({0, 0, 1, 2, 4}); n > 0; --n) format += random.letter("-+ 0#'");
  if (stars != 0) {
    format += stars == 2 ? "*1$.*2$" : "*.*";
  } else {
    if (random.one_in(2)) format += std::to_string(1 + random.below(24));
    if (random.one_in(2))
      format +=
          random.one_in(9) ? "." : "." + std::to_string(random.below(random.pick({8, 20, 400})));
  }
  format += lengths + random.letter(letters) + random.pick<const char*>({"\n", "é", ""});

  char text[1024];
  const auto print = [&](auto last) {
    return stars != 0 ? std::snprintf(text, sizeof text, format.c_str(), width, precision, last)
                      : std::snprintf(text, sizeof text, format.c_str(), last);
  };
  string types = Wire<T>::type(), values = Wire<T>::value(value);
  int length = 0;
  if constexpr (std::is_same_v<T, string>) {
    const bool is_null = random.one_in(8);
    if (is_null) values = bytes_of(~0ULL) + bytes_of(0ULL);
    length = print(is_null ? nullptr : value.c_str());
  } else {
    length = print(value);
  }
  if (stars != 0) {
    types = Wire<int>::type() + Wire<int>::type() + types;
    values = bytes_of(width) + bytes_of(precision) + values;
  }
  const Argument arguments[] = {Wire<int>::argument, Wire<int>::argument, Wire<T>::argument};
  const int count = stars != 0 ? 3 : 1;
  const Fault fault =
      gprint::detail::grammar::check_printf(format.c_str(), arguments + 3 - count, count).fault;
  if (fault != Fault::none) disagree(format, fault);
  // Nor a third: %#g loses its zeros where rounding gives it an exponent.
  const bool is_general = format.find_first_of("gG") != string::npos;
  if (is_general && (std::strstr(text, "1.e+") != nullptr || std::strstr(text, "1.E+") != nullptr))
    return;
  print_case({format, types, values, string(text, length)});
}

void printf_cases(Random& random) {
  const char* integers = "ddiuoxXbB";
  const auto narrow = [&] { return random.pick<const char*>({"", "", "h", "hh"}); };
  const auto wide = [&] { return random.pick<const char*>({"l", "ll", "z", "j", "t", "q"}); };
  printf_case<int>(random, narrow(), integers);
  printf_case<unsigned>(random, narrow(), integers);
  printf_case<short>(random, narrow(), integers);
  printf_case<unsigned char>(random, narrow(), integers);
  printf_case<bool>(random, "", integers);
  printf_case<long>(random, wide(), integers);
  printf_case<unsigned long>(random, wide(), integers);
  printf_case<char>(random, "", std::is_signed_v<char> ? "ccdx" : "c");
  printf_case<int>(random, "", "c");
  printf_case<void*>(random, "", "p");
  printf_case<string>(random, "", "s");
  for (const char* letters : {"aAEFG", "f", "e", "g"}) {
    printf_case<float>(random, "", letters);
    printf_case<double>(random, random.pick<const char*>({"", "l"}), letters);
  }
}

#ifdef __cpp_lib_format_ranges
/// A spec that often suits the type. The arguments 1 and 2 may be its width and precision.
string spec_for(Random& random, Argument type, const char* letters) {
  string spec;
  if (random.one_in(3))
    spec += random.pick<const char*>({"", "", "*", "0", "<", "é", "日"}) + random.letter("<^>");
  const bool has_parts = type.ranges > 0 || type.sort == Sort::tuple;
  const int rarity = has_parts || type.sort == Sort::string ? 40 : 5;
  // libstdc++ lets a pointer's 0 override its alignment, against the standard.
  const char* zero = type.sort == Sort::pointer && !spec.empty() ? "#" : "0";
  for (const char* flags : {"+- ", "#", zero})
    spec += random.one_in(rarity) ? random.letter(flags) : "";
  if (random.one_in(2)) spec += random.one_in(5) ? "{1}" : std::to_string(1 + random.below(24));
  const bool is_precise = !has_parts && (type.sort == Sort::floating || type.sort == Sort::string);
  if (random.one_in(is_precise ? 2 : 40))
    spec += random.one_in(5) ? ".{2}" : "." + std::to_string(random.below(random.pick({8, 20})));
  if (random.one_in(30)) spec += "L";
  if (type.ranges == 0)
    return random.one_in(3) ? spec : spec + random.letter(random.one_in(9) ? "?scdfpq" : letters);
  if (random.one_in(2)) spec += random.pick<const char*>({"n", "n", "m", "s", "?s"});
  --type.ranges;
  return random.one_in(2) ? spec : spec + ":" + spec_for(random, type, letters);
}

template <class T>
void format_case(Random& random) {
  T value = Wire<T>::make(random);
  int width = 1 + random.below(24), precision = random.below(20);
  const string spec =
      random.one_in(6) ? "" : ":" + spec_for(random, Wire<T>::argument, Wire<T>::letters);
  string format = "{{a{0" + spec + "}}}é";
  if (random.one_in(30)) format.erase(random.below(5), 1);

  const Argument arguments[] = {Wire<T>::argument, Wire<int>::argument, Wire<int>::argument};
  const Fault fault = gprint::detail::grammar::check_format(format.c_str(), arguments, 3).fault;
  try {
    const string text = std::vformat(format, std::make_format_args(value, width, precision));
    // Only gprint refuses a format that has no field.
    if (fault == Fault::no_field) return;
    if (fault != Fault::none) disagree(format, fault);
    // libstdc++ garbles {:#.0f} of a number above 1e128, and puts a NUL in it.
    if (Wire<T>::argument.sort == Sort::floating && text.contains('\0')) return;
    print_case({format, Wire<T>::type() + Wire<int>::type() + Wire<int>::type(),
                Wire<T>::value(value) + bytes_of(width) + bytes_of(precision), text});
  } catch (const std::format_error& error) {
    const bool is_about_value = string(error.what()).contains("not representable");
    if (fault == Fault::none && !is_about_value)
      disagree(format + " (" + error.what() + ")", fault);
  }
}

template <class... T>
void format_cases(Random& random) {
  (format_case<T>(random), ...);
}
#endif

}  // namespace

int main(int count, char** words) {
  if (count != 4) return 2;
  Random random(std::stoi(words[2]));
  for (int n = std::stoi(words[3]); n > 0; --n) {
    if (string(words[1]) == "printf") {
#ifndef __GLIBC__
      return 77;
#endif
      printf_cases(random);
      continue;
    }
#ifdef __cpp_lib_format_ranges
    using std::vector;
    format_cases<int, unsigned, signed char, unsigned short, long, unsigned long, __int128, bool,
                 char, void*, string, string, float, float, float, double, double, double, Pair,
                 vector<int>, vector<float>, vector<char>, vector<string>, vector<vector<int>>,
                 vector<Pair>>(random);
#else
    return 77;
#endif
  }
}
