"""Muon (Jordan et al. 2024): momentum whose every direction is stepped along equally far.

A gradient is dominated by a few directions, so Adam learns a layer's features one after another.
Muon learns them together, which matters when a whole run is a few thousand small steps.
torch's own Muon takes neither convolution kernels nor biases.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from s2hlib.device import has_bfloat16


def orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with all its singular values moved close to 1, by Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    x = (matrix / (matrix.norm() + 1e-12)).to(torch.bfloat16 if has_bfloat16() else torch.float32)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


class Muon(torch.optim.Adam):
    """Muon for matrices and kernels, in steps of about Adam's size. Adam for all the rest."""

    def __init__(self, parameters: Iterable[Any], rate: float, momentum: float = 0.9) -> None:
        super().__init__(parameters, rate, (momentum, 0.99), fused=True)

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        """Update the matrices, and leave Adam the gradients that remain."""
        for group in self.param_groups:
            for p in group["params"]:
                if p.grad is None or p.ndim < 2 or min(len(p), p[0].numel()) < 20:
                    continue
                momentum, beta = (
                    self.state[p].setdefault("momentum", torch.zeros_like(p)),
                    group["betas"][0],
                )
                self.state[p].setdefault("step", torch.zeros(()))
                ahead = p.grad.lerp(momentum.lerp_(p.grad, 1 - beta), beta).flatten(1)
                size = 0.3 * group["lr"] * max(ahead.shape) ** 0.5
                p.sub_(orthogonalised(ahead).reshape(p.shape), alpha=size)
                p.grad = None
        super().step()
