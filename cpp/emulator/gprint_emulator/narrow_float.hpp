// What `__half` and `__nv_bfloat16` have in common: 16 bits, and arithmetic by way of wider floats.
#pragma once

#include "bits.hpp"
#include "math.hpp"
#include "vectors.hpp"

namespace gprint::detail::emulator {

/// A float of 16 bits, `FRACTION` of them after the point.
template <int FRACTION>
struct NarrowFormat {
  static constexpr int BIAS = (1 << (14 - FRACTION)) - 1;
  static constexpr int SIGN = 0x8000, INFINITE = 0x7FFF >> FRACTION << FRACTION;

  /// Rounds to the nearest, and ties to even. NaN becomes CUDA's.
  static unsigned short narrow(double x) {
    if (isnan(x)) return 0x7FFF;
    const int exponent = max(ilogb(x), 1 - BIAS);
    int bits = INFINITE;
    if (exponent <= BIAS) {
      // The leading one, or a carry out of the fraction, adds to the exponent's field.
      const double significand = nearbyint(ldexp(fabs(x), FRACTION - exponent));
      bits = ((exponent + BIAS - 1) << FRACTION) + static_cast<int>(significand);
    }
    return static_cast<unsigned short>(signbit(x) ? bits | SIGN : bits);
  }

  static float widen(unsigned short bits) {
    const int size = bits & ~SIGN, field = max(size >> FRACTION, 1);
    const auto significand = static_cast<float>(size - ((field - 1) << FRACTION));
    const float value = size > INFINITE    ? NAN
                        : size == INFINITE ? INFINITY
                                           : ldexpf(significand, field - BIAS - FRACTION);
    return (bits & SIGN) != 0 ? -value : value;
  }
};

}  // namespace gprint::detail::emulator

// NOLINTBEGIN(bugprone-macro-parentheses)

// A double has more than twice the digits, so rounding its result again gives the nearest.
#define GPRINT_DETAIL_NARROW_ARITHMETIC(T, T2, op, name, name2)                                    \
  GPRINT_DETAIL_IN_CALLER T operator op(const T& a, const T& b) { return double{a} op double{b}; } \
  GPRINT_DETAIL_IN_CALLER T2 operator op(const T2& a, const T2& b) {                               \
    return {a.x op b.x, a.y op b.y};                                                               \
  }                                                                                                \
  GPRINT_DETAIL_IN_CALLER T& operator op## = (T & a, const T& b) { return a = a op b; }            \
  GPRINT_DETAIL_IN_CALLER T2& operator op## = (T2 & a, const T2& b) { return a = a op b; }         \
  inline T name(T a, T b) { return a op b; }                                                       \
  inline T2 name2(T2 a, T2 b) { return a op b; }

#define GPRINT_DETAIL_NARROW_COMPARISON(T, op, name)                 \
  GPRINT_DETAIL_IN_CALLER bool operator op(const T& a, const T& b) { \
    return float{a} op float{b};                                     \
  }                                                                  \
  inline bool __h##name(T a, T b) { return a op b; }

#define GPRINT_DETAIL_NARROW_FUNCTION(T, name, of_double) \
  inline T name(T a) { return of_double(double{a}); }

