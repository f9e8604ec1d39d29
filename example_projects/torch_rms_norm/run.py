"""Compare the op and its gradient with torch's own. Usage: python run.py build/rms_norm.so"""

import sys

import torch

torch.ops.load_library(sys.argv[1])


def save_for_backward(ctx, inputs, output):
    x, ctx.eps = inputs
    ctx.save_for_backward(x)


def backward(ctx, grad):
    return torch.ops.example.rms_norm_backward(grad, *ctx.saved_tensors, ctx.eps), None


torch.library.register_autograd("example::rms_norm", backward, setup_context=save_for_backward)

torch.manual_seed(0)
has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key("example::rms_norm", "CUDA")
torch.set_default_device("cuda" if has_kernel and torch.cuda.is_available() else "cpu")
x = torch.randn(300, 17, requires_grad=True)
upstream = torch.randn(300, 17)
ours = torch.ops.example.rms_norm(x, 1e-5)
theirs = torch.nn.functional.rms_norm(x, [17], eps=1e-5)
torch.testing.assert_close(ours, theirs)
torch.testing.assert_close(*(torch.autograd.grad(y, x, upstream) for y in (ours, theirs)))
print(f"rms_norm and its gradient match torch {torch.__version__} on {ours.device}")
