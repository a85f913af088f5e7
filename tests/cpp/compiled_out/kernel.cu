// With GPRINT_OFF, this kernel's PTX is the same with and without WITH_CALLS.
#include <gprint/printf.cuh>

__global__ void scale(float* x, int n) {
  for (int i = static_cast<int>(threadIdx.x); i < n; i += 32) {
#ifdef WITH_CALLS
    GPRINTF("%d %s\n", i, "text");
    GPRINTLN("{} {}", x[i]++, threadIdx);
    GERROR("{}", gprint::span(x, n));
    GDISP(gprint::row_major(x, 2, 2));
    GFPRINTF("%g", x[i]);
    GSAVE("x", gprint::span(x, n));
    GBREAK();
    printf("%d\n", i);
    x[i] *= GDBG(2.0F);
#else
    x[i] *= 2.0F;
#endif
  }
}
