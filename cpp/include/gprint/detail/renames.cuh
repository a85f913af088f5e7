// Sends this file's launches and waits to the wrappers of runtime_calls.h. Only their symbols
// change, so this also covers the templates of headers that were included before, such as Thrust's.
#pragma once

#include "runtime_calls.h"

#pragma redefine_extname __cudaPopCallConfiguration __wrap___cudaPopCallConfiguration
#pragma redefine_extname __cudaLaunchKernel __wrap___cudaLaunchKernel
#pragma redefine_extname __cudaLaunchKernel_ptsz __wrap___cudaLaunchKernel_ptsz
#pragma redefine_extname cudaGetLastError __wrap_cudaGetLastError
#ifdef __CUDA__
#pragma redefine_extname __cudaPushCallConfiguration __wrap___cudaPushCallConfiguration
#endif
#pragma redefine_extname cudaDeviceSynchronize __wrap_cudaDeviceSynchronize
#pragma redefine_extname cudaDeviceReset __wrap_cudaDeviceReset
#pragma redefine_extname cudaEventSynchronize __wrap_cudaEventSynchronize
#pragma redefine_extname cudaMemcpyPeer __wrap_cudaMemcpyPeer
#pragma redefine_extname cudaGetFuncBySymbol __wrap_cudaGetFuncBySymbol

#ifdef __CUDART_API_PER_THREAD_DEFAULT_STREAM
#define GPRINT_DETAIL_WRAPPED(name, suffix) __asm__("__wrap_" name suffix)
#pragma redefine_extname cudaStreamSynchronize_ptsz __wrap_cudaStreamSynchronize_ptsz
#pragma redefine_extname cudaMemcpy_ptds __wrap_cudaMemcpy_ptds
#pragma redefine_extname cudaMemcpy2D_ptds __wrap_cudaMemcpy2D_ptds
#pragma redefine_extname cudaMemcpy2DToArray_ptds __wrap_cudaMemcpy2DToArray_ptds
#pragma redefine_extname cudaMemcpy2DFromArray_ptds __wrap_cudaMemcpy2DFromArray_ptds
#pragma redefine_extname cudaMemcpy3D_ptds __wrap_cudaMemcpy3D_ptds
#pragma redefine_extname cudaLaunchKernelExC_ptsz __wrap_cudaLaunchKernelExC_ptsz
#else
#define GPRINT_DETAIL_WRAPPED(name, suffix) __asm__("__wrap_" name)
#pragma redefine_extname cudaStreamSynchronize __wrap_cudaStreamSynchronize
#pragma redefine_extname cudaMemcpy __wrap_cudaMemcpy
#pragma redefine_extname cudaMemcpy2D __wrap_cudaMemcpy2D
#pragma redefine_extname cudaMemcpy2DToArray __wrap_cudaMemcpy2DToArray
#pragma redefine_extname cudaMemcpy2DFromArray __wrap_cudaMemcpy2DFromArray
#pragma redefine_extname cudaMemcpy3D __wrap_cudaMemcpy3D
#pragma redefine_extname cudaLaunchKernelExC __wrap_cudaLaunchKernelExC
#endif

// Under nvcc the per-thread form of this one is an inline function, which calls the plain one.
#pragma push_macro("cudaGraphLaunch")
#undef cudaGraphLaunch
#pragma redefine_extname cudaGraphLaunch __wrap_cudaGraphLaunch
#pragma pop_macro("cudaGraphLaunch")

// nvcc refuses the pragma for a name that has overloads, and clang a label for one that has been
// used. So under clang these are left to the linker's --wrap.
#ifndef __clang__
extern "C" {
cudaError_t cudaMemcpyToSymbol(const void*, const void*, size_t, size_t, cudaMemcpyKind)
    GPRINT_DETAIL_WRAPPED("cudaMemcpyToSymbol", "_ptds");
cudaError_t cudaMemcpyFromSymbol(void*, const void*, size_t, size_t, cudaMemcpyKind)
    GPRINT_DETAIL_WRAPPED("cudaMemcpyFromSymbol", "_ptds");
cudaError_t cudaLaunchKernel(const void*, dim3, dim3, void**, size_t, cudaStream_t)
    GPRINT_DETAIL_WRAPPED("cudaLaunchKernel", "_ptsz");
cudaError_t cudaLaunchCooperativeKernel(const void*, dim3, dim3, void**, size_t, cudaStream_t)
    GPRINT_DETAIL_WRAPPED("cudaLaunchCooperativeKernel", "_ptsz");
}
#endif
