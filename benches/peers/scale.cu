// The work of kernels/bench/src/scale.rs, with CUDA's printf.
#include <cstdio>

// Every `STEP`-th thread prints.
template <unsigned STEP>
__device__ void scale(const float* x, float* y, unsigned n) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) {
    float value = 2 * x[i];
    y[i] = value;
    if (i % STEP == 0) printf("i=%u x=%f\n", i, value);
  }
}

extern "C" __global__ void scale_printf(const float* x, float* y, unsigned n) { scale<1>(x, y, n); }

extern "C" __global__ void scale_lane(const float* x, float* y, unsigned n) { scale<32>(x, y, n); }
