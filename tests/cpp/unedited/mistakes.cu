// Kernels with one mistake each. The lines that a report must name have `#line` numbers.
#include <cuda_fp16.h>

#include <cassert>

#include "../host/cases.hpp"

__device__ int total;

namespace {

template <class T = int>
T* unwritten(size_t count) {
  T* memory = nullptr;
#line 900
  cudaMalloc(&memory, count * sizeof(T));
  return memory;
}

template <class T = int>
T* zeros(size_t count) {
  T* memory = unwritten<T>(count);
  cudaMemset(memory, 0, count * sizeof(T));
  return memory;
}

void tell() { printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize())); }

template <class T>
__global__ void reverse(T* x) {
  __shared__ T tile[64];
#line 100
  tile[threadIdx.x] = x[threadIdx.x];
  x[threadIdx.x] = tile[threadIdx.x ^ 32];
}

void no_syncthreads() {
  for (int launch = 0; launch < 3; launch++) reverse<<<1, 64>>>(zeros(64));
  tell();
}

void no_syncthreads_of_halves() { reverse<<<1, 64>>>(zeros<__half>(64)); }

__global__ void swap(int* x, unsigned mask) {
  __shared__ int tile[32];
#line 110
  tile[threadIdx.x] = x[threadIdx.x];
  if ((mask >> threadIdx.x & 1) != 0) __syncwarp(mask);
  x[threadIdx.x] = tile[threadIdx.x ^ 1];
}

void no_syncwarp() { swap<<<1, 32>>>(zeros(32), 0), tell(); }
void short_mask() { swap<<<1, 32>>>(zeros(32), 0x7FFFFFFF); }

__global__ void sum(unsigned* result) {
  __shared__ unsigned n;
  if (threadIdx.x == 0) n = 0;
  __syncthreads();
#line 120
  n += threadIdx.x;
  __syncthreads();
  *result = n;
}

void shared_sum() { sum<<<1, 64>>>(zeros<unsigned>(1)), tell(); }

__global__ void in_step(int* result) {
  __shared__ volatile int v[64];
  v[threadIdx.x] = v[threadIdx.x + 32] = 1;
  __syncwarp();
#line 130
  for (int by = 32; by > 0; by /= 2) v[threadIdx.x] += v[threadIdx.x + by];
  if (threadIdx.x == 0) *result = v[0];
}

void volatile_reduction() { in_step<<<1, 32>>>(zeros(1)); }

__global__ void count_volatile() {
  __shared__ volatile unsigned n;
  n = 0;
  __syncthreads();
#line 135
  if (threadIdx.x % 32 == 0) n += 1;
}

void volatile_between_warps() { count_volatile<<<1, 64>>>(); }

__global__ void count() {
#line 140
  if (blockIdx.x == 0) total = 0;
  if (blockIdx.x == 1) atomicAdd(&total, 1);
}

void between_blocks() { count<<<2, 1>>>(); }

__global__ void flag(int* x) {
  if (threadIdx.x == 0) {
#line 150
    x[0] = 1;
    atomicExch(&x[1], 1);
  } else if (threadIdx.x == 32 && atomicAdd(&x[1], 0) == 1) {
    x[2] = x[0];
  }
}

void no_fence() { flag<<<1, 64>>>(zeros(3)); }

__global__ void copy(int* to, const int* from) {
#line 160
  const int value = __ldg(&from[threadIdx.x]);
  to[threadIdx.x] = value;
}

void overrun() { copy<<<1, 11>>>(zeros(10), zeros(11)), tell(), tell(); }

void host_pointer() {
  int* const from = static_cast<int*>(calloc(4, sizeof(int)));
  copy<<<1, 4>>>(zeros(4), from), tell();
  free(from);
}

void host_array() {
  static int from[4];
  copy<<<1, 4>>>(zeros(4), from);
}

void freed() {
  int *to = zeros(4), *from = zeros(4);
  cudaFree(from);
  copy<<<1, 4>>>(to, from);
}

void never_written() {
  int *half = unwritten(8), *copied = unwritten(8);
  cudaMemset(half, 0xFF, 16);
  cudaMemcpy(copied, half, 32, cudaMemcpyDeviceToDevice);
  copy<<<1, 8>>>(zeros(8), copied), tell();
}

__global__ void pairs(int* x) {
#line 170
  const int2 pair = *reinterpret_cast<int2*>(x + 1);
  x[0] = pair.x + pair.y;
}

void misaligned() { pairs<<<1, 1>>>(zeros(4)), tell(); }

__global__ void peek(int* x, int index) {
  extern __shared__ int tile[];
#line 180
  *x = tile[index];
}

