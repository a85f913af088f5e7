// gprint::Logger in a host program, on the GPU or on the emulator.
#include <dlfcn.h>

#include <chrono>
#include <complex>
#include <fstream>
#include <iostream>
#include <thread>

#include "cases.hpp"
#include "launch.cuh"

__global__ void say(int n) { GPRINTLN("kernel {} thread {}", n, threadIdx.x); }
__global__ void warn() { GWARN("careful"); }
__global__ void fail(int n) { GASSERT(n < 3, "n is {}", n); }
__global__ void flood(int lines) {
  for (int i = 0; i < lines; i++) GPRINTLN("{:1000}", i);
}
template <class T, int N>
__global__ void pair(T value) {
  GPRINTLN("{} {}", value, N);
}
template <class T>
__host__ __device__ void log_square(T i, T square) {
  GPRINTF("%d squared is %d\n", static_cast<int>(i), static_cast<int>(square));
  GDEBUG("{} {} {}", i, square, "a text that is short");
}
__global__ void squares(int wrong) {
  const int i = static_cast<int>(threadIdx.x);
  log_square(i, i == wrong ? 0 : i * i);
}
__global__ void count_up(float* x) { x[threadIdx.x] = static_cast<float>(threadIdx.x); }
__global__ void untyped(const int* null, int2 two, const int* other = nullptr, int last = 4) {
  GPRINTLN("{} {} {}", null == other, two, last);
}
template <class T, class U = int>
__global__ void deduced(T first, U second) {
  GPRINTLN("{} {}", first, second);
}
__global__ void overloaded(int n) { GPRINTLN("int {}", n); }
__global__ void overloaded(const char* /*text*/) { GPRINTLN("text"); }

#ifndef GPRINT_EMULATOR
/// It holds all its values in registers at once.
__global__ void hoard(volatile float* x) {
  float held[100];
#pragma unroll
  for (int i = 0; i < 100; i++) held[i] = x[i];
#pragma unroll
  for (int i = 0; i < 100; i++) x[i] = held[99 - i];
}
#endif

