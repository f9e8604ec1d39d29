#include "catalog.h"

#include <cmath>
#include <map>

namespace {

float Sigmoid(float x) { return 1 / (1 + std::exp(-x)); }
float Softplus(float x) { return std::fmax(x, 0) + std::log1p(std::exp(-std::fabs(x))); }

float Silu(float x) { return x * Sigmoid(x); }
float SiluSlope(float x) { return Sigmoid(x) * (1 + x * (1 - Sigmoid(x))); }

float Mish(float x) { return x * std::tanh(Softplus(x)); }
float MishSlope(float x) {
  const float t = std::tanh(Softplus(x));
  return t + x * (1 - t * t) * Sigmoid(x);
}

}  // namespace

const Activation* FindActivation(const std::string& name) {
  static const std::map<std::string, Activation> catalog = {
      {"silu", {Silu, SiluSlope}},
      {"mish", {Mish, MishSlope}},
  };
  const auto found = catalog.find(name);
  return found == catalog.end() ? nullptr : &found->second;
}
