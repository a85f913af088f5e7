// CUDA's built-in functions. A GPU passes the same checks, and so vouches for the emulator's.
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <climits>
#include <gprint/extern_shared.cuh>

#include "harness.cuh"

/// Logs the line unless the condition holds.
#define HOLDS(...) holds(__VA_ARGS__, __LINE__)

GPRINT_EXTERN_SHARED(words);
GPRINT_EXTERN_SHARED(outer, inner, bytes);

static __device__ void holds(bool condition, int line) {
  if (!condition) GPRINTLN("line {} fails in thread {}", line, thread_number());
}

namespace outer::inner {

__device__ unsigned byte_at(unsigned index) {
  extern __shared__ unsigned char bytes[];
  return bytes[index];
}

}  // namespace outer::inner

extern "C" __global__ void dynamic_shared() {
  extern __shared__ unsigned words[];
  words[threadIdx.x] = blockIdx.x << 8 | threadIdx.x;
  __syncthreads();
  const unsigned other = blockDim.x - 1 - threadIdx.x;
  HOLDS(outer::inner::byte_at(4 * other) == other && words[other] >> 8 == blockIdx.x);
}

namespace {

constexpr unsigned ALL = 0xFFFFFFFF;

static_assert(alignof(char4) == 4 && alignof(short4) == 8 && alignof(float4) == 16);
static_assert(alignof(float2) == 8 && alignof(double2) == 16 && sizeof(float3) == 12);
static_assert(sizeof(__half) == 2 && alignof(__half2) == 4 && sizeof(__nv_bfloat162) == 4);

__shared__ unsigned of_the_file;

/// Each block waits for the last to start, so the emulator must keep several blocks' variables.
template <class T>
__global__ void static_shared(unsigned* arrived) {
  __shared__ T tile[4][16], scalar;
  static volatile __shared__ int qualified;
  tile[threadIdx.x / 16][threadIdx.x % 16] = static_cast<T>(thread_number());
  if (threadIdx.x == 0) {
    scalar = static_cast<T>(blockIdx.x), qualified = 7, of_the_file = blockIdx.x;
    atomicAdd(arrived, 1);
    const long long start = clock64();
    while (atomicAdd(arrived, 0) < gridDim.x && clock64() - start < 40'000'000'000) {
    }
  }
  __syncthreads();
  HOLDS(*arrived == gridDim.x && tile[3][15] == static_cast<T>(blockIdx.x * 64 + 63));
  HOLDS(scalar == static_cast<T>(blockIdx.x) && qualified == 7 && of_the_file == blockIdx.x);
}

__global__ void together() {
  const int t = static_cast<int>(threadIdx.x), lane = t % warpSize, first = t - lane;
  HOLDS(__syncthreads_count(t % 4 == 0) == 16);
  HOLDS(__syncthreads_and(t < 64) != 0);
  HOLDS(__syncthreads_and(t < 63) == 0);
  HOLDS(__syncthreads_or(t == 63) != 0);
  HOLDS(__shfl_sync(ALL, t + 0.5, 35) == first + 3.5);
  HOLDS(__shfl_sync(ALL, t, 9, 8) == t / 8 * 8 + 1);
  HOLDS(__shfl_up_sync(ALL, t, 3, 16) == (t % 16 < 3 ? t : t - 3));
  HOLDS(__shfl_down_sync(ALL, 1LL << 40 | t, 3, 16) == (1LL << 40 | (t % 16 > 12 ? t : t + 3)));
  HOLDS(__shfl_xor_sync(ALL, t, 8, 8) == (t & ~8));
  HOLDS(__half2float(__shfl_xor_sync(ALL, __int2half_rn(t), 1)) == static_cast<float>(t ^ 1));
  HOLDS(__ballot_sync(ALL, lane % 2) == 0xAAAAAAAA);
  HOLDS(__all_sync(ALL, t < 40) == (t < 32));
  HOLDS(__any_sync(ALL, t == 40) == (t >= 32));
  HOLDS(__uni_sync(ALL, t == 40) == (t < 32));
  HOLDS(__match_any_sync(ALL, lane / 8) == 0xFFU << lane / 8 * 8);
  int are_equal = -1;
  HOLDS(__match_all_sync(ALL, t / 48, &are_equal) == (t < 32 ? ALL : 0));
  HOLDS(are_equal == (t < 32));
  if (lane < 4) HOLDS(__shfl_sync(0xF, t, 2) == first + 2);
  __syncwarp();
  HOLDS((__activemask() >> lane & 1) == 1);
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
  HOLDS(__reduce_add_sync(ALL, lane) == 496);
  HOLDS(__reduce_min_sync(ALL, lane - 5) == -5);
  HOLDS(__reduce_max_sync(ALL, lane - 5U) == ALL);
  HOLDS(__reduce_xor_sync(ALL, 3U << lane) == 1);
#endif
}

struct Totals {
  unsigned added, up, down, bits, locked, lock;
  int least, most, taken;
  float single;
  double wide;
};

__global__ void atomics(Totals* totals) {
  const int n = static_cast<int>(thread_number());
  atomicAdd(&totals->added, 2);
  atomicInc(&totals->up, 99);
  atomicDec(&totals->down, 99);
  atomicOr_block(&totals->bits, 0);
  atomicXor(&totals->bits, n < 3 ? 1U << n : 0);
  atomicMin(&totals->least, 5 - n);
  atomicMax(&totals->most, n);
  atomicSub(&totals->taken, 1);
  atomicAdd(&totals->single, 0.5F);
  atomicAdd(&totals->wide, 0.25);
  for (int tries = 0; tries < 1 << 20; tries++) {
    if (atomicCAS(&totals->lock, 0, 1) != 0) continue;
    __threadfence();
    const unsigned seen = *static_cast<volatile unsigned*>(&totals->locked);
    __nanosleep(10);
    totals->locked = seen + 1;
    __threadfence();
    atomicExch(&totals->lock, 0);
    return;
  }
}

__device__ bool is_near(double x, double y) { return fabs(x - y) < 1e-5; }

/// `one` keeps the compiler from working out the results.
__global__ void numbers(float one) {
  const auto u = static_cast<unsigned>(one);
  const int i = static_cast<int>(one);
  const float nan = 0.0F / (one - 1);
  HOLDS(__popc(255 * u) == 8 && __clz(i) == 31 && __clz(i - 1) == 32 && __ffs(8 * i) == 4);
  HOLDS(__brev(3 * u) == 0xC0000000 && __brevll(u) == 1ULL << 63 && __clzll(i) == 63);
  HOLDS(__byte_perm(0x33221100 * u, 0x77665544, 0x0572) == 0x00557722);
  HOLDS(__funnelshift_l(0xF0000000, u, 36) == 0x1F && __funnelshift_lc(9, u, 36) == 9);
  HOLDS(__funnelshift_r(0x10, u, 36) == 0x10000001 && __funnelshift_rc(9, u, 36) == 1);
  HOLDS(__mulhi(-i, 2) == -1 && __umulhi(ALL, 4 * u) == 3 && __umul64hi(~0ULL, 4 * u) == 3);
  HOLDS(__mul24(0xFFFFFF, 3 * i) == -3 && __umul24(0x1000002, u) == 2 && __sad(-i, 4, 1) == 6);
  HOLDS(__float_as_uint(one) == 0x3F800000 && __hiloint2double(__double2hiint(one), 0) == 1);
  HOLDS(__float2int_rn(2.5F * one) == 2 && __float2int_ru(0.1F * one) == 1);
  HOLDS(__float2int_rz(1e20F * one) == INT_MAX && __float2uint_rd(-one) == 0);
  HOLDS(__float2int_rn(nan) == 0 && __float2ll_rn(nan) == LLONG_MIN);
  HOLDS(min(-i, 2) == -1 && max(u, 2U) == 2 && min(nan, one) == 1 && max(one, 1.5) == 1.5);
  HOLDS(__saturatef(nan) == 0 && __saturatef(2 * one) == 1 && __fmaf_rn(one, 2, 3) == 5);
  HOLDS(is_near(rsqrtf(4 * one), 0.5) && is_near(__expf(one), 2.718282) &&
        is_near(normcdff(one), 0.841345));
  HOLDS(sinpif(1e6F * one) == 0 && cospif(one / 2) == 0 && is_near(sinpi(1.25 * one), -0.707107));
  HOLDS(is_near(cuCabsf(cuCdivf(make_cuComplex(6 * one, 8), make_cuComplex(0, 2))), 5));

  HOLDS(__half_as_ushort(__float2half(0.1F * one)) == 0x2E66);
  HOLDS(__half_as_ushort(__float2half(65519 * one)) == 0x7BFF &&
        __hisinf(__float2half(-65520 * one)) == -1);
  HOLDS(__half_as_ushort(__float2half(0x3p-25F * one)) == 2 && __hisnan(__float2half(nan)));
  HOLDS(__half2float(__float2half(2048 * one) + __float2half(one)) == 2048);
  const __half2 pair = __floats2half2_rn(one, 3);
  HOLDS(__high2float(__hfma2(pair, pair, pair)) == 12 && __low2half(pair) < __high2half(pair));
  HOLDS(__bfloat16_as_ushort(__float2bfloat16(259 * one)) == 0x4382);
  for (unsigned bits = 0; bits < 0x10000; bits++) {
    const __half h = __ushort_as_half(bits);
    const float wide = __uint_as_float(bits << 16);
    HOLDS(__hisnan(h) ? (bits & 0x7FFF) > 0x7C00
                      : __half_as_ushort(__float2half(__half2float(h))) == bits);
    HOLDS(isnan(wide) || (__bfloat16_as_ushort(__float2bfloat16(wide)) == bits &&
                          __bfloat162float(__ushort_as_bfloat16(bits)) == wide));
  }
}

__device__ bool is_minus_zero(float x) { return __float_as_uint(x) == 0x80000000; }

/// As `numbers`, at the edges of the functions' ranges.
__global__ void edges(float one) {
  const int i = static_cast<int>(one);
  const float zero = one - 1, infinity = one / zero, nan = zero * infinity;
  HOLDS(isnan(__powf(-2 * one, 2)) && is_near(__powf(2 * one, 3), 8) && __powf(zero, 2) == 0);
  HOLDS(isnan(__powf(zero, zero)));
  HOLDS(__fdividef(1e38F * one, 1e38F * one) == 0 && isnan(__fdividef(infinity, 1e38F * one)));
  HOLDS(is_near(fdividef(1e38F * one, 1e38F * one), 1) && __fdividef(one, zero) == infinity);
  HOLDS(__hadd(5000 * i, 3) == 2501 && __hadd(-3 * i, 0) == -2 &&
        __rhadd(INT_MAX, INT_MAX - i) == INT_MAX);
  HOLDS(__uhadd(ALL, ALL - i) == ALL - 1 && __urhadd(ALL, ALL - i) == ALL && umin(ALL, i) == 1);
  const __half plus = __float2half(zero), minus = __float2half(-zero);
  HOLDS(is_minus_zero(__half2float(__hmin(minus, plus))) &&
        is_minus_zero(__half2float(__hmin(plus, minus))));
  HOLDS(!is_minus_zero(__half2float(__hmax(minus, plus))) &&
        __hmax(__float2half(nan), plus) == plus);
  HOLDS(is_minus_zero(min(zero, -zero)) && is_minus_zero(min(-zero, zero)) &&
        !is_minus_zero(max(-zero, zero)));
  HOLDS(!is_minus_zero(__saturatef(-zero)) && __saturatef(-infinity) == 0);
  const float near_one = one + 0x1p-12F;
  HOLDS(__fadd_rn(__fmul_rn(near_one, near_one), -1 - 0x1p-11F) == 0);
  HOLDS(__fmaf_rn(near_one, near_one, -1 - 0x1p-11F) == 0x1p-24F);
  HOLDS(__expf(-infinity) == 0 && __logf(zero) == -infinity && isnan(__logf(-one)) &&
        isnan(__sinf(infinity)));
  HOLDS(rsqrtf(zero) == infinity && rsqrtf(-zero) == -infinity && __frcp_rn(-zero) == -infinity);
  HOLDS(__double2int_rn(nan) == INT_MIN && __float2uint_rn(nan) == 0 &&
        __float2ull_rz(infinity) == ~0ULL);
  HOLDS(__clz(-i) == 0 && __ffs(i - 1) == 0 && __mulhi(INT_MIN * i, INT_MIN) == 1 << 30);
}

/// As in NVIDIA's reduction, which counts on zeros from the lanes that take no part.
__global__ void shuffles_from_outside(float* sum) {
  float mine = static_cast<float>(threadIdx.x + 1);
  const unsigned mask = __ballot_sync(ALL, threadIdx.x < 8);
  if (threadIdx.x < 8) {
    for (int by = 16; by > 0; by /= 2) mine += __shfl_down_sync(mask, mine, by);
  }
  if (threadIdx.x == 0) *sum = mine;
}

__global__ void untrue() { HOLDS(threadIdx.x == 0); }

const char* const SCHEDULES[] = {"forward", "reverse", "7"};

}  // namespace