namespace {

using gprint::Logger;
using gprint::Options;

template <class Action>
void print_error(Action action) {
  try {
    action();
    std::puts("no error");
  } catch (const gprint::Error& error) {
    std::printf("%d %s\n", error.code(), error.what());
  }
}

Options quoting_lines() {
  return Options().on_line([](std::string_view line) { std::cout << "> " << line; });
}

void print_in_turns() {
  Logger logger;
  for (int turn = 0; turn < 2; turn++) {
    std::cout << "cout " << turn << '\n';
    launch(logger, say, 1, turn);
    // The line is written meanwhile, and not by the sync.
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    logger.sync();
  }
}

void order_with_printf() {
  Logger logger;
  std::printf("before\n");
  launch(logger, warn, 1);
  logger.sync();
  std::printf("after\n");
}

void order_with_unsynced_cout() {
  std::ios::sync_with_stdio(false);
  print_in_turns();
}

void callback_thread() {
  std::thread::id syncing;
  Logger logger(Options().on_line([&](std::string_view line) {
    std::cout << (std::this_thread::get_id() == syncing ? "here " : "elsewhere ") << line;
  }));
  std::thread([&] {
    syncing = std::this_thread::get_id();
    launch(logger, say, 2, 0);
    logger.sync();
  }).join();
}

void callback_takes_notices() {
  Logger logger(quoting_lines().set("limit", "1"));
  launch(logger, warn, 3);
  logger.sync();
}

void callback_throws() {
  int lines = 0;
  Logger logger(Options().on_line([&](std::string_view) { throw ++lines; }));
  try {
    launch(logger, say, 3, 0);
    logger.sync();
  } catch (int first) {
    std::printf("exception %d of %d\n", first, lines);
  }
  logger.sync();
}

void callback_takes_more_than_memory_holds() {
  int lines = 0, in_order = 0;
  Logger logger(Options().on_line([&](std::string_view line) {
    in_order += line.size() == 1001 && std::stoi(std::string(line)) == lines++ ? 1 : 0;
  }));
  launch(logger, flood, 1, 20000);
  logger.sync();
  std::printf("%d\n", in_order);
}

void bad_settings() {
  print_error([] { const Logger logger(Options().set("rign", "1M")); });
  print_error([] { const Logger logger(Options().set("ring", "lots")); });
  Logger logger(Options().set(" GPRINT_Ring ", "64 k"));
  print_error([&] { logger.set("ring", "1M"); });
  launch(logger, say, 1, 0);
  logger.close();
  print_error([&] { logger.sync(); });
}

void variables_override_settings() {
  setenv("GPRINT_FOCUS", "thread=2", 1);
  for (const char* environment : {"on", "off"}) {
    Logger logger(Options().set("focus", "thread=1").set("environment", environment));
    launch(logger, say, 4, 0);
  }
}

void filters_change() {
  Logger logger;
  for (const char* focus : {"thread=1", ""}) {
    logger.set("focus", focus);
    launch(logger, say, 2, 0);
    logger.sync();
  }
}

void launches_are_named() {
  Logger logger(Options().set("prefix", "on").set("focus", "kernel=say#1"));
  int n = 10;
  for (int i = 0; i < 3; i++) {
    GPRINT_LAUNCH(logger, warn, 1, 1)();
    GPRINT_LAUNCH(logger, say, 1, dim3(2), 0, nullptr)(n++);
  }
  logger.sync();
  logger.set("focus", "");
  GPRINT_LAUNCH(logger, (pair<int, 2>), 1, 1)(7);
  logger.sync();
  print_error([&] { GPRINT_LAUNCH(logger, say, 1, 2000)(0); });
}

void a_named_launch_takes_what_chevrons_take() {
  Logger logger;
  int n = 1;
  // NOLINTBEGIN(modernize-use-nullptr)
  GPRINT_LAUNCH(logger, untyped, 1, 1)(NULL, {n++, 2});
  GPRINT_LAUNCH(logger, untyped, 1, 1)(0, {}, NULL, n);
  // NOLINTEND(modernize-use-nullptr)
  GPRINT_LAUNCH(logger, deduced, 1, 1)(1, 2.5);
  GPRINT_LAUNCH(logger, deduced<float>, 1, 1)(1, 2.5);
  GPRINT_LAUNCH(logger, overloaded, 1, 1)(n);
  GPRINT_LAUNCH(logger, overloaded, 1, 1)(nullptr);
  auto* const chosen = n == 2 ? say : fail;
  GPRINT_LAUNCH(logger, chosen, 1, 1)({});
}

void a_refused_launch_is_the_syncs_error() {
#ifdef GPRINT_EMULATOR
  std::puts("skipped: only CUDA keeps an error pending");
#else
  Logger logger;
  say<<<1, 2000>>>(0);
  say<<<1, 1>>>(1);
  print_error([&] { logger.sync(); });
  print_error([&] { logger.sync(); });
  std::puts(cudaGetLastError() == cudaSuccess ? "taken" : "left");

  hoard<<<1, 1024>>>(nullptr);
  print_error([&] { logger.sync(nullptr); });
  std::puts(cudaGetErrorName(cudaGetLastError()));
  print_error([&] { GPRINT_LAUNCH(logger, hoard, 1, 1024)(nullptr); });
  print_error([&] { logger.sync(); });

  // The program has dealt with this one.
  say<<<1, 2000>>>(0);
  static_cast<void>(cudaGetLastError());
  print_error([&] { logger.sync(); });
#endif
}

void a_mark_labels_launches() {
  {
    Logger logger(Options().set("dump", "run.gplog"));
    launch(logger, say, 1, 1);
    logger.mark("setup");
    launch(logger, say, 1, 2);
    logger.sync();
  }
  shell("gprint show run.gplog --launch setup");
}

void a_failed_launch_names_no_other() {
#ifdef GPRINT_EMULATOR
  std::puts("skipped: only CUDA keeps an error pending");
#else
  Logger logger(Options().set("prefix", "on"));
  say<<<1, 2000>>>(0);
  GPRINT_LAUNCH(logger, warn, 1, 2000)();
  say<<<1, 1>>>(5);
  static_cast<void>(cudaGetLastError());
  logger.sync();
#endif
}

void assert_is_thrown() {
  Logger logger;
  print_error([&] {
    launch(logger, fail, 1, 7);
    logger.sync();
  });
}

void exit_with_a_live_logger() {
  Logger logger(quoting_lines().set("dump", "run.gplog").set("memory", "device"));
  launch(logger, say, 1, 0);
  std::exit(0);
}

void exit_finishes_the_dump() {
  shell("GPRINT_TEST_CASE=exit_with_a_live_logger /proc/" + std::to_string(getpid()) + "/exe");
  shell("gprint show run.gplog");
}

void callback_has_no_temporary_file() {
  setenv("TMPDIR", "/dev/null/missing", 1);
  size_t lines = 0;
  Logger logger(Options().on_line([&](std::string_view) { ++lines; }));
  print_error([&] {
    launch(logger, flood, 1, 20000);
    logger.sync();
  });
  lines = 0;
  launch(logger, flood, 1, 3);
  logger.sync();
  std::printf("%zu\n", lines);
}

__host__ __device__ void check_on_the_host(int n) {
  GPRINTLN("held");
  GASSERT(n < 3);
}

void callback_and_a_failed_assert_on_the_host() {
  const Logger logger(Options().on_line([](std::string_view) {}));
  check_on_the_host(7);
}

void stdout_is_closed() {
  close(STDOUT_FILENO);
  setenv("GPRINT_DUMP", "run.gplog", 1);
  Logger logger;
  launch(logger, say, 1, 0);
  logger.close();
  shell("gprint show run.gplog >&2");
}

void kernel_beside_its_reference() {
  setenv("GPRINT_DUMP", "run.gplog", 1);
  setenv("GPRINT_CONSOLE", "0", 1);
  Logger logger;
  launch(logger, squares, 4, 2);
  for (size_t i = 0; i < 4; i++) log_square(i, i * i);
}

void diff_by_key() {
  shell("GPRINT_TEST_CASE=kernel_beside_its_reference /proc/" + std::to_string(getpid()) + "/exe");
  shell("gprint diff run.gplog run-host.gplog --key i; echo $?");
}

void no_launch() { Logger logger; }

void exit_in_a_kernel() {
#ifdef GPRINT_EMULATOR
  Logger logger(Options().set("dump", "run.gplog"));
  logger.emulate(1, 2, [] {
    if (threadIdx.x == 0) GPRINTLN("last words");
    if (threadIdx.x == 1) std::exit(0);
  });
#else
  std::puts("skipped: only an emulated kernel can call exit");
#endif
}

void newest_logger_has_the_kernels() {
  Logger older;
  {
    Logger newer(quoting_lines());
    launch(newer, say, 1, 0);
  }
  launch(older, say, 1, 1);
}

void forked_child_leaves_the_logger_alone() {
  Logger logger(quoting_lines());
  launch(logger, say, 1, 0);
  logger.sync();
  std::cout.flush();
  if (fork() == 0) {
    print_error([&] { logger.sync(); });
    std::exit(0);
  }
  wait(nullptr);
  launch(logger, say, 1, 1);
}

/// The threads that gprint has named. One that has been joined may be listed for a moment longer.
int gprint_threads() {
  int count = 0;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string name, state;
    std::ifstream(task.path() / "comm") >> name;
    // The kernel takes a thread's memory from it when it lets a join return.
    std::ifstream(task.path() / "statm") >> state;
    count += name == "gprint" && !state.empty() && state != "0" ? 1 : 0;
  }
  return count;
}

