// What `__half` and `__nv_bfloat16` have in common: 16 bits, and arithmetic by way of wider floats.
#pragma once

#include "bits.hpp"
#include "math.hpp"
#include "vectors.hpp"

namespace gprint::detail::emulator {

/// A float of 16 bits, `kFraction` of them after the point.
template <int kFraction>
struct NarrowFormat {
  static constexpr int kBias = (1 << (14 - kFraction)) - 1;
  static constexpr int kSign = 0x8000, kInfinite = 0x7FFF >> kFraction << kFraction;

  /// Rounds to the nearest, and ties to even. NaN becomes CUDA's.
  static unsigned short narrow(double x) {
    if (isnan(x)) return 0x7FFF;
    const int exponent = max(ilogb(x), 1 - kBias);
    int bits = kInfinite;
    if (exponent <= kBias) {
      // The leading one, or a carry out of the fraction, adds to the exponent's field.
      const double significand = nearbyint(ldexp(fabs(x), kFraction - exponent));
      bits = ((exponent + kBias - 1) << kFraction) + static_cast<int>(significand);
    }
    return static_cast<unsigned short>(signbit(x) ? bits | kSign : bits);
  }

  static float widen(unsigned short bits) {
    const int size = bits & ~kSign, field = max(size >> kFraction, 1);
    const auto significand = static_cast<float>(size - ((field - 1) << kFraction));
    const float value = size > kInfinite    ? NAN
                        : size == kInfinite ? INFINITY
                                            : ldexpf(significand, field - kBias - kFraction);
    return (bits & kSign) != 0 ? -value : value;
  }
};

}  // namespace gprint::detail::emulator

// NOLINTBEGIN(bugprone-macro-parentheses)

// A double has more than twice the digits, so rounding its result again gives the nearest.
#define GPRINT_DETAIL_NARROW_ARITHMETIC(Ty, Pair, op, name, name2)                               \
  GPRINT_DETAIL_IN_CALLER Ty operator op(const Ty& a, const Ty& b) {                             \
    return double{a} op double{b};                                                               \
  }                                                                                              \
  GPRINT_DETAIL_IN_CALLER Pair operator op(const Pair& a, const Pair& b) {                       \
    return {a.x op b.x, a.y op b.y};                                                             \
  }                                                                                              \
  GPRINT_DETAIL_IN_CALLER Ty& operator op## = (Ty & a, const Ty& b) { return a = a op b; }       \
  GPRINT_DETAIL_IN_CALLER Pair& operator op## = (Pair & a, const Pair& b) { return a = a op b; } \
  inline Ty name(Ty a, Ty b) { return a op b; }                                                  \
  inline Pair name2(Pair a, Pair b) { return a op b; }

#define GPRINT_DETAIL_NARROW_COMPARISON(Ty, op, name)                  \
  GPRINT_DETAIL_IN_CALLER bool operator op(const Ty& a, const Ty& b) { \
    return float{a} op float{b};                                       \
  }                                                                    \
  inline bool __h##name(Ty a, Ty b) { return a op b; }

#define GPRINT_DETAIL_NARROW_FUNCTION(Ty, name, of_double) \
  inline Ty name(Ty a) { return of_double(double{a}); }

