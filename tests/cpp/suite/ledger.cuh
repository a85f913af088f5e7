// Records of mixed sizes whose contents follow from their number, and the host's check of each.
#pragma once

#include <algorithm>
#include <sstream>

#include "harness.cuh"

inline __host__ __device__ unsigned scramble(unsigned n) {
  n = (n ^ n >> 16) * 0x9E3779B1U + 1;
  return (n ^ n >> 15) * 0x9E3779B1U;
}

/// Long enough to need a second fragment.
constexpr unsigned LONGEST = 160;

/// How many values follow the number. Most warps agree on it, and some diverge.
inline __host__ __device__ unsigned value_count(unsigned n) {
  const unsigned warp = scramble(n / 32), dice = (warp % 16 == 0 ? scramble(n) : warp) >> 26;
  if (dice < 63) return dice < 20 ? 0 : dice < 48 ? 1 : dice < 58 ? 2 : 8;
  return scramble(~n) % 32 == 0 ? LONGEST : 4 + n / 8 % 4;
}

inline __host__ __device__ unsigned value_at(unsigned n, unsigned position) {
  return scramble(n * 257 + position);
}

/// Each arm takes another path through the writer, or fills its words differently.
inline __device__ void log_numbered(unsigned n) {
  const unsigned count = value_count(n);
  unsigned v[LONGEST];
  for (unsigned position = 0; position < count; position++) v[position] = value_at(n, position);
  switch (count) {
    case 0:
      GPRINTLN("{}", n);
      break;
    case 1:
      GPRINTF("%u %u\n", n, v[0]);
      break;
    case 2:
      GPRINTLN("{} {} {}", n, static_cast<unsigned long long>(v[0]), v[1]);
      break;
    case 8:
      GPRINTLN("{} {} {} {} {} {} {} {} {}", n, v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]);
      break;
    default:
      GPRINTLN("{} {}", n, gprint::span(v, count));
  }
}

inline std::string numbered_line(unsigned n) {
  const unsigned count = value_count(n);
  const bool is_span = count > 2 && count != 8;
  std::string line = std::to_string(n);
  for (unsigned position = 0; position < count; position++) {
    line += !is_span ? " " : position == 0 ? " [" : ", ";
    line += std::to_string(value_at(n, position));
  }
  return is_span ? line + "]" : line;
}

/// The sum of the counts in the notices that have `verb`, as in "gprint: 1,024 records lost".
inline size_t counted(std::string notices, const char* verb) {
  notices.erase(std::remove(notices.begin(), notices.end(), ','), notices.end());
  std::istringstream lines(notices);
  size_t sum = 0;
  for (std::string line; getline(lines, line);) {
    if (line.find(verb) != std::string::npos) sum += std::stoul(line.substr(8));
  }
  return sum;
}

/// Checks that each numbered record in a text is whole, comes once, and comes in its thread's
/// order.
struct Ledger {
  /// The threads took the numbers below `end` in turn.
  Ledger(const std::string& text, unsigned end, unsigned threads) : has(end), threads(threads) {
    std::istringstream lines(text);
    std::vector<unsigned> least(threads);
    for (std::string line; getline(lines, line);) {
      if (line.empty() || line[0] < '0' || line[0] > '9') {
        others += line + '\n';
        continue;
      }
      const auto n = static_cast<unsigned>(std::stoul(line));
      CHECK_EQ(line, numbered_line(n));
      CHECK(n < end && n >= least[n % threads]);
      least[n % threads] = n + 1;
      has[n] = true;
      delivered++;
    }
  }

  /// Whether each thread's records are the first that it wrote, with none missing between.
  bool has_no_holes() const {
    for (size_t n = threads; n < has.size(); n++) {
      if (has[n] && !has[n - threads]) return false;
    }
    return true;
  }

  std::vector<bool> has;
  unsigned threads;
  size_t delivered = 0;
  /// The lines that have no number.
  std::string others;
};
