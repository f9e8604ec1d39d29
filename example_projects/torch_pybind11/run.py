"""Compare the module with torch's own ops. Usage: python run.py build/boxes.*.so"""

import importlib
import sys
from pathlib import Path

import torch

sys.path.insert(0, str(Path(sys.argv[1]).parent))
boxes = importlib.import_module("boxes")


def reference(a, b):
    sides = torch.minimum(a[:, None, 2:], b[:, 2:]) - torch.maximum(a[:, None, :2], b[:, :2])
    overlap = sides.clamp_min(0).prod(-1)
    area_a, area_b = ((each[:, 2:] - each[:, :2]).prod(-1) for each in (a, b))
    return overlap / (area_a[:, None] + area_b - overlap)


torch.manual_seed(0)
corners = torch.rand(12, 2)
both = torch.cat([corners, corners + torch.rand(12, 2) + 0.1], dim=1).requires_grad_()
ours, theirs = (iou(both[:5], both[5:]) for iou in (boxes.iou, reference))
torch.testing.assert_close(ours, theirs)
torch.testing.assert_close(*(torch.autograd.grad(y.sum(), both) for y in (ours, theirs)))
print(f"iou and its gradient match torch {torch.__version__}")
