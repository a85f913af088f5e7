// <gprint/printf.cuh>: kernels that were written for CUDA's printf and assert. The levels past warn
// are compiled out of this file.
#undef NDEBUG
#define GPRINT_MAX_LEVEL 2
// A program's own macros, whose names gprint's headers use too.
#define N 4
#define RANK 2
#define VERSION 1
#include <gprint/printf.cuh>
// Including these again must not undo the header.
#include <cassert>
#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <type_traits>

#include "harness.cuh"

// As libcu++ has it.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
#ifndef __CUDA__  // clang refuses this with or without gprint.
extern "C" __host__ __device__ void __assert_fail(const char*, const char*, unsigned,
                                                  const char*) noexcept __attribute__((noreturn));
#endif

namespace {

__global__ void unedited(const char* format, int* count) {
  printf("[%d, %d]:\t\"%s\" \\\n", blockIdx.x, threadIdx.x, "x");
  std::printf("%" PRId64 " %.1f %c\n", int64_t{-5}, 2.5F, 'c');
  ::printf("%d\n", printf("%d %d ", size_t{1} << 40, ++*count));
  printf(*count == 1 ? "one\n" : "two\n");
  printf("\x41\101\n");
  const char* unreadable = reinterpret_cast<const char*>(0x1000);  // NOLINT(*-no-int-to-ptr)
  printf(format, 7, "abc", unreadable, 0, unreadable);
  printf("%d\n", 1.5);
}

TEST(printf_needs_no_edit_and_no_literal) {
  Rig rig;
  const std::string text = "%03d %.2s %p %.*s|\n";
  const Buffer<char> format({text.c_str(), text.c_str() + text.size() + 1});
  const Buffer<int> count(1);
  rig.run(1, 1, unedited, format.get(), count.get());
  CHECK_EQ(rig.text(),
           "[0, 0]:\t\"x\" \\\n-5 2.5 c\n1099511627776 1 2\none\nAA\n007 ab 0x1000 |\n"
           "<gprint: printf(\"%d\\n\", 1.5): `%d` takes an integer, and argument 1 is not one>\n");

  // A kernel may count on the effects of printf's arguments.
  rig.logger.set("focus", "thread=1");
  rig.run(1, 1, unedited, format.get(), count.get());
  CHECK_EQ(rig.text(), "");
  CHECK_EQ(count[0], 2);
}

#ifdef __clang__
#pragma clang diagnostic ignored "-Wunused-parameter"  // It is the mark.
#endif

namespace own {
__device__ int printf(const char* format, int n = 3);
__device__ int printf(const char* format, int n) { return ::printf(format, n) + 10; }
__device__ int printf() { return 100; }
}  // namespace own

struct Log {
  template <class... Arg>
  __device__ void printf(int level, const char* format, Arg... values) const;
  int most;
};

template <class... Arg>
__device__ void Log::printf(int level, const char* format, Arg... values) const {
  if (level <= most) std::printf(format, values...);
}

namespace from_c {
using ::printf;
}
namespace from_std {
using std::printf;
}

static_assert(std::is_same_v<decltype(printf("x")), int>);

constexpr int NAMESAKE_LINE = __LINE__ + 2;
__global__ void namesakes() {
  from_c::printf("\xC3\xA9 é\n");
  from_std::printf("%d é\n", own::printf("own %d\n") + own::printf());
  const Log log{1};
  for (int level = 1; level < 3; ++level) log.printf(level, "level %d\n", level);
}

TEST(other_functions_may_be_named_printf) {
  Rig rig({"prefix", "on"});
  rig.run(1, 1, namesakes);
  const std::string text = rig.text();
  CHECK_CONTAINS(text, join("printf_header.cu:", NAMESAKE_LINE));
  for (const char* line : {": é é\n", ": own 3\n", ": 111 é\n", ": level 1\n"})
    CHECK_CONTAINS(text, line);
  CHECK(text.find("level 2") == std::string::npos);
}

__global__ void rows(int count, bool are_ended) {
  for (int row = 0; row < count; ++row) {
    for (unsigned turn = 0; turn < blockDim.x; ++turn) {
      if (turn == threadIdx.x) printf("%d ", 10 * row + turn);
      __syncthreads();
    }
    if (are_ended && threadIdx.x == 0) printf("\n");
    __syncthreads();
  }
}

__global__ void own_lines(unsigned unended) {
  printf("%d:", threadIdx.x);
  __syncthreads();
  if (threadIdx.x != unended) printf(" done\n");
}

TEST(printf_gives_only_the_programs_bytes_and_keeps_a_threads_line_whole) {
  Rig rig({"order", "arrival"});
  rig.run(1, 4, rows, 2, true);
  CHECK_EQ(rig.text(), "0 1 2 3 \n10 11 12 13 \n");
  rig.run(1, 3, own_lines, 9U);
  CHECK_EQ(rig.text(), "0: done\n1: done\n2: done\n");
  rig.run(1, 3, own_lines, 1U);
  CHECK_EQ(rig.text(), "0: done\n2: done\n1:");
  rig.run(1, 2, rows, 2, false);
  CHECK_EQ(rig.text(), "0 1 10 11 ");
}

constexpr int ASSERT_LINE = __LINE__ + 2;
__host__ __device__ constexpr int half_of(int n) {
  assert(n % 2 == 0);
  return n / 2;
}
static_assert(half_of(N) == RANK * VERSION);

__global__ void halve(int n) { printf("%d\n", half_of(n)); }

ISOLATED_TEST(assert_needs_no_edit, 1) {
  Rig rig;
  rig.run(1, 1, halve, 4);
  CHECK_EQ(rig.text(), "2\n");
  const std::string report = rig.report(GPRINT_ERROR_ASSERT, 1, 1, halve, 3);
  CHECK_CONTAINS(report, "assertion `n % 2 == 0` failed");
  CHECK_CONTAINS(report, join("printf_header.cu:", ASSERT_LINE));
}

CHILD(host_prints_and_asserts) {
  const Rig rig;
  printf(" %d\n", printf("%ls %.1Lf", L"wide", 1.5L));
  fflush(stdout);
  printf("%d\n", half_of(which));
}

TEST(the_hosts_printf_and_assert_are_left_alone) {
  const Ending ending = run_child("host_prints_and_asserts", 1);
  CHECK_EQ(ending.signal, SIGABRT);
  CHECK_CONTAINS(ending.output, "wide 1.5 8\n");
  CHECK_CONTAINS(ending.output, "Assertion `n % 2 == 0' failed.");
}

__global__ void levels(int* count) {
  GWARN("kept {}", ++*count);
  GINFO("compiled out {}", ++*count);
}

TEST(levels_past_the_last_are_compiled_out) {
  Rig rig;
  const Buffer<int> count(1);
  rig.run(1, 1, levels, count.get());
  CHECK_CONTAINS(rig.text(), "kept 1\n");
  CHECK_EQ(count[0], 1);
}

}  // namespace
