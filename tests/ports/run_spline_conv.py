"""Prints a spline convolution and its gradients, for each degree."""

import json

import torch
import torch_spline_conv

torch.manual_seed(0)
results = {"cuda_version": [torch_spline_conv.cuda_version]}
for degree in (1, 2, 3):
    shapes = {"x": (20, 3), "pseudo": (60, 2), "weight": (25, 3, 4)}
    inputs = {n: torch.rand(s, dtype=torch.float64, requires_grad=True) for n, s in shapes.items()}
    out = torch_spline_conv.spline_conv(
        edge_index=torch.randint(20, (2, 60)),
        kernel_size=torch.tensor([5, 5]),
        is_open_spline=torch.tensor([1, 0], dtype=torch.uint8),
        degree=degree,
        **inputs,
    )
    out.square().sum().backward()
    for name, value in {"out": out, **{n: each.grad for n, each in inputs.items()}}.items():
        results[f"{name} {degree}"] = value.flatten().tolist()
print(json.dumps(results))
