// Stands in for CUDA's header of this name. The emulator has it all in one.
#pragma once

#include "cuda_runtime.h"
