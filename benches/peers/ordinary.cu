// The kernels of kernels/bench/src/ordinary.rs, with CUDA's printf behind a flag. Each is here with
// no call, and as NAME_debug with three. `x` and `y` have `n` elements, which is 2^26.
#include <cmath>
#include <cstdio>

// ../cpp/ordinary.cu defines this as gprint's macro. It takes a format for each of the two.
#ifndef LOG
// Stands for gprint's level. It stays zero.
__constant__ unsigned debug;
#define LOG(c_format, format, ...) (debug ? printf(c_format "\n", __VA_ARGS__) : 0)
#endif

// Defines both kernels. The body follows, and sees `LOGS`.
#define TWINS(name)                                                          \
  template <bool LOGS>                                                       \
  __device__ __forceinline__ void name##_body(const float*, float*, int);    \
  extern "C" __global__ void name(const float* x, float* y, int n) {         \
    name##_body<false>(x, y, n);                                             \
  }                                                                          \
  extern "C" __global__ void name##_debug(const float* x, float* y, int n) { \
    name##_body<true>(x, y, n);                                              \
  }                                                                          \
  template <bool LOGS>                                                       \
  __device__ __forceinline__ void name##_body(const float* x, float* y, int n)

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = ~0u;

static __device__ unsigned thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

static __device__ float warp_sum(float value) {
  for (int distance = WARP / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(ALL_LANES, value, distance);
  }
  return value;
}

static __device__ float warp_max(float value) {
  for (int distance = WARP / 2; distance > 0; distance /= 2) {
    value = fmaxf(value, __shfl_xor_sync(ALL_LANES, value, distance));
  }
  return value;
}

// A thread for each element.
TWINS(gelu) {
  const int i = thread_index();
  if (i >= n) return;
  const float value = x[i];
  if (LOGS) LOG("in %d %f", "in {} {}", i, value);
  const float gate = tanhf(0.7978846f * (value + 0.044715f * value * value * value));
  if (LOGS) LOG("tanh %f", "tanh {}", gate);
  y[i] = 0.5f * value * (1 + gate);
  if (LOGS) LOG("out %d %f %f", "out {} {} {}", i, value, gate);
}

// A warp for each row of 1,024, which it keeps in registers. One call has a string.
TWINS(softmax) {
  constexpr int WIDTH = 1024, EACH = WIDTH / WARP;
  const int row = thread_index() / WARP, lane = threadIdx.x % WARP;
  float values[EACH], greatest = -INFINITY, sum = 0;
#pragma unroll
  for (int k = 0; k < EACH; k++) {
    values[k] = x[row * WIDTH + k * WARP + lane];
    greatest = fmaxf(greatest, values[k]);
  }
  greatest = warp_max(greatest);
  if (LOGS) LOG("row %d max %f", "row {} max {}", row, greatest);
#pragma unroll
  for (int k = 0; k < EACH; k++) {
    values[k] = __expf(values[k] - greatest);
    sum += values[k];
  }
  sum = warp_sum(sum);
  if (LOGS) LOG("row %d sum %f of %s", "row {} sum {} of {}", row, sum, n & 1 ? "odd" : "even");
#pragma unroll
  for (int k = 0; k < EACH; k++) y[row * WIDTH + k * WARP + lane] = values[k] / sum;
  if (LOGS) LOG("row %d done", "row {} done", row);
}

// A warp for each of 2^16 rows, which it reads three times.
TWINS(layernorm) {
  const int row = thread_index() / WARP, lane = threadIdx.x % WARP, width = n >> 16;
  const float* in = x + row * width;
  float sum = 0, squares = 0;
  for (int k = lane; k < width; k += WARP) sum += in[k];
  const float mean = warp_sum(sum) / width;
  if (LOGS) LOG("row %d mean %f", "row {} mean {}", row, mean);
  for (int k = lane; k < width; k += WARP) squares += (in[k] - mean) * (in[k] - mean);
  const float scale = rsqrtf(warp_sum(squares) / width + 1e-5f);
  if (LOGS) LOG("row %d scale %f", "row {} scale {}", row, scale);
  for (int k = lane; k < width; k += WARP) {
    const float out = (in[k] - mean) * scale;
    if (LOGS) LOG("y[%d][%d] %f", "y[{}][{}] {}", row, k, out);
    y[row * width + k] = out;
  }
}

// The mean of six neighbours. A thread for each column, which runs through planes of 512 by 512.
TWINS(stencil) {
  constexpr int SIDE = 512, PLANE = SIDE * SIDE;
  const int i = thread_index(), depth = n / PLANE;
  if (i < SIDE || i >= PLANE - SIDE) return;
  float below = x[i], here = x[i + PLANE];
  if (LOGS) LOG("column %d starts at %f", "column {} starts at {}", i, here);
  for (int z = 1; z < depth - 1; z++) {
    const int at = i + z * PLANE;
    const float above = x[at + PLANE];
    const float mean = (below + above + x[at - 1] + x[at + 1] + x[at - SIDE] + x[at + SIDE]) / 6;
    if (LOGS) LOG("%d %d: %f to %f", "{} {}: {} to {}", i, z, here, mean);
    y[at] = mean;
    below = here;
    here = above;
  }
  if (LOGS) LOG("column %d ends at %f", "column {} ends at {}", i, here);
}

