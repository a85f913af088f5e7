// Holds the macros, on the emulator, to snprintf and {fmt}. oracle.cc covers the grammars; this
// covers the way from each type of argument to the host.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <gprint/gprint.cuh>
#include <string>
#include <vector>

#include "random.hpp"

namespace {

std::vector<std::string> expected;

template <class... Arguments>
std::string by_glibc(const char* format, Arguments... arguments) {
  char text[4096];
  return {text, static_cast<size_t>(std::snprintf(text, sizeof text, format, arguments...))};
}

/// What std::format gives for `{}`. {fmt} takes an exponent at other sizes.
template <class T>
std::string shortest(T value) {
  char text[64];
  return {text, std::to_chars(text, text + sizeof text, value).ptr};
}

#define AS_GLIBC(format, ...)        \
  GPRINTF(format "\n", __VA_ARGS__); \
  expected.push_back(by_glibc(format, __VA_ARGS__))
#define AS_FMT(text, ...)      \
  GPRINTLN(text, __VA_ARGS__); \
  expected.push_back(fmt::format(text, __VA_ARGS__))

enum Plain { first, second };

/// `edge` is 3 bytes with no NUL, and the memory after them can't be read.
void log_some(Random& random, const char* edge) {
  const auto i8 = random.integer<signed char>();
  const auto u16 = random.integer<unsigned short>();
  const auto i32 = random.integer<int>();
  const auto u32 = random.integer<unsigned>();
  const auto i64 = random.integer<long long>();
  const auto size = random.integer<size_t>();
  const auto i128 = static_cast<__int128>(i64) * size;
  const auto f32 = random.floating<float>();
  const auto f64 = random.floating<double>();
  const bool flag = random.one_in(2);
  const char letter = random.letter("aZ %{").front();
  const int width = 1 + random.below(12), precision = random.below(4);
  const char* text = random.pick({"", "abc", "größer", "日本語"});
  const char* null = nullptr;
  const void* pointer = flag ? text : null;
  const char buffer[8] = "ab";
  const int row[] = {i32, width};
  const double matrix[2][2] = {{f64, 0.5}, {f32, -2}};

  AS_GLIBC("%d %hhx %+6hu %i %#o %d", i8, i8, u16, i32, u32, u32);
  AS_GLIBC("%lld %#llX %zu %d %d %3c %d", i64, i64, size, flag, second, letter, letter);
  AS_GLIBC("%f %12.3e %-+10g| %a %.0f %G %A", f32, f32, f32, f32, f64, f64, f64);
  AS_GLIBC("%*d|%-*.*f|%%", -width, i32, width, precision, f64);
  AS_GLIBC("%s|%12s|%s|%p|%20p|%p", text, text, buffer, pointer, pointer, edge);
  AS_GLIBC("%s|%.3s|%d", null, null, i32);
  AS_GLIBC("%.3s|%.*s|%.*s", edge, precision, edge, -1, text);
  AS_GLIBC("%3$s %1$.*2$s %1$.2s %2$d", edge, precision, text);
#define TEN i8, u16, i32, u32, flag, letter, width, precision, i8, u16
#define TEN_D "%d %d %d %d %d %d %d %d %d %d "
  AS_GLIBC(TEN_D TEN_D TEN_D TEN_D, TEN, TEN, TEN, TEN);

  AS_FMT("{} {:#b} {:+08} {:#X} {:*^24} {} {:x}", i8, u16, i32, u32, i64, size, i128);
  AS_FMT("{} {:d} {:>6} {} {:?} {:#x} {}", flag, flag, flag, letter, letter, letter, pointer);
  AS_FMT("{:>8.3f} {:+e} {:g} {:.10} {:<14.2E}|", f32, f32, f32, f64, f64);
  AS_FMT("{0:>{1}.{2}f} {3:{1}} {{{1}}}", f64, width, precision, i32);
  AS_FMT("{0}|{0:·^9}|{0:.2}|{0:?}|{1:4}|", text, buffer);
  AS_FMT("{0} {0::#x} {0:n} {1:::.2e}", row, matrix);
  GPRINT("{} ", f32);
  GPRINTLN("{}", f64);
  expected.push_back(shortest(f32) + " " + shortest(f64));
}

}  // namespace

int main() {
  const size_t page = sysconf(_SC_PAGESIZE);
  void* pages = mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  char* end = static_cast<char*>(pages) + page;
  if (pages == MAP_FAILED || mprotect(end, page, PROT_NONE) != 0) return 1;
  std::memset(end - 3, 'x', 3);

  std::vector<std::string> lines;
  const auto keep = [&](std::string_view line) {
    lines.emplace_back(line.substr(0, line.size() - 1));
  };
  gprint::Logger logger(gprint::Options().set("environment", "off").on_line(keep));
  Random random(1);
  logger.emulate(1, 1, [&] {
    for (int n = 0; n < 200; ++n) log_some(random, end - 3);
  });

  const auto [line, wanted] =
      std::mismatch(lines.begin(), lines.end(), expected.begin(), expected.end());
  if (line == lines.end() && wanted == expected.end() && !lines.empty()) return 0;
  std::printf("printed:  %s\nexpected: %s\n", line == lines.end() ? "nothing" : line->c_str(),
              wanted == expected.end() ? "nothing" : wanted->c_str());
  return 1;
}
