"""Muon (Jordan and others, 2024): momentum whose update to each weight matrix is made orthogonal."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor


class Muon(torch.optim.Optimizer):
    """For convolution kernels, which `torch.optim.Muon` does not take, and in float32, which every CPU is fast at.

    Kernels of one shape are updated together, so that a GPU has fewer operations to launch.
    """

    def __init__(self, parameters: Iterable[Tensor], lr: float, weight_decay: float, momentum: float = 0.95) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay, "momentum": momentum})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            by_shape = defaultdict(list)
            for weight in (weight for weight in group["params"] if weight.grad is not None):
                by_shape[weight.shape].append(weight)
                if not self.state[weight]:
                    self.state[weight]["average"] = torch.zeros_like(weight)
            for weights in by_shape.values():
                gradients, averages = [w.grad for w in weights], [self.state[w]["average"] for w in weights]
                torch._foreach_lerp_(averages, gradients, 1 - group["momentum"])
                ahead = torch.stack(gradients).lerp_(torch.stack(averages), group["momentum"])
                updates = orthogonalise(ahead.flatten(2))
                size = 0.2 * max(updates.shape[1:]) ** 0.5  # as large as Adam's, so one learning rate serves both
                torch._foreach_mul_(weights, 1 - group["lr"] * group["weight_decay"])
                torch._foreach_add_(weights, updates.reshape(ahead.shape).unbind(), alpha=-group["lr"] * size)


def orthogonalise(matrices: Tensor) -> Tensor:
    """Push every singular value of (B, m, n) towards 1 with five Newton-Schulz steps."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalise(matrices.mT).mT.contiguous()
    x = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-12)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x
