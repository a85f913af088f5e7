// The example, for a build in which its own file is CUDA.
// NOLINTNEXTLINE(bugprone-suspicious-include)
#include "main.cu"
