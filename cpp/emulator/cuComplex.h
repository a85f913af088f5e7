// Stands in for CUDA's header when a host compiler builds kernels for gprint's emulator.
#pragma once

#include <complex>

#include "cuda_runtime.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define GPRINT_DETAIL_COMPLEX(Complex, Ty, f)                                        \
  using Complex = Ty##2;                                                             \
  inline Complex make_##Complex(Ty real, Ty imaginary) { return {real, imaginary}; } \
  inline Ty cuCreal##f(Complex a) { return a.x; }                                    \
  inline Ty cuCimag##f(Complex a) { return a.y; }                                    \
  inline Ty cuCabs##f(Complex a) { return hypot(a.x, a.y); }                         \
  inline Complex cuConj##f(Complex a) { return {a.x, -a.y}; }                        \
  inline Complex cuCadd##f(Complex a, Complex b) { return {a.x + b.x, a.y + b.y}; }  \
  inline Complex cuCsub##f(Complex a, Complex b) { return {a.x - b.x, a.y - b.y}; }  \
  inline Complex cuCmul##f(Complex a, Complex b) {                                   \
    return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};                           \
  }                                                                                  \
  inline Complex cuCdiv##f(Complex a, Complex b) {                                   \
    const auto quotient = std::complex<Ty>(a.x, a.y) / std::complex<Ty>(b.x, b.y);   \
    return {quotient.real(), quotient.imag()};                                       \
  }
// NOLINTEND(bugprone-macro-parentheses)
GPRINT_DETAIL_COMPLEX(cuFloatComplex, float, f)
GPRINT_DETAIL_COMPLEX(cuDoubleComplex, double, )
#undef GPRINT_DETAIL_COMPLEX

using cuComplex = cuFloatComplex;
inline cuComplex make_cuComplex(float real, float imaginary) { return {real, imaginary}; }
