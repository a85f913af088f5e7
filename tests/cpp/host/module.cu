// A library that makes and closes a logger of its own at each call, as a MEX function does.
#include "launch.cuh"

__global__ void in_module(int call) { GPRINTLN("module call {}", call); }

extern "C" void run_module(int call) {
  gprint::Logger logger;
  launch(logger, in_module, 1, call);
}
