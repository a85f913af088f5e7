// The kernels of matmul.rs and nbody.rs in kernels/bench/src, with CUDA's printf and assert.
#include <cassert>
#include <cstdio>

// ../cpp/loops.cu defines these as gprint's macros.
#ifndef REQUIRE
// Stands for gprint's level. It stays zero.
__constant__ unsigned debug;
#define DEBUG_SUM(k, sum) (debug ? printf("k=%u sum=%.1f\n", k, sum) : 0)
#define WARN_PULL(j, i, f) printf("%u pulls %u by %f\n", j, i, f)
#define REQUIRE assert
#endif

constexpr unsigned TILE = 16;

template <bool LOGS>
__device__ void product(const float* a, const float* b, float* c, unsigned n) {
  __shared__ float tile_a[TILE][TILE], tile_b[TILE][TILE];
  unsigned y = threadIdx.x / TILE, x = threadIdx.x % TILE, across = n / TILE;
  unsigned row = blockIdx.x / across * TILE + y, column = blockIdx.x % across * TILE + x;
  float sum = 0;
  for (unsigned start = 0; start < n; start += TILE) {
    tile_a[y][x] = a[row * n + start + x];
    tile_b[y][x] = b[(start + y) * n + column];
    __syncthreads();
    for (unsigned k = 0; k < TILE; k++) {
      sum += tile_a[y][k] * tile_b[k][x];
      if (LOGS) DEBUG_SUM(start + k, sum);
    }
    __syncthreads();
  }
  c[row * n + column] = sum;
}

extern "C" __global__ void matmul(const float* a, const float* b, float* c, unsigned n) {
  product<false>(a, b, c, n);
}

extern "C" __global__ void matmul_debug(const float* a, const float* b, float* c, unsigned n) {
  product<true>(a, b, c, n);
}

enum Check { NONE, GUARD, ASSERT, INDEX };

template <Check CHECK>
__device__ void attract(const float3* bodies, size_t count, const unsigned* neighbours,
                        size_t neighbour_count, float2* pulls) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  float3 own = bodies[i];
  float2 pull = {0, 0};
  for (size_t k = 0; k < neighbour_count; k++) {
    unsigned j = neighbours[k];
    if (CHECK == INDEX) REQUIRE(j < count);
    float3 other = bodies[j];
    float dx = other.x - own.x, dy = other.y - own.y;
    float f = other.z / (dx * dx + dy * dy + 0.01f);
    if (CHECK == GUARD && !isfinite(f)) WARN_PULL(j, i, f);
    if (CHECK == ASSERT) REQUIRE(isfinite(f));
    pull = {pull.x + f * dx, pull.y + f * dy};
  }
  pulls[i] = pull;
}

#define NBODY(name, check)                                                                        \
  extern "C" __global__ void name(const float3* bodies, size_t count, const unsigned* neighbours, \
                                  size_t neighbour_count, float2* pulls) {                        \
    attract<check>(bodies, count, neighbours, neighbour_count, pulls);                            \
  }

NBODY(nbody, NONE)
NBODY(nbody_guard, GUARD)
NBODY(nbody_assert, ASSERT)
NBODY(nbody_index, INDEX)
