// A softmax that forgets to subtract the largest score, for nan_hunt.ipynb.
#include <gprint/gprint.cuh>

constexpr int ROWS = 4, COLUMNS = 8;

__global__ void softmax() {
  __shared__ float weights[ROWS][COLUMNS];
  const unsigned row = threadIdx.x;
  float total = 0;
  for (unsigned column = 0; column < COLUMNS; ++column) {
    const unsigned score = blockIdx.x == 1 && row == 2 && column == 5 ? 100 : (row + column) % 3;
    weights[row][column] = expf(static_cast<float>(score));
    total += weights[row][column];
  }
  for (float& weight : weights[row]) weight /= total;
  __syncthreads();
  if (row == 0) GDISP(weights);
}

extern "C" void launch(int blocks) { softmax<<<blocks, ROWS>>>(); }
