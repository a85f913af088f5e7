// NVRTC, which refuses every host function, compiles the headers with the given flags. This needs
// no GPU.
#include <nvrtc.h>

#include <cstdio>
#include <string>

int main(int argc, char** argv) {
  const char* source = R"(
    #include <capitals.h>
    #include <gprint/printf.cuh>
    namespace lib { using ::printf; }
    __global__ void other() { lib::printf("x"); }
    __global__ void compiled(int n) { printf("%d", n); GPRINTLN("{}", n / 2.0); assert(n > 0); })";
  nvrtcProgram program = nullptr;
  nvrtcCreateProgram(&program, source, "compiled.cu", 0, nullptr, nullptr);
  const nvrtcResult result = nvrtcCompileProgram(program, argc - 1, argv + 1);
  size_t size = 0;
  nvrtcGetProgramLogSize(program, &size);
  std::string log(size, '\0');
  nvrtcGetProgramLog(program, log.data());
  std::fputs(log.c_str(), stdout);
  return result == NVRTC_SUCCESS && size <= 1 ? 0 : 1;
}
