#define EIGEN_USE_GPU

#include "tensorflow/core/framework/op_kernel.h"

#include "catalog.h"
#include "device_math.cuh"

namespace tensorflow {

constexpr int kThreads = 256;

__global__ void ActivateKernel(const float* x, float* y, int64_t size, bool mish, bool slope) {
  const int64_t i = int64_t{blockIdx.x} * kThreads + threadIdx.x;
  if (i < size) y[i] = mish ? Mish(x[i], slope) : Silu(x[i], slope);
}

class GpuActivateOp : public OpKernel {
 public:
  explicit GpuActivateOp(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("function", &name_));
    OP_REQUIRES_OK(context, context->GetAttr("slope", &slope_));
    OP_REQUIRES(context, FindActivation(name_), errors::InvalidArgument("unknown function ", name_));
  }

  void Compute(OpKernelContext* context) override {
    const Tensor& x = context->input(0);
    Tensor* y = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, x.shape(), &y));
    const int64_t size = x.NumElements();
    if (size == 0) return;
    const cudaStream_t stream = context->eigen_gpu_device().stream();
    ActivateKernel<<<(size + kThreads - 1) / kThreads, kThreads, 0, stream>>>(
        x.flat<float>().data(), y->flat<float>().data(), size, name_ == "mish", slope_);
  }

 private:
  std::string name_;
  bool slope_ = false;
};

REGISTER_KERNEL_BUILDER(Name("Activate").Device(DEVICE_GPU), GpuActivateOp);

}  // namespace tensorflow
