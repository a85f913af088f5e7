// Seeded values for the tests of formats, with many at the edges where printers go wrong.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <limits>
#include <random>
#include <string>
#include <type_traits>

class Random {
 public:
  explicit Random(unsigned seed) : engine_(seed) {}

  int below(int end) { return static_cast<int>(engine_() % end); }
  bool one_in(int n) { return below(n) == 0; }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(static_cast<int>(choices.size()))];
  }

  std::string letter(const std::string& letters) {
    return letters.substr(below(static_cast<int>(letters.size())), 1);
  }

  template <class T>
  T integer() {
    const auto wide = static_cast<T>(static_cast<__uint128_t>(engine_()) << 64 | engine_());
    const auto any_length = static_cast<T>(wide >> below(8 * sizeof(T)));
    using Limits = std::numeric_limits<T>;
    return pick<T>({0, Limits::min(), Limits::max(), static_cast<T>(below(128)), wide, any_length,
                    any_length});
  }

  template <class T>
  T floating() {
    using Limits = std::numeric_limits<T>;
    const std::uint64_t bits = engine_();
    T any;
    std::memcpy(&any, &bits, sizeof any);
    const auto power = static_cast<T>(std::pow(10.0, below(30) - 8));
    const auto size = pick<T>({
        any,
        pick<T>({0, Limits::infinity(), Limits::quiet_NaN(), Limits::max(), Limits::min(),
                 Limits::denorm_min()}),
        power * static_cast<T>(1 + below(12)),
        std::nextafter(power, pick<T>({0, Limits::max()})),
        power *
            static_cast<T>(1 - 0.5 * std::pow(10.0, -below(9))),  // Rounds up to a power of ten.
        std::ldexp(static_cast<T>(below(1 << 24)), -below(12)),   // Often a tie.
        std::ldexp(static_cast<T>(below(64)), -below(8)),
        std::ldexp(static_cast<T>(1), below(200) - 100),
        std::ldexp(static_cast<T>(bits), -40 - below(40)),
    });
    return one_in(3) ? -size : size;
  }

  /// Text with wide, combining, joined and control characters, and bytes that are not UTF-8.
  std::string text() {
    std::string text;
    const bool is_plain = one_in(2);
    for (int n = below(7); n > 0; --n) {
      text += is_plain ? letter("abc XYZ%{}")
                       : pick<const char*>({"a",       " ",      "\"",     "'",          "\\",
                                            "\n",      "\t",     "\x7f",   "\x01",       "é",
                                            "e\u0301", "\u0301", "日",     "Ａ",         "한a",
                                            "🙂",      "☂",      "\u4dc0", "👩\u200d🔬", "🇫🇷",
                                            "\u00a0",  "\u00ad", "\u2028", "\U0010ffff", "\xffz"});
    }
    return text;
  }

 private:
  std::mt19937_64 engine_;
};