void shared_overrun() { peek<<<1, 1, 16>>>(zeros(1), 3000), tell(); }
void shared_unwritten() { peek<<<1, 1, 16>>>(zeros(1), 3); }

__global__ void numbers(unsigned* x, float large, unsigned zero) {
#line 190
  x[0] = static_cast<int>(large);
  x[1] = static_cast<unsigned>(large / -5e37F);
  x[2] = (1U << (32 + zero)) - 1;
  x[3] = x[0] / zero;
}

void arithmetic() { numbers<<<1, 1>>>(zeros<unsigned>(4), 1e38F, 0), tell(); }

__global__ void indexes(int* x, int index) {
  static __device__ int rows[2][4];
#line 195
  *x = rows[0][index];
}

void outside_its_row() { indexes<<<1, 1>>>(zeros(1), 4); }

void swapped_copy() {
  int host = 0;
  printf("%d\n", cudaMemcpy(&host, zeros(1), 4, cudaMemcpyHostToDevice));
}

__global__ void claims(int n) {
  printf("checking %d\n", n);
#line 200
  assert(n < 3);
}

void failed_assert() { claims<<<1, 1>>>(5), tell(); }

void bad_calls() {
  claims<<<1, 2000>>>(1);
  printf("%d\n", cudaGetLastError());
  fflush(stdout);
  int from[5] = {};
#line 210
  const cudaError_t error = cudaMemcpy(zeros(4), from, sizeof from, cudaMemcpyHostToDevice);
  printf("%d\n", error);
  tell();
}

}  // namespace

int main(int argc, char** argv) {
  return run_cases(
      argc, argv,
      {
          CASE(no_syncthreads,
               "gprint: in reverse#0, a race on byte 128 of the 256 shared bytes of `tile`:\n"
               "  block 0 thread 0 read it at *mistakes.cu:101\n"
               "  block 0 thread 32 wrote it at *mistakes.cu:100\n"
               "  Nothing orders the two. To do that, put `__syncthreads` between them.\n"
               "cudaSuccess\n"),
          CASE(no_syncthreads_of_halves, "*byte 64 of the 128 shared*:101\n*:100\n*"),
          CASE(no_syncwarp,
               "*thread 0 read*:112\n*thread 1 wrote*:110\n*`__syncwarp`*cudaSuccess\n"),
          CASE(short_mask, "*thread 30 wrote*:110\n*thread 31 read*:112\n*"),
          CASE(shared_sum, "*of `n`:\n*thread 0 wrote*:120\n*thread 1 read*:120\n*use an atomic*"),
          CASE(volatile_reduction, "*of `v`:\n*:130\n*:130\n*`__syncwarp`*"),
          CASE(between_blocks, "*a race on `total`:*block 1 thread 0 atomically wrote*:141\n*"),
          CASE(no_fence, "*of the 12 bytes that were allocated at *:900:\n*:150\n*:153\n*"),
          CASE(overrun,
               "gprint: in copy#0, block 0 thread 10 wrote 4 bytes past the end of a buffer, at "
               "*:161: byte 40 of the 40 bytes that were allocated at *:900\n"
               "cudaErrorIllegalAddress\ncudaErrorIllegalAddress\n"),
          CASE(host_pointer, "*thread 0 read 4 bytes outside the device's memory, at *:160: *"),
          CASE(host_array, "*outside the device's memory, at *:160: `*from`*"),
          CASE(freed, "*:160: *"),
          CASE(never_written,
               "*thread 4 read memory that was never written, at *:160: byte 16 *"
               "cudaSuccess\n"),
          CASE(misaligned,
               "*a multiple of 8, at *:170: byte 4 of the 16 *cudaErrorIllegalAddress\n"),
          CASE(shared_overrun, "*past the end of shared memory, at *:180: byte 12000 of the 16 *"),
          CASE(shared_unwritten, "*never written, at *:180: byte 12 of the 16 shared *"),
          CASE(arithmetic, "*:190 converted*:191 converted*:192 shifted*by zero*:193\ncudaError*"),
          CASE(volatile_between_warps, "*thread 0 wrote*:135\n*thread 32 read*:135\n*"),
          CASE(outside_its_row, "*:195 used an index outside*"),
          CASE(swapped_copy, "*its target is not the device's memory*\n1\n"),
          CASE(failed_assert, "checking 5\n*:200 claims#0 *`n < 3` failed*cudaErrorAssert\n"),
          CASE(bad_calls, "gprint: *2000*\n9\ngprint: the call at *:210 fails*\n1\ncudaSuccess\n"),
      });
}
