// Traps, bad addresses, failed asserts and hangs.
#include <atomic>
#include <chrono>
#include <thread>

#include "ledger.cuh"

namespace {

/// Traps, or else stores at a bad address.
__device__ void crash(unsigned* address) {
  if (address == nullptr) __trap();
  *address = 1;
}

// NOLINTNEXTLINE(performance-no-int-to-ptr)
unsigned* bad_address() { return reinterpret_cast<unsigned*>(0x1000); }

constexpr int LAST_WORDS_LINE = __LINE__ + 5;
__global__ void crash_while_logging(unsigned end, unsigned fatal, unsigned* address) {
  for (unsigned n = thread_number(); n < end; n += gridDim.x * blockDim.x) {
    log_numbered(n);
    if (n == fatal) {
      GPRINTLN("last words after {}", n);
      crash(address);
    }
  }
}

constexpr int FIRST_ASSERT_LINE = __LINE__ + 4;
__global__ void one_fails(int how, const int* x) {
  if (blockIdx.x != 2 || threadIdx.x != 5) return;
  GPRINTLN("about to fail");
  if (how == 0) GASSERT(threadIdx.x < 3, "{} is past {}", threadIdx.x, gprint::span(x, 3));
  if (how == 1) GASSERT_EQ(x[1], 5);
  GASSERT(x[0] == 1);
  GPRINTLN("survived");
}

__global__ void all_fail(unsigned fillers) {
  for (unsigned n = 0; n < fillers; n++) GINFO("filler {}", n);
  GASSERT(fillers > 1000, "thread {}", thread_number());
}

/// Whether the flag was raised within some tens of seconds.
__device__ bool spin(const volatile int* flag) {
  for (const long long start = clock64(); clock64() - start < 40'000'000'000;) {
    if (*flag != 0) return true;
  }
  return false;
}

__global__ void wait_for(const volatile int* flag) {
  GPRINTLN("waiting");
  GPRINTLN("raised: {}", spin(flag));
}

constexpr int BARRIER_LINE = __LINE__ + 5, SPIN_LINE = BARRIER_LINE + 2;
/// The last warp of 256 threads keeps the others waiting.
__global__ void deadlock(const volatile int* flag) {
  GPRINTLN("started");
  if (threadIdx.x < 224) {
    GPRINTLN("at the barrier");
  } else {
    GPRINTLN("spinning");
    spin(flag);
  }
  __syncthreads();
}

/// A word that a running kernel sees the host change. It is raised in the end, and never freed.
class Flag {
 public:
  Flag() {
    CHECK(cudaMallocHost(&word_, sizeof *word_) == cudaSuccess);
    *word_ = 0;
  }
  Flag(const Flag&) = delete;
  Flag& operator=(const Flag&) = delete;
  ~Flag() { raise(); }

  void raise() { __atomic_store_n(word_, 1, __ATOMIC_RELAXED); }
  const volatile int* get() const { return word_; }

 private:
  int* word_ = nullptr;
};

}  // namespace

// A bad address ends the emulator's process; emulator.cu tests that. In odd cases the ring is so
// small that writers are waiting.
ISOLATED_TEST(crash_loses_nothing_while_others_log, ON_GPU ? 4 : 2) {
  constexpr unsigned GRID = ON_GPU ? 64 : 4, THREADS = GRID * 256,
                     END = THREADS * (ON_GPU ? 2000 : 20);
  const unsigned fatal = 3 * THREADS + 32 + which * 37;
  Rig rig({"order", "arrival", "ring", which % 2 == 0 ? "16M" : "256K"});
  const std::string report = rig.report(GPRINT_ERROR_CRASH, GRID, 256, crash_while_logging, END,
                                        fatal, which < 2 ? nullptr : bad_address());
  CHECK_CONTAINS(report, which < 2 ? "crashed with CUDA_ERROR_" : "CUDA_ERROR_ILLEGAL_ADDRESS");
  const Ledger ledger(rig.text(), END, THREADS);
  CHECK_CONTAINS(ledger.others, join("last words after ", fatal, '\n'));
  CHECK(ledger.has[fatal] && ledger.has_no_holes());
  CHECK(ledger.delivered > 32 && ledger.delivered < END);
}