/// Defines the type `T`, its pair `T2`, and their functions. `name` is `half` or `bfloat16`.
#define GPRINT_DETAIL_NARROW_FLOAT(T, T2, name, FRACTION)                                        \
  struct T##_raw {                                                                               \
    unsigned short x;                                                                            \
  };                                                                                             \
  struct T {                                                                                     \
    T() = default;                                                                               \
    constexpr T(T##_raw raw) : __x(raw.x) {}                                                     \
    template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>              \
    T(Number x) : __x(Format::narrow(static_cast<double>(x))) {}                                 \
    GPRINT_DETAIL_IN_CALLER operator float() const { return Format::widen(__x); }                \
    constexpr operator T##_raw() const { return {__x}; }                                         \
                                                                                                 \
   protected:                                                                                    \
    using Format = gprint::detail::emulator::NarrowFormat<FRACTION>;                             \
    unsigned short __x;                                                                          \
  };                                                                                             \
  struct alignas(4) T2 {                                                                         \
    T x, y;                                                                                      \
    T2() = default;                                                                              \
    constexpr T2(T low, T high) : x(low), y(high) {}                                             \
  };                                                                                             \
  inline T __float2##name(float x) { return x; }                                                 \
  inline T __float2##name##_rn(float x) { return x; }                                            \
  inline T __double2##name(double x) { return x; }                                               \
  inline T __int2##name##_rn(int x) { return x; }                                                \
  inline float __##name##2float(T a) { return a; }                                               \
  inline int __##name##2int_rn(T a) { return __float2int_rn(a); }                                \
  inline int __##name##2int_rz(T a) { return __float2int_rz(a); }                                \
  inline T __ushort_as_##name(unsigned short bits) { return T##_raw{bits}; }                     \
  inline T __short_as_##name(short bits) { return T##_raw{static_cast<unsigned short>(bits)}; }  \
  inline unsigned short __##name##_as_ushort(T a) {                                              \
    return gprint::detail::emulator::bit_cast<unsigned short>(a);                                \
  }                                                                                              \
  inline short __##name##_as_short(T a) { return gprint::detail::emulator::bit_cast<short>(a); } \
  inline T2 make_##name##2(T low, T high) { return {low, high}; }                                \
  inline T2 __halves2##name##2(T low, T high) { return {low, high}; }                            \
  inline T2 __##name##2##name##2(T both) { return {both, both}; }                                \
  inline T2 __float2##name##2_rn(float both) { return {both, both}; }                            \
  inline T2 __floats2##name##2_rn(float low, float high) { return {low, high}; }                 \
  inline T2 __float22##name##2_rn(float2 a) { return {a.x, a.y}; }                               \
  inline float2 __##name##22float2(T2 a) { return {a.x, a.y}; }                                  \
  inline T __low2##name(T2 a) { return a.x; }                                                    \
  inline T __high2##name(T2 a) { return a.y; }                                                   \
  inline float __low2float(T2 a) { return a.x; }                                                 \
  inline float __high2float(T2 a) { return a.y; }                                                \
  GPRINT_DETAIL_NARROW_ARITHMETIC(T, T2, +, __hadd, __hadd2)                                     \
  GPRINT_DETAIL_NARROW_ARITHMETIC(T, T2, -, __hsub, __hsub2)                                     \
  GPRINT_DETAIL_NARROW_ARITHMETIC(T, T2, *, __hmul, __hmul2)                                     \
  GPRINT_DETAIL_NARROW_ARITHMETIC(T, T2, /, __hdiv, __h2div)                                     \
  GPRINT_DETAIL_NARROW_COMPARISON(T, ==, eq)                                                     \
  GPRINT_DETAIL_NARROW_COMPARISON(T, <, lt)                                                      \
  GPRINT_DETAIL_NARROW_COMPARISON(T, <=, le)                                                     \
  GPRINT_DETAIL_NARROW_COMPARISON(T, >, gt)                                                      \
  GPRINT_DETAIL_NARROW_COMPARISON(T, >=, ge)                                                     \
  GPRINT_DETAIL_IN_CALLER bool operator!=(const T& a, const T& b) { return !(a == b); }          \
  inline bool __hne(T a, T b) { return a < b || a > b; }                                         \
  GPRINT_DETAIL_IN_CALLER T operator-(const T& a) { return -float{a}; }                          \
  inline bool __hisnan(T a) { return isnan(float{a}); }                                          \
  inline int __hisinf(T a) { return isinf(float{a}) ? (float{a} < 0 ? -1 : 1) : 0; }             \
  inline T __hmin(T a, T b) { return min(float{a}, float{b}); }                                  \
  inline T __hmax(T a, T b) { return max(float{a}, float{b}); }                                  \
  inline T __hfma(T a, T b, T c) { return fma(double{a}, double{b}, double{c}); }                \
  inline T2 __hfma2(T2 a, T2 b, T2 c) { return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)}; } \
  GPRINT_DETAIL_NARROW_FUNCTION(T, __hneg, -)                                                    \
  GPRINT_DETAIL_NARROW_FUNCTION(T, __habs, fabs)                                                 \
  GPRINT_DETAIL_NARROW_FUNCTION(T, hsqrt, sqrt)                                                  \
  GPRINT_DETAIL_NARROW_FUNCTION(T, hrsqrt, rsqrt)                                                \
  GPRINT_DETAIL_NARROW_FUNCTION(T, hrcp, __drcp_rn)                                              \
  GPRINT_DETAIL_NARROW_FUNCTION(T, hexp, exp)                                                    \
  GPRINT_DETAIL_NARROW_FUNCTION(T, hexp2, exp2)                                                  \
  GPRINT_DETAIL_NARROW_FUNCTION(T, hlog, log)                                                    \
  GPRINT_DETAIL_NARROW_FUNCTION(T, hlog2, log2)                                                  \
  GPRINT_DETAIL_NARROW_FUNCTION(T, hsin, sin)                                                    \
  GPRINT_DETAIL_NARROW_FUNCTION(T, hcos, cos)                                                    \
  GPRINT_DETAIL_NARROW_FUNCTION(T, hfloor, floor)                                                \
  GPRINT_DETAIL_NARROW_FUNCTION(T, hceil, ceil)                                                  \
  GPRINT_DETAIL_NARROW_FUNCTION(T, htrunc, trunc)                                                \
  GPRINT_DETAIL_NARROW_FUNCTION(T, hrint, nearbyint)

// NOLINTEND(bugprone-macro-parentheses)
