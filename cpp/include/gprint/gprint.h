/* gprint's logger, for C and for bindings to other languages. C++ has <gprint/gprint.hpp>.
 *
 * Any thread may call these functions. Strings are UTF-8, and end with a zero. */
#ifndef GPRINT_GPRINT_H
#define GPRINT_GPRINT_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What cudaStream_t, CUstream and CUmodule point to. No CUDA header is needed. */
struct CUstream_st;
struct CUmod_st;

/* Drains what kernels log, and delivers it. */
typedef struct gprint_logger gprint_logger;

/* What a call returns. Later releases may add errors. */
typedef enum gprint_status {
  GPRINT_OK = 0,
  GPRINT_ERROR_ARGUMENT = 1, /* An argument makes no sense. */
  GPRINT_ERROR_SETTING = 2,  /* A setting or a GPRINT_* variable makes no sense. */
  GPRINT_ERROR_CUDA = 3,     /* There is no driver or GPU, or a call to CUDA failed. */
  GPRINT_ERROR_CRASH = 4,    /* A kernel crashed, or broke a rule that the emulator checks. */
  GPRINT_ERROR_ASSERT = 5,   /* A kernel failed an assert. */
  GPRINT_ERROR_TIMEOUT = 6,  /* A kernel was still running when the time-out came. */
  GPRINT_ERROR_OUTPUT = 7,   /* Text, a dump or an array could not be written. */
  GPRINT_ERROR_OTHER = 8
} gprint_status;

/* The message of this thread's last error, with its cause and cure, or a crash's whole report. It
 * is valid until the thread's next error. */
const char* gprint_last_error(void);

/* Takes one line with its newline, which only a line that a sync found unfinished lacks. A zero
 * follows the `length` bytes. It must return: no exception, and no longjmp. */
typedef void (*gprint_line_callback)(void* user, const char* line, size_t length);

/* Makes a logger, to which the program's kernels log from now on. It needs no GPU.
 *
 * `settings` is null, or holds names and values in turn, and then a null: {"order", "thread",
 * NULL}. A name is that of a GPRINT_* variable, with or without the prefix. A variable that is set
 * overrides it, unless "environment" is "off".
 *
 * If `on_line` is not null, it takes all text in place of stdout and stderr. It is called with
 * `user` on one thread at a time, at the end of that thread's call on the logger. */
gprint_status gprint_open(const char* const* settings, gprint_line_callback on_line, void* user,
                          gprint_logger** logger);

/* Delivers what is left, ends the logger's threads, and frees it, even if there is an error. Null
 * is ignored. A logger that is open when the process ends is closed then. */
gprint_status gprint_close(gprint_logger* logger);

/* Waits for the current device, as cudaDeviceSynchronize does. On return, all that its kernels
 * logged has been delivered or reported lost, also if one of them crashed. If CUDA refused a launch
 * of this thread's, and cudaGetLastError has not fetched that error, this returns it once, and
 * leaves it there. */
gprint_status gprint_sync(gprint_logger* logger);

/* The same for one stream. Null is the legacy default stream; the other is cudaStreamPerThread. */
gprint_status gprint_sync_stream(gprint_logger* logger, struct CUstream_st* stream);

/* Delivers all that has been logged so far on any device, and waits for no kernel. */
gprint_status gprint_flush(gprint_logger* logger);

/* Changes "level", "focus", "sites" or "limit" for later launches. "" is the default. */
gprint_status gprint_set(gprint_logger* logger, const char* name, const char* value);

/* Names the launches that follow on the stream, until the device's next mark. */
gprint_status gprint_mark(gprint_logger* logger, struct CUstream_st* stream, const char* name);

/* Launches one kernel, and returns null. Or it launches none, and returns the cause, such as
 * cudaGetErrorString gives. */
typedef const char* (*gprint_launch_callback)(void* user);

/* Calls `launch` with `user`, and gives the name `kernel` to the launch that it makes on `stream`.
 * Prefixes, reports and dumps then show it as `kernel#7`, and the focus can pick it. A launch into
 * a graph gets no name. */
gprint_status gprint_launch(gprint_logger* logger, struct CUstream_st* stream, const char* kernel,
                            gprint_launch_callback launch, void* user);

/* Attaches the program's kernels on the current device. Only a launch that gprint doesn't see needs
 * it: see "Launches and waits" in the manual. */
gprint_status gprint_attach(gprint_logger* logger);

/* Attaches a CUmodule of the current context, such as one from NVRTC or from Rust. `image` is the
 * PTX or cubin that it was loaded from, or is null. With 0 for `bytes`, the image itself gives its
 * length. */
gprint_status gprint_attach_module(gprint_logger* logger, struct CUmod_st* module,
                                   const void* image, size_t bytes);

/* The type of an array's elements. */
typedef enum gprint_element {
  GPRINT_BOOL = 1,
  GPRINT_INT8 = 2,
  GPRINT_INT16 = 3,
  GPRINT_INT32 = 4,
  GPRINT_INT64 = 5,
  GPRINT_UINT8 = 6,
  GPRINT_UINT16 = 7,
  GPRINT_UINT32 = 8,
  GPRINT_UINT64 = 9,
  GPRINT_FLOAT16 = 10,
  GPRINT_BFLOAT16 = 11,
  GPRINT_FLOAT32 = 12,
  GPRINT_FLOAT64 = 13,
  GPRINT_COMPLEX64 = 14, /* Two floats. */
  GPRINT_COMPLEX128 = 15 /* Two doubles. */
} gprint_element;

/* Does a gprint_sync, and shows an array as MATLAB's disp does. `data` points to its first element,
 * in device, managed or host memory. `shape` has the length of each of the `rank` dimensions, and
 * `strides` the distance between neighbours there, in elements. `format` is as in MATLAB, such as
 * "long g", or null for the setting "disp". */
gprint_status gprint_disp(gprint_logger* logger, const void* data, gprint_element element,
                          size_t rank, const size_t* shape, const ptrdiff_t* strides,
                          const char* format);

/* The same, but it writes the array to `path`, which ends with .npy or .mat. */
gprint_status gprint_save(gprint_logger* logger, const char* path, const void* data,
                          gprint_element element, size_t rank, const size_t* shape,
                          const ptrdiff_t* strides);

#ifdef __cplusplus
}
#endif

#endif
