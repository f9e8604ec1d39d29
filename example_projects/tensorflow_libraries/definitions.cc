#include "tensorflow/core/framework/common_shape_fns.h"
#include "tensorflow/core/framework/op.h"

REGISTER_OP("Activate")
    .Input("x: float")
    .Attr("function: string")
    .Attr("slope: bool = false")
    .Output("y: float")
    .SetShapeFn(tensorflow::shape_inference::UnchangedShape);
