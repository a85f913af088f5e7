// The float functions and intrinsics that CUDA has beyond <math.h>.
//
// Those with plain names are templates. Newer C libraries and CUDA's samples declare some of them
// too, and theirs then come first.
#pragma once

#include <math.h>
#include <stdlib.h>

#include <limits>
#include <type_traits>

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA has chosen these names.

namespace gprint::detail::emulator {

/// The type of `a + b`, if both are numbers.
template <class Left, class Right>
using Common = std::enable_if_t<std::is_convertible_v<Left, double> && std::is_scalar_v<Left> &&
                                    std::is_convertible_v<Right, double> && std::is_scalar_v<Right>,
                                decltype(Left() + Right())>;

/// A whole number as an integer. As on a GPU, it saturates, and NaN gives zero or, where the source
/// or the result has 64 bits, only the top bit.
template <class To, class From>
To saturate(From whole) {
  using Limits = std::numeric_limits<To>;
  if (isnan(whole)) {
    return sizeof(To) == 8 || sizeof(From) == 8 ? To(1) << (8 * sizeof(To) - 1) : 0;
  }
  if (whole <= static_cast<From>(Limits::min())) return Limits::min();
  return whole >= static_cast<From>(Limits::max()) ? Limits::max() : static_cast<To>(whole);
}

/// The value as it stands, so that the compiler can't fuse its operation with the next.
template <class Ty>
Ty rounded(Ty value) {
  const volatile Ty kept = value;
  return kept;
}

/// As `fmin`, or as `fmax`, but that -0 is less than +0.
template <class Ty>
Ty extreme(Ty a, Ty b, bool wants_least) {
  if (a == b) return (signbit(a) != 0) == wants_least ? a : b;
  return isnan(b) || (wants_least ? a < b : a > b) ? a : b;
}

inline float fast_power(float x, float y) { return exp2f(y * log2f(x)); }

/// The sine of π × `x`. It is exact where that is 0 or ±1.
inline double sine_of_half_turns(double x) {
  const double within_turn = remainder(x, 2), size = fabs(within_turn);
  const double sine = sin(M_PI * (size > 0.5 ? 1 - size : size));
  return copysign(sine, sine == 0 ? x : within_turn);
}

inline double cosine_of_half_turns(double x) { return sin(M_PI * (0.5 - fabs(remainder(x, 2)))); }

}  // namespace gprint::detail::emulator

#define GPRINT_DETAIL_EXTREME(name, wants_least, before)                         \
  template <class Left, class Right>                                             \
  gprint::detail::emulator::Common<Left, Right> name(Left first, Right second) { \
    using Ty = gprint::detail::emulator::Common<Left, Right>;                    \
    const Ty a = static_cast<Ty>(first), b = static_cast<Ty>(second);            \
    if constexpr (std::is_floating_point_v<Ty>) {                                \
      return gprint::detail::emulator::extreme(a, b, wants_least);               \
    } else {                                                                     \
      return (before) ? a : b;                                                   \
    }                                                                            \
  }
GPRINT_DETAIL_EXTREME(min, true, a < b)
GPRINT_DETAIL_EXTREME(max, false, a > b)
#undef GPRINT_DETAIL_EXTREME

inline unsigned umin(unsigned a, unsigned b) { return min(a, b); }
inline unsigned umax(unsigned a, unsigned b) { return max(a, b); }

#define GPRINT_DETAIL_FUNCTION(name, result)                               \
  template <class = void>                                                  \
  double name(double x) {                                                  \
    return result;                                                         \
  }                                                                        \
  template <class = void>                                                  \
  float name##f(float x) {                                                 \
    return static_cast<float>(name(static_cast<double>(x)));               \
  }                                                                        \
  template <class Ty, class = std::enable_if_t<std::is_same_v<Ty, float>>> \
  float name(Ty x) {                                                       \
    return name##f(x);                                                     \
  }
GPRINT_DETAIL_FUNCTION(rsqrt, 1 / sqrt(x))
GPRINT_DETAIL_FUNCTION(rcbrt, 1 / cbrt(x))
GPRINT_DETAIL_FUNCTION(sinpi, gprint::detail::emulator::sine_of_half_turns(x))
GPRINT_DETAIL_FUNCTION(cospi, gprint::detail::emulator::cosine_of_half_turns(x))
GPRINT_DETAIL_FUNCTION(normcdf, erfc(-x* M_SQRT1_2) / 2)
#undef GPRINT_DETAIL_FUNCTION

