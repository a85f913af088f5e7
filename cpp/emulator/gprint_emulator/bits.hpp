// The intrinsics for integers and bits, and loads and stores with a cache hint.
#pragma once

#include "bridge.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA has chosen these names.

namespace gprint::detail::emulator {

template <class To, class From>
To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  __builtin_memcpy(static_cast<void*>(&to), &from, sizeof to);
  return to;
}

}  // namespace gprint::detail::emulator

#define GPRINT_DETAIL_CAST(name, From, To) \
  inline To name(From x) { return gprint::detail::emulator::bit_cast<To>(x); }
GPRINT_DETAIL_CAST(__float_as_int, float, int)
GPRINT_DETAIL_CAST(__float_as_uint, float, unsigned)
GPRINT_DETAIL_CAST(__int_as_float, int, float)
GPRINT_DETAIL_CAST(__uint_as_float, unsigned, float)
GPRINT_DETAIL_CAST(__double_as_longlong, double, long long)
GPRINT_DETAIL_CAST(__longlong_as_double, long long, double)
#undef GPRINT_DETAIL_CAST

inline int __double2hiint(double x) { return static_cast<int>(__double_as_longlong(x) >> 32); }
inline int __double2loint(double x) { return static_cast<int>(__double_as_longlong(x)); }
inline double __hiloint2double(int high, int low) {
  return __longlong_as_double(high * (1LL << 32) + static_cast<unsigned>(low));
}

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(static_cast<unsigned>(x)); }
inline int __clzll(long long x) {
  return x == 0 ? 64 : __builtin_clzll(static_cast<unsigned long long>(x));
}
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }

inline unsigned long long __brevll(unsigned long long x) {
  unsigned long long reversed = 0;
  for (int bit = 0; bit < 64; bit++) reversed |= (x >> bit & 1) << (63 - bit);
  return reversed;
}
inline unsigned __brev(unsigned x) { return static_cast<unsigned>(__brevll(x) >> 32); }

inline unsigned __byte_perm(unsigned x, unsigned y, unsigned selector) {
  const unsigned long long bytes = static_cast<unsigned long long>(y) << 32 | x;
  unsigned result = 0;
  for (int n = 0; n < 4; n++) {
    result |= static_cast<unsigned>(bytes >> 8 * (selector >> 4 * n & 7) & 0xFF) << 8 * n;
  }
  return result;
}

inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  const unsigned long long both = static_cast<unsigned long long>(high) << 32 | low;
  return static_cast<unsigned>(both >> (shift < 32 ? shift : 32));
}
inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_rc(low, high, shift < 32 ? 32 - shift : 0);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_rc(low, high, shift % 32);
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_lc(low, high, shift % 32);
}

inline int __mulhi(int x, int y) { return static_cast<int>(static_cast<long long>(x) * y >> 32); }
inline unsigned __umulhi(unsigned x, unsigned y) {
  return static_cast<unsigned>(static_cast<unsigned long long>(x) * y >> 32);
}
inline long long __mul64hi(long long x, long long y) {
  return static_cast<long long>(static_cast<__int128_t>(x) * y >> 64);
}
inline unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  return static_cast<unsigned long long>(static_cast<__uint128_t>(x) * y >> 64);
}
inline unsigned __umul24(unsigned x, unsigned y) { return (x & 0xFFFFFF) * (y & 0xFFFFFF); }
inline int __mul24(int x, int y) {
  const auto low_bits = [](int n) -> long long { return (n & 0x7FFFFF) - (n & 0x800000); };
  return static_cast<int>(low_bits(x) * low_bits(y));
}
inline int __hadd(int x, int y) { return static_cast<int>((0LL + x + y) >> 1); }
inline int __rhadd(int x, int y) { return static_cast<int>((1LL + x + y) >> 1); }
inline unsigned __uhadd(unsigned x, unsigned y) {
  return static_cast<unsigned>((0ULL + x + y) >> 1);
}
inline unsigned __urhadd(unsigned x, unsigned y) {
  return static_cast<unsigned>((1ULL + x + y) >> 1);
}
inline unsigned __usad(unsigned x, unsigned y, unsigned z) { return (x < y ? y - x : x - y) + z; }
inline unsigned __sad(int x, int y, unsigned z) {
  return __usad(static_cast<unsigned>(x) ^ 1U << 31, static_cast<unsigned>(y) ^ 1U << 31, z);
}

#define GPRINT_DETAIL_LOAD(name)                       \
  template <class Ty>                                  \
  GPRINT_DETAIL_IN_CALLER Ty name(const Ty* address) { \
    return *address;                                   \
  }
#define GPRINT_DETAIL_STORE(name)                               \
  template <class Ty, class Other>                              \
  GPRINT_DETAIL_IN_CALLER void name(Ty* address, Other value) { \
    *address = value;                                           \
  }
GPRINT_DETAIL_LOAD(__ldg)
GPRINT_DETAIL_LOAD(__ldca)
GPRINT_DETAIL_LOAD(__ldcg)
GPRINT_DETAIL_LOAD(__ldcs)
GPRINT_DETAIL_LOAD(__ldcv)
GPRINT_DETAIL_LOAD(__ldlu)
GPRINT_DETAIL_STORE(__stcg)
GPRINT_DETAIL_STORE(__stcs)
GPRINT_DETAIL_STORE(__stwb)
GPRINT_DETAIL_STORE(__stwt)
#undef GPRINT_DETAIL_STORE
#undef GPRINT_DETAIL_LOAD

// NOLINTEND(bugprone-reserved-identifier)
