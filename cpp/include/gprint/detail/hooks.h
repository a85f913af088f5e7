/* The functions of libgprint that only gprint's own headers call. */
#ifndef GPRINT_DETAIL_HOOKS_H
#define GPRINT_DETAIL_HOOKS_H

#include <stddef.h>
#include <stdint.h>

#include "../gprint.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Stores the device address of a unit's handle and returns null, or returns the name of an error.
 */
typedef const char* (*gprint_detail_find_handle)(void** address);

/* These register a call site or a translation unit, and return the ticket that takes it back. */
uint64_t gprint_detail_list_site(const void* descriptor, size_t bytes);
uint64_t gprint_detail_list_unit(const char* file, uint16_t ring_version,
                                 gprint_detail_find_handle find_handle, int is_debug_build);
void gprint_detail_unlist(uint64_t ticket);

/* Attaches the registered units where this thread is about to launch a kernel. */
void gprint_detail_before_launch(void);
/* The same on every GPU that is in use, for a graph. */
void gprint_detail_before_launch_anywhere(void);

/* Keeps the cause for which CUDA refused this thread's launch, until a sync returns it. Null
 * forgets it. `registers` and `most_threads` are the kernel's if it lacked resources, and otherwise
 * 0. */
void gprint_detail_set_refusal(const char* cause, int registers, int most_threads);
/* That cause with its cure, or null. It is valid until the next call of the function above. */
const char* gprint_detail_refusal(void);

/* These stand around a wait of the program's for a stream's context, or with null for any. The
 * second takes CUDA's error, delivers the kernels' lines, and prints the report of a crash. */
typedef struct gprint_detail_wait gprint_detail_wait;
gprint_detail_wait* gprint_detail_before_wait(struct CUstream_st* const* stream);
void gprint_detail_after_wait(gprint_detail_wait* wait, int error);

/* Prints a call that the host itself has made. */
void gprint_detail_print_host_call(const void* descriptor, size_t descriptor_bytes,
                                   const void* payload, size_t payload_bytes);

/* Does a gprint_sync, and copies device, managed or host memory. */
gprint_status gprint_detail_copy(gprint_logger* logger, void* to, const void* from, size_t bytes);

/* Whether this thread has made a logger, or is the first to ask. */
int gprint_detail_owns_cout(void);

#ifdef __cplusplus
}
#endif

#endif