inline void sincospi(double x, double* sine, double* cosine) {
  *sine = sinpi(x), *cosine = cospi(x);
}
inline void sincospif(float x, float* sine, float* cosine) {
  *sine = sinpif(x), *cosine = cospif(x);
}

// Macros, since glibc declares most of these names for its own use and doesn't export them.
#define __expf(...) expf(__VA_ARGS__)
#define __exp10f(...) exp10f(__VA_ARGS__)
#define __logf(...) logf(__VA_ARGS__)
#define __log2f(...) log2f(__VA_ARGS__)
#define __log10f(...) log10f(__VA_ARGS__)
#define __powf(...) gprint::detail::emulator::fast_power(__VA_ARGS__)
#define __sinf(...) sinf(__VA_ARGS__)
#define __cosf(...) cosf(__VA_ARGS__)
#define __tanf(...) tanf(__VA_ARGS__)
#define __tanhf(...) tanhf(__VA_ARGS__)
#define __sincosf(...) sincosf(__VA_ARGS__)

inline float __saturatef(float x) { return min(max(x, 0.0F), 1.0F); }
inline float fdividef(float x, float y) { return x / y; }
inline float __fdividef(float x, float y) {
  return fabsf(y) > 0x1p126F ? x * copysignf(0, y) : x / y;
}
inline float __frsqrt_rn(float x) { return rsqrtf(x); }
inline float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
inline double __fma_rn(double x, double y, double z) { return fma(x, y, z); }
inline float __double2float_rn(double x) { return static_cast<float>(x); }

#define GPRINT_DETAIL_ARITHMETIC(letter, Ty)                                                    \
  inline Ty __##letter##add_rn(Ty x, Ty y) { return gprint::detail::emulator::rounded(x + y); } \
  inline Ty __##letter##sub_rn(Ty x, Ty y) { return gprint::detail::emulator::rounded(x - y); } \
  inline Ty __##letter##mul_rn(Ty x, Ty y) { return gprint::detail::emulator::rounded(x * y); } \
  inline Ty __##letter##div_rn(Ty x, Ty y) { return x / y; }                                    \
  inline Ty __##letter##rcp_rn(Ty x) { return 1 / x; }                                          \
  inline Ty __##letter##sqrt_rn(Ty x) { return sqrt(x); }
GPRINT_DETAIL_ARITHMETIC(f, float)
GPRINT_DETAIL_ARITHMETIC(d, double)
#undef GPRINT_DETAIL_ARITHMETIC

#define GPRINT_DETAIL_ROUNDING(name, Float, Integer, round) \
  inline Integer name(Float x) { return gprint::detail::emulator::saturate<Integer>(round(x)); }
#define GPRINT_DETAIL_CONVERSIONS(Float, name, Integer)                      \
  GPRINT_DETAIL_ROUNDING(__##Float##2##name##_rn, Float, Integer, nearbyint) \
  GPRINT_DETAIL_ROUNDING(__##Float##2##name##_rz, Float, Integer, trunc)     \
  GPRINT_DETAIL_ROUNDING(__##Float##2##name##_ru, Float, Integer, ceil)      \
  GPRINT_DETAIL_ROUNDING(__##Float##2##name##_rd, Float, Integer, floor)     \
  inline Float __##name##2##Float##_rn(Integer x) { return static_cast<Float>(x); }
GPRINT_DETAIL_CONVERSIONS(float, int, int)
GPRINT_DETAIL_CONVERSIONS(float, uint, unsigned)
GPRINT_DETAIL_CONVERSIONS(float, ll, long long)
GPRINT_DETAIL_CONVERSIONS(float, ull, unsigned long long)
GPRINT_DETAIL_CONVERSIONS(double, int, int)
GPRINT_DETAIL_CONVERSIONS(double, uint, unsigned)
GPRINT_DETAIL_CONVERSIONS(double, ll, long long)
GPRINT_DETAIL_CONVERSIONS(double, ull, unsigned long long)
#undef GPRINT_DETAIL_CONVERSIONS
#undef GPRINT_DETAIL_ROUNDING

// NOLINTEND(bugprone-reserved-identifier)