void close_ends_the_threads() {
  Logger logger(Options().set("dump", "run.gplog").on_line([](std::string_view) {}));
  launch(logger, flood, 32, 100);
  logger.sync();
  std::printf("%s before\n", gprint_threads() > 0 ? "some" : "none");
  logger.close();
  std::printf("%s after\n", gprint_threads() > 0 ? "some" : "none");
}

void library_with_a_logger_unloads() {
  const std::string path = beside_program("lib/libmodule.so");
  for (int call = 0; call < 2; call++) {
    void* library = dlopen(path.c_str(), RTLD_NOW);
    reinterpret_cast<void (*)(int)>(dlsym(library, "run_module"))(call);
    dlclose(library);
    std::puts(dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD) == nullptr ? "gone" : "still loaded");
  }
}

void disp_and_save() {
  Logger logger;
  float* x = nullptr;
  cudaMalloc(&x, 6 * sizeof(float));
  launch(logger, count_up, 6, x);
  logger.disp(gprint::row_major(x, 2, 3));
  logger.disp(gprint::col_major(x, 2, 3).tile({0, 1}, {2, 2}));
  const std::complex<double> on_the_host[] = {{1, -2}};
  logger.disp(gprint::row_major(on_the_host, 1, 1));
  logger.disp(gprint::row_major(x + 1, 1), "short g");
  print_error([&] { logger.disp(gprint::row_major(x, 6).tile({4}, {3})); });
  logger.save("x.npy", gprint::col_major(x, 2, 3));
  shell("grep -ao \"{'descr.*}\" x.npy; tail -c 24 x.npy | od -An -w24 -tf4 | tr -s ' '");
  print_error([&] { logger.save("x.txt", gprint::row_major(x, 6)); });
  cudaFree(x);
}

}  // namespace

