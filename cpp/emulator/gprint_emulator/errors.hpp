// The runtime API's errors, with CUDA's numbers.
#pragma once

#define GPRINT_DETAIL_ERRORS(EACH)                                                       \
  EACH(cudaSuccess, 0, "no error")                                                       \
  EACH(cudaErrorInvalidValue, 1, "invalid argument")                                     \
  EACH(cudaErrorMemoryAllocation, 2, "out of memory")                                    \
  EACH(cudaErrorInvalidConfiguration, 9, "invalid configuration argument")               \
  EACH(cudaErrorInsufficientDriver, 35, "the driver is too old")                         \
  EACH(cudaErrorNoDevice, 100, "there is no device")                                     \
  EACH(cudaErrorInvalidDevice, 101, "invalid device ordinal")                            \
  EACH(cudaErrorInvalidResourceHandle, 400, "invalid resource handle")                   \
  EACH(cudaErrorNotReady, 600, "device not ready")                                       \
  EACH(cudaErrorIllegalAddress, 700, "an illegal memory access was encountered")         \
  EACH(cudaErrorLaunchTimeout, 702, "the launch timed out")                              \
  EACH(cudaErrorAssert, 710, "device-side assert triggered")                             \
  EACH(cudaErrorLaunchFailure, 719, "unspecified launch failure")                        \
  EACH(cudaErrorCooperativeLaunchTooLarge, 720, "too many blocks in cooperative launch") \
  EACH(cudaErrorNotSupported, 801, "operation not supported")                            \
  EACH(cudaErrorUnknown, 999, "unknown error")

#define GPRINT_DETAIL_ENUMERATOR(name, number, text) name = (number),
enum cudaError { GPRINT_DETAIL_ERRORS(GPRINT_DETAIL_ENUMERATOR) };
#undef GPRINT_DETAIL_ENUMERATOR
using cudaError_t = cudaError;

#define GPRINT_DETAIL_NAME(name, number, text) error == (name) ? #name:
#define GPRINT_DETAIL_TEXT(name, number, text) error == (name) ? (text):
inline const char* cudaGetErrorName(cudaError_t error) {
  return GPRINT_DETAIL_ERRORS(GPRINT_DETAIL_NAME) "unrecognized error code";
}
inline const char* cudaGetErrorString(cudaError_t error) {
  return GPRINT_DETAIL_ERRORS(GPRINT_DETAIL_TEXT) "unrecognized error code";
}
#undef GPRINT_DETAIL_TEXT
#undef GPRINT_DETAIL_NAME
#undef GPRINT_DETAIL_ERRORS

// They are weak for the reason that `threadIdx` is.
// NOLINTBEGIN(misc-definitions-in-headers)
/// The error of a launch that crashed. As on a GPU, later calls give it too.
__attribute__((weak, visibility("default"))) cudaError_t gprint_detail_crash = cudaSuccess;
__attribute__((weak, visibility("default"),
               section(".tdata"))) __thread cudaError_t gprint_detail_last_error = cudaSuccess;
// NOLINTEND(misc-definitions-in-headers)

namespace gprint::detail::emulator {

/// What a call of the runtime returns: a crash, or else its own error. It is kept as the last one.
inline cudaError_t outcome(cudaError_t own = cudaSuccess) {
  const cudaError_t error = gprint_detail_crash != cudaSuccess ? gprint_detail_crash : own;
  if (error != cudaSuccess) gprint_detail_last_error = error;
  return error;
}

inline cudaError_t valid_if(bool is_valid) {
  return outcome(is_valid ? cudaSuccess : cudaErrorInvalidValue);
}

/// Gives a call's result.
template <class Ty, class Value>
cudaError_t answer(Ty* to, const Value& value) {
  if (to != nullptr) *to = value;
  return valid_if(to != nullptr);
}

}  // namespace gprint::detail::emulator

inline cudaError_t cudaPeekAtLastError() { return gprint_detail_last_error; }

inline cudaError_t cudaGetLastError() {
  const cudaError_t last = gprint_detail_last_error;
  gprint_detail_last_error = cudaSuccess;
  return last;
}
