// Stands in for CUDA's header when a host compiler builds kernels for gprint's emulator.
#pragma once

#define CUDART_VERSION 12000
// NVIDIA's helper_cuda.h looks for these two.
// NOLINTBEGIN(bugprone-reserved-identifier)
#define __CUDA_RUNTIME_H__
#define __DRIVER_TYPES_H__
// NOLINTEND(bugprone-reserved-identifier)

#include "gprint_emulator/atomics.hpp"
#include "gprint_emulator/bits.hpp"
#include "gprint_emulator/block.hpp"
#include "gprint_emulator/device.hpp"
#include "gprint_emulator/math.hpp"
#include "gprint_emulator/memory.hpp"
#include "gprint_emulator/qualifiers.hpp"
#include "gprint_emulator/vectors.hpp"
#include "gprint_emulator/warp.hpp"
