// The integer types and function qualifiers of the device headers. NVRTC has no <cstdint>.
#pragma once

#ifdef GPRINT_EMULATOR
#define GPRINT_DETAIL_INLINE inline
#define GPRINT_DETAIL_OUTLINE inline
#else
/// A device function that is compiled into its callers.
#define GPRINT_DETAIL_INLINE __device__ __forceinline__

// GPRINT_DETAIL_OUTLINE marks a device function that all the calls in a unit share.
#if !defined(__CUDACC_DEBUG__) && \
    (defined(__CUDA_ARCH_FEAT_SM90_ALL) || defined(__CUDA_ARCH_FAMILY_SPECIFIC__))
// Code for a target such as sm_90a may have `setmaxnreg`, beside which ptxas can't compile a call.
#define GPRINT_DETAIL_NO_CALLS
#define GPRINT_DETAIL_OUTLINE GPRINT_DETAIL_INLINE
#elif defined(__CUDA_ARCH__) && defined(__local_maxnreg__) && defined(__CUDACC_DEBUG__)
// Here and with -rdc, ptxas compiles each function alone, and spends registers freely unless it is
// told not to.
#define GPRINT_DETAIL_OUTLINE __device__ __noinline__ inline __local_maxnreg__(24)
#elif defined(__CUDA_ARCH__) && defined(__local_maxnreg__) && defined(__CUDACC_RDC__)
// Without `used`, nvcc may make a copy of the function that lacks the limit.
#define GPRINT_DETAIL_OUTLINE \
  __device__ __noinline__ inline __local_maxnreg__(24) __attribute__((used))
#else
#define GPRINT_DETAIL_OUTLINE __device__ __noinline__ inline
#endif
#endif

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700 && !defined(GPRINT_EMULATOR)
/// The code is for a GPU that lacks the writer's instructions.
#define GPRINT_DETAIL_OLD_GPU
#endif

namespace gprint::detail {

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;

}  // namespace gprint::detail
