// Streams and events. Every call is done when it returns, so all work runs in the program's order.
#pragma once

#include <time.h>

#include "errors.hpp"

#define CUDART_CB

struct CUstream_st;
struct CUevent_st {
  /// When it was recorded, or less than zero.
  double milliseconds;
};
using cudaStream_t = CUstream_st*;
using cudaEvent_t = CUevent_st*;
using cudaHostFn_t = void (*)(void*);
using cudaStreamCallback_t = void (*)(cudaStream_t, cudaError_t, void*);

enum : unsigned { cudaStreamDefault, cudaStreamNonBlocking };
enum : unsigned { cudaEventDefault, cudaEventBlockingSync, cudaEventDisableTiming };
#define cudaStreamLegacy (reinterpret_cast<cudaStream_t>(1))
#define cudaStreamPerThread (reinterpret_cast<cudaStream_t>(2))

/// Defines a call that has nothing to do here but return an earlier crash.
#define GPRINT_DETAIL_DONE(name, ...) \
  inline cudaError_t name(__VA_ARGS__) { return gprint::detail::emulator::outcome(); }

GPRINT_DETAIL_DONE(cudaStreamSynchronize, cudaStream_t)
GPRINT_DETAIL_DONE(cudaStreamQuery, cudaStream_t)
GPRINT_DETAIL_DONE(cudaStreamWaitEvent, cudaStream_t, cudaEvent_t, unsigned = 0)
GPRINT_DETAIL_DONE(cudaEventSynchronize, cudaEvent_t)
GPRINT_DETAIL_DONE(cudaEventQuery, cudaEvent_t)

/// A stream is only an address that no other has.
inline cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned /*flags*/,
                                                int /*priority*/) {
  return gprint::detail::emulator::answer(stream, reinterpret_cast<cudaStream_t>(new char));
}

inline cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}

inline cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

inline cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  delete reinterpret_cast<char*>(stream);
  return gprint::detail::emulator::outcome();
}

inline cudaError_t cudaLaunchHostFunc(cudaStream_t /*stream*/, cudaHostFn_t function, void* data) {
  if (gprint_detail_crash == cudaSuccess) function(data);
  return gprint::detail::emulator::outcome();
}

inline cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback,
                                         void* data, unsigned /*flags*/) {
  callback(stream, gprint_detail_crash, data);
  return gprint::detail::emulator::outcome();
}

inline cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned /*flags*/ = 0) {
  return gprint::detail::emulator::answer(event, new CUevent_st{-1});
}

inline cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return cudaEventCreate(event, flags);
}

inline cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return gprint::detail::emulator::outcome();
}

inline cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t /*stream*/ = nullptr) {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const double milliseconds =
      static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
  return gprint::detail::emulator::answer(event, CUevent_st{milliseconds});
}

inline cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  namespace emulator = gprint::detail::emulator;
  if (start == nullptr || end == nullptr || start->milliseconds < 0 || end->milliseconds < 0) {
    return emulator::outcome(cudaErrorInvalidResourceHandle);
  }
  return emulator::answer(milliseconds,
                          static_cast<float>(end->milliseconds - start->milliseconds));
}
