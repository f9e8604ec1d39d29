// RMS normalisation over the last axis: y = x / sqrt(mean(x * x) + eps).

#include <cmath>
#include <vector>

#include "paddle/extension.h"

paddle::Tensor RunOnGpu(const paddle::Tensor& x, const paddle::Tensor* dy, float eps);

namespace {

template <typename T>
T InverseRms(const T* x, int64_t width, float eps) {
  T squares = 0;
  for (int64_t i = 0; i < width; ++i) squares += x[i] * x[i];
  return 1 / std::sqrt(squares / width + eps);
}

int64_t Width(const paddle::Tensor& x) {
  PD_CHECK(x.is_cpu() && !x.shape().empty(), "x must be on the CPU and have at least one axis");
  return x.shape().back();
}

std::vector<paddle::Tensor> Forward(const paddle::Tensor& x, float eps) {
#ifdef FRAMEWORK_OP_WITH_CUDA
  if (x.is_gpu()) return {RunOnGpu(x, nullptr, eps)};
#endif
  const int64_t width = Width(x);
  paddle::Tensor y = paddle::empty_like(x);
  PD_DISPATCH_FLOATING_TYPES(x.type(), "row_rms_norm", ([&] {
    for (int64_t offset = 0; offset < x.numel(); offset += width) {
      const data_t* in = x.data<data_t>() + offset;
      data_t* out = y.data<data_t>() + offset;
      const data_t scale = InverseRms(in, width, eps);
      for (int64_t i = 0; i < width; ++i) out[i] = in[i] * scale;
    }
  }));
  return {y};
}

std::vector<paddle::Tensor> Backward(const paddle::Tensor& x, const paddle::Tensor& dy, float eps) {
#ifdef FRAMEWORK_OP_WITH_CUDA
  if (x.is_gpu()) return {RunOnGpu(x, &dy, eps)};
#endif
  const int64_t width = Width(x);
  paddle::Tensor dx = paddle::empty_like(x);
  PD_DISPATCH_FLOATING_TYPES(x.type(), "row_rms_norm_grad", ([&] {
    for (int64_t offset = 0; offset < x.numel(); offset += width) {
      const data_t* in = x.data<data_t>() + offset;
      const data_t* upstream = dy.data<data_t>() + offset;
      data_t* out = dx.data<data_t>() + offset;
      const data_t scale = InverseRms(in, width, eps);
      data_t dot = 0;
      for (int64_t i = 0; i < width; ++i) dot += upstream[i] * in[i];
      const data_t pull = dot * scale * scale / width;
      for (int64_t i = 0; i < width; ++i) out[i] = scale * (upstream[i] - in[i] * pull);
    }
  }));
  return {dx};
}

}  // namespace

// Paddle has an op named rms_norm, and all ops share one namespace.
PD_BUILD_OP(row_rms_norm)
    .Inputs({"X"})
    .Outputs({"Y"})
    .Attrs({"eps: float"})
    .SetKernelFn(PD_KERNEL(Forward));

PD_BUILD_GRAD_OP(row_rms_norm)
    .Inputs({"X", paddle::Grad("Y")})
    .Outputs({paddle::Grad("X")})
    .Attrs({"eps: float"})
    .SetKernelFn(PD_KERNEL(Backward));
