// The kernel of kernels/many-calls, with CUDA's printf.
#include <cstdio>

#define TEN_CALLS(round)                                                    \
  {                                                                         \
    float v = x[(round)], w = v * 3, u = v + 5;                             \
    unsigned n = i + (round);                                               \
    int d = int(i) - (round);                                               \
    unsigned long long at = 1000003ull * n;                                 \
    printf(#round " begins\n");                                             \
    printf(#round " n=%u\n", n);                                            \
    printf(#round " v=%.3f\n", v);                                          \
    printf(#round " x[%u]=%.3f\n", n + 1, v * 2);                           \
    printf(#round " d=%d wide=%.6f\n", d, double(w));                       \
    printf(#round " at=%llx\n", at);                                        \
    printf(#round " p=(%.2f, %.2f, %.2f)\n", v, w, u);                      \
    printf(#round " %u %d %c\n", (unsigned char)n, short(d), 'a' + n % 26); \
    printf(#round " %llu: %.1f %.1f %d\n", at, double(v), double(u), d);    \
    printf(#round " %u is %s\n", n, n % 2 ? "odd" : "even");                \
  }

extern "C" __global__ void many_calls(const float* x) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  TEN_CALLS(0)
  TEN_CALLS(1)
  TEN_CALLS(2)
  TEN_CALLS(3) TEN_CALLS(4) TEN_CALLS(5) TEN_CALLS(6) TEN_CALLS(7) TEN_CALLS(8) TEN_CALLS(9)
}