// A sum for each block of 1,024 threads, which stride over the input.
TWINS(reduce) {
  __shared__ float of_warps[WARP];
  float sum = 0;
  for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x) sum += x[i];
  if (LOGS) LOG("own %f", "own {}", sum);
  sum = warp_sum(sum);
  if (LOGS) LOG("warp %f", "warp {}", sum);
  if (threadIdx.x % WARP == 0) of_warps[threadIdx.x / WARP] = sum;
  __syncthreads();
  if (threadIdx.x >= WARP) return;
  sum = warp_sum(of_warps[threadIdx.x]);
  if (LOGS) LOG("block %u %f", "block {} {}", blockIdx.x, sum);
  if (threadIdx.x == 0) y[blockIdx.x] = sum;
}

// The product of the first two matrices in `x`. A block of 256 threads makes a tile, and each
// thread a patch of that.
TWINS(gemm) {
  constexpr int SIDE = 2048, TILE = 128, PATCH = 8, STEP = 8, THREADS = 256;
  __shared__ float a[STEP][TILE], b[STEP][TILE];
  const int t = threadIdx.x;
  const int top = blockIdx.x / (SIDE / TILE) * TILE, left = blockIdx.x % (SIDE / TILE) * TILE;
  const int row = t / (TILE / PATCH) * PATCH, column = t % (TILE / PATCH) * PATCH;
  float c[PATCH][PATCH] = {};
  if (LOGS) LOG("tile %d %d", "tile {} {}", top, left);
  for (int start = 0; start < SIDE; start += STEP) {
    for (int e = t; e < STEP * TILE; e += THREADS) {
      a[e % STEP][e / STEP] = x[(top + e / STEP) * SIDE + start + e % STEP];
      b[e / TILE][e % TILE] = x[SIDE * SIDE + (start + e / TILE) * SIDE + left + e % TILE];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < STEP; k++) {
#pragma unroll
      for (int i = 0; i < PATCH; i++) {
#pragma unroll
        for (int j = 0; j < PATCH; j++) c[i][j] += a[k][row + i] * b[k][column + j];
      }
    }
    if (LOGS) LOG("k %d c %f", "k {} c {}", start, c[0][0]);
    __syncthreads();
  }
  if (LOGS) LOG("corner %f %f", "corner {} {}", c[0][0], c[PATCH - 1][PATCH - 1]);
#pragma unroll
  for (int i = 0; i < PATCH; i++) {
#pragma unroll
    for (int j = 0; j < PATCH; j++) y[(top + row + i) * SIDE + left + column + j] = c[i][j];
  }
}

// A thread for each query, with a running softmax over 512 keys. Each key's value follows it.
TWINS(attention) {
  constexpr int HEAD = 16;
  const int query = thread_index(), keys = n >> 17;
  float q[HEAD], out[HEAD] = {}, greatest = -INFINITY, sum = 0;
#pragma unroll
  for (int d = 0; d < HEAD; d++) q[d] = x[query * HEAD + d];
  if (LOGS) LOG("query %d %f", "query {} {}", query, q[0]);
  for (int key = 0; key < keys; key++) {
    float score = 0;
#pragma unroll
    for (int d = 0; d < HEAD; d++) score += q[d] * x[key * 2 * HEAD + d];
    const float next = fmaxf(greatest, score);
    const float kept = __expf(greatest - next), weight = __expf(score - next);
    if (LOGS) LOG("%d %d score %f max %f", "{} {} score {} max {}", query, key, score, next);
    sum = sum * kept + weight;
    greatest = next;
#pragma unroll
    for (int d = 0; d < HEAD; d++) out[d] = out[d] * kept + weight * x[key * 2 * HEAD + HEAD + d];
  }
  if (LOGS) LOG("query %d sum %f", "query {} sum {}", query, sum);
#pragma unroll
  for (int d = 0; d < HEAD; d++) y[query * HEAD + d] = out[d] / sum;
}

// Each thread makes 16 scattered loads, and each load gives the place of the next.
TWINS(gather) {
  constexpr unsigned TABLE = 1 << 22;
  const unsigned i = thread_index();
  const int loads = n >> 22;
  unsigned at = i * 2654435761u;
  float sum = 0;
  if (LOGS) LOG("%u starts", "{} starts", i);
  for (int k = 0; k < loads; k++) {
    const float value = x[at % TABLE];
    if (LOGS) LOG("%u reads %u: %f", "{} reads {}: {}", i, at, value);
    sum += value;
    at = at * 1664525u + __float_as_uint(value);
  }
  if (LOGS) LOG("%u sum %f", "{} sum {}", i, sum);
  y[i] = sum;
}