TEST(builtin_checks_can_fail) {
  Rig rig;
  rig.run(1, 2, untrue);
  CHECK_CONTAINS(rig.text(), "fails in thread 1\n");
}

TEST(builtin_shared_memory) {
  for (const char* schedule : SCHEDULES) {
    Rig rig({"schedule", schedule});
    const Buffer<unsigned> arrived(2);
    rig.run(5, 64, static_shared<float>, &arrived[0]);
    rig.run(5, 64, static_shared<short>, &arrived[1]);
    rig.shared_bytes = 4 * 100;
    rig.run(5, 100, dynamic_shared);
    CHECK_EQ(rig.text() + rig.notices(), "");
  }
}

TEST(builtin_barriers_and_warps) {
  for (const char* schedule : SCHEDULES) {
    Rig rig({"schedule", schedule});
    rig.run(2, 64, together);
    CHECK_EQ(rig.text(), "");
  }
}

TEST(builtin_atomics) {
  for (const char* schedule : SCHEDULES) {
    const Buffer<Totals> totals(1);
    Rig({"schedule", schedule}).run(3, 40, atomics, totals.get());
    const Totals& t = totals[0];
    CHECK_EQ(join(t.added, ' ', t.up, ' ', t.down, ' ', t.bits, ' ', t.locked), "240 20 80 7 120");
    CHECK_EQ(join(t.least, ' ', t.most, ' ', t.taken, ' ', t.single, ' ', t.wide),
             "-114 119 -120 60 30");
  }
}

TEST(builtin_numbers) {
  Rig rig;
  rig.run(1, 1, numbers, 1.0F);
  rig.run(1, 1, edges, 1.0F);
  const Buffer<float> sum(1);
  rig.run(1, 32, shuffles_from_outside, sum.get());
  CHECK_EQ(sum[0], 36);
  CHECK_EQ(rig.text(), "");
}
