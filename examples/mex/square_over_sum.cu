// y = square_over_sum(x) is a MEX function that computes y(i,j) = x(i,j)^2 / (i+j) in a kernel. It
// shows a tile of y from the GPU's memory in the command window, and saves all of y as y.mat.
#include <cstdio>
#include <gprint/gprint.cuh>
#include <memory>
#include <stdexcept>

#include "mex.h"

/// The matrices are m×n and stored by columns. i and j count from 1, as in MATLAB.
__global__ void square_over_sum(const double* x, double* y, size_t m, size_t n) {
  const size_t i = blockIdx.x * blockDim.x + threadIdx.x + 1;
  const size_t j = blockIdx.y * blockDim.y + threadIdx.y + 1;
  if (i > m || j > n) return;
  const size_t at = (i - 1) + (j - 1) * m;
  GASSERT(!isnan(x[at]), "x({},{}) is NaN", i, j);
  y[at] = x[at] * x[at] / static_cast<double>(i + j);
  if (i == m && j == n) GPRINTF("y(%zu,%zu) = %.4f\n", i, j, y[at]);
}

namespace {

void check(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

using DeviceMatrix = std::unique_ptr<double, cudaError_t (*)(void*)>;

DeviceMatrix allocate(size_t bytes) {
  double* elements = nullptr;
  check(cudaMalloc(&elements, bytes));
  return {elements, cudaFree};
}

/// Only MATLAB's own thread may call mexPrintf. gprint calls this on the thread that syncs.
void print(std::string_view line) { mexPrintf("%.*s", static_cast<int>(line.size()), line.data()); }

/// The logger ends with the call, so nothing of it is left to outlive `clear mex`.
void compute(const double* x, double* y, size_t m, size_t n) {
  gprint::Logger logger(gprint::Options().on_line(print));
  const size_t bytes = m * n * sizeof(double);
  const DeviceMatrix device_x = allocate(bytes), device_y = allocate(bytes);
  check(cudaMemcpy(device_x.get(), x, bytes, cudaMemcpyHostToDevice));

  const dim3 block(16, 16), grid((m + 15) / 16, (n + 15) / 16);
  GPRINT_LAUNCH(logger, square_over_sum, grid, block)(device_x.get(), device_y.get(), m, n);

  const auto matrix = gprint::col_major(device_y.get(), m, n);
  logger.disp(matrix.tile({0, 0}, {4, 6}));
  logger.save("y.mat", matrix);
  check(cudaMemcpy(y, device_y.get(), bytes, cudaMemcpyDeviceToHost));
}

}  // namespace

void mexFunction(int /*nlhs*/, mxArray* plhs[], int nrhs, const mxArray* prhs[]) {
  const mxArray* x = nrhs == 1 ? prhs[0] : nullptr;
  if (x == nullptr || !mxIsDouble(x) || mxIsComplex(x) || mxIsSparse(x) || mxIsEmpty(x) ||
      mxGetNumberOfDimensions(x) != 2) {
    mexErrMsgIdAndTxt("gprint:usage", "give one full matrix of real doubles that is not empty");
  }
  plhs[0] = mxCreateDoubleMatrix(mxGetM(x), mxGetN(x), mxREAL);
  // mexErrMsgIdAndTxt may skip destructors, so it comes after everything that has one.
  char report[2048];
  try {
    return compute(static_cast<const double*>(mxGetData(x)),
                   static_cast<double*>(mxGetData(plhs[0])), mxGetM(x), mxGetN(x));
  } catch (const std::exception& error) {
    std::snprintf(report, sizeof report, "%s", error.what());
  }
  mexErrMsgIdAndTxt("gprint:kernel", "%s", report);
}
