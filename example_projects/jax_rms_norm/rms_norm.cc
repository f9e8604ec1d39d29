// RMS normalisation over the last axis: y = x / sqrt(mean(x * x) + eps).

#include <cmath>
#include <cstddef>

#include "xla/ffi/api/ffi.h"

namespace ffi = xla::ffi;

namespace {

using Floats = ffi::Buffer<ffi::F32>;

float InverseRms(const float* x, size_t width, float eps) {
  float squares = 0;
  for (size_t i = 0; i < width; ++i) squares += x[i] * x[i];
  return 1 / std::sqrt(squares / width + eps);
}

ffi::Error Forward(Floats x, ffi::Result<Floats> y, double eps) {
  if (x.dimensions().size() == 0) return ffi::Error::InvalidArgument("x must have an axis");
  const size_t width = x.dimensions().back();
  for (size_t offset = 0; offset < x.element_count(); offset += width) {
    const float* in = x.typed_data() + offset;
    float* out = y->typed_data() + offset;
    const float scale = InverseRms(in, width, eps);
    for (size_t i = 0; i < width; ++i) out[i] = in[i] * scale;
  }
  return ffi::Error::Success();
}

ffi::Error Backward(Floats x, Floats dy, ffi::Result<Floats> dx, double eps) {
  if (x.dimensions().size() == 0 || x.element_count() != dy.element_count()) {
    return ffi::Error::InvalidArgument("x and its gradient must have one shape, with an axis");
  }
  const size_t width = x.dimensions().back();
  for (size_t offset = 0; offset < x.element_count(); offset += width) {
    const float* in = x.typed_data() + offset;
    const float* upstream = dy.typed_data() + offset;
    float* out = dx->typed_data() + offset;
    const float scale = InverseRms(in, width, eps);
    float dot = 0;
    for (size_t i = 0; i < width; ++i) dot += upstream[i] * in[i];
    const float pull = dot * scale * scale / width;
    for (size_t i = 0; i < width; ++i) out[i] = scale * (upstream[i] - in[i] * pull);
  }
  return ffi::Error::Success();
}

}  // namespace

XLA_FFI_DEFINE_HANDLER_SYMBOL(RmsNorm, Forward,
                              ffi::Ffi::Bind().Arg<Floats>().Ret<Floats>().Attr<double>("eps"));

XLA_FFI_DEFINE_HANDLER_SYMBOL(
    RmsNormGrad, Backward,
    ffi::Ffi::Bind().Arg<Floats>().Arg<Floats>().Ret<Floats>().Attr<double>("eps"));
