// Kernels that the program loads from an image, and a dump from the GPU beside one from the
// emulator.
#include <cuda.h>
#include <nvrtc.h>

#include <fstream>
#include <gprint/gprint.cuh>
#include <sstream>

#include "cases.hpp"

__global__ void in_cpp() { GPRINTLN("from C++"); }

namespace {

/// Loads the image, attaches it, and launches its kernel on one thread.
void launch_from(gprint::Logger& logger, const std::string& image, const char* name,
                 void** arguments, bool shows_image = true) {
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  cudaFree(nullptr);
  cuModuleLoadData(&module, image.c_str());
  shows_image ? logger.attach(module, image) : logger.attach(module);
  cuModuleGetFunction(&kernel, module, name);
  const CUresult result = cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
  if (result != CUDA_SUCCESS) std::printf("the launch failed with %d\n", result);
}

void nvrtc() {
  const char* source = R"(
    #include <gprint/gprint.cuh>
    extern "C" __global__ void compiled(int n) { 
      GPRINTF("%d", n);
      GPRINTLN(" {:.2f}", n / 2.0);
      if (n == 9) GPRINTLN("last words of {}", "compiled");
      if (n == 9) *reinterpret_cast<int*>(16) = n;
    })";
  cudaDeviceProp gpu{};
  cudaGetDeviceProperties(&gpu, 0);
  const std::string arch = "-arch=sm_" + std::to_string(10 * gpu.major + gpu.minor);
  const std::string include = "-I" + beside_program("lib/include");
  const char* flags[] = {"-std=c++17", arch.c_str(), include.c_str()};
  nvrtcProgram program = nullptr;
  nvrtcCreateProgram(&program, source, "compiled.cu", 0, nullptr, nullptr);
  nvrtcCompileProgram(program, 3, flags);
  const auto result = [&](auto get_size, auto get) {
    size_t size = 0;
    get_size(program, &size);
    std::string bytes(size, '\0');
    get(program, bytes.data());
    return bytes;
  };
  std::printf("%s", result(nvrtcGetProgramLogSize, nvrtcGetProgramLog).c_str());

  gprint::Logger logger;
  int n = 7;
  void* arguments[] = {&n};
  launch_from(logger, result(nvrtcGetPTXSize, nvrtcGetPTX), "compiled", arguments);
  // A logger of its own, so that the sites must be found in the cubin too.
  logger.close();
  logger = gprint::Logger();
  launch_from(logger, result(nvrtcGetCUBINSize, nvrtcGetCUBIN), "compiled", arguments);
  // With no image, the module describes itself, even as it crashes.
  logger.close();
  logger = gprint::Logger();
  n = 9;
  launch_from(logger, result(nvrtcGetCUBINSize, nvrtcGetCUBIN), "compiled", arguments, false);
  try {
    logger.sync();
  } catch (const gprint::Error& error) {
    std::puts(error.what());
  }
}

void rust_and_cpp_share_a_dump() {
  std::ostringstream ptx;
  if (!(ptx << std::ifstream(beside_program("lib/rust.ptx")).rdbuf())) {
    std::puts("skipped: CMake was given no GPRINT_TEST_RUST_PTX");
    return;
  }
  gprint::Logger logger(gprint::Options().set("dump", "both.gplog").set("console", "off"));
  // The kernel takes a slice, as its address and its length.
  float* x = nullptr;
  size_t length = 1;
  cudaMalloc(&x, sizeof(float));
  cudaMemset(x, 0, sizeof(float));
  void* arguments[] = {static_cast<void*>(&x), &length};
  in_cpp<<<1, 1>>>();
  launch_from(logger, ptx.str(), "check", arguments);
  in_cpp<<<1, 1>>>();
  logger.close();
  shell("gprint show --prefix both.gplog");
}

void gpu_and_emulator_agree() {
  for (const std::string run : {"gpu", "emulator"}) {
    shell("GPRINT_CONSOLE=0 GPRINT_DUMP=" + run + ".gplog '" + beside_program("lib/demo_" + run) +
          "'");
  }
  shell("gprint diff gpu.gplog emulator.gplog && gprint show gpu.gplog 2>&1 | wc -l");
}

}  // namespace

int main(int argc, char** argv) {
  return run_cases(
      argc, argv,
      {
          CASE(nvrtc,
               "7 3.50\n7 3.50\n9 4.50\nlast words of compiled\n*ILLEGAL_ADDRESS*compiled.cu:6*"),
          CASE(rust_and_cpp_share_a_dump,
               "*images.cu:* from C++\n*demo.rs:* x[0] =    0.000\n*images.cu:* from C++\n"),
          CASE(gpu_and_emulator_agree, "11\n"),
      });
}
