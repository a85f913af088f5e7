// Stands in for CUDA's header when a host compiler builds kernels for gprint's emulator.
#pragma once

#include "cuda_runtime.h"
#include "gprint_emulator/narrow_float.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier): CUDA has chosen these names.
GPRINT_DETAIL_NARROW_FLOAT(__nv_bfloat16, __nv_bfloat162, bfloat16, 7)

using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;
