"""Compare the op and its gradient with Paddle's own. Usage: python run.py build/rms_norm.so"""

import sys

import numpy as np
import paddle

import buildfix

ops = buildfix.load(sys.argv[1])


def reference(x, eps):
    return x * paddle.rsqrt((x * x).mean(axis=-1, keepdim=True) + eps)


def value_and_gradient(function):
    y = function(x, 1e-5)
    return y.numpy(), paddle.grad(y, x, upstream)[0].numpy()


paddle.seed(0)
x, upstream = paddle.randn([300, 17]), paddle.randn([300, 17])
x.stop_gradient = False
ours, theirs = value_and_gradient(ops.row_rms_norm), value_and_gradient(reference)
np.testing.assert_allclose(ours, theirs, atol=1e-5)
print(f"row_rms_norm and its gradient match paddle {paddle.__version__}")
