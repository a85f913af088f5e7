// The kernels of kernels/bench/src/scale.rs, with gprint's C++ macros.
#include <gprint/gprint.cuh>

// A kernel that does the work, and then the statement, which sees `i` and `value`.
#define SCALE(name, ...)                                                  \
  extern "C" __global__ void name(const float* x, float* y, unsigned n) { \
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;             \
    if (i < n) {                                                          \
      const float value = 2 * x[i];                                       \
      y[i] = value;                                                       \
      __VA_ARGS__;                                                        \
    }                                                                     \
  }

SCALE(scale, )
SCALE(scale_print, GPRINTF("i=%u x=%f\n", i, value))
SCALE(scale_debug, GDEBUG("i={} x={:.6f}", i, value))
SCALE(scale_lane, if (i % 32 == 0) GPRINTF("i=%u x=%f\n", i, value))
SCALE(scale_string, GPRINTF("i=%u is %s\n", i, value < 1 ? "small" : "large enough"))
SCALE(scale_arguments, GPRINTF("%u %f %u %f %u %f %u %f %u %f %u %f %u %f %u %f\n", i, value, i + 1,
                               value + 1, i + 2, value + 2, i + 3, value + 3, i + 4, value + 4,
                               i + 5, value + 5, i + 6, value + 6, i + 7, value + 7))
SCALE(scale_slice, GPRINTLN("i={} x={::.6f}", i, gprint::span(&x[i - i % 64], 64)))
