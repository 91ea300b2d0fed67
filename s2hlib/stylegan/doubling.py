"""StyleGAN2's two ways to double a picture's size, both with the blur [1, 3, 3, 1]."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from s2hlib.device import constant, plain_cpu

TAPS = (0.25, 0.75, 0.75, 0.25)
BLUR = tuple(tuple(row * column for column in TAPS) for row in TAPS)


def upsample(x: Tensor) -> Tensor:
    """Zero insertion and the blur, which is bilinear doubling with zeros outside."""
    return F.interpolate(F.pad(x, (1, 1, 1, 1)), scale_factor=2, mode="bilinear")[..., 2:-2, 2:-2]


def convolve_up(x: Tensor, kernel: Tensor, bias: Tensor | None = None) -> Tensor:
    """A transposed 3×3 convolution with stride 2, then the blur: (B, I, h, w) to (B, O, 2h, 2w).

    Folding the two into one 6×6 kernel saves a pass, but takes four times the multiplications.
    """
    kernel = kernel.transpose(0, 1)
    return _Doubling.apply(x, kernel, bias) if plain_cpu(x) else _doubled(x, kernel, bias)


def _doubled(x: Tensor, kernel: Tensor, bias: Tensor | None) -> Tensor:
    return _blurred(F.conv_transpose2d(x, kernel, stride=2), 1, bias)


def _blurred(x: Tensor, padding: int, bias: Tensor | None = None) -> Tensor:
    blur = constant(BLUR, x.device).to(x.dtype).repeat(x.shape[1], 1, 1, 1)
    return F.conv2d(x, blur, bias, padding=padding, groups=x.shape[1])


class _Doubling(torch.autograd.Function):
    """On a CPU, torch's own gradients for these two steps take three to five times as long."""

    @staticmethod
    def forward(context: Any, x: Tensor, kernel: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(x, kernel)
        if x.numel() >= kernel.numel() // 4:
            return _doubled(x, kernel, bias)
        # Few pixels: one matrix product, which spares torch's rearranging of a large kernel.
        windows = kernel.permute(1, 2, 3, 0).flatten(0, 2) @ x.permute(1, 0, 2, 3).flatten(1)
        windows = windows.unflatten(1, (len(x), -1)).transpose(0, 1)
        spread = F.fold(windows, (2 * x.shape[2] + 1, 2 * x.shape[3] + 1), 3, stride=2)
        return _blurred(spread.contiguous(memory_format=torch.channels_last), 1, bias)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, slope: Tensor) -> tuple[Tensor | None, ...]:
        x, kernel = context.saved_tensors
        of_x, of_kernel, of_bias = context.needs_input_grad
        spread = _blurred(slope.contiguous(memory_format=torch.channels_last), 2)
        return (
            F.conv2d(spread, kernel, stride=2) if of_x else None,
            _kernel_slope(x, spread) if of_kernel else None,
            slope.sum((0, 2, 3)) if of_bias else None,
        )


def _kernel_slope(x: Tensor, spread: Tensor) -> Tensor:
    """Each input pixel, times the slope in the 3×3 window that it painted: (I, O, 3, 3)."""
    total = x.new_zeros(x.shape[1], 9 * spread.shape[1])
    windows = spread.unfold(2, 3, 2).unfold(3, 3, 2).permute(0, 2, 3, 4, 5, 1)
    rows = max(1, 2**20 // (x.shape[3] * total.shape[1]))  # as many as stay in the CPU's cache
    for pixels, painted in zip(x.permute(0, 2, 3, 1), windows, strict=True):
        for left, right in zip(pixels.split(rows), painted.split(rows), strict=True):
            total.addmm_(left.flatten(0, 1).T, right.reshape(-1, total.shape[1]))
    return total.view(len(total), 3, 3, -1).permute(0, 3, 1, 2)
