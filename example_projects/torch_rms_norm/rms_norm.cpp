// RMS normalisation over the last axis: y = x / sqrt(mean(x * x) + eps).

#include <ATen/Dispatch.h>
#include <ATen/Parallel.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty_like.h>
#include <torch/library.h>

#include <cmath>

namespace {

constexpr int64_t kRowsPerTask = 64;

template <typename T>
T inverse_rms(const T* x, int64_t width, double eps) {
  T squares = 0;
  for (int64_t i = 0; i < width; ++i) squares += x[i] * x[i];
  return 1 / std::sqrt(squares / width + static_cast<T>(eps));
}

// Calls `function` with the offset of each row, on torch's threads.
template <typename Function>
void for_each_row(const at::Tensor& x, const Function& function) {
  const int64_t width = x.size(-1);
  const int64_t rows = width ? x.numel() / width : 0;
  at::parallel_for(0, rows, kRowsPerTask, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) function(row * width);
  });
}

at::Tensor rms_norm(const at::Tensor& input, double eps) {
  const at::Tensor x = input.contiguous();
  at::Tensor y = at::empty_like(x);
  const int64_t width = x.size(-1);
  AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "rms_norm", [&] {
    for_each_row(x, [&](int64_t offset) {
      const scalar_t* in = x.const_data_ptr<scalar_t>() + offset;
      scalar_t* out = y.mutable_data_ptr<scalar_t>() + offset;
      const scalar_t scale = inverse_rms(in, width, eps);
      for (int64_t i = 0; i < width; ++i) out[i] = in[i] * scale;
    });
  });
  return y;
}

at::Tensor rms_norm_backward(const at::Tensor& grad, const at::Tensor& input, double eps) {
  TORCH_CHECK(grad.sizes() == input.sizes(), "grad and x must have the same shape");
  const at::Tensor x = input.contiguous();
  const at::Tensor dy = grad.contiguous();
  at::Tensor dx = at::empty_like(x);
  const int64_t width = x.size(-1);
  AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "rms_norm_backward", [&] {
    for_each_row(x, [&](int64_t offset) {
      const scalar_t* in = x.const_data_ptr<scalar_t>() + offset;
      const scalar_t* upstream = dy.const_data_ptr<scalar_t>() + offset;
      scalar_t* out = dx.mutable_data_ptr<scalar_t>() + offset;
      const scalar_t scale = inverse_rms(in, width, eps);
      scalar_t dot = 0;
      for (int64_t i = 0; i < width; ++i) dot += upstream[i] * in[i];
      const scalar_t pull = dot * scale * scale / width;
      for (int64_t i = 0; i < width; ++i) out[i] = scale * (upstream[i] - in[i] * pull);
    });
  });
  return dx;
}

}  // namespace

TORCH_LIBRARY(example, m) {
  m.def("rms_norm(Tensor x, float eps) -> Tensor");
  m.def("rms_norm_backward(Tensor grad, Tensor x, float eps) -> Tensor");
}

TORCH_LIBRARY_IMPL(example, CPU, m) {
  m.impl("rms_norm", &rms_norm);
  m.impl("rms_norm_backward", &rms_norm_backward);
}
