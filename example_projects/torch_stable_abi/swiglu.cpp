// SwiGLU, y = silu(gate) * value, on torch's stable ABI: one build serves every later release.

#include <torch/csrc/stable/library.h>
#include <torch/csrc/stable/ops.h>
#include <torch/csrc/stable/tensor.h>

#include <cmath>
#include <tuple>

namespace {

using torch::stable::Tensor;

Tensor checked(const Tensor& tensor, const Tensor& like) {
  STD_TORCH_CHECK(tensor.scalar_type() == torch::headeronly::ScalarType::Float, "expected float32");
  STD_TORCH_CHECK(tensor.sizes().equals(like.sizes()), "the shapes must be equal");
  return torch::stable::contiguous(tensor);
}

float sigmoid(float x) { return 1 / (1 + std::exp(-x)); }

Tensor swiglu(const Tensor& gate_input, const Tensor& value_input) {
  const Tensor gate = checked(gate_input, gate_input), value = checked(value_input, gate);
  Tensor result = torch::stable::empty_like(gate);
  const float *g = gate.const_data_ptr<float>(), *v = value.const_data_ptr<float>();
  float* y = result.mutable_data_ptr<float>();
  for (int64_t i = 0, n = gate.numel(); i < n; ++i) y[i] = g[i] * sigmoid(g[i]) * v[i];
  return result;
}

std::tuple<Tensor, Tensor> swiglu_backward(const Tensor& grad_input, const Tensor& gate_input,
                                           const Tensor& value_input) {
  const Tensor gate = checked(gate_input, gate_input), value = checked(value_input, gate);
  const Tensor grad = checked(grad_input, gate);
  Tensor gate_grad = torch::stable::empty_like(gate), value_grad = torch::stable::empty_like(gate);
  const float *g = gate.const_data_ptr<float>(), *v = value.const_data_ptr<float>();
  const float* dy = grad.const_data_ptr<float>();
  float *dg = gate_grad.mutable_data_ptr<float>(), *dv = value_grad.mutable_data_ptr<float>();
  for (int64_t i = 0, n = gate.numel(); i < n; ++i) {
    const float s = sigmoid(g[i]);
    dg[i] = dy[i] * v[i] * s * (1 + g[i] * (1 - s));
    dv[i] = dy[i] * g[i] * s;
  }
  return {gate_grad, value_grad};
}

}  // namespace

STABLE_TORCH_LIBRARY(stable_example, m) {
  m.def("swiglu(Tensor gate, Tensor value) -> Tensor");
  m.def("swiglu_backward(Tensor grad, Tensor gate, Tensor value) -> (Tensor, Tensor)");
}

STABLE_TORCH_LIBRARY_IMPL(stable_example, CPU, m) {
  m.impl("swiglu", TORCH_BOX(&swiglu));
  m.impl("swiglu_backward", TORCH_BOX(&swiglu_backward));
}
