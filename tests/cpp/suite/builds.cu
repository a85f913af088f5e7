// Kernels that have few registers or little stack to spare, and that CUDA's printf leaves working.
#include "harness.cuh"

namespace {

__global__ void one_line(const char* name) {
  if (threadIdx.x == 1023) GPRINTF("%u of %s\n", threadIdx.x, name == nullptr ? "all" : name);
  GASSERT(threadIdx.x < 1024, "{}", threadIdx.x);
}

// A multiprocessor of sm_75 or sm_86 holds fewer than 2,048 threads.
#if __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
__launch_bounds__(1024, 2)
#else
__launch_bounds__(1024)
#endif
    __global__ void bounded() {
  if (threadIdx.x == 1023) GPRINTLN("{} {} {}", threadIdx.x, 0.5, "bounded");
}

// NOLINTNEXTLINE(misc-no-recursion)
__device__ __attribute__((noinline)) int descend(int depth, const char* name) {
  const int below = depth == 0 ? 0 : descend(depth - 1, name);
  GPRINTF("%s%d ", name, below);
  return below + 1;
}

__global__ void copies_writer(bool* does) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  *does = true;
#else
  *does = false;
#endif
}

__global__ void recurse(int depth) { GPRINTLN("{}", descend(depth, depth > 0 ? "n" : "")); }

__global__ void some_lanes(unsigned* masks) {
  if (threadIdx.x % 3 == 0) GPRINTF("%u\n", threadIdx.x);
  masks[threadIdx.x] = __activemask();
}

/// In a build for two architectures, nvcc's host pass sees only one of these calls.
__global__ void by_architecture() {
#if __CUDA_ARCH__ < 1000
  GPRINTLN("before {}", 1000);
#else
  GPRINTLN("from {}", 1000);
#endif
}

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#define SET_REGISTERS(how, count) asm volatile("setmaxnreg." how ".sync.aligned.u32 " count ";")
#else
#define SET_REGISTERS(how, count) static_cast<void>(0)
#endif

/// Built for sm_90a, its first four warps give up all but 24 registers.
__launch_bounds__(384, 1) __global__ void specialised(int turns) {
  if (threadIdx.x < 128) {
    SET_REGISTERS("dec", "24");
    for (int turn = 0; turn < turns; turn++) {
      if (threadIdx.x == 0) GPRINTLN("producer {} {}", turn, turn == 0 ? "starts" : "goes on");
    }
  } else {
    SET_REGISTERS("inc", "232");
    if (threadIdx.x == 383) GPRINTLN("consumer {}", turns);
  }
}

}  // namespace

TEST(a_block_of_1024_threads_launches) {
  Rig rig;
  rig.run(1, 1024, one_line, nullptr);
  rig.run(1, 1024, bounded);
  CHECK_EQ(rig.text(), "1023 of all\n1023 0.5 bounded\n");
}

TEST(a_function_that_recurses_eight_deep_prints_strings) {
  Rig rig;
  const Buffer<bool> needs_stack(1);
  rig.run(1, 1, copies_writer, needs_stack.get());
#ifndef GPRINT_EMULATOR
  // As the manual says for sm_90a.
  if (needs_stack[0]) CHECK(cudaDeviceSetLimit(cudaLimitStackSize, 5 << 10) == cudaSuccess);
#endif
  rig.run(1, 1, recurse, 7);
  CHECK_EQ(rig.text(), "n0 n1 n2 n3 n4 n5 n6 n7 8\n");
}

TEST(a_warp_is_whole_again_after_some_of_its_lanes_have_logged_numbers) {
  Rig rig;
  const Buffer<unsigned> masks(32);
  for (int launch = 0; launch < 2; launch++) {
    rig.run(1, 32, some_lanes, masks.get());
    for (size_t n = 0; n < 32; n++) CHECK_EQ(join(n, ": ", masks[n]), join(n, ": ", ~0U));
  }
}

TEST(a_call_for_one_architecture_prints) {
  Rig rig;
  rig.run(1, 1, by_architecture);
  const std::string text = rig.text();
  CHECK(text == "before 1000\n" || text == "from 1000\n");
}

TEST(warps_that_change_their_registers_print) {
  Rig rig;
  rig.run(1, 384, specialised, 2);
  CHECK_EQ(rig.text(), "producer 0 starts\nproducer 1 goes on\nconsumer 2\n");
}
