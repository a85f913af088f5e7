// A unit that doesn't include gprint. With -rdc, its kernel calls a function that logs.
#ifdef __CUDACC_RDC__
__device__ void called_across_units();
static __global__ void kernel() { called_across_units(); }
#else
static __global__ void kernel() {}
#endif

void launch_in_unit_without_gprint() { kernel<<<1, 1>>>(); }
