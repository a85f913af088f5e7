// The peer's kernels, with gprint's C++ macros.
#include <gprint/gprint.cuh>

#define DEBUG_SUM(k, sum) GDEBUG("k={} sum={:.1f}", k, sum)
#define WARN_PULL(j, i, f) GWARN("{} pulls {} by {}", j, i, f)
#define REQUIRE GASSERT
#include "../peers/loops.cu"
