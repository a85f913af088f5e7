// Runs a kernel on whichever back end the suite is built for, and keeps what it logs.
//
//   TEST(hello) {
//     Rig rig({"level", "info"});
//     rig.run(1, 2, greet, 7);
//     CHECK_EQ(rig.text(), "hello 7\nhello 7\n");
//   }
#pragma once

#include <gprint/gprint.cuh>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "runner.hpp"

#ifdef GPRINT_EMULATOR
constexpr bool ON_GPU = false;
#else
constexpr bool ON_GPU = true;
#endif

/// The thread's number in a launch of one dimension.
inline __device__ unsigned thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

/// Zeros, or copies of some values, in memory that both the host and kernels can use.
template <class T>
class Buffer {
 public:
  explicit Buffer(size_t count) {
    CHECK(cudaMallocManaged(&data_, count * sizeof(T)) == cudaSuccess);
    for (size_t n = 0; n < count; n++) data_[n] = T();
  }
  explicit Buffer(const std::vector<T>& values) : Buffer(values.size()) {
    for (size_t n = 0; n < values.size(); n++) data_[n] = values[n];
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { cudaFree(data_); }

  T* get() const { return data_; }
  T& operator[](size_t index) const { return data_[index]; }

 private:
  T* data_ = nullptr;
};

/// A logger that no variable affects. Unless told otherwise, it gives lines in thread order.
class Rig {
 public:
  /// `settings` has names and values in turn.
  explicit Rig(const std::vector<std::string>& settings = {}) : logger(options(settings)) {}

  /// Launches the kernel, and waits for its lines.
  template <class... P, class... A>
  void run(dim3 grid, dim3 block, void (*kernel)(P...), const A&... arguments) {
#ifdef GPRINT_EMULATOR
    logger.emulate(grid, block, shared_bytes, [&] { kernel(arguments...); });
#else
    kernel<<<grid, block, shared_bytes>>>(arguments...);
    const cudaError_t launched = cudaGetLastError();
    logger.sync();
    CHECK_EQ(launched, cudaSuccess);
#endif
  }

  /// Runs a kernel that must end with an error of this code, and gives the error's report.
  template <class... A>
  std::string report(gprint_status code, dim3 grid, dim3 block, const A&... kernel_and_arguments) {
    try {
      run(grid, block, kernel_and_arguments...);
    } catch (const gprint::Error& error) {
      if (error.code() != code) throw;
      return error.what();
    }
    fail("no error", join("one with the code ", code), __FILE__, __LINE__);
  }

  /// Takes the kernels' lines so far.
  std::string text() { return std::exchange(text_, {}); }
  /// Takes gprint's own lines so far.
  std::string notices() { return std::exchange(notices_, {}); }

  /// Of dynamic shared memory, for the launches that follow.
  size_t shared_bytes = 0;

 private:
  gprint::Options options(const std::vector<std::string>& settings) {
    gprint::Options options;
    options.set("environment", "off").set("order", "thread").set("ring", "4M");
    for (size_t n = 0; n < settings.size(); n += 2) options.set(settings[n], settings.at(n + 1));
    return options.on_line([this](std::string_view line) {
      (line.substr(0, 8) == "gprint: " ? notices_ : text_) += line;
    });
  }

  std::string text_, notices_;

 public:
  /// It comes last, since it delivers lines until it is destroyed.
  gprint::Logger logger;
};
