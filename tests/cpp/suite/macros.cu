// What each macro does, wherever a call can stand, and what it evaluates.
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>

#include "harness.cuh"

namespace {

constexpr int PLAIN_LINE = __LINE__ + 2;
__global__ void plain() {
  GDBG();
  const int doubled = GDBG(2 + 3) * 2;
  GPRINT("{},", doubled);
  GPRINTF("%s", "and");
  GPRINTLN();
  GERROR("e");
  GWARN("w");
  GINFO("i");
  GDEBUG("d");
  GTRACE("t");
  GBREAK();
  GASSERT(doubled == 10);
  GASSERT_EQ(threadIdx.x, 0, "no {}", "matter");
  GASSERT_NE(&doubled, nullptr);
}

TEST(each_macro_prints_in_its_own_way) {
  Rig rig({"level", "debug"});
  rig.run(1, 1, plain);
  CHECK_EQ(rig.text(), join("[", __FILE__, ":", PLAIN_LINE, " block 0 thread 0]\n[", __FILE__, ":",
                            PLAIN_LINE + 1, " block 0 thread 0] 2 + 3 = 5\n10,and\n",
                            "ERROR block 0 thread 0: e\nWARN  block 0 thread 0: w\n"
                            "INFO  block 0 thread 0: i\nDEBUG block 0 thread 0: d\n"));
}

template <class... T>
__device__ void generic(T... values) {
  const auto in_lambda = [&](auto first) { GPRINTLN("{} {} {}", first, values...); };
  in_lambda(1);
  in_lambda(1.5);
}

#define TEN(n) n##0, n##1, n##2, n##3, n##4, n##5, n##6, n##7, n##8, n##9
#define TEN_D "%d %d %d %d %d %d %d %d %d %d;"

__global__ void anywhere() {
  generic('a', true);
  generic(2U, "b");
  if (threadIdx.x == 1)
    GPRINTLN("then");
  else
    GPRINTLN("{} {}", [] { return 1; }(), R"x(")x");
  GPRINTF(TEN_D TEN_D TEN_D TEN_D "\n", TEN(1), TEN(2), TEN(3), TEN(4));
}

TEST(calls_stand_in_templates_and_lambdas_with_any_number_of_arguments) {
  Rig rig;
  rig.run(1, 1, anywhere);
  std::string forty;
  for (int n = 10; n < 50; n++) forty += join(n, n % 10 == 9 ? ";" : " ");
  CHECK_EQ(rig.text(), "1 a true\n1.5 a true\n1 2 b\n1.5 2 b\n1 \"\n" + forty + "\n");
}

__device__ int next(int* count) { return ++*count; }

__global__ void count_evaluations(int* counts) {
  GPRINTLN("{} {}", next(counts), next(counts));
  GPRINTF("%d %d\n", next(counts + 1), next(counts + 1));
  GTRACE("{}", next(counts + 2));
  static_cast<void>(GDBG(next(counts + 3)));
  GASSERT_NE(next(counts + 4), 0, "{}", next(counts + 5));
}

TEST(arguments_are_evaluated_once_in_order_or_not_at_all) {
  const auto counts_under = [](Rig& rig) {
    const Buffer<int> counts(6);
    rig.run(1, 1, count_evaluations, counts.get());
    return join(counts[0], counts[1], counts[2], counts[3], counts[4], counts[5]);
  };
  Rig rig({"level", "info"});
  CHECK_EQ(counts_under(rig), "220110");
  CHECK_EQ(rig.text().substr(0, 8), "1 2\n1 2\n");
  rig.logger.set("focus", "thread=1");
  CHECK_EQ(counts_under(rig), "000110");
  CHECK_EQ(rig.text(), "");
}

template <int A, int B>
__device__ int sum() {
  return A + B;
}

template <class... T>
__device__ void unnamed(T... values) {
  GPRINTLN("{}{}", values...);
}

__global__ void named(int i) {
  GPRINTLN("a, \"{}\" {} {}", threadIdx.x, int2{i, 1'000}, ',');
  GPRINTLN("{} {}", i < 2, i > 0);
  GPRINTLN("{} {}", sum<1, 2>(), (&i)[0]);
  unnamed(1, 2);
}

/// The names as a descriptor holds them, each after its length.
std::string described(std::initializer_list<std::string> names) {
  std::string bytes{static_cast<char>(names.size()), '\0'};
  for (const std::string& name : names) bytes += join(static_cast<char>(name.size()), '\0', name);
  return bytes;
}

TEST(values_are_named_as_they_were_typed) {
  char path[] = "/tmp/gprint-names-XXXXXX";
  CHECK(mkdtemp(path) != nullptr);
  const std::string dump = join(path, "/run.gprint");
  Rig({"dump", dump}).run(1, 1, named, 1);
  std::ifstream file(dump, std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  CHECK_EQ(std::remove(dump.c_str()) + std::remove(path), 0);
  CHECK_CONTAINS(bytes, described({"threadIdx.x", "int2{i, 1'000}", "','"}));
  CHECK_CONTAINS(bytes, described({"i < 2", "i > 0"}));
  CHECK_CONTAINS(bytes, described({"sum<1, 2>()", "(&i)[0]"}));
  CHECK_CONTAINS(bytes, described({"arg0", "arg1"}));
}

__global__ void fails(int how, int n) {
  if (how == 0) GASSERT((int2{n, 0}.x < 0));
  if (how == 1) GASSERT_EQ(n + 1, 3U % 2, "in {} of {}", "step", 2.5);
  if (how == 2) GASSERT_NE(n, 4);
}

ISOLATED_TEST(an_assert_reports_its_claim_message_and_values, 3) {
  const char* const reports[] = {
      "assertion `(int2{n, 0}.x < 0)` failed",
      "assertion `n + 1 == 3U % 2` failed: in step of 2.5\n  left: 5\n right: 1",
      "assertion `n != 4` failed\n  left: 4\n right: 4"};
  CHECK_CONTAINS(Rig().report(GPRINT_ERROR_ASSERT, 1, 1, fails, which, 4), reports[which]);
}

constexpr int SHARED_LINE = __LINE__ + 4;
__host__ __device__ void shared(int n) {
  GPRINTF("%d %s,", n, "a");
  GPRINTLN("{}", gprint::span(&n, 1));
  GINFO("{}", n);
  GTRACE("hidden");
  GASSERT_EQ(n, 1);
}

__global__ void calls_shared() { shared(1); }

CHILD(host_calls_shared) {
  std::printf("before\n");
  shared(2);
}

TEST(a_function_for_both_prints_on_the_host_too) {
  Rig rig;
  rig.run(1, 1, calls_shared);
  CHECK_CONTAINS(rig.text(), "1 a,[1]\n");
  const Ending ending = run_child("host_calls_shared", 0, "GPRINT_LEVEL=info");
  CHECK_EQ(ending.signal, SIGABRT);
  CHECK_CONTAINS(ending.output, join("before\n2 a,[2]\n[INFO ", __FILE__, ":", SHARED_LINE,
                                     " host] 2\n[", __FILE__, ":", SHARED_LINE + 2,
                                     " host] assertion `n == 1` failed\n  left: 2\n"));
}

}  // namespace
