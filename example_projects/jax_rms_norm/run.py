"""Compare the op and its gradient with JAX's own. Usage: python run.py build/rms_norm.so"""

import sys

import jax
import jax.numpy as jnp
import numpy as np

import buildfix

ops = buildfix.load(sys.argv[1])
EPS = 1e-5


@jax.custom_vjp
def rms_norm(x):
    return ops.RmsNorm(x, eps=EPS)


rms_norm.defvjp(lambda x: (rms_norm(x), x), lambda x, grad: (ops.RmsNormGrad(x, grad, eps=EPS),))


def reference(x):
    return x * jax.lax.rsqrt(jnp.mean(x * x, axis=-1, keepdims=True) + EPS)


def value_and_gradient(function):
    y, pull_back = jax.vjp(jax.jit(function), x)
    return y, pull_back(upstream)[0]


x, upstream = jax.random.normal(jax.random.key(0), (2, 300, 17))
np.testing.assert_allclose(value_and_gradient(rms_norm), value_and_gradient(reference), atol=1e-5)
print(f"rms_norm and its gradient match jax {jax.__version__} on {x.device}")
