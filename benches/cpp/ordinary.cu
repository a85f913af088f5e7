// The peer's kernels, with `GDEBUG`.
#include <gprint/gprint.cuh>

#define LOG(c_format, ...) GDEBUG(__VA_ARGS__)
#include "../peers/ordinary.cu"
