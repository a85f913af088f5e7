// Runs a callable once for each thread of a launch, on the emulator.
#pragma once

#include <cuda_runtime.h>
#include <stdio.h>

#include <exception>

#include "../gprint.h"

/// A launch, as libgprint takes it.
struct gprint_detail_kernel {
  /// It may be null.
  const char* name;
  uint32_t grid[3], block[3];
  size_t shared_bytes;
  /// It is called with `context` on several OS threads at once.
  void (*run)(const void* context);
  const void* context;
  /// Null unless the program is checked.
  decltype(gprint_detail_watch)* watch;
  /// Lets other threads run, for one that spins on a `volatile`.
  void (*give_way)();
  /// If there are any, they are all of the host's memory that the kernel may use.
  const void* parameters;
  size_t parameter_bytes;
  /// The arguments that are pointers, and null for the others.
  const volatile void* const* pointers;
  size_t pointer_count;
};

extern "C" gprint_status gprint_detail_emulate(gprint_logger* logger,
                                               const gprint_detail_kernel* kernel);
/// The same for the process's logger. It prints any report, and returns a `cudaError_t`.
extern "C" int gprint_detail_launch(const gprint_detail_kernel* kernel);

namespace gprint::detail::emulator {

template <class Kernel>
struct Launch {
  const Kernel& kernel;
  SourceLine at;
  unsigned* grid_counter;

  gprint_detail_kernel describe(const char* name, dim3 grid, dim3 block,
                                size_t shared_bytes) const {
    const auto spin = [] { give_way(true, {"a volatile read", 0}); };
    return {name,
            {grid.x, grid.y, grid.z},
            {block.x, block.y, block.z},
            shared_bytes,
            run,
            this,
            gprint_detail_watch,
            spin,
            nullptr,
            0,
            nullptr,
            0};
  }

  /// One thread's life. No exception leaves it, since the frames below are Rust's.
  GPRINT_DETAIL_UNCHECKED static void run(const void* context) {
    const Launch& launch = *static_cast<const Launch*>(context);
    const Position here = position();
    threadIdx = {here.thread[0], here.thread[1], here.thread[2]};
    blockIdx = {here.block[0], here.block[1], here.block[2]};
    blockDim = {here.block_dim[0], here.block_dim[1], here.block_dim[2]};
    gridDim = {here.grid_dim[0], here.grid_dim[1], here.grid_dim[2]};
    gprint_detail_grid_counter = launch.grid_counter;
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
  const Launch<Kernel> context{kernel, at, nullptr};
  const gprint_detail_kernel described = context.describe(name, grid, block, shared_bytes);
  return gprint_detail_emulate(logger, &described);
}

}  // namespace gprint::detail::emulator
