"""Compare the op and its gradient with TensorFlow's. Usage: python run.py build/rms_norm.so"""

import sys

import numpy as np
import tensorflow as tf

tf.compat.v1.enable_eager_execution()
ops = tf.load_op_library(sys.argv[1])


@tf.RegisterGradient("RmsNorm")
def rms_norm_grad(op, grad):
    return ops.rms_norm_grad(op.inputs[0], grad, eps=op.get_attr("eps"))


def reference(x, eps):
    return x * tf.math.rsqrt(tf.reduce_mean(x * x, axis=-1, keepdims=True) + eps)


def value_and_gradient(function):
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = function(x, eps=1e-5)
    return y.numpy(), tape.gradient(y, x, upstream).numpy()


x, upstream = map(tf.constant, np.random.RandomState(0).randn(2, 300, 17).astype(np.float32))
ours, theirs = value_and_gradient(ops.rms_norm), value_and_gradient(reference)
np.testing.assert_allclose(ours, theirs, atol=1e-5)
print(f"rms_norm and its gradient match tensorflow {tf.__version__}")
