// What the writer delivers: values, divergent lanes, long records, a full ring, and filters.
#include <climits>

#include "ledger.cuh"

namespace {

__global__ void extremes(float tiny, const char* name) {
  GPRINTLN("no values");
  GPRINTLN("{} {} {} {}", INT_MIN, ULLONG_MAX, static_cast<short>(-2), true);
  GPRINTF("%a %.17g %c %-6s|\n", static_cast<double>(tiny), 0.1, 'x', name);
  GPRINTLN("{} {} {}", -0.0F, 1 / (tiny - tiny), make_int3(1, -2, 3));
}

__global__ void positions() { GPRINTLN("{} {} {} {}", blockIdx, threadIdx, blockDim, gridDim); }

/// Lanes part at branches and loops, return early, and reach one call from two places.
template <class Say>
__host__ __device__ void wander(unsigned n, const Say& say) {
  if (n % 7 == 0) return;
  if (n % 2 == 0) {
    say(n, 100);
  } else if (n % 3 == 0) {
    say(n, 200);
  }
  for (unsigned step = 0; step < scramble(n) % 5; step++) {
    if ((n + step) % 4 != 0) say(n, step);
  }
}

struct Log {
  __host__ __device__ void operator()(unsigned n, unsigned step) const {
    if (step % 2 == 0) {
      GPRINTLN("{} {}", n, step);
    } else {
      GPRINTF("%u %u\n", n, step);
    }
  }
};

struct Expect {
  std::string* text;

  __host__ __device__ void operator()([[maybe_unused]] unsigned n,
                                      [[maybe_unused]] unsigned step) const {
#ifndef __CUDA_ARCH__
    *text += join(n, ' ', step, '\n');
#endif
  }
};

__global__ void divergent() { wander(thread_number(), Log()); }

__global__ void pieces() {
  GPRINT("{}:", thread_number());
  for (unsigned n = 0; n < thread_number() % 4; n++) GPRINTF(" %u", n);
  GPRINT("\n");
}

__global__ void phases() {
  for (int phase = 0; phase < 3; phase++) {
    GPRINTLN("{}", phase);
    __syncthreads();
  }
}

__global__ void numbered(unsigned end) {
  for (unsigned n = thread_number(); n < end; n += gridDim.x * blockDim.x) log_numbered(n);
}

/// Thread `n` logs the first `least + n * step` elements.
__global__ void wide(const unsigned* x, unsigned least, unsigned step) {
  GPRINTLN("{} {}", thread_number(), gprint::span(x, least + thread_number() * step));
}

std::vector<unsigned> counting(unsigned end) {
  std::vector<unsigned> values(end);
  for (unsigned n = 0; n < end; n++) values[n] = n;
  return values;
}

std::string wide_line(unsigned long thread, unsigned count) {
  std::string line = join(thread, " [");
  for (unsigned n = 0; n < count; n++) line += (n == 0 ? "" : ", ") + std::to_string(n);
  return line + "]";
}

constexpr int ERROR_LINE = __LINE__ + 2;
__global__ void levels(int* evaluated) {
  GERROR("e{}", atomicAdd(evaluated, 1) * 0);
  GINFO("i{}", atomicAdd(evaluated, 1) * 0);
  GTRACE("t{}", atomicAdd(evaluated, 1) * 0);
}

__global__ void names() { GPRINTLN("{}.{}", blockIdx.x, threadIdx.x); }

/// Delivered + reported lost = written, in a ring far too small. Then a launch that fits loses
/// nothing. Gives the number lost.
size_t flood(const std::string& memory, const std::string& overflow, const char* cause) {
  constexpr unsigned GRID = ON_GPU ? 32 : 4, BLOCK = 128, END = ON_GPU ? 500000 : 25000;
  Rig rig({"ring", "64K", "order", "arrival", "memory", memory, "overflow", overflow});
  rig.run(GRID, BLOCK, numbered, END);
  const Ledger ledger(rig.text(), END, GRID * BLOCK);
  const std::string notices = rig.notices();
  const size_t lost = counted(notices, " lost");
  CHECK_EQ(ledger.delivered + lost, END);
  CHECK(ledger.delivered > 0 && ledger.others.empty());
  CHECK(overflow == "keep-last" || ledger.has_no_holes());
  if (lost > 0) CHECK_CONTAINS(notices, cause);

  rig.run(GRID, BLOCK, numbered, 300);
  CHECK_EQ(Ledger(rig.text(), 300, GRID * BLOCK).delivered, 300U);
  CHECK_EQ(rig.notices(), "");
  return lost;
}

}  // namespace

TEST(values_at_their_extremes) {
  Rig rig;
  const Buffer<char> name({'a', 'b', '\0'});
  rig.run(1, 1, extremes, 0x1p-100F, name.get());
  CHECK_EQ(rig.text(),
           "no values\n-2147483648 18446744073709551615 -2 true\n"
           "0x1p-100 0.10000000000000001 x ab    |\n-0 inf (1, -2, 3)\n");
}

TEST(every_thread_of_three_dimensions_logs_under_its_own_name) {
  Rig rig({"prefix", "1"});
  rig.run({2, 3, 2}, {5, 3, 3}, positions);
  std::istringstream lines(rig.text());
  std::string line;
  for (unsigned n = 0; n < 12 * 45; n++) {
    const unsigned b = n / 45, t = n % 45;
    CHECK(getline(lines, line));
    CHECK_EQ(line.substr(line.rfind(": ")),
             join(": (", b % 2, ", ", b / 2 % 3, ", ", b / 6, ") (", t % 5, ", ", t / 5 % 3, ", ",
                  t / 15, ") (5, 3, 3) (2, 3, 2)"));
  }
  CHECK_CONTAINS(line, "block (1,2,1) thread (4,2,2): ");
  CHECK(!getline(lines, line));
}

