// Correct CUDA, which gives the same text under nvcc and gprint-emucc, and draws no report.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_fp16.h>

#include <cassert>
#include <iostream>
#include <memory>

#include "../host/cases.hpp"

namespace cg = cooperative_groups;

extern __shared__ int of_the_file[];
__managed__ int managed[4];
__device__ unsigned blocks_done;
__constant__ int factor;

namespace {

template <class T>
T* zeros(size_t count) {
  T* memory = nullptr;
  cudaMalloc(&memory, count * sizeof(T));
  cudaMemset(memory, 0, count * sizeof(T));
  return memory;
}

template <class T>
void show(const T* memory, size_t count = 1) {
  for (size_t n = 0; n < count; n++) {
    T value{};
    const cudaError_t error = cudaMemcpy(&value, memory + n, sizeof value, cudaMemcpyDefault);
    printf("%g%s ", static_cast<double>(value),
           error == cudaSuccess ? "" : cudaGetErrorName(error));
  }
}

struct Pair {
  int first, second;
};

struct Owner {
  operator int*() const { return *memory; }
  int** memory;
};

__global__ void converts(const int* null, Pair pair, double number, int more = 4) {
  printf("%d %d %g %d\n", null == nullptr, pair.second, number, more);
}

__global__ void overloaded(int* to) { *to = 5; }
__global__ void overloaded(float* to, const int* null) { *to = null == nullptr ? 6 : 0; }

namespace inner {

template <class T, int TIMES = 1>
__global__ void times(T* to, T by) {
  *to *= by * TIMES;
}

}  // namespace inner

__global__ void adds_one(int* to) { ++*to; }

template <class Function>
__global__ void calls(Function function) {
  function(7);
}

#define ONCE(kernel) kernel<<<1, 1>>>

void launches() {
  int *whole = zeros<int>(1), evaluations = 0;
  auto* real = zeros<float>(1);
  converts<<<1, 1>>>(0, {1, 2}, ++evaluations, 3);  // NOLINT(modernize-use-nullptr)
  converts<<<1, 1>>>(nullptr, Pair{1, evaluations}, 2);
  overloaded<<<1, 1>>>(whole);
  overloaded<<<1, 1, 0, nullptr>>>(real, NULL);  // NOLINT(modernize-use-nullptr)
  inner::times<<<dim3(1), (2 >> 1)>>>(real, 0.5F);
  if (evaluations == 1) ::inner::times<int, (3 > 2) + 1><<<1, 1>>>(whole, 3);
  void (*table[])(int*) = {adds_one};
  table[0]<<<1, 1>>>(Owner{&whole});
  if (evaluations == 1) (*table[0])<<<1, 1>>>(whole);
  ONCE(adds_one)(whole);
  void* arguments[] = {static_cast<void*>(&whole)};
  cudaLaunchKernel((void*)adds_one, 1, 1, arguments);
  calls<<<1, 1>>>([=] __device__(int more) { *whole += more; });
  show(whole), show(real);
}

int frees = 0;

/// Owns its memory, and has no copy constructor that knows so.
struct Buffer {
  ~Buffer() { ++frees; }
  __host__ __device__ operator int*() { return memory; }
  int* memory;
};

template <class T>
__global__ void adds(int* to, T more) {
  atomicAdd(to, more);
}

struct Shared {
  int* memory;
  std::shared_ptr<int> keeper;
};

__global__ void takes(Shared shared) {  // NOLINT(performance-unnecessary-value-param)
  __shared__ alignas(16) int one[1];
  if (threadIdx.x == 0) one[0] = 1;
  __syncthreads();
  atomicAdd(shared.memory++, one[0]);
}

struct Pinned {
  explicit Pinned(int* to) : memory(to) {}
  Pinned(const Pinned&) = default;
  Pinned(Pinned&&) = delete;
  int* memory;
};

__global__ void doubles(Pinned pinned) { *pinned.memory *= 2; }

void unmovable() {
  const Pinned pinned(zeros<int>(1));
  adds<<<1, 1>>>(pinned.memory, 3);
  doubles<<<1, 1>>>(pinned);
  show(pinned.memory);
}

void classes() {
  Buffer buffer{zeros<int>(1)};
  const struct {
    int three : 4;
  } bits{3};
  adds<<<1, 2>>>(buffer, bits.three);
  // clang-format off
  switch (frees) { default:takes<<<2, 4>>>({buffer.memory, std::make_shared<int>()}); }
  // clang-format on
  show(buffer.memory), printf("%d", frees);
}

__device__ int aggregated_increment(int* counter) {
  const cg::coalesced_group active = cg::coalesced_threads();
  const int rank = static_cast<int>(active.thread_rank());
  const int first = rank == 0 ? atomicAdd(counter, static_cast<int>(active.size())) : 0;
  return active.shfl(first, 0) + rank;
}

__global__ void partitions(int* counts, int* few, float* many) {
  if (threadIdx.x % 4 == 0) {
    few[aggregated_increment(counts)] = 1;
  } else {
    many[aggregated_increment(counts + 1)] = 1;
  }
}

void branches() {
  int* counts = zeros<int>(2);
  partitions<<<1, 32>>>(counts, zeros<int>(32), zeros<float>(32));
  show(counts, 2);
}

__global__ void greets() { printf("kernel\n"); }

// CUDA's own printf goes past what std::cout holds. gprint's waits its turn.
#ifdef __NVCC__
constexpr const char* kAroundCout = "kernel\nbefore\nafter";
#else
constexpr const char* kAroundCout = "before\nkernel\nafter";
#endif

void unsynced_cout() {
  std::ios::sync_with_stdio(false);
  std::cout << "before\n";
  greets<<<1, 1>>>();
  cudaDeviceSynchronize();
  std::cout << "after" << std::flush;
}

__host__ __device__ int side() {
#ifdef __CUDA_ARCH__
  return 1;
#else
  return 2;
#endif
}

struct Sides {
  __device__ Sides() : first{side()}, second(0) {
#if __CUDA_ARCH__ >= 700
    second = 3;
#endif
  }
  int first, second;
};

__host__ __device__ constexpr int positive(int n) {
  assert(n > 0);
  return n;
}

[[maybe_unused]] inline __device__ unsigned never_called() {
  unsigned lane = 0;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}

__global__ void tells_sides() { printf("%d %d ", Sides().first, positive(Sides().second)); }

struct Log {
  __host__ __device__ int printf(int n) const { return n + 1; }
};

void both_passes() {
  if (Log().printf(1) != 2) std::printf("wrong ");
  static_assert(positive(1) == 1);
  tells_sides<<<1, 1>>>();
  cudaDeviceSynchronize();
#ifndef __CUDA_ARCH__
  printf("%d %s", side(), R"x(<<< __shared__ ")x");
#endif
}

template <class T>
__global__ void reverses(T* values) {
  extern __shared__ __align__(8) unsigned char bytes[];
  extern __shared__ float rows[][2];
  __shared__ __half2 pairs[4];
  const unsigned t = threadIdx.x;
  reinterpret_cast<T*>(bytes)[t] = static_cast<T>(t * factor);
  pairs[t] = __floats2half2_rn(1, 2);
  __syncthreads();
  values[t] = of_the_file[3 - t] + static_cast<T>(__high2float(pairs[3 - t]));
  managed[t] = static_cast<void*>(rows) == bytes;
}

__global__ void allocates(int* sum) {
  struct Large {
    int words[40];
  };
  int* own = new int[2];
  auto* large = static_cast<Large*>(malloc(2 * sizeof(Large)));
  memset(large, 0, sizeof(Large));
  large[0].words[39] = static_cast<int>(threadIdx.x);
  large[1] = large[0];
  memcpy(own, &large[1].words[38], 8);
  atomicAdd(sum, own[1]);
  delete[] own;
  free(large);
}

void memory() {
  const int ten = 10;
  cudaMemcpyToSymbol(factor, &ten, sizeof ten);
  int *values = nullptr, *pinned = nullptr;
  cudaMalloc(&values, 16);
  cudaHostAlloc(&pinned, 4, cudaHostAllocMapped);
  *pinned = 0;
  reverses<<<1, 4, 16>>>(values);
  allocates<<<2, 8>>>(pinned);
  show(values, 4);
  printf("%d %d", managed[3], *pinned);
}

void streams() {
  cudaStream_t stream = nullptr;
  cudaEvent_t start = nullptr, end = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaEventCreate(&start), cudaEventCreate(&end);
  int* count = zeros<int>(1);
  cudaDeviceSynchronize();
  cudaEventRecord(start, stream);
  adds_one<<<1, 1, 0, stream>>>(count);
  cudaLaunchHostFunc(stream, [](void*) { printf("between "); }, nullptr);
  cudaEventRecord(end, stream);
  cudaStreamWaitEvent(nullptr, end);
  adds_one<<<1, 1>>>(count);
  show(count);
  float milliseconds = -1;
  cudaEventElapsedTime(&milliseconds, start, end);
  int lanes = 0, depth = 0;
  cudaDeviceGetAttribute(&lanes, cudaDevAttrWarpSize, 0);
  cudaDeviceGetAttribute(&depth, cudaDevAttrMaxBlockDimZ, 0);
  printf("%d %d %d %d ", milliseconds >= 0, lanes, depth, cudaSetDevice(99));
  const cudaError_t last = cudaGetLastError();
  printf("%s %d", cudaGetErrorName(last), cudaGetLastError());
}

/// Thread 77 keeps what it gets.
__global__ void in_groups(int* results) {
  __shared__ cg::block_tile_memory<128> scratch;
  const cg::thread_block block = cg::this_thread_block(scratch);
  const int t = static_cast<int>(block.thread_rank());
  const auto keep = [&](auto value) {
    if (t == 77) *results++ = static_cast<int>(value);
  };
  const cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
  const auto eight = cg::tiled_partition<8>(warp);
  keep(eight.thread_rank()), keep(eight.meta_group_rank()), keep(eight.meta_group_size());
  keep(eight.shfl(Pair{t, -t}, 1).second), keep(eight.shfl_down(t, 3)), keep(eight.shfl_up(t, 3));
  keep(eight.shfl_xor(t, 2)), keep(eight.ballot(t % 2)), keep(eight.all(t < 79));
  keep(cg::reduce(eight, t, cg::greater<int>())), keep(cg::inclusive_scan(eight, t));
  keep(cg::exclusive_scan(warp, 2));
  const auto wide = cg::tiled_partition<64>(block);
  keep(cg::reduce(wide, t, cg::plus<int>())), keep(wide.shfl(t, 63)), keep(wide.any(t == 127));
  const cg::coalesced_group odd = cg::binary_partition(warp, t % 2 == 1);
  keep(odd.thread_rank()), keep(odd.meta_group_rank()), keep(cg::reduce(odd, t, cg::plus<int>()));
  const cg::coalesced_group third = cg::labeled_partition(warp, t % 3);
  keep(third.size()), keep(third.shfl(t, 0)), keep(cg::inclusive_scan(third, 1));
  const cg::thread_group four = cg::tiled_partition(block, 4);
  four.sync();
  keep(four.thread_rank());
}

__global__ void takes_tickets(int* next, int* taken) {
  if (threadIdx.x % 3 != 0) return;
  const cg::coalesced_group active = cg::coalesced_threads();
  const int first =
      active.thread_rank() == 0 ? atomicAdd(next, static_cast<int>(active.size())) : 0;
  taken[active.shfl(first, 0) + active.thread_rank()]++;
}

__global__ void shifts(int* values) {
  const cg::grid_group grid = cg::this_grid();
  for (int step = 0; step < 5; step++) {
    const int next = values[(grid.thread_rank() + 40) % grid.size()];
    grid.sync();
    values[grid.thread_rank()] = next + static_cast<int>(blockIdx.x);
    grid.sync();
  }
}

void groups() {
  int *results = zeros<int>(22), *taken = zeros<int>(23), *values = zeros<int>(160);
  in_groups<<<1, 128>>>(results);
  takes_tickets<<<1, 64>>>(taken, taken + 1);
  void* arguments[] = {static_cast<void*>(&values)};
  cudaLaunchCooperativeKernel((void*)shifts, 4, 40, arguments);
  show(results, 22), show(taken, 2), show(taken + 22), show(values + 41);
}

/// Every thread writes and fences, and the block that ends last sums up.
__global__ void last_block_sums(int* parts, int* sum) {
  __shared__ bool is_last;
  parts[blockIdx.x * blockDim.x + threadIdx.x] = 1;
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) is_last = atomicInc(&blocks_done, 1000) == gridDim.x - 1;
  __syncthreads();
  if (!is_last) return;
  for (unsigned n = threadIdx.x; n < gridDim.x * blockDim.x; n += blockDim.x) {
    atomicAdd(sum, const_cast<volatile int*>(parts)[n]);
  }
  if (threadIdx.x == 0) blocks_done = 0;
}

