// The one device that a program finds. It is small enough that the emulator has room for all the
// blocks that it holds at once.
#pragma once

#include <stddef.h>

#include "streams.hpp"

#ifndef GPRINT_EMULATED_ARCH
/// Its compute capability, as in `sm_75`. gprint-emucc takes it from `-arch`.
#define GPRINT_EMULATED_ARCH 75
#endif

// Each is a member of `cudaDeviceProp`, and an attribute with CUDA's number.
#define GPRINT_DETAIL_PROPERTIES(EACH)                                                      \
  EACH(int, maxThreadsPerBlock, MaxThreadsPerBlock, 1, 1024)                                \
  EACH(size_t, sharedMemPerBlock, MaxSharedMemoryPerBlock, 8, 48 << 10)                     \
  EACH(size_t, totalConstMem, TotalConstantMemory, 9, 64 << 10)                             \
  EACH(int, warpSize, WarpSize, 10, 32)                                                     \
  EACH(int, regsPerBlock, MaxRegistersPerBlock, 12, 64 << 10)                               \
  EACH(int, clockRate, ClockRate, 13, 1000000)                                              \
  EACH(int, deviceOverlap, GpuOverlap, 15, 1)                                               \
  EACH(int, multiProcessorCount, MultiProcessorCount, 16, 4)                                \
  EACH(int, kernelExecTimeoutEnabled, KernelExecTimeout, 17, 0)                             \
  EACH(int, integrated, Integrated, 18, 0)                                                  \
  EACH(int, canMapHostMemory, CanMapHostMemory, 19, 1)                                      \
  EACH(int, computeMode, ComputeMode, 20, 0)                                                \
  EACH(int, concurrentKernels, ConcurrentKernels, 31, 0)                                    \
  EACH(int, memoryClockRate, MemoryClockRate, 36, 1000000)                                  \
  EACH(int, memoryBusWidth, GlobalMemoryBusWidth, 37, 64)                                   \
  EACH(int, l2CacheSize, L2CacheSize, 38, 4 << 20)                                          \
  EACH(int, maxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor, 39, 2048)             \
  EACH(int, asyncEngineCount, AsyncEngineCount, 40, 1)                                      \
  EACH(int, unifiedAddressing, UnifiedAddressing, 41, 1)                                    \
  EACH(int, major, ComputeCapabilityMajor, 75, GPRINT_EMULATED_ARCH / 10)                   \
  EACH(int, minor, ComputeCapabilityMinor, 76, GPRINT_EMULATED_ARCH % 10)                   \
  EACH(size_t, sharedMemPerMultiprocessor, MaxSharedMemoryPerMultiprocessor, 81, 228 << 10) \
  EACH(int, managedMemory, ManagedMemory, 83, 1)                                            \
  EACH(int, pageableMemoryAccess, PageableMemoryAccess, 88, 0)                              \
  EACH(int, concurrentManagedAccess, ConcurrentManagedAccess, 89, 1)                        \
  EACH(int, cooperativeLaunch, CooperativeLaunch, 95, 1)                                    \
  EACH(size_t, sharedMemPerBlockOptin, MaxSharedMemoryPerBlockOptin, 97, 227 << 10)         \
  EACH(int, maxBlocksPerMultiProcessor, MaxBlocksPerMultiprocessor, 106, 32)                \
  EACH(int, memoryPoolsSupported, MemoryPoolsSupported, 115, 0)

#define GPRINT_DETAIL_MEMBER(Type, member, attribute, number, value) Type member = (value);
struct cudaDeviceProp {
  char name[256] = "gprint's emulator";
  size_t totalGlobalMem = size_t{4} << 30;
  int maxThreadsDim[3] = {1024, 1024, 64}, maxGridSize[3] = {0x7FFFFFFF, 65535, 65535};
  GPRINT_DETAIL_PROPERTIES(GPRINT_DETAIL_MEMBER)
};
#undef GPRINT_DETAIL_MEMBER

#define GPRINT_DETAIL_ATTRIBUTE(Type, member, attribute, number, value) \
  cudaDevAttr##attribute = (number),
enum cudaDeviceAttr {
  cudaDevAttrMaxBlockDimX = 2,
  cudaDevAttrMaxBlockDimY,
  cudaDevAttrMaxBlockDimZ,
  cudaDevAttrMaxGridDimX,
  cudaDevAttrMaxGridDimY,
  cudaDevAttrMaxGridDimZ,
  GPRINT_DETAIL_PROPERTIES(GPRINT_DETAIL_ATTRIBUTE)
};
#undef GPRINT_DETAIL_ATTRIBUTE

