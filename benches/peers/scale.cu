// The kernels of kernels/bench/src/scale.rs, with CUDA's printf and assert.
#include <cassert>
#include <cstdio>

// ../cpp/scale.cu defines these as gprint's macros.
#ifndef PRINTF
#define PRINTF printf
#define PRINT_ROW(i, row) \
  for (int k = 0; k < 64; k++) printf("i=%u x=%f\n", i, (row)[k])
#define REQUIRE assert
#endif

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
SCALE(scale_print, PRINTF("i=%u x=%f\n", i, value))
SCALE(scale_lane, if (i % 32 == 0) PRINTF("i=%u x=%f\n", i, value))
SCALE(scale_string, PRINTF("i=%u is %s\n", i, value < 1 ? "small" : "large enough"))
SCALE(scale_arguments, PRINTF("%u %f %u %f %u %f %u %f %u %f %u %f %u %f %u %f\n", i, value, i + 1,
                              value + 1, i + 2, value + 2, i + 3, value + 3, i + 4, value + 4,
                              i + 5, value + 5, i + 6, value + 6, i + 7, value + 7))
SCALE(scale_slice, PRINT_ROW(i, &x[i - i % 64]))
SCALE(scale_assert, REQUIRE(value >= 0))