/// Defines the type `Ty`, its pair `Pair`, and their functions. `name` is `half` or `bfloat16`.
#define GPRINT_DETAIL_NARROW_FLOAT(Ty, Pair, name, kFraction)                                     \
  struct Ty##_raw {                                                                               \
    unsigned short x;                                                                             \
  };                                                                                              \
  struct Ty {                                                                                     \
    Ty() = default;                                                                               \
    constexpr Ty(Ty##_raw raw) : __x(raw.x) {}                                                    \
    template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>               \
    Ty(Number x) : __x(Format::narrow(static_cast<double>(x))) {}                                 \
    GPRINT_DETAIL_IN_CALLER operator float() const { return Format::widen(__x); }                 \
    constexpr operator Ty##_raw() const { return {__x}; }                                         \
                                                                                                  \
   protected:                                                                                     \
    using Format = gprint::detail::emulator::NarrowFormat<kFraction>;                             \
    unsigned short __x;                                                                           \
  };                                                                                              \
  struct alignas(4) Pair {                                                                        \
    Ty x, y;                                                                                      \
    Pair() = default;                                                                             \
    constexpr Pair(Ty low, Ty high) : x(low), y(high) {}                                          \
  };                                                                                              \
  inline Ty __float2##name(float x) { return x; }                                                 \
  inline Ty __float2##name##_rn(float x) { return x; }                                            \
  inline Ty __double2##name(double x) { return x; }                                               \
  inline Ty __int2##name##_rn(int x) { return x; }                                                \
  inline float __##name##2float(Ty a) { return a; }                                               \
  inline int __##name##2int_rn(Ty a) { return __float2int_rn(a); }                                \
  inline int __##name##2int_rz(Ty a) { return __float2int_rz(a); }                                \
  inline Ty __ushort_as_##name(unsigned short bits) { return Ty##_raw{bits}; }                    \
  inline Ty __short_as_##name(short bits) { return Ty##_raw{static_cast<unsigned short>(bits)}; } \
  inline unsigned short __##name##_as_ushort(Ty a) {                                              \
    return gprint::detail::emulator::bit_cast<unsigned short>(a);                                 \
  }                                                                                               \
  inline short __##name##_as_short(Ty a) { return gprint::detail::emulator::bit_cast<short>(a); } \
  inline Pair make_##name##2(Ty low, Ty high) { return {low, high}; }                             \
  inline Pair __halves2##name##2(Ty low, Ty high) { return {low, high}; }                         \
  inline Pair __##name##2##name##2(Ty both) { return {both, both}; }                              \
  inline Pair __float2##name##2_rn(float both) { return {both, both}; }                           \
  inline Pair __floats2##name##2_rn(float low, float high) { return {low, high}; }                \
  inline Pair __float22##name##2_rn(float2 a) { return {a.x, a.y}; }                              \
  inline float2 __##name##22float2(Pair a) { return {a.x, a.y}; }                                 \
  inline Ty __low2##name(Pair a) { return a.x; }                                                  \
  inline Ty __high2##name(Pair a) { return a.y; }                                                 \
  inline float __low2float(Pair a) { return a.x; }                                                \
  inline float __high2float(Pair a) { return a.y; }                                               \
  GPRINT_DETAIL_NARROW_ARITHMETIC(Ty, Pair, +, __hadd, __hadd2)                                   \
  GPRINT_DETAIL_NARROW_ARITHMETIC(Ty, Pair, -, __hsub, __hsub2)                                   \
  GPRINT_DETAIL_NARROW_ARITHMETIC(Ty, Pair, *, __hmul, __hmul2)                                   \
  GPRINT_DETAIL_NARROW_ARITHMETIC(Ty, Pair, /, __hdiv, __h2div)                                   \
  GPRINT_DETAIL_NARROW_COMPARISON(Ty, ==, eq)                                                     \
  GPRINT_DETAIL_NARROW_COMPARISON(Ty, <, lt)                                                      \
  GPRINT_DETAIL_NARROW_COMPARISON(Ty, <=, le)                                                     \
  GPRINT_DETAIL_NARROW_COMPARISON(Ty, >, gt)                                                      \
  GPRINT_DETAIL_NARROW_COMPARISON(Ty, >=, ge)                                                     \
  GPRINT_DETAIL_IN_CALLER bool operator!=(const Ty& a, const Ty& b) { return !(a == b); }         \
  inline bool __hne(Ty a, Ty b) { return a < b || a > b; }                                        \
  GPRINT_DETAIL_IN_CALLER Ty operator-(const Ty& a) { return -float{a}; }                         \
  inline bool __hisnan(Ty a) { return isnan(float{a}); }                                          \
  inline int __hisinf(Ty a) { return isinf(float{a}) ? (float{a} < 0 ? -1 : 1) : 0; }             \
  inline Ty __hmin(Ty a, Ty b) { return min(float{a}, float{b}); }                                \
  inline Ty __hmax(Ty a, Ty b) { return max(float{a}, float{b}); }                                \
  inline Ty __hfma(Ty a, Ty b, Ty c) { return fma(double{a}, double{b}, double{c}); }             \
  inline Pair __hfma2(Pair a, Pair b, Pair c) {                                                   \
    return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};                                        \
  }                                                                                               \
  GPRINT_DETAIL_NARROW_FUNCTION(Ty, __hneg, -)                                                    \
  GPRINT_DETAIL_NARROW_FUNCTION(Ty, __habs, fabs)                                                 \
  GPRINT_DETAIL_NARROW_FUNCTION(Ty, hsqrt, sqrt)                                                  \
  GPRINT_DETAIL_NARROW_FUNCTION(Ty, hrsqrt, rsqrt)                                                \
  GPRINT_DETAIL_NARROW_FUNCTION(Ty, hrcp, __drcp_rn)                                              \
  GPRINT_DETAIL_NARROW_FUNCTION(Ty, hexp, exp)                                                    \
  GPRINT_DETAIL_NARROW_FUNCTION(Ty, hexp2, exp2)                                                  \
  GPRINT_DETAIL_NARROW_FUNCTION(Ty, hlog, log)                                                    \
  GPRINT_DETAIL_NARROW_FUNCTION(Ty, hlog2, log2)                                                  \
  GPRINT_DETAIL_NARROW_FUNCTION(Ty, hsin, sin)                                                    \
  GPRINT_DETAIL_NARROW_FUNCTION(Ty, hcos, cos)                                                    \
  GPRINT_DETAIL_NARROW_FUNCTION(Ty, hfloor, floor)                                                \
  GPRINT_DETAIL_NARROW_FUNCTION(Ty, hceil, ceil)                                                  \
  GPRINT_DETAIL_NARROW_FUNCTION(Ty, htrunc, trunc)                                                \
  GPRINT_DETAIL_NARROW_FUNCTION(Ty, hrint, nearbyint)

// NOLINTEND(bugprone-macro-parentheses)
