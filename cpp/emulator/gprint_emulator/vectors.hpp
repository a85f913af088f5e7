// CUDA's vector types, with their sizes and alignments.
#pragma once

#define GPRINT_DETAIL_VECTORS(name, Ty)                                            \
  struct name##1 { Ty x; };                                                        \
  struct alignas(2 * sizeof(Ty)) name##2 { Ty x, y; };                             \
  struct name##3 { Ty x, y, z; };                                                  \
  struct alignas(sizeof(Ty) < 4 ? 4 * sizeof(Ty) : 16) name##4 { Ty x, y, z, w; }; \
  constexpr name##1 make_##name##1(Ty x) { return {x}; }                           \
  constexpr name##2 make_##name##2(Ty x, Ty y) { return {x, y}; }                  \
  constexpr name##3 make_##name##3(Ty x, Ty y, Ty z) { return {x, y, z}; }         \
  constexpr name##4 make_##name##4(Ty x, Ty y, Ty z, Ty w) { return {x, y, z, w}; }

GPRINT_DETAIL_VECTORS(char, signed char)
GPRINT_DETAIL_VECTORS(uchar, unsigned char)
GPRINT_DETAIL_VECTORS(short, short)
GPRINT_DETAIL_VECTORS(ushort, unsigned short)
GPRINT_DETAIL_VECTORS(int, int)
GPRINT_DETAIL_VECTORS(uint, unsigned)
GPRINT_DETAIL_VECTORS(long, long)
GPRINT_DETAIL_VECTORS(ulong, unsigned long)
GPRINT_DETAIL_VECTORS(longlong, long long)
GPRINT_DETAIL_VECTORS(ulonglong, unsigned long long)
GPRINT_DETAIL_VECTORS(float, float)
GPRINT_DETAIL_VECTORS(double, double)
#undef GPRINT_DETAIL_VECTORS

struct dim3 {
  unsigned x, y, z;

  constexpr dim3(unsigned vx = 1, unsigned vy = 1, unsigned vz = 1) noexcept
      : x(vx), y(vy), z(vz) {}
  constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};
