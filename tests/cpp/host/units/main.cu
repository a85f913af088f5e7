// A logger finds the kernels of a program with several units and libraries, whatever it does with
// its devices. CMake builds this with each set of nvcc's flags that matters, which VARIANT names.
#include <dlfcn.h>

#include <optional>
#include <thread>

#include "../cases.hpp"
#include "shared.cuh"

#ifndef VARIANT
#define VARIANT "plain"
#endif

template <class T>
__global__ void kernel(T value) {
  say("main", value);
}

__global__ void fail() { GASSERT(threadIdx.x > 0, "on purpose"); }

/// Logs before and after a wait of that many milliseconds.
__global__ void slow(int milliseconds) {
  GPRINTLN("begun");
  for (int i = 0; i < milliseconds; i++) __nanosleep(1000000);
  GPRINTLN("ended");
}

namespace {

using gprint::Logger;
using gprint::Options;

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): the test would fail, as it should.
std::optional<Logger> early =
    is_case("logger_made_before_main") ? std::make_optional<Logger>() : std::nullopt;

void launch_without_chevrons(int value) {
  void* arguments[] = {&value};
  cudaLaunchKernel(reinterpret_cast<void*>(kernel<int>), 1, 1, arguments, 0, nullptr);
}

template <class Action>
void print_error(Action action) {
  try {
    action();
  } catch (const gprint::Error& error) {
    std::printf("error %d: %s\n", error.code(), error.what());
  }
}

void launch_everywhere(int value) {
  kernel<<<1, 1>>>(value);
  launch_in_second_unit(value);
  launch_in_linked(value);
}

void every_unit() {
  Logger logger;
  launch_in_unit_without_gprint();
  launch_everywhere(1);
  kernel<<<1, 1>>>(2.5);
  logger.sync();
  std::puts(cudaGetErrorName(cudaGetLastError()));
}

void logger_made_before_main() { launch_everywhere(1); }

void library_loaded_later() {
  Logger logger;
  const std::string path = beside_program("lib/libloaded_" VARIANT ".so");
  for (int round = 0; round < 2; round++) {
    void* library = dlopen(path.c_str(), RTLD_NOW);
    reinterpret_cast<void (*)(int)>(dlsym(library, "launch_in_loaded"))(round);
    cudaDeviceSynchronize();
    dlclose(library);
    logger.set("level", round == 0 ? "info" : "warn");
    kernel<<<1, 1>>>(round);
    logger.sync();
    if (dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD) != nullptr) std::puts("still loaded");
  }
}

void reset() {
  Logger logger;
  launch_everywhere(1);
  cudaDeviceReset();
  launch_everywhere(2);
  cudaDeviceReset();
  logger.sync();
  std::puts("synced");
  kernel<<<1, 1>>>(3);
  cudaDeviceReset();
}

void reset_after_a_failed_assert() {
  Logger logger;
  fail<<<1, 1>>>();
  cudaDeviceSynchronize();
  cudaDeviceReset();
  print_error([&] { logger.sync(); });
}

void launch_before_the_logger() {
  kernel<<<1, 1>>>(1);
  cudaDeviceSynchronize();
  const Logger logger;
  kernel<<<1, 1>>>(2);
}

void other_launches() {
  Logger logger;
  launch_without_chevrons(1);
  cudaDeviceReset();
  logger.attach();
  launch_without_chevrons(2);
  cudaDeviceReset();
  logger.sync();
  launch_without_chevrons(3);
  logger.sync();
  launch_without_chevrons(4);
}

void streams() {
  Logger logger;
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  slow<<<1, 1, 0, stream>>>(100);
  logger.sync();
  std::puts("device");
  slow<<<1, 1, 0, stream>>>(100);
  logger.sync(stream);
  std::puts("stream");
  std::thread([&] {
    slow<<<1, 1>>>(100);
    logger.sync(nullptr);
    std::puts("default");
    slow<<<1, 1>>>(100);
  }).join();
  std::thread([&] { logger.sync(); }).join();
  std::puts("from a new thread");
}

void first_launch_is_captured() {
  Logger logger;
  cudaDeviceReset();
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  kernel<<<1, 1, 0, stream>>>(1);
  print_error([&] { logger.sync(stream); });
  std::puts(cudaGetErrorName(cudaStreamEndCapture(stream, &graph)));
  cudaGraphInstantiateWithFlags(&replay, graph, 0);
  for (int i = 0; i < 2; i++) cudaGraphLaunch(replay, stream);
  logger.sync(stream);
}

void time_out() {
  Logger logger(Options().set("timeout", "1s"));
  slow<<<1, 1>>>(4000);
  print_error([&] { logger.sync(); });
  cudaDeviceSynchronize();
}

void exit_while_a_kernel_runs() {
  const Logger logger;
  slow<<<1, 1>>>(300);
  std::exit(0);
}

void every_device() {
  Logger logger;
  int devices = 0;
  cudaGetDeviceCount(&devices);
  if (devices < 2) {
    std::puts("skipped: it needs two GPUs");
    return;
  }
  for (const int device : {1, 0}) {
    cudaSetDevice(device);
    kernel<<<1, 1>>>(device);
    logger.sync();
  }
}

}  // namespace

#define EVERYWHERE(value) \
  "main " value "\nsecond " value "\nlibrary " value "\nonly in the library\n"

#define SLOW "begun\nended\n"
#ifdef __CUDACC_RDC__
#define ACROSS "across\n"
#else
#define ACROSS ""
#endif

int main(int argc, char** argv) {
  return run_cases(
      argc, argv,
      {
          CASE(every_unit, ACROSS EVERYWHERE("1") "main 2.5\ncudaSuccess\n"),
          CASE(logger_made_before_main, EVERYWHERE("1")),
          CASE(library_loaded_later,
               "library 0\nonly in the library\nmain 0\nlibrary 1\nonly in the library\nmain 1\n"),
          CASE(reset, EVERYWHERE("1") EVERYWHERE("2") "synced\nmain 3\n"),
          CASE(reset_after_a_failed_assert, "gprint: a kernel failed an assertion*on purpose*"),
          CASE(launch_before_the_logger, "main 1\nmain 2\n"),
          CASE(other_launches, "main 1\nmain 2\nmain 3\nmain 4\n"),
          CASE(streams,
               SLOW "device\n" SLOW "stream\n" SLOW "default\n" SLOW "from a new thread\n"),
          CASE(first_launch_is_captured, "error 1: *intact*\ncudaSuccess\nmain 1\nmain 1\n"),
          CASE(time_out,
               "begun\ngprint: a kernel was still running after 1s\n*error 6: *\nended\n"),
          CASE(exit_while_a_kernel_runs, SLOW),
          CASE(every_device, "main 1\nmain 0\n"),
      });
}
