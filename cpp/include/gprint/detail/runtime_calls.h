/* Wrappers of the launches and waits of CUDA's runtime, so that kernels are attached before they
 * run, their lines are out when a wait returns, and a logger's sync knows of a refused launch.
 *
 * The runtime is usually linked statically, so its functions can't be replaced. In a file that
 * includes gprint.cuh, renames.cuh sends the calls to these. For other files, the linker's --wrap
 * does, and finds them in libgprint_calls.a, which is this file compiled alone. */
#ifndef GPRINT_DETAIL_RUNTIME_CALLS_H
#define GPRINT_DETAIL_RUNTIME_CALLS_H

#include "hooks.h"

/* NOLINTBEGIN(bugprone-*, misc-definitions-in-headers, modernize-*): weak symbols, in C. */

/* Each name is given in two parts, `start` and `name`, which CUDA's own macros leave alone. */
#ifdef __CUDACC__
#include "flush_cout.hpp"
#define GPRINT_DETAIL_FLUSH_COUT() gprint::detail::flush_cout()
/* Under --wrap the plain name is the wrapper's own, and without it there is no __real_ one. */
#define GPRINT_DETAIL_DECLARE(start, name, parameters)                    \
  int gprint_detail_plain_##start##name parameters __asm__(#start #name); \
  __attribute__((weak)) int __real_##start##name parameters;
