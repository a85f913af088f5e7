// The mistakes that the emulator finds in C++ kernels, and how it ends their threads.
#ifdef GPRINT_EMULATOR
#include <atomic>
#include <csignal>
#include <stdexcept>

#include "harness.cuh"

namespace {

constexpr int BARRIER_LINE = __LINE__ + 3;
__global__ void returns_early() {
  if (threadIdx.x >= 60) return;
  __syncthreads();
}

constexpr int SHUFFLE_LINE = __LINE__ + 2;
__global__ void shuffles(unsigned mask, int width) {
  if (threadIdx.x < 16) __shfl_sync(mask, 1, 0, width);
  __syncthreads();
}

template <int COUNT>
__global__ void writes_at(int index) {
  __shared__ float tile[COUNT];
  if (threadIdx.x == 5) *static_cast<volatile float*>(tile + index) = 1;
}

}  // namespace

/// builtins.cu gives the array its memory.
__global__ void writes_dynamic() {
  extern __shared__ unsigned words[];
  words[threadIdx.x] = 1;
}

namespace {

__global__ void forgets_a_barrier() {
  __shared__ float tile[2];
  tile[threadIdx.x] = 1;
  if (threadIdx.x == 0) GPRINTLN("{}", tile[1] == 1 ? "written" : isnan(tile[1]) ? "NaN" : "other");
}

struct Counted {
  std::atomic<int>* destroyed;

  ~Counted() { ++*destroyed; }
};

/// An unwinding would end the process here, twice over.
__global__ void traps_under_noexcept(std::atomic<int>* destroyed) noexcept {
  const Counted counted{destroyed};
  try {
    __syncthreads();
    if (threadIdx.x == 7) __trap();
    __syncthreads();
  } catch (...) {
    ++*destroyed;
  }
}

__global__ void throws(bool is_standard) {
  __syncthreads();
  if (threadIdx.x == 3 && is_standard) throw std::out_of_range("no such bin");
  if (threadIdx.x == 3) throw 1;
}

/// All the threads are in a handler at once, and then each throws its own exception again.
__global__ void waits_in_a_handler() {
  try {
    try {
      throw std::runtime_error(std::to_string(threadIdx.x));
    } catch (...) {
      __syncthreads();
      throw;
    }
  } catch (const std::exception& exception) {
    GPRINTLN("{}", exception.what());
  }
}

constexpr int BREAK_LINE = __LINE__ + 3;
__global__ void ends_the_process(int* address) {
  GPRINTLN("last words of {}", threadIdx.x);
  GBREAK();
  if (address != nullptr && threadIdx.x == 1) *address = 1;
}

}  // namespace

TEST(emulator_finds_a_missed_barrier) {
  Rig rig({"early_return", "0"});
  const std::string report = rig.report(GPRINT_ERROR_CRASH, 1, 64, returns_early);
  CHECK_CONTAINS(report, join("emulator.cu:", BARRIER_LINE, ": threads 60 to 63 returned"));
  CHECK_CONTAINS(report, "the same `__syncthreads`");
  Rig().run(1, 64, returns_early);
}

TEST(emulator_finds_a_wrong_mask_or_width) {
  Rig rig;
  CHECK_CONTAINS(rig.report(GPRINT_ERROR_CRASH, 1, 32, shuffles, 0xFFFFFFFF, 32),
                 join("threads 0 to 15 waited in `__shfl_sync` at ", __FILE__, ':', SHUFFLE_LINE,
                      " with the mask 0xffffffff"));
  CHECK_CONTAINS(rig.report(GPRINT_ERROR_CRASH, 1, 32, shuffles, 0xFF, 32),
                 "lacks its own lane, 8");
  CHECK_CONTAINS(rig.report(GPRINT_ERROR_ASSERT, 1, 32, shuffles, 0xFFFF, 3), "a shuffle's width");
  rig.run(1, 32, shuffles, 0xFFFF, 16);
}

