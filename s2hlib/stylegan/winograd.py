"""A 3×3 convolution with about 2 multiplications a pixel in place of 9 (Lavin and Gray, 2016).

Convolving is multiplying polynomials, and polynomials can be multiplied through their values at a
few points. So 6 products give 4 outputs in a row, and 36 give a tile of 4×4, where the direct way
needs 144. Going to the values and back is cheap, since it does not mix the channels.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from s2hlib.device import plain_cpu

STRIP = 2**18  # numbers that are worked on at a time, so that they stay in the CPU's cache
FEWEST = 128  # tiles in a strip, or else fetching the kernels takes longer than using them


class Transforms(NamedTuple):
    """The matrices that give `size` outputs along one axis, from `size + 2` products."""

    input: Tensor  # (size + 2, size + 2)
    kernel: Tensor  # (size + 2, 3)
    output: Tensor  # (size, size + 2)


@cache
@torch.inference_mode(False)
def transforms(size: int) -> Transforms:
    """The points are spread evenly around a half circle, which keeps rounding errors small."""
    angles = torch.arange(size + 2, dtype=torch.float64)[:, None] * torch.pi / (size + 2)

    def values(terms: int) -> Tensor:
        powers = torch.arange(terms)
        return angles.sin() ** powers * angles.cos() ** powers.flip(0)

    matrices = values(size + 2).inverse().T, values(3), values(size).T
    return Transforms(*(matrix.float().contiguous() for matrix in matrices))


def convolve(x: Tensor, kernel: Tensor, bias: Tensor | None = None) -> Tensor:
    """`F.conv2d(x, kernel, bias, padding=1)`, by this method wherever it is the faster one."""
    _, channels, height, width = x.shape
    if plain_cpu(x) and channels >= 32 and height * width >= 512 and height % 8 == width % 4 == 0:
        return _Winograd.apply(x, kernel, x.new_zeros(len(kernel)) if bias is None else bias)
    return F.conv2d(x, kernel, bias, padding=1)


class _Winograd(torch.autograd.Function):
    """Both gradients of a convolution are convolutions, and take the same short cut."""

    @staticmethod
    def forward(context: Any, x: Tensor, kernel: Tensor, bias: Tensor) -> Tensor:
        context.save_for_backward(x, kernel)
        return _output(x, kernel, bias)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, slope: Tensor) -> tuple[Tensor | None, ...]:
        x, kernel = context.saved_tensors
        of_x, of_kernel, of_bias = context.needs_input_grad
        turned = kernel.flip(2, 3).transpose(0, 1)
        return (
            _output(slope, turned, x.new_zeros(len(turned))) if of_x else None,
            _kernel_slope(x, slope) if of_kernel else None,
            slope.sum((0, 2, 3)) if of_bias else None,
        )


def _plan(x: Tensor) -> tuple[Transforms, Transforms, int]:
    """The transforms down and across, and a strip's height. Tall tiles need many pixels to pay."""
    _, channels, height, width = x.shape
    tall = 8 if height * width >= 64 * channels else 4
    tiles = max(1, STRIP // (tall * width * channels), 4 * FEWEST // width)
    return transforms(tall), transforms(4), min(height, tall * tiles)


def _both(down: Transforms, across: Transforms) -> Tensor:
    """From a kernel's nine taps to its values at all of a tile's points: (points, 9)."""
    return torch.einsum("ax,dy->adyx", across.kernel, down.kernel).reshape(-1, 9)


def _output(x: Tensor, kernel: Tensor, bias: Tensor) -> Tensor:
    down, across, step = _plan(x)
    outputs, (batch, inputs, height, width) = len(kernel), x.shape
    taps = kernel.permute(0, 2, 3, 1).reshape(outputs, 9, inputs)
    kernels = torch.bmm(_both(down, across).expand(outputs, -1, -1), taps).permute(1, 2, 0)
    result = torch.empty(batch, outputs, height, width, memory_format=torch.channels_last)
    strips = (strip for rows in result.permute(0, 2, 3, 1) for strip in rows.split(step))
    for values, strip in zip(_values(x, down.input, across.input, step), strips, strict=True):
        columns = across.output @ torch.bmm(values, kernels).view(len(across.input), -1)
        tiles = torch.bmm(down.output.expand(4, -1, -1), columns.view(4, len(down.input), -1))
        tiles = tiles.view(4, len(down.output), -1, width // 4, outputs).permute(2, 1, 3, 0, 4)
        torch.add(tiles, bias, out=strip.view(tiles.shape))
    return result


def _kernel_slope(x: Tensor, slope: Tensor) -> Tensor:
    down, across, step = _plan(x)
    to_kernel = _both(down, across)
    totals = x.new_zeros(len(to_kernel), slope.shape[1], x.shape[1])
    slopes = _values(slope, down.output.T, across.output.T, step)
    for values, spread in zip(_values(x, down.input, across.input, step), slopes, strict=True):
        totals.baddbmm_(spread.mT, values)
    return (to_kernel.T @ totals.flatten(1)).view(3, 3, *totals.shape[1:]).permute(2, 3, 0, 1)


def _values(x: Tensor, down: Tensor, across: Tensor, step: int) -> Iterator[Tensor]:
    """Multiply every tile by a matrix along each axis, in strips: each is (points, tiles, C).

    Square matrices also read the pixels around a tile, which are zeros outside the picture.
    """
    _, channels, height, width = x.shape
    tall, reach = len(down) - 2, int(down.shape[0] == down.shape[1])
    padded = x.new_zeros(len(down), step // tall, width + 2 * reach, channels)
    targets = padded.narrow(2, reach, width).flatten(2).unbind(1)
    for rows in x.permute(0, 2, 3, 1).contiguous().flatten(2):
        for top in range(0, height, step):
            firsts = range(top - reach, min(top + step, height) - reach, tall)
            for first, target in zip(firsts, targets, strict=False):
                read = rows[max(first, 0) : first + down.shape[1]]
                torch.mm(down.narrow(1, max(-first, 0), len(read)), read, out=target)
            columns = padded[:, : len(firsts)].unfold(2, across.shape[1], 4).permute(4, 0, 1, 2, 3)
            values = across @ columns.contiguous().flatten(1)
            yield values.view(len(across) * len(down), -1, channels)