ISOLATED_TEST(crash_releases_what_is_held_back, 2) {
  Rig rig({"overflow", which == 0 ? "wait" : "keep-last"});
  const std::string report =
      rig.report(GPRINT_ERROR_CRASH, 1, 1, crash_while_logging, 1, 0, nullptr);
  CHECK_CONTAINS(report,
                 join("failures.cu:", LAST_WORDS_LINE, " block 0 thread 0: last words after 0"));
  CHECK_CONTAINS(rig.text(), numbered_line(0) + "\nlast words after 0\n");
}

TEST(assert_that_holds_is_silent) {
  const Buffer<int> x({1, 2, 3});
  Rig rig;
  rig.run(4, 64, one_fails, -1, x.get());
  CHECK_EQ(rig.text(), "about to fail\nsurvived\n");
}

ISOLATED_TEST(assert_reports_expression_values_place_and_thread, 2) {
  const char* const messages[] = {"assertion `threadIdx.x < 3` failed: 5 is past [1, 2, 3]",
                                  "assertion `x[1] == 5` failed\n  left: 2\n right: 5"};
  const Buffer<int> x({1, 2, 3});
  Rig rig;
  CHECK_CONTAINS(
      rig.report(GPRINT_ERROR_ASSERT, 4, 64, one_fails, which, x.get()),
      join("failures.cu:", FIRST_ASSERT_LINE + which, " block 2 thread 5: ", messages[which]));
  const std::string text = rig.text();
  CHECK_EQ(text.substr(0, 14), "about to fail\n");
  CHECK(text.find("survived\n") == std::string::npos);
}

ISOLATED_TEST(assert_in_a_million_threads_gives_a_few_lines, 1) {
  Rig rig;
  std::istringstream lines(rig.report(GPRINT_ERROR_ASSERT, 4096, 256, all_fail, 0));
  std::string line;
  getline(lines, line);
  int reports = 0;
  for (; getline(lines, line); reports++) {
    std::istringstream words(line.substr(line.find(" block ")));
    std::string word;
    unsigned block = 0, thread = 0;
    words >> word >> block >> word >> thread;
    CHECK_EQ(line.substr(line.rfind(": ")), join(": thread ", block * 256 + thread));
  }
  CHECK(reports >= 1 && reports <= 4);
}

ISOLATED_TEST(assert_passes_a_full_ring_and_every_filter, 3) {
  const std::vector<std::string> hiding[] = {
      {"ring", "64K", "overflow", "keep-first"},
      {"ring", "64K", "memory", "device"},
      {"level", "off", "focus", "block=9", "sites", "records.cu", "limit", "0"}};
  Rig rig(hiding[which]);
  CHECK_CONTAINS(rig.report(GPRINT_ERROR_ASSERT, 2, 64, all_fail, 200), "`fillers > 1000` failed");
}

ISOLATED_TEST(hang_lets_a_line_out, 1) {
  Flag flag;
  std::string text;
  std::atomic<bool> has_ended{false};
  gprint::Logger logger(
      gprint::Options().set("environment", "off").on_line([&](std::string_view line) {
        text += line;
        flag.raise();
      }));
  // The callback is called only within a call on the logger.
  std::thread poller([&] {
    for (; !has_ended; std::this_thread::sleep_for(std::chrono::milliseconds(10))) logger.flush();
  });
#ifdef GPRINT_EMULATOR
  logger.emulate(1, 1, [&] { wait_for(flag.get()); });
#else
  wait_for<<<1, 1>>>(flag.get());
  logger.sync();
#endif
  has_ended = true;
  poller.join();
  CHECK_EQ(text, "waiting\nraised: true\n");
}

ISOLATED_TEST(hang_is_reported_with_where_the_threads_are, 2) {
  Rig rig({"timeout", "4s", "overflow", which == 0 ? "wait" : "keep-last"});
  const Flag flag;
  const std::string report = rig.report(GPRINT_ERROR_TIMEOUT, 1, 256, deadlock, flag.get());
  CHECK_CONTAINS(report, join("224 threads last at ", __FILE__, ':', BARRIER_LINE, ", 32 at ",
                              __FILE__, ':', SPIN_LINE));
  CHECK_CONTAINS(report, "block 0 thread 224");
  const std::string text = rig.text();
  size_t started = 0;
  for (size_t at = 0; (at = text.find("started\n", at)) != std::string::npos; at++) started++;
  CHECK(started >= 256);
}
