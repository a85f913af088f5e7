// What lets a logger find the kernels of this translation unit. All of it has internal linkage, so
// each unit has its own, and calls the CUDA runtime that it was linked with.
#pragma once

#include "registration.hpp"
#include "writer/gpu.cuh"

#ifndef __CUDA_ARCH__
#include "renames.cuh"
#endif

namespace gprint::detail {

/// See gprint_detail_find_handle. It leaves no error for the program's cudaGetLastError.
static const char* find_handle(void** address) {
  const bool had_no_error = cudaPeekAtLastError() == cudaSuccess;
  const cudaError_t error = cudaGetSymbolAddress(address, GPRINT_DETAIL_HANDLE);
  if (error == cudaSuccess) return nullptr;
  if (had_no_error) static_cast<void>(cudaGetLastError());
  return cudaGetErrorName(error);
}

#ifdef __CUDACC_DEBUG__
static constexpr int kIsDebugBuild = 1;
#else
static constexpr int kIsDebugBuild = 0;
#endif

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): the C function never throws.
static const Registration this_unit(gprint_detail_list_unit(__BASE_FILE__, wire::kVersion,
                                                            find_handle, kIsDebugBuild));

}  // namespace gprint::detail
