// The CUDA kernels: one warp for each row.

#include <ATen/Dispatch.h>
#include <ATen/core/Tensor.h>
#include <ATen/cuda/CUDAContext.h>
#include <ATen/ops/empty_like.h>
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/library.h>

namespace {

constexpr int kWarp = 32;

template <typename T>
__device__ T row_mean_of_products(const T* a, const T* b, int64_t width) {
  T sum = 0;
  for (int64_t i = threadIdx.x; i < width; i += kWarp) sum += a[i] * b[i];
  for (int lanes = kWarp / 2; lanes > 0; lanes /= 2) sum += __shfl_xor_sync(~0u, sum, lanes);
  return sum / width;
}

// Computes the op, or its gradient if `dy` is given.
template <typename T>
__global__ void kernel(const T* x, const T* dy, T* out, int64_t width, T eps) {
  const int64_t offset = blockIdx.x * width;
  const T scale = rsqrt(row_mean_of_products(x + offset, x + offset, width) + eps);
  const T pull = dy ? row_mean_of_products(dy + offset, x + offset, width) * scale * scale : 0;
  for (int64_t i = offset + threadIdx.x; i < offset + width; i += kWarp) {
    out[i] = scale * (dy ? dy[i] - x[i] * pull : x[i]);
  }
}

at::Tensor launch(const at::Tensor& x, const at::Tensor& dy, double eps) {
  const c10::cuda::CUDAGuard guard(x.device());
  at::Tensor out = at::empty_like(x);
  if (x.numel() == 0) return out;
  const int64_t width = x.size(-1);
  AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "rms_norm", [&] {
    kernel<scalar_t><<<x.numel() / width, kWarp, 0, at::cuda::getCurrentCUDAStream()>>>(
        x.const_data_ptr<scalar_t>(), dy.defined() ? dy.const_data_ptr<scalar_t>() : nullptr,
        out.mutable_data_ptr<scalar_t>(), width, eps);
  });
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return out;
}

at::Tensor rms_norm(const at::Tensor& x, double eps) { return launch(x.contiguous(), {}, eps); }

at::Tensor rms_norm_backward(const at::Tensor& grad, const at::Tensor& x, double eps) {
  TORCH_CHECK(grad.sizes() == x.sizes() && grad.device() == x.device(),
              "grad and x must have the same shape and device");
  return launch(x.contiguous(), grad.contiguous(), eps);
}

}  // namespace

TORCH_LIBRARY_IMPL(example, CUDA, m) {
  m.impl("rms_norm", &rms_norm);
  m.impl("rms_norm_backward", &rms_norm_backward);
}
