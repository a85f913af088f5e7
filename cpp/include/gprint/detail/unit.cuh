// What lets a logger find the kernels of this translation unit. All of it has internal linkage, so
// each unit has its own, and calls the CUDA runtime that it was linked with.
#pragma once

#include "flush_cout.hpp"
#include "registration.hpp"
#include "ring/arch.cuh"

namespace gprint::detail {

/// See gprint_detail_find_handle. It leaves no error for the program's cudaGetLastError.
static const char* find_handle(void** address) {
  const bool had_no_error = cudaPeekAtLastError() == cudaSuccess;
  const cudaError_t error = cudaGetSymbolAddress(address, GPRINT_DETAIL_HANDLE);
  if (error == cudaSuccess) return nullptr;
  if (had_no_error) static_cast<void>(cudaGetLastError());
  return cudaGetErrorName(error);
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): the C function never throws.
static const Registration this_unit(gprint_detail_list_unit(__BASE_FILE__, wire::VERSION,
                                                            find_handle));

}  // namespace gprint::detail

// nvcc gives each kernel of this unit a host function that fetches the <<< >>> arguments with
// __cudaPopCallConfiguration, and then launches. It passes a cudaStream_t* where the runtime takes
// a void*, so it picks this overload, which attaches the kernels on whatever device the launch is
// for. If another compiler does not, a sync attaches them, and reports the calls that came too
// early. NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" cudaError_t CUDARTAPI __cudaPopCallConfiguration(dim3*, dim3*, size_t*, void*);

[[maybe_unused]] static cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block,
                                                               size_t* shared_bytes,
                                                               cudaStream_t* stream) {
  const cudaError_t error =
      __cudaPopCallConfiguration(grid, block, shared_bytes, static_cast<void*>(stream));
  gprint::detail::flush_cout();
  gprint_detail_before_launch();
  return error;
}
// NOLINTEND(bugprone-reserved-identifier)
