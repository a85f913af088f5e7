// The peer: the work of kernels/bench/src/scale.rs, with CUDA's printf.
#include <cstdio>

extern "C" __global__ void scale_printf(const float* x, float* y, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        float value = 2 * x[i];
        y[i] = value;
        printf("i=%u x=%f\n", i, value);
    }
}