__global__ void locks(int* lock, volatile int* count) {
  for (int tries = 0; tries < 1 << 24; tries++) {
    if (atomicCAS(lock, 0, 1) != 0) continue;
    __threadfence();
    *count = *count + 1;
    __threadfence();
    atomicExch(lock, 0);
    return;
  }
}

/// Thread 0 waits for the last, and so for one that the emulator has yet to start.
__global__ void spins(volatile int* flag, int* value) {
  if (threadIdx.x == blockDim.x - 1) {
    value[0] = 8;
    __threadfence();
    *flag = 1;
  } else if (threadIdx.x == 0) {
    for (int tries = 0; *flag == 0 && tries < 1 << 24; tries++) {
    }
    __threadfence();
    value[1] = value[0];
  }
}

__global__ void idioms(int* results) {
  __shared__ char letters[64];
  const int t = static_cast<int>(threadIdx.x);
  if (results[0] < t + factor) atomicMax(&results[0], t + factor);
  results[1] = 1;
  if (t >= 48) return;
  letters[t] = static_cast<char>(t);
  __syncwarp(t % 32 < 16 ? 0xFFFF : 0xFFFF0000);
  const char neighbour = letters[t ^ 1];
  __syncthreads();
  letters[t] = neighbour;
  __syncthreads();
  if (t == 0) results[2] = static_cast<unsigned char>(letters[47]);
}

void synchronization() {
  int* results = zeros<int>(9);
  last_block_sums<<<9, 64>>>(zeros<int>(9 * 64), results);
  locks<<<3, 40>>>(results + 1, results + 2);
  spins<<<1, 64>>>(results + 3, results + 4);
  idioms<<<1, 64>>>(results + 6);
  show(results, 9);
}

}  // namespace

int main(int argc, char** argv) {
  return run_cases(
      argc, argv,
      {
          CASE(launches, "1 2 1 3\n1 1 2 4\n41 3 "),
          CASE(classes, "14 0"),
          CASE(unmovable, "6 "),
          CASE(branches, "8 24 "),
          CASE(unsynced_cout, kAroundCout),
          CASE(both_passes, "1 3 2 <<< __shared__ \""),
          CASE(memory, "32 22 12 2 1 56"),
          CASE(streams, "between 2 1 32 64 101 cudaErrorInvalidDevice 0"),
          CASE(groups,
               "5 1 4 -73 77 74 79 170 0 79 447 26 6112 127 1 6 1 1280 11 65 5 1 22 1 1 7 "),
          CASE(synchronization, "576 0 120 1 8 8 63 1 46 "),
      });
}