enum cudaComputeMode { cudaComputeModeDefault, cudaComputeModeProhibited = 2 };
enum cudaLimit { cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize };
enum cudaFuncAttribute {
  cudaFuncAttributeMaxDynamicSharedMemorySize = 8,
  cudaFuncAttributePreferredSharedMemoryCarveout
};
enum cudaFuncCache {
  cudaFuncCachePreferNone,
  cudaFuncCachePreferShared,
  cudaFuncCachePreferL1,
  cudaFuncCachePreferEqual
};
enum : unsigned {
  cudaDeviceScheduleAuto,
  cudaDeviceScheduleSpin,
  cudaDeviceScheduleYield,
  cudaDeviceScheduleBlockingSync = 4,
  cudaDeviceBlockingSync = 4,
  cudaDeviceMapHost = 8
};

GPRINT_DETAIL_DONE(cudaDeviceSynchronize)
GPRINT_DETAIL_DONE(cudaProfilerStart)
GPRINT_DETAIL_DONE(cudaProfilerStop)
GPRINT_DETAIL_DONE(cudaSetDeviceFlags, unsigned)
GPRINT_DETAIL_DONE(cudaDeviceSetLimit, cudaLimit, size_t)
GPRINT_DETAIL_DONE(cudaDeviceSetCacheConfig, cudaFuncCache)
template <class Kernel>
GPRINT_DETAIL_DONE(cudaFuncSetAttribute, Kernel, cudaFuncAttribute, int)
template <class Kernel>
GPRINT_DETAIL_DONE(cudaFuncSetCacheConfig, Kernel, cudaFuncCache)

inline cudaError_t cudaDeviceReset() {
  return gprint_detail_crash = gprint_detail_last_error = cudaSuccess;
}

inline cudaError_t cudaSetDevice(int device) {
  return gprint::detail::emulator::outcome(device == 0 ? cudaSuccess : cudaErrorInvalidDevice);
}

inline cudaError_t cudaGetDevice(int* device) {
  return gprint::detail::emulator::answer(device, 0);
}

inline cudaError_t cudaGetDeviceCount(int* count) {
  return gprint::detail::emulator::answer(count, 1);
}

inline cudaError_t cudaRuntimeGetVersion(int* version) {
  return gprint::detail::emulator::answer(version, CUDART_VERSION);
}

inline cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }

inline cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return gprint::detail::emulator::answer(least, 0), gprint::detail::emulator::answer(greatest, 0);
}

inline cudaError_t cudaMemGetInfo(size_t* unused, size_t* total) {
  gprint::detail::emulator::answer(unused, cudaDeviceProp().totalGlobalMem);
  return gprint::detail::emulator::answer(total, cudaDeviceProp().totalGlobalMem);
}

inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  if (device != 0) return cudaSetDevice(device);
  return gprint::detail::emulator::answer(properties, cudaDeviceProp());
}

#define GPRINT_DETAIL_VALUE(Type, member, attribute, number, value) wanted == (number) ? (value):
inline cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr wanted, int device) {
  if (device != 0) return cudaSetDevice(device);
  const cudaDeviceProp all;
  const int axis = (wanted - cudaDevAttrMaxBlockDimX) % 3;
  return gprint::detail::emulator::answer(
      value, GPRINT_DETAIL_PROPERTIES(GPRINT_DETAIL_VALUE) wanted < cudaDevAttrMaxGridDimX
                 ? all.maxThreadsDim[axis]
                 : all.maxGridSize[axis]);
}
#undef GPRINT_DETAIL_VALUE
#undef GPRINT_DETAIL_PROPERTIES

template <class Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Kernel /*kernel*/,
                                                          int threads, size_t /*shared_bytes*/) {
  if (threads < 1) return gprint::detail::emulator::valid_if(false);
  const int warps = (threads + 31) / 32;
  return gprint::detail::emulator::answer(blocks, warps == 1 ? 32 : 64 / warps);
}

template <class Kernel>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int* blocks, int* threads, Kernel kernel,
                                               size_t shared_bytes = 0, int most_threads = 0) {
  *threads = most_threads > 0 && most_threads < 1024 ? most_threads : 1024;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, *threads, shared_bytes);
  return gprint::detail::emulator::answer(blocks, *blocks * cudaDeviceProp().multiProcessorCount);
}