TEST(divergent_lanes_each_give_their_own_lines) {
  std::string expected;
  for (unsigned n = 0; n < 5 * 200; n++) wander(n, Expect{&expected});
  for (const char* schedule : {"forward", "reverse", "1"}) {
    Rig rig({"schedule", schedule});
    rig.run(5, 200, divergent);
    CHECK_EQ(rig.text(), expected);
  }
}

TEST(no_thread_cuts_into_the_pieces_of_a_line) {
  Rig rig({"order", "arrival"});
  rig.run(3, 100, pieces);
  const std::string text = "\n" + rig.text(), all = " 0 1 2";
  for (size_t n = 0; n < 300; n++)
    CHECK_CONTAINS(text, join('\n', n, ':', all.substr(0, n % 4 * 2), '\n'));
  CHECK_EQ(std::count(text.begin(), text.end(), '\n'), 301);
}

TEST(arrival_agrees_with_barriers) {
  Rig rig({"order", "arrival"});
  rig.run(1, 1024, phases);
  std::string expected;
  for (int n = 0; n < 3 * 1024; n++) expected += join(n / 1024, '\n');
  CHECK_EQ(rig.text(), expected);
}

TEST(long_records_of_every_length_are_whole) {
  const Buffer<unsigned> x(counting(400));
  Rig rig;
  rig.run(4, 100, wide, x.get(), 0, 1);
  std::string expected;
  for (unsigned n = 0; n < 400; n++) expected += wide_line(n, n) + '\n';
  CHECK_EQ(rig.text(), expected);
}

TEST(overflow_mapped_wait) { CHECK_EQ(flood("mapped", "wait", ""), 0U); }
// A host that keeps up makes room, so here nothing need be lost.
TEST(overflow_mapped_keep_first) { flood("mapped", "keep-first", "set GPRINT_OVERFLOW=wait"); }
TEST(overflow_mapped_keep_last) { CHECK(flood("mapped", "keep-last", "newer ones took") > 0); }
TEST(overflow_device_wait) { CHECK(flood("device", "wait", "set GPRINT_MEMORY=mapped") > 0); }
TEST(overflow_device_keep_first) { CHECK(flood("device", "keep-first", "ring was full") > 0); }
TEST(overflow_device_keep_last) { CHECK(flood("device", "keep-last", "newer ones took") > 0); }

TEST(overflow_keep_last_keeps_the_last) {
  Rig rig({"ring", "64K", "overflow", "keep-last"});
  rig.run(1, 1, numbered, 4000);
  const Ledger ledger(rig.text(), 4000, 1);
  const size_t lost = counted(rig.notices(), " lost");
  CHECK(lost > 0 && lost < 3700);
  for (size_t n = 0; n < 4000; n++) CHECK_EQ(ledger.has[n], n >= lost);
}

TEST(overflow_counts_a_record_in_fragments_once) {
  const Buffer<unsigned> x(counting(400));
  for (const std::string memory : {"mapped", "device"}) {
    for (const std::string overflow : {"wait", "keep-first", "keep-last"}) {
      Rig rig({"ring", "64K", "memory", memory, "overflow", overflow});
      rig.run(2, 100, wide, x.get(), 400, 0);
      std::istringstream lines(rig.text());
      size_t kept = 0;
      for (std::string line; getline(lines, line); kept++)
        CHECK_EQ(line, wide_line(std::stoul(line), 400));
      CHECK_EQ(kept + counted(rig.notices(), " lost"), 200U);
      if (memory == "device" || overflow == "keep-last") CHECK(kept < 200);
      if (memory == "mapped" && overflow == "wait") CHECK_EQ(kept, 200U);
    }
  }
}

TEST(filtered_calls_leave_their_arguments_alone) {
  const struct {
    std::string name, value, letters;
  } cases[] = {{"level", "trace", "eit"},
               {"level", "info", "ei"},
               {"level", "off", ""},
               {"sites", join("records.cu:", ERROR_LINE), "e"},
               {"sites", join("!records.cu:", ERROR_LINE), "it"},
               {"focus", "block=1", ""}};
  Rig rig;
  for (const auto& [name, value, letters] : cases) {
    const Buffer<int> evaluated(1);
    rig.logger.set(name, value);
    rig.run(1, 1, levels, evaluated.get());
    rig.logger.set(name, "");
    const std::string text = rig.text();
    for (const char letter : {'e', 'i', 't'}) {
      const bool is_shown = text.find(join(letter, "0\n")) != std::string::npos;
      CHECK_EQ(is_shown, letters.find(letter) != std::string::npos);
    }
    CHECK_EQ(static_cast<size_t>(evaluated[0]), letters.size());
  }
}

TEST(filter_by_focus) {
  const char* const cases[][2] = {{"block=2 thread=30..34", "2.30\n2.31\n2.32\n2.33\n"},
                                  {"thread=0", "0.0\n1.0\n2.0\n"},
                                  {"global=205", "2.5\n"},
                                  {"block=1 warp=2 lane=3", "1.67\n"}};
  Rig rig;
  for (const auto& [focus, expected] : cases) {
    rig.logger.set("focus", focus);
    rig.run(3, 100, names);
    CHECK_EQ(rig.text(), expected);
  }
}

TEST(filter_by_limit_counts_the_rest_in_each_launch) {
  constexpr unsigned GRID = ON_GPU ? 4000 : 20;
  Rig rig({"limit", "10"});
  for (int launch = 0; launch < 2; launch++) {
    rig.run(GRID, 250, names);
    const std::string text = rig.text();
    CHECK_EQ(std::count(text.begin(), text.end(), '\n'), 10);
    CHECK_EQ(counted(rig.notices(), " held back"), GRID * 250 - 10);
  }
}
