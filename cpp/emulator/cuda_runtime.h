// Stands in for CUDA's header when a host compiler builds kernels for gprint's emulator.
#pragma once

#include "gprint_emulator/atomics.hpp"
#include "gprint_emulator/bits.hpp"
#include "gprint_emulator/block.hpp"
#include "gprint_emulator/math.hpp"
#include "gprint_emulator/qualifiers.hpp"
#include "gprint_emulator/runtime.hpp"
#include "gprint_emulator/vectors.hpp"
#include "gprint_emulator/warp.hpp"
