// Runs a callable once for each thread of a launch, on the emulator.
#pragma once

#include <cuda_runtime.h>
#include <stdio.h>

#include <exception>

#include "../gprint.h"

/// `name` may be null. `grid` and `block` each have three sizes. `run` is called on several OS
/// threads at once.
extern "C" gprint_status gprint_detail_emulate(gprint_logger* logger, const char* name,
                                               const uint32_t* grid, const uint32_t* block,
                                               size_t shared_bytes,
                                               void (*run)(const void* context),
                                               const void* context);

namespace gprint::detail::emulator {

template <class Kernel>
struct Launch {
  const Kernel& kernel;
  SourceLine at;

  /// One thread's life. No exception leaves it, since the frames below are Rust's.
  static void run(const void* context) {
    const Launch& launch = *static_cast<const Launch*>(context);
    const Position here = position();
    threadIdx = {here.thread[0], here.thread[1], here.thread[2]};
    blockIdx = {here.block[0], here.block[1], here.block[2]};
    blockDim = {here.block_dim[0], here.block_dim[1], here.block_dim[2]};
    gridDim = {here.grid_dim[0], here.grid_dim[1], here.grid_dim[2]};
#ifdef __cpp_exceptions
    // `fail` never returns, so it comes after the handler, which frees the exception.
    char message[512];
    try {
      launch.kernel();
      return;
    } catch (const std::exception& exception) {
      snprintf(message, sizeof message, "it threw an exception: %s", exception.what());
    } catch (...) {
      snprintf(message, sizeof message, "it threw an exception that is no std::exception");
    }
    fail(message, launch.at);
#else
    launch.kernel();
#endif
  }
};

template <class Kernel>
gprint_status launch(gprint_logger* logger, const char* name, dim3 grid, dim3 block,
                     size_t shared_bytes, const Kernel& kernel, SourceLine at) {
  const uint32_t blocks[] = {grid.x, grid.y, grid.z}, threads[] = {block.x, block.y, block.z};
  const Launch<Kernel> context{kernel, at};
  return gprint_detail_emulate(logger, name, blocks, threads, shared_bytes, Launch<Kernel>::run,
                               &context);
}

}  // namespace gprint::detail::emulator
