#include "device_math.cuh"

static __device__ float Sigmoid(float x) { return 1 / (1 + expf(-x)); }

__device__ float Silu(float x, bool slope) {
  const float s = Sigmoid(x);
  return slope ? s * (1 + x * (1 - s)) : x * s;
}

__device__ float Mish(float x, bool slope) {
  const float t = tanhf(fmaxf(x, 0) + log1pf(expf(-fabsf(x))));
  return slope ? t + x * (1 - t * t) * Sigmoid(x) : x * t;
}
