// Activation functions by name. This library knows nothing of TensorFlow.

#pragma once

#include <string>

struct Activation {
  float (*value)(float);
  float (*slope)(float);
};

// Returns null for an unknown name.
const Activation* FindActivation(const std::string& name);
