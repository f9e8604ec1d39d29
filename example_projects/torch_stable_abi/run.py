"""Compare the op and its gradient with torch's own. Usage: python run.py build/swiglu.so"""

import sys

import torch

torch.ops.load_library(sys.argv[1])
ops = torch.ops.stable_example

torch.library.register_autograd(
    "stable_example::swiglu",
    lambda ctx, grad: ops.swiglu_backward(grad, *ctx.saved_tensors),
    setup_context=lambda ctx, inputs, output: ctx.save_for_backward(*inputs),
)

torch.manual_seed(0)
inputs = [torch.randn(8, 33, requires_grad=True) for _ in range(2)]
upstream = torch.randn(8, 33)
ours = ops.swiglu(*inputs)
theirs = torch.nn.functional.silu(inputs[0]) * inputs[1]
torch.testing.assert_close(ours, theirs)
torch.testing.assert_close(*(torch.autograd.grad(y, inputs, upstream) for y in (ours, theirs)))
print(f"swiglu and its gradient match torch {torch.__version__}")
