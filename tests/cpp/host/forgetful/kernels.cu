// A program written for CUDA's printf, which makes no logger, waits in its own way, and ends badly.
#include <csignal>
#include <gprint/printf.cuh>
#include <stdexcept>

#include "../cases.hpp"

// These are in a file that doesn't include gprint.
void launch_elsewhere(const void* kernel, int value);
void wait_elsewhere();

__global__ void say(int value) { printf("kernel %d\n", value); }

__global__ void fail(int* null) {
  printf("last words\n");
  GASSERT(null == nullptr, "on purpose");
  *null = 1;
}

__global__ void linger(int milliseconds) {
  printf("begun\n");
  for (int i = 0; i < milliseconds; i++) __nanosleep(1000000);
}

namespace {

__device__ int variable;

const struct Static {
  Static() noexcept {
    if (is_case("before_and_after_main")) say<<<1, 1>>>(0);
  }
  ~Static() {
    if (is_case("before_and_after_main")) say<<<1, 1>>>(2);
  }
} outside_main;

void before_and_after_main() { say<<<1, 1>>>(1); }

void every_wait() {
  cudaStream_t stream = nullptr;
  cudaEvent_t event = nullptr;
  cudaEventCreate(&event);
  int *on_gpu = nullptr, on_host = 0;
  cudaMalloc(&on_gpu, sizeof on_host);
  for (int way = 0; way < 7; ++way) {
    say<<<1, 1, 0, stream>>>(way);
    cudaEventRecord(event, stream);
    if (way == 0) cudaDeviceSynchronize();
    if (way == 1) cudaStreamSynchronize(stream);
    if (way == 2) cudaEventSynchronize(event);
    if (way == 3) cudaMemcpy(&on_host, on_gpu, sizeof on_host, cudaMemcpyDeviceToHost);
    if (way == 4) cudaMemcpyFromSymbol(&on_host, variable, sizeof on_host);
    if (way == 5) wait_elsewhere();
    if (way == 6) cudaDeviceReset();
    std::printf("host %d\n", way);
  }
}

void every_launch() {
  for (int way = 0; way < 4; ++way) {
    void* values[] = {&way};
    auto* const kernel = reinterpret_cast<void*>(say);
    cudaLaunchConfig_t config{};
    if (way == 0) cudaLaunchKernelEx(&config, say, way);
    if (way == 1) cudaLaunchCooperativeKernel(kernel, 1, 1, values);
    if (way == 2) launch_elsewhere(kernel, way);
    if (way == 3) {
      cudaGraph_t graph = nullptr;
      cudaGraphNode_t node = nullptr;
      cudaGraphExec_t replay = nullptr;
      const cudaKernelNodeParams parameters{kernel, 1, 1, 0, values, nullptr};
      cudaGraphCreate(&graph, 0);
      cudaGraphAddKernelNode(&node, graph, nullptr, 0, &parameters);
      cudaGraphInstantiateWithFlags(&replay, graph, 0);
      cudaGraphLaunch(replay, nullptr);
    }
    cudaDeviceSynchronize();
    cudaDeviceReset();
  }
}

void logger_comes_and_goes() {
  say<<<1, 1>>>(0);
  cudaDeviceSynchronize();
  {
    const gprint::Logger logger(gprint::Options().set("prefix", "on"));
    say<<<1, 1>>>(1);
  }
  say<<<1, 1>>>(2);
}

void logger_leaves_cuda_alone() {
  const gprint::Logger logger(gprint::Options().set("prefix", "on"));
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
  std::puts(cudaGetErrorName(cudaFree(nullptr)));
}

void crash() {
  fail<<<1, 1>>>(nullptr);
  std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
  std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
}

void hang() {
  setenv("GPRINT_TIMEOUT", "300ms", 1);
  linger<<<1, 1>>>(2000);
  cudaDeviceSynchronize();
  std::puts("ended");
}

void assert_then_abort() {
  int anything = 0;
  fail<<<1, 1>>>(&anything);
  std::abort();
}

void interrupt() {
  for (int i = 0; i < 3; i++) linger<<<1, 1>>>(50);
  std::raise(SIGINT);
}

void uncaught() {
  say<<<1, 1>>>(0);
  throw std::runtime_error("mismatch");
}

}  // namespace

#define WAY(number) "kernel " #number "\nhost " #number "\n"

int main(int argc, char** argv) {
  return run_cases(
      argc, argv,
      {
          CASE(before_and_after_main, "kernel 0\nkernel 1\nkernel 2\n"),
          CASE(every_wait, WAY(0) WAY(1) WAY(2) WAY(3) WAY(4) WAY(5) WAY(6)),
          CASE(every_launch, "kernel 0\nkernel 1\nkernel 2\nkernel 3\n"),
          CASE(logger_comes_and_goes, "kernel 0\n*kernels.cu:* kernel 1\nkernel 2\n"),
          CASE(logger_leaves_cuda_alone, "cudaErrorNoDevice\n"),
          CASE(crash,
               "last words\ngprint: a kernel crashed*last "
               "words\ncudaErrorIllegalAddress\ncudaErrorIllegalAddress\n"),
          CASE(hang, "begun\ngprint: a kernel was still running after 300ms*\nended\n"),
          DYING_CASE(assert_then_abort, SIGABRT, "last words\ngprint: *on purpose*"),
          DYING_CASE(interrupt, SIGINT, "begun\nbegun\nbegun\n"),
          DYING_CASE(uncaught, SIGABRT, "*kernel 0\n*"),
      });
}
