// Kernels that the tests build for the emulator, and call through ctypes.
#include <gprint/gprint.cuh>

struct Point {
  float x, y;
};
GPRINT_FORMAT(Point, x, y);

__global__ void count_up() {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  GPRINTLN("line {}", i);
}

__global__ void say_levels() {
  GWARN("100% of {}", threadIdx.x);
  GDEBUG("quiet");
  GDBG(threadIdx.x);
  GPRINTLN("<b>é</b>");
}

__global__ void mix_types() {
  const long long big = (1LL << 53) + 1 + threadIdx.x;
  const float ratio = threadIdx.x == 1 ? NAN : 0.5F;
  GPRINTLN("{} {}", big, ratio);
  const Point point{1, 2};
  const int pair[2] = {static_cast<int>(threadIdx.x), -7};
  const char* word = threadIdx.x == 0 ? "" : "word";
  GPRINTLN("{} {} {} {}", point, pair, word, threadIdx.x == 1);
}

__global__ void save_grid() {
  float grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
  if (blockIdx.x == 1) grid[1][2] = NAN;
  GSAVE("grid", grid);
}

__global__ void fail_claim() {
  GPRINTLN("before");
  GASSERT(threadIdx.x == 7, "not seven");
}

#include <unistd.h>

volatile int has_begun = 0;

__global__ void dawdle() {
  GPRINTLN("began");
#ifdef GPRINT_EMULATOR
  has_begun = 1;
  usleep(1000000);
#endif
  GPRINTLN("ended");
}

extern "C" {
void slow() { dawdle<<<1, 1>>>(); }
void lines(int blocks, int threads) { count_up<<<blocks, threads>>>(); }
void levels() { say_levels<<<1, 1>>>(); }
void types() { mix_types<<<1, 2>>>(); }
void grids() { save_grid<<<2, 1>>>(); }
void fails() { fail_claim<<<1, 1>>>(); }
}
