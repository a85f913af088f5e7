// Log calls that every unit and library compiles, so that the linkers may merge them.
#pragma once

#include <gprint/gprint.cuh>

template <class T>
__device__ __noinline__ void say(const char* where, T value) {
  GPRINTLN("{} {}", where, value);
}

void launch_in_second_unit(int value);
void launch_in_unit_without_gprint();
extern "C" void launch_in_linked(int value);
