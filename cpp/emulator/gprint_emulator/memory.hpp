// The runtime API's calls for memory. All of it is the host's, and libgprint keeps the list of what
// kernels may use.
#pragma once

#include <stdlib.h>
#include <string.h>

#include "bridge.hpp"
#include "streams.hpp"

enum cudaMemcpyKind {
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault
};
enum : unsigned {
  cudaHostAllocDefault,
  cudaHostAllocPortable,
  cudaHostAllocMapped,
  cudaHostAllocWriteCombined = 4
};
enum : unsigned { cudaHostRegisterDefault, cudaHostRegisterPortable, cudaHostRegisterMapped };
enum : unsigned { cudaMemAttachGlobal = 1, cudaMemAttachHost, cudaMemAttachSingle = 4 };
enum : int { cudaCpuDeviceId = -1 };

namespace gprint::detail::emulator {

/// `is_device` says that the host can't write it directly, so that it is known what is unwritten.
template <class Ty>
cudaError_t allocate(Ty** pointer, size_t bytes, bool is_device, SourceLine at) {
  void* memory =
      gprint_detail_allocate(bytes, is_device, gprint_detail_watch != nullptr, at.file, at.line);
  const cudaError_t answered = answer(pointer, static_cast<Ty*>(memory));
  return memory == nullptr ? outcome(cudaErrorMemoryAllocation) : answered;
}

/// The bits of a copy's kind say which sides are the device's. Only the checker holds it to them.
inline uint32_t device_sides(cudaMemcpyKind kind) {
  return gprint_detail_watch == nullptr ? 0 : static_cast<uint32_t>(kind) % 4;
}

}  // namespace gprint::detail::emulator

template <class Ty>
cudaError_t cudaMalloc(Ty** pointer, size_t bytes, GPRINT_DETAIL_CALLER) {
  return gprint::detail::emulator::allocate(pointer, bytes, true, at);
}

template <class Ty>
cudaError_t cudaMallocAsync(Ty** pointer, size_t bytes, cudaStream_t /*stream*/,
                            GPRINT_DETAIL_CALLER) {
  return cudaMalloc(pointer, bytes, at);
}

template <class Ty>
cudaError_t cudaMallocPitch(Ty** pointer, size_t* pitch, size_t row_bytes, size_t rows,
                            GPRINT_DETAIL_CALLER) {
  *pitch = (row_bytes + 511) / 512 * 512;
  return cudaMalloc(pointer, *pitch * rows, at);
}

#define GPRINT_DETAIL_ALLOCATION(name)                                                         \
  template <class Ty>                                                                          \
  cudaError_t name(Ty** pointer, size_t bytes, unsigned /*flags*/ = 0, GPRINT_DETAIL_CALLER) { \
    return gprint::detail::emulator::allocate(pointer, bytes, false, at);                      \
  }
GPRINT_DETAIL_ALLOCATION(cudaMallocManaged)
GPRINT_DETAIL_ALLOCATION(cudaMallocHost)
GPRINT_DETAIL_ALLOCATION(cudaHostAlloc)
#undef GPRINT_DETAIL_ALLOCATION

inline cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned /*flags*/,
                                    GPRINT_DETAIL_CALLER) {
  gprint_detail_lend(pointer, bytes, at.file, at.line);
  return gprint::detail::emulator::outcome();
}

inline cudaError_t cudaFree(void* pointer) {
  return gprint::detail::emulator::valid_if(pointer == nullptr || gprint_detail_free(pointer));
}

inline cudaError_t cudaFreeAsync(void* pointer, cudaStream_t /*on*/) { return cudaFree(pointer); }
inline cudaError_t cudaFreeHost(void* pointer) { return cudaFree(pointer); }
inline cudaError_t cudaHostUnregister(void* pointer) { return cudaFree(pointer); }

