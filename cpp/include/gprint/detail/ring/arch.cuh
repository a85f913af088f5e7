// All that differs between a GPU and the emulator. Both headers have the same functions.
//
// Addresses are byte addresses of aligned 64-bit words. "The group" is the lanes in a mask that
// `write_together` or `split` gave; each of them must make the same calls with it, in one order.
#pragma once

#include "base.cuh"
#include "constants.cuh"

#ifdef GPRINT_EMULATOR
#include "arch/emulated.cuh"
#else
#include "arch/ptx.cuh"
#endif
