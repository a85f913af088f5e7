// Another unit of the program.
#include "shared.cuh"

static __global__ void kernel(int value) { say("second", value); }

void launch_in_second_unit(int value) { kernel<<<1, 1>>>(value); }

__device__ void called_across_units() { GPRINTLN("across"); }
