"""Compare the op and its gradient with TensorFlow's. Usage: python run.py build/activations.so"""

import sys

import numpy as np
import tensorflow as tf

tf.compat.v1.enable_eager_execution()
ops = tf.load_op_library(sys.argv[1])


@tf.RegisterGradient("Activate")
def activate_grad(op, grad):
    return grad * ops.activate(op.inputs[0], function=op.get_attr("function"), slope=True)


x = tf.linspace(-6.0, 6.0, 101)
with tf.GradientTape(persistent=True) as tape:
    tape.watch(x)
    theirs = {"silu": x * tf.sigmoid(x), "mish": x * tf.tanh(tf.nn.softplus(x))}
    ours = {name: ops.activate(x, function=name) for name in theirs}

for name in theirs:
    np.testing.assert_allclose(ours[name], theirs[name], atol=1e-5)
    np.testing.assert_allclose(*(tape.gradient(y[name], x) for y in (ours, theirs)), atol=1e-5)
print(f"activate and its gradient match tensorflow {tf.__version__} on {ours[name].device}")
