// The CUDA C++ kernel of the cudarc example.
#include <gprint/gprint.cuh>

extern "C" __global__ void ends(const float* x, size_t length) {
  if (blockIdx.x == 0 && threadIdx.x == 0) GPRINTLN("x runs from {} to {}", x[0], x[length - 1]);
}
