// Stands in for CUDA's header when a host compiler builds kernels for gprint's emulator.
#pragma once

#include "cuda_runtime.h"
#include "gprint_emulator/narrow_float.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier): CUDA has chosen these names.
GPRINT_DETAIL_NARROW_FLOAT(__half, __half2, half, 10)

using half = __half;
using half2 = __half2;
