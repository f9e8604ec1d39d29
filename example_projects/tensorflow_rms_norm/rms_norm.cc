// RMS normalisation over the last axis: y = x / sqrt(mean(x * x) + eps).
// It builds unchanged from TensorFlow 1.14 on.

#include "tensorflow/core/framework/common_shape_fns.h"
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/op_kernel.h"

#include <cmath>

namespace tensorflow {
namespace {

float InverseRms(const float* x, int64_t width, float eps) {
  float squares = 0;
  for (int64_t i = 0; i < width; ++i) squares += x[i] * x[i];
  return 1 / std::sqrt(squares / width + eps);
}

class RmsNormBase : public OpKernel {
 public:
  explicit RmsNormBase(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("eps", &eps_));
  }

  void Compute(OpKernelContext* context) override {
    const Tensor& x = context->input(0);
    const Tensor& last = context->input(context->num_inputs() - 1);
    OP_REQUIRES(context, x.dims() > 0 && x.IsSameSize(last),
                errors::InvalidArgument("the inputs must have one shape, with at least one axis"));
    Tensor* result = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, x.shape(), &result));
    const int64_t width = x.dim_size(x.dims() - 1);
    if (x.NumElements() > 0) {
      Run(context, x.NumElements() / width, width, result->flat<float>().data());
    }
  }

 protected:
  virtual void Run(OpKernelContext* context, int64_t rows, int64_t width, float* out) = 0;

  float eps_;
};

class RmsNormOp : public RmsNormBase {
 public:
  using RmsNormBase::RmsNormBase;

  void Run(OpKernelContext* context, int64_t rows, int64_t width, float* y) override {
    const float* x = context->input(0).flat<float>().data();
    for (int64_t row = 0; row < rows; ++row, x += width, y += width) {
      const float scale = InverseRms(x, width, eps_);
      for (int64_t i = 0; i < width; ++i) y[i] = x[i] * scale;
    }
  }
};

class RmsNormGradOp : public RmsNormBase {
 public:
  using RmsNormBase::RmsNormBase;

  void Run(OpKernelContext* context, int64_t rows, int64_t width, float* dx) override {
    const float* x = context->input(0).flat<float>().data();
    const float* dy = context->input(1).flat<float>().data();
    for (int64_t row = 0; row < rows; ++row, x += width, dy += width, dx += width) {
      const float scale = InverseRms(x, width, eps_);
      float dot = 0;
      for (int64_t i = 0; i < width; ++i) dot += dy[i] * x[i];
      const float pull = dot * scale * scale / width;
      for (int64_t i = 0; i < width; ++i) dx[i] = scale * (dy[i] - x[i] * pull);
    }
  }
};

}  // namespace

REGISTER_OP("RmsNorm")
    .Input("x: float")
    .Attr("eps: float = 1e-5")
    .Output("y: float")
    .SetShapeFn(shape_inference::UnchangedShape);

REGISTER_OP("RmsNormGrad")
    .Input("x: float")
    .Input("grad: float")
    .Attr("eps: float")
    .Output("x_grad: float")
    .SetShapeFn(shape_inference::UnchangedShape);

REGISTER_KERNEL_BUILDER(Name("RmsNorm").Device(DEVICE_CPU), RmsNormOp);
REGISTER_KERNEL_BUILDER(Name("RmsNormGrad").Device(DEVICE_CPU), RmsNormGradOp);

}  // namespace tensorflow