int main(int argc, char** argv) {
  return run_cases(
      argc, argv,
      {
          CASE(print_in_turns, "cout 0\nkernel 0 thread 0\ncout 1\nkernel 1 thread 0\n"),
          CASE(order_with_unsynced_cout, "cout 0\nkernel 0 thread 0\ncout 1\nkernel 1 thread 0\n"),
          CASE(order_with_printf, "before\nWARN  block 0 thread 0: careful\nafter\n"),
          CASE(callback_thread, "here kernel 0 thread 0\nhere kernel 0 thread 1\n"),
          CASE(callback_takes_notices,
               "> WARN  block 0 thread *: careful\n> gprint: 2 records held back *\n"),
          CASE(callback_throws, "exception 1 of 3\n"),
          CASE(callback_takes_more_than_memory_holds, "20000\n"),
          CASE(bad_settings,
               "2 `rign` is not a setting; the nearest is `ring`\n2 ring: *lots*\n"
               "2 `ring` can only be set when the logger is made*\nkernel 0 thread 0\n"
               "1 the logger is null, or has been closed; make another\n"),
          CASE(variables_override_settings, "kernel 0 thread 2\nkernel 0 thread 1\n"),
          CASE(filters_change, "kernel 0 thread 1\nkernel 0 thread 0\nkernel 0 thread 1\n"),
          CASE(launches_are_named,
               "*say#1 *: kernel 11 thread 0\n*say#1 *: kernel 11 thread 1\n*pair<int, 2>#0 *: 7 "
               "2\n* no thread *"),
          CASE(a_named_launch_takes_what_chevrons_take,
               "true (1, 2) 4\ntrue (0, 0) 2\n1 2.5\n1 2.5\nint 2\ntext\nkernel 0 thread 0\n"),
          CASE(a_refused_launch_is_the_syncs_error,
               "kernel 1 thread 0\n3 CUDA refused a launch*: invalid *\nno error\nleft\n"
               "3 CUDA refused a launch*this kernel's 1* registers*-maxrregcount=64`\n"
               "cudaErrorLaunchOutOfResources\n"
               "3 no thread of hoard ran*this kernel's 1* registers*-maxrregcount=64`\n"
               "no error\nno error\n"),
          CASE(a_mark_labels_launches, "kernel 1 thread 0\nkernel 2 thread 0\nkernel 2 thread 0\n"),
          CASE(a_failed_launch_names_no_other,
               "*logger.cu:13 block 0 thread 0: kernel 5 thread 0\n"),
          CASE(assert_is_thrown, "5 *n < 3*n is 7*"),
          CASE(exit_with_a_live_logger, "> kernel 0 thread 0\n"),
          CASE(callback_has_no_temporary_file, "7 * lines for the callback were lost*TMPDIR*\n3\n"),
          DYING_CASE(callback_and_a_failed_assert_on_the_host, SIGABRT, "*n < 3*held\n"),
          CASE(kernel_beside_its_reference, ""),
          CASE(diff_by_key,
               "*left out 1 call*The runs part at i=2:\n  square: 0 against 4\n*at 1 key of "
               "4.\n1\n"),
          CASE(stdout_is_closed, "kernel 0 thread 0\n"),
          CASE(exit_finishes_the_dump, "> kernel 0 thread 0\nkernel 0 thread 0\n"),
#ifdef GPRINT_EMULATOR
          CASE(no_launch, "gprint: this logger met no kernel; it emulated none*"),
#else
          CASE(no_launch, ""),
#endif
          CASE(exit_in_a_kernel, "last words\ngprint: a kernel was still running after 2s\n*"),
          CASE(newest_logger_has_the_kernels, "> kernel 0 thread 0\nkernel 1 thread 0\n"),
          CASE(forked_child_leaves_the_logger_alone,
               "> kernel 0 thread 0\n8 this logger belongs to the process that forked*\n"
               "> kernel 1 thread 0\n"),
          CASE(close_ends_the_threads, "some before\nnone after\n"),
          CASE(library_with_a_logger_unloads, "module call 0\ngone\nmodule call 1\ngone\n"),
          CASE(disp_and_save,
               "     0     1     2\n     3     4     5\n     2     4\n     3     5\n"
               "   1.0000 - 2.0000i\n     1\n1 the view has a negative extent, or reaches "
               "past*\n{'descr': '<f4', 'fortran_order': True, 'shape': (2,*3*)*}\n"
               " 0 1 2 3 4 5\n7 cannot save \"x.txt\": end the name with .npy or .mat\n"),
      });
}
