#include "tensorflow/core/framework/op_kernel.h"

#include <algorithm>

#include "catalog.h"

namespace tensorflow {

class ActivateOp : public OpKernel {
 public:
  explicit ActivateOp(OpKernelConstruction* context) : OpKernel(context) {
    std::string name;
    bool slope = false;
    OP_REQUIRES_OK(context, context->GetAttr("function", &name));
    OP_REQUIRES_OK(context, context->GetAttr("slope", &slope));
    const Activation* activation = FindActivation(name);
    OP_REQUIRES(context, activation, errors::InvalidArgument("unknown function ", name));
    function_ = slope ? activation->slope : activation->value;
  }

  void Compute(OpKernelContext* context) override {
    const Tensor& x = context->input(0);
    Tensor* y = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, x.shape(), &y));
    const float* begin = x.flat<float>().data();
    std::transform(begin, begin + x.NumElements(), y->flat<float>().data(), function_);
  }

 private:
  float (*function_)(float) = nullptr;
};

REGISTER_KERNEL_BUILDER(Name("Activate").Device(DEVICE_CPU), ActivateOp);

}  // namespace tensorflow
