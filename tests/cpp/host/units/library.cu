// A shared library with a CUDA runtime of its own. It is built twice, and LAUNCH names its
// function.
#include "shared.cuh"

#ifndef LAUNCH
#define LAUNCH launch_in_linked
#endif

static __global__ void kernel(int value) {
  say("library", value);
  GPRINTLN("only in the library");
}

extern "C" void LAUNCH(int value) { kernel<<<1, 1>>>(value); }
