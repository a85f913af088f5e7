// The peer's kernels, with gprint's C++ macros.
#include <gprint/gprint.cuh>

#define PRINTF GPRINTF
#define PRINT_ROW(i, row) GPRINTLN("i={} x={::.6f}", i, gprint::span(row, 64))
#define REQUIRE GASSERT
#include "../peers/scale.cu"
