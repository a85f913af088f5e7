// CUDA's qualifiers. All memory is the host's, so only `__shared__` has work to do.
#pragma once

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA has chosen these names.

// gprint-emucc finds these in the preprocessor's output, and then removes or replaces them.
#ifndef GPRINT_DETAIL_UNEDITED
#define __host__
#define __device__
#define __global__
// A block runs on one OS thread, and `thread_local` alone can follow `static`, `extern` or nothing.
// libgprint finds these variables in the symbol table by their alignment. That also leaves unused
// bytes after each, where it looks for writes.
#define __shared__ __attribute__((aligned(8192))) thread_local
#endif

#define __constant__
#define __managed__
#define __grid_constant__
#define __launch_bounds__(...)
#define __maxnreg__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
// Not forced, so that a debugger steps into the function as into any other.
#define __forceinline__ inline
// Empty, since the standard library writes `__attribute__((__noinline__))`.
#define __noinline__

// Unused bytes before this file's first variable, after its last, and after the program's last. The
// labels tell them from padding, which would mark the next variable as shared.
__asm__(
    ".ifndef gprint_margin_1\n"
    ".pushsection .tbss,\"awT\",%nobits\n"
    ".zero 2048\n gprint_margin_1:\n"
    ".subsection 1\n"
    ".zero 2048\n gprint_margin_2:\n"
    ".popsection\n"
    ".pushsection .tcommon,\"awT\",%nobits\n"
    ".zero 2048\n gprint_margin_3:\n"
    ".popsection\n"
    ".endif");

// If that alignment skips a whole page after the initialised thread-local variables, GNU ld leaves
// a hole there, and the program can't be loaded. This fills the page, once for the program. A
// program with pages of such variables needs `-z max-page-size`, which gprint::emulator passes.
__asm__(
    ".ifndef .Lgprint_page\n"
    ".pushsection .tdata.gprint_page,\"awTG\",%progbits,gprint_page,comdat\n"
    ".Lgprint_page: .zero 4097\n"
    ".popsection\n"
    ".endif");

// NOLINTEND(bugprone-reserved-identifier)
