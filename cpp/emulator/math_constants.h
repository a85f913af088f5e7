// Stands in for CUDA's header of this name, with the constants that kernels commonly use.
#pragma once

#include <math.h>

#define CUDART_INF_F __builtin_inff()
#define CUDART_NAN_F __builtin_nanf("0x3FFFFF")
#define CUDART_MAX_NORMAL_F __FLT_MAX__
#define CUDART_PI_F static_cast<float>(M_PI)
#define CUDART_INF __builtin_inf()
#define CUDART_NAN (-__builtin_nan(""))
#define CUDART_PI M_PI
