// Calls of CUDA's runtime in a file that doesn't include gprint.
void launch_elsewhere(const void* kernel, int value) {
  void* values[] = {&value};
  cudaLaunchKernel(kernel, 1, 1, values, 0, nullptr);
}

void wait_elsewhere() { cudaDeviceSynchronize(); }