TEST(emulator_finds_writes_outside_shared_memory) {
  Rig rig;
  rig.run(3, 8, writes_at<10>, 9);
  const std::string past = rig.report(GPRINT_ERROR_CRASH, 1, 8, writes_at<10>, 10);
  CHECK_CONTAINS(past, "thread 5 wrote past the end of shared memory: byte 40 of the 40 of `");
  CHECK_CONTAINS(past, "writes_at<10>(int)::tile`");
  CHECK_CONTAINS(rig.report(GPRINT_ERROR_CRASH, 1, 8, writes_at<10>, -1),
                 "the start of shared memory: byte -4");
  CHECK_CONTAINS(rig.report(GPRINT_ERROR_CRASH, 1, 8, writes_at<1024>, 1024 + 32),
                 "byte 4224 of the 4096");
  rig.shared_bytes = 28;
  CHECK_CONTAINS(rig.report(GPRINT_ERROR_CRASH, 1, 8, writes_dynamic),
                 "thread 7 wrote past the end of shared memory: byte 28 of the 28 that are `extern "
                 "__shared__`");
}

TEST(emulator_shows_a_race_by_its_schedule) {
  Rig forward, reverse({"schedule", "reverse"});
  forward.run(5, 2, forgets_a_barrier);
  reverse.run(1, 2, forgets_a_barrier);
  CHECK_EQ(forward.text() + reverse.text(), "NaN\nNaN\nNaN\nNaN\nNaN\nwritten\n");
}

TEST(emulator_refuses_a_launch_that_a_gpu_would) {
  Rig rig;
  CHECK_CONTAINS(rig.report(GPRINT_ERROR_ARGUMENT, 1, {32, 33}, returns_early), "block");
  rig.shared_bytes = size_t{1} << 32;
  CHECK_CONTAINS(rig.report(GPRINT_ERROR_ARGUMENT, 1, 1, writes_dynamic), "dynamic shared memory");
}

// If the stacks were not freed, these would use up the process's 65,530 mappings.
TEST(emulator_ends_threads_where_they_stand) {
  std::atomic<int> destroyed{0};
  Rig rig({"ring", "64K"});
  for (int launch = 0; launch < 34; launch++) {
    rig.report(GPRINT_ERROR_CRASH, 1, 1024, traps_under_noexcept, &destroyed);
  }
  CHECK_EQ(destroyed.load(), 0);
  rig.run(1, 4, traps_under_noexcept, &destroyed);
  CHECK_EQ(destroyed.load(), 4);
}

TEST(emulator_reports_an_exception) {
  Rig rig;
  CHECK_CONTAINS(rig.report(GPRINT_ERROR_ASSERT, 1, 8, throws, true),
                 "thread 3 panicked: it threw an exception: no such bin");
  CHECK_CONTAINS(rig.report(GPRINT_ERROR_ASSERT, 1, 8, throws, false), "no std::exception");
}

TEST(emulator_keeps_each_threads_exception) {
  Rig rig;
  rig.run(1, 3, waits_in_a_handler);
  CHECK_EQ(rig.text(), "0\n1\n2\n");
}

CHILD(ends_the_process) {
  gprint::Logger logger;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  int* const address = which == 0 ? nullptr : reinterpret_cast<int*>(0x1000);
  logger.emulate(2, 4, [&] { ends_the_process(address); });
}

TEST(emulator_delivers_the_lines_before_a_bad_address) {
  const Ending ending = run_child("ends_the_process", 1);
  CHECK_CONTAINS(ending.output, "last words of 1\n");
  CHECK_CONTAINS(ending.output, "thread 1 crashed with SIGSEGV at address 0x1000");
  CHECK_EQ(ending.signal, SIGSEGV);
}

TEST(emulator_stops_at_a_breakpoint) {
  const std::string settings = "GPRINT_BREAK=1 GPRINT_FOCUS='block=1 thread=2' ";
  CHECK(run_child("ends_the_process").has_passed);
  CHECK_CONTAINS(run_child("ends_the_process", 0, settings).output,
                 "block 1 thread 2 crashed with SIGTRAP, as `GBREAK` does");
  // With no console, none of the program's lines can cut into one of gdb's.
  const std::string gdb =
      "GPRINT_CONSOLE=0 gdb -nx -batch -ex run -ex 'print threadIdx' -ex next -ex continue --args";
  const std::string output = run_child("ends_the_process", 0, settings + gdb).output;
  CHECK_CONTAINS(output, join('\n', BREAK_LINE, "\t  GBREAK();\n"));
  CHECK_CONTAINS(output, "$1 = {x = 2, y = 0, z = 0}\n");
  CHECK_CONTAINS(output, join('\n', BREAK_LINE + 1, "\t  if (address"));
  CHECK_CONTAINS(output, "exited normally");
}

#endif