#define GPRINT_DETAIL_REAL(start, name) \
  (__real_##start##name != nullptr ? __real_##start##name : gprint_detail_plain_##start##name)
#else
#define GPRINT_DETAIL_FLUSH_COUT()
#define GPRINT_DETAIL_DECLARE(start, name, parameters) int __real_##start##name parameters;
#define GPRINT_DETAIL_REAL(start, name) __real_##start##name
#endif

/* Each library has its own wrappers, as it may have its own runtime. */
#define GPRINT_DETAIL_DEFINE(start, name, parameters)                                    \
  __attribute__((weak, used, visibility("hidden"))) int __wrap_##start##name parameters; \
  int __wrap_##start##name parameters

/* `waited` is the address of the stream whose context it waits for, or null if that may be any. */
#define GPRINT_DETAIL_WAIT(start, name, waited, parameters, arguments) \
  GPRINT_DETAIL_DECLARE(start, name, parameters)                       \
  GPRINT_DETAIL_DEFINE(start, name, parameters) {                      \
    GPRINT_DETAIL_FLUSH_COUT();                                        \
    gprint_detail_wait* wait = gprint_detail_before_wait(waited);      \
    const int error = GPRINT_DETAIL_REAL(start, name) arguments;       \
    gprint_detail_after_wait(wait, error);                             \
    return error;                                                      \
  }

#define GPRINT_DETAIL_PREPARE(start, name, parameters, arguments) \
  GPRINT_DETAIL_DECLARE(start, name, parameters)                  \
  GPRINT_DETAIL_DEFINE(start, name, parameters) {                 \
    GPRINT_DETAIL_FLUSH_COUT();                                   \
    gprint_detail_before_launch();                                \
    return GPRINT_DETAIL_REAL(start, name) arguments;             \
  }

/* `before` is a statement, and `kernel` may be null. */
#define GPRINT_DETAIL_LAUNCH(start, name, before, kernel, parameters, arguments) \
  GPRINT_DETAIL_DECLARE(start, name, parameters)                                 \
  GPRINT_DETAIL_DEFINE(start, name, parameters) {                                \
    GPRINT_DETAIL_FLUSH_COUT();                                                  \
    before;                                                                      \
    const int error = GPRINT_DETAIL_REAL(start, name) arguments;                 \
    if (error != 0) gprint_detail_refused(error, kernel);                        \
    return error;                                                                \
  }

/* Defines a function under its plain name and the one that --default-stream=per-thread gives it. */
#define GPRINT_DETAIL_TWICE(define, name, suffix, ...) \
  define(cuda, name, __VA_ARGS__) define(cuda, name##suffix, __VA_ARGS__)

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  unsigned x, y, z;
} gprint_detail_dim3;

/* cudaFuncAttributes, with room for the members that follow. */
typedef struct {
  size_t bytes[3];
  int most_threads, registers;
  size_t others[64];
} gprint_detail_attributes;

int gprint_detail_get_attributes(void* to, const void* kernel) __asm__("cudaFuncGetAttributes");
const char* gprint_detail_error_string(int error) __asm__("cudaGetErrorString");

static void gprint_detail_refused(int error, const void* kernel) {
  const int out_of_resources = 701;
  gprint_detail_attributes attributes = {{0}, 0, 0, {0}};
  if (error == out_of_resources && kernel != NULL) {
    gprint_detail_get_attributes(&attributes, kernel);
  }
  gprint_detail_set_refusal(gprint_detail_error_string(error), attributes.registers,
                            attributes.most_threads);
}

static struct CUstream_st* const gprint_detail_default_stream = NULL;
#define GPRINT_DETAIL_HERE (&gprint_detail_default_stream)

GPRINT_DETAIL_WAIT(cuda, DeviceSynchronize, GPRINT_DETAIL_HERE, (void), ())
GPRINT_DETAIL_WAIT(cuda, DeviceReset, GPRINT_DETAIL_HERE, (void), ())
GPRINT_DETAIL_TWICE(GPRINT_DETAIL_WAIT, StreamSynchronize, _ptsz, &stream,
                    (struct CUstream_st * stream), (stream))
GPRINT_DETAIL_WAIT(cuda, EventSynchronize, NULL, (void* event), (event))
GPRINT_DETAIL_TWICE(GPRINT_DETAIL_WAIT, Memcpy, _ptds, GPRINT_DETAIL_HERE,
                    (void* to, void* from, size_t bytes, int kind), (to, from, bytes, kind))
GPRINT_DETAIL_WAIT(cuda, MemcpyPeer, NULL,
                   (void* to, int to_gpu, void* from, int from_gpu, size_t bytes),
                   (to, to_gpu, from, from_gpu, bytes))
GPRINT_DETAIL_TWICE(GPRINT_DETAIL_WAIT, MemcpyToSymbol, _ptds, GPRINT_DETAIL_HERE,
                    (void* to, void* from, size_t bytes, size_t offset, int kind),
                    (to, from, bytes, offset, kind))
GPRINT_DETAIL_TWICE(GPRINT_DETAIL_WAIT, MemcpyFromSymbol, _ptds, GPRINT_DETAIL_HERE,
                    (void* to, void* from, size_t bytes, size_t offset, int kind),
                    (to, from, bytes, offset, kind))
GPRINT_DETAIL_TWICE(GPRINT_DETAIL_WAIT, Memcpy2D, _ptds, GPRINT_DETAIL_HERE,
                    (void* to, size_t to_pitch, void* from, size_t pitch, size_t width,
                     size_t height, int kind),
                    (to, to_pitch, from, pitch, width, height, kind))
GPRINT_DETAIL_TWICE(GPRINT_DETAIL_WAIT, Memcpy2DToArray, _ptds, GPRINT_DETAIL_HERE,
                    (void* to, size_t x, size_t y, void* from, size_t pitch, size_t width,
                     size_t height, int kind),
                    (to, x, y, from, pitch, width, height, kind))
GPRINT_DETAIL_TWICE(GPRINT_DETAIL_WAIT, Memcpy2DFromArray, _ptds, GPRINT_DETAIL_HERE,
                    (void* to, size_t pitch, void* from, size_t x, size_t y, size_t width,
                     size_t height, int kind),
                    (to, pitch, from, x, y, width, height, kind))
GPRINT_DETAIL_TWICE(GPRINT_DETAIL_WAIT, Memcpy3D, _ptds, GPRINT_DETAIL_HERE, (void* copy), (copy))

#define GPRINT_DETAIL_LAUNCH_KERNEL(start, name, before)                                 \
  GPRINT_DETAIL_LAUNCH(start, name, before, kernel,                                      \
                       (void* kernel, gprint_detail_dim3 grid, gprint_detail_dim3 block, \
                        void** values, size_t shared, void* stream),                     \
                       (kernel, grid, block, values, shared, stream))

GPRINT_DETAIL_TWICE(GPRINT_DETAIL_LAUNCH_KERNEL, LaunchKernel, _ptsz, gprint_detail_before_launch())
GPRINT_DETAIL_TWICE(GPRINT_DETAIL_LAUNCH_KERNEL, LaunchCooperativeKernel, _ptsz,
                    gprint_detail_before_launch())
GPRINT_DETAIL_TWICE(GPRINT_DETAIL_LAUNCH, LaunchKernelExC, _ptsz, gprint_detail_before_launch(),
                    kernel, (void* config, void* kernel, void** values), (config, kernel, values))
GPRINT_DETAIL_TWICE(GPRINT_DETAIL_LAUNCH, GraphLaunch, _ptsz,
                    gprint_detail_before_launch_anywhere(), NULL, (void* graph, void* stream),
                    (graph, stream))
/* nvcc gives each kernel a host function that fetches the <<< >>> arguments with this, and
 * launches. */
GPRINT_DETAIL_PREPARE(__cuda, PopCallConfiguration,
                      (void* grid, void* block, void* shared, void* stream),
                      (grid, block, shared, stream))
#ifdef __CUDA__
/* clang calls that by its own name, whatever renames.cuh says, but not the one that stores them. */
GPRINT_DETAIL_PREPARE(__cuda, PushCallConfiguration,
                      (gprint_detail_dim3 grid, gprint_detail_dim3 block, size_t shared,
                       void* stream),
                      (grid, block, shared, stream))
#endif
/* It launches with one of these. An older runtime lacks them, so the reference to each is weak. */
#define GPRINT_DETAIL_LAUNCH_IF_THERE(name) \
  __attribute__((weak)) GPRINT_DETAIL_LAUNCH_KERNEL(__cuda, name, (void)0)
GPRINT_DETAIL_LAUNCH_IF_THERE(LaunchKernel)
GPRINT_DETAIL_LAUNCH_IF_THERE(LaunchKernel_ptsz)
/* Its result is for a launch through the driver. */
GPRINT_DETAIL_PREPARE(cuda, GetFuncBySymbol, (void* function, void* kernel), (function, kernel))

/* A program that fetches the error has dealt with the launch. */
GPRINT_DETAIL_DECLARE(cuda, GetLastError, (void))
GPRINT_DETAIL_DEFINE(cuda, GetLastError, (void)) {
  gprint_detail_set_refusal(NULL, 0, 0);
  return GPRINT_DETAIL_REAL(cuda, GetLastError)();
}

#ifdef __cplusplus
}
#endif

/* NOLINTEND(bugprone-*, misc-definitions-in-headers, modernize-*) */

#endif