template <class Ty>
cudaError_t cudaHostGetDevicePointer(Ty** device, void* host, unsigned /*flags*/) {
  return gprint::detail::emulator::answer(device, static_cast<Ty*>(host));
}

GPRINT_DETAIL_DONE(cudaMemPrefetchAsync, const void*, size_t, int, cudaStream_t = nullptr)

inline cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                              GPRINT_DETAIL_CALLER) {
  const uint32_t sides = gprint::detail::emulator::device_sides(kind);
  const bool fits = gprint_detail_note_copy(to, from, bytes, sides, at.file, at.line);
  if (fits && bytes != 0) memmove(to, from, bytes);
  return gprint::detail::emulator::valid_if(fits);
}

inline cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                                   cudaStream_t /*stream*/ = nullptr, GPRINT_DETAIL_CALLER) {
  return cudaMemcpy(to, from, bytes, kind, at);
}

inline cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                                size_t row_bytes, size_t rows, cudaMemcpyKind kind,
                                GPRINT_DETAIL_CALLER) {
  cudaError_t error =
      gprint::detail::emulator::valid_if(row_bytes <= to_pitch && row_bytes <= from_pitch);
  for (size_t row = 0; row < rows && error == cudaSuccess; row++) {
    error = cudaMemcpy(static_cast<char*>(to) + row * to_pitch,
                       static_cast<const char*>(from) + row * from_pitch, row_bytes, kind, at);
  }
  return error;
}

inline cudaError_t cudaMemset(void* to, int byte, size_t bytes, GPRINT_DETAIL_CALLER) {
  const uint32_t sides = gprint::detail::emulator::device_sides(cudaMemcpyHostToDevice);
  const bool fits = gprint_detail_note_copy(to, nullptr, bytes, sides, at.file, at.line);
  if (fits && bytes != 0) memset(to, byte, bytes);
  return gprint::detail::emulator::valid_if(fits);
}

inline cudaError_t cudaMemsetAsync(void* to, int byte, size_t bytes,
                                   cudaStream_t /*stream*/ = nullptr, GPRINT_DETAIL_CALLER) {
  return cudaMemset(to, byte, bytes, at);
}

template <class Ty>
cudaError_t cudaGetSymbolAddress(void** address, Ty& symbol, GPRINT_DETAIL_CALLER) {
  *address = const_cast<void*>(static_cast<const volatile void*>(&symbol));
  return cudaHostRegister(*address, sizeof(Ty), 0, at);
}

template <class Ty>
cudaError_t cudaMemcpyToSymbol(Ty& symbol, const void* from, size_t bytes, size_t offset = 0,
                               cudaMemcpyKind /*kind*/ = cudaMemcpyHostToDevice,
                               cudaStream_t /*stream*/ = nullptr, GPRINT_DETAIL_CALLER) {
  if (offset > sizeof(Ty) || bytes > sizeof(Ty) - offset) {
    return gprint::detail::emulator::valid_if(false);
  }
  auto* start = const_cast<char*>(reinterpret_cast<const volatile char*>(&symbol));
  return cudaMemcpy(start + offset, from, bytes, cudaMemcpyDefault, at);
}

template <class Ty>
cudaError_t cudaMemcpyFromSymbol(void* to, const Ty& symbol, size_t bytes, size_t offset = 0,
                                 cudaMemcpyKind /*kind*/ = cudaMemcpyDeviceToHost,
                                 cudaStream_t /*stream*/ = nullptr, GPRINT_DETAIL_CALLER) {
  if (offset > sizeof(Ty) || bytes > sizeof(Ty) - offset) {
    return gprint::detail::emulator::valid_if(false);
  }
  const auto* start = const_cast<const char*>(reinterpret_cast<const volatile char*>(&symbol));
  return cudaMemcpy(to, start + offset, bytes, cudaMemcpyDefault, at);
}

#define cudaMemcpyToSymbolAsync cudaMemcpyToSymbol
#define cudaMemcpyFromSymbolAsync cudaMemcpyFromSymbol
