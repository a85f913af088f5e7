// What the emulator's checks cost. Build it with gprint-emucc, and again with --no-check.
#include <chrono>
#include <cstdio>

namespace {

constexpr int COUNT = 1 << 21, SIDE = 320, BODIES = 4096;

__global__ void add(const float* a, const float* b, float* sum) {
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < COUNT; i += gridDim.x * blockDim.x) {
    sum[i] = a[i] + b[i];
  }
}

__global__ void multiply(const float* a, const float* b, float* product) {
  const unsigned x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < SIDE; k++) sum += a[y * SIDE + k] * b[k * SIDE + x];
  product[y * SIDE + x] = sum;
}

__global__ void multiply_tiles(const float* a, const float* b, float* product) {
  __shared__ float of_a[32][32], of_b[32][32];
  const unsigned column = threadIdx.x, row = threadIdx.y;
  const unsigned x = blockIdx.x * 32 + column, y = blockIdx.y * 32 + row;
  float sum = 0;
  for (int start = 0; start < SIDE; start += 32) {
    of_a[row][column] = a[y * SIDE + start + column];
    of_b[row][column] = b[(start + row) * SIDE + x];
    __syncthreads();
    for (int k = 0; k < 32; k++) sum += of_a[row][k] * of_b[k][column];
    __syncthreads();
  }
  product[y * SIDE + x] = sum;
}

__global__ void attract(const float4* bodies, float* forces) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 own = bodies[i];
  float force = 0;
  for (int j = 0; j < BODIES; j++) {
    const float4 other = bodies[j];
    const float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z;
    const float nearness = rsqrtf(x * x + y * y + z * z + 1);
    force += other.w * nearness * nearness * nearness * x;
  }
  forces[i] = force;
}

__global__ void reduce(const float* values, float* sums) {
  __shared__ float parts[256];
  const unsigned t = threadIdx.x;
  parts[t] = values[blockIdx.x * 256 + t];
  for (unsigned half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (t < half) parts[t] += parts[t + half];
  }
  if (t == 0) sums[blockIdx.x] = parts[0];
}

__global__ void count(float* bins) {
  for (int k = 0; k < 8; k++) atomicAdd(&bins[(threadIdx.x * 7 + k) % 256], 1);
}

template <class Launch>
void measure(const char* name, Launch launch) {
  std::chrono::duration<double, std::milli> least(1e9);
  for (int round = 0; round < 5; round++) {
    const auto start = std::chrono::steady_clock::now();
    launch();
    cudaDeviceSynchronize();
    const auto taken = std::chrono::steady_clock::now() - start;
    if (taken < least) least = taken;
  }
  printf("%-16s%8.1f ms\n", name, least.count());
}

}  // namespace

int main() {
  float *a = nullptr, *b = nullptr, *c = nullptr;
  for (float** buffer : {&a, &b, &c}) {
    cudaMalloc(buffer, COUNT * sizeof(float));
    cudaMemset(*buffer, 0, COUNT * sizeof(float));
  }
  const dim3 tiles(SIDE / 32, SIDE / 32), tile(32, 32);
  measure("sum", [=] { add<<<COUNT / 256, 256>>>(a, b, c); });
  measure("strided sum", [=] { add<<<64, 256>>>(a, b, c); });
  measure("product", [=] { multiply<<<tiles, tile>>>(a, b, c); });
  measure("tiled product", [=] { multiply_tiles<<<tiles, tile>>>(a, b, c); });
  measure("n-body", [=] { attract<<<BODIES / 256, 256>>>(reinterpret_cast<float4*>(a), c); });
  measure("reduction", [=] { reduce<<<2048, 256>>>(a, c); });
  measure("histogram", [=] { count<<<1024, 256>>>(b); });
}
