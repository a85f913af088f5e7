// The peer's kernel, with `GPRINTF`.
#include <cstdio>
#include <gprint/gprint.cuh>

#define printf GPRINTF
#include "../peers/many_calls.cu"
