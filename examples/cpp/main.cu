// A kernel that prints, warns and shows a matrix. The same source runs on a GPU and on the
// emulator.
#include <cmath>
#include <cstdio>
#include <gprint/gprint.cuh>

struct Sample {
  int index;
  float value;
};
GPRINT_FORMAT(Sample, index, value);

__global__ void check(const float* x, int n) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i >= n) return;
  GPRINTF("x[%d] = %8.3f\n", i, x[i]);
  if (isnan(x[i])) {
    GWARN("not a number: {}", Sample{i, x[i]});
    GBREAK();  // Stops in the debugger if GPRINT_BREAK=1, as the launch files set it.
  }
  if (i == n - 1) GDISP(gprint::row_major(x, 2, n / 2));
}

int main() try {
  gprint::Logger logger(gprint::Options().set("order", "thread"));

  constexpr int n = 8;
  const float values[n] = {0.5F, -1.25F, 2.0F, 100.0F, 0.001F, NAN, 7.0F, 42.125F};
  float* x = nullptr;
  cudaError_t error = cudaMalloc(&x, sizeof values);
  if (error == cudaSuccess) error = cudaMemcpy(x, values, sizeof values, cudaMemcpyHostToDevice);
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));

#ifdef GPRINT_EMULATOR
  logger.emulate(2, 4, [&] { check(x, n); });
#else
  check<<<2, 4>>>(x, n);
#endif
  logger.sync();
  cudaFree(x);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
