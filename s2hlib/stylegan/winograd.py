"""A 3×3 convolution with about 2 multiplications a pixel in place of 9 (Lavin and Gray, 2016).

Convolving is multiplying polynomials, and polynomials can be multiplied through their values at a
few points. So 6 products give 4 outputs in a row, and 36 give a tile of 4×4, where the direct way
needs 144. Going to the values and back is cheap, since it does not mix the channels.

Features here are (B, H, W, C), and kernels (O, 3, 3, I). Every transform is a batch of thin matrix
products, which the cores share well. They would not share one long product at all.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor

from s2hlib.stylegan.strips import Keep, Strip, empty, product, strips

STRIP = (
    2**20
)  # numbers at a time: few enough for the CPU's cache, and enough for its cores to share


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


def pays(channels: int, height: int, width: int) -> bool:
    """Whether features of this size divide into tiles, and are faster that way."""
    return channels >= 32 and height * width >= 512 and height % 8 == width % 4 == 0


def forward(x: Tensor, kernel: Tensor, keep: Keep) -> None:
    """Convolve, with zeros around the picture, and have each strip of the result kept."""
    down, across, parts = _plan(x)
    kernels = _at_points(torch.kron(down.kernel, across.kernel), kernel)
    for strip, values in zip(parts, _values(x, parts, down.input, across.input), strict=True):
        keep(strip, _pixels(product(values, kernels), down.output, across.output, x.shape[2]))


def backward(x: Tensor, kernel: Tensor, slope: Tensor, keep: Keep | None, learn: bool) -> Tensor:
    """Have the slope of `x` kept, and give the kernel's, which is zero unless it is to `learn`.

    Both are convolutions of the output's `slope`: with the kernel turned around, and with `x`.
    """
    down, across, parts = _plan(x)
    turned = torch.kron(down.kernel, across.kernel).flip(1)
    kernels = _at_points(turned, kernel.transpose(0, 3))
    inputs = _values(x, parts, down.output.T, across.output.T)
    total = empty(len(turned), len(kernel), x.shape[3]).zero_()
    for strip, values in zip(parts, _values(slope, parts, down.input, across.input), strict=True):
        if keep:
            keep(strip, _pixels(product(values, kernels), down.output, across.output, x.shape[2]))
        if learn:
            total.baddbmm_(values.mT, next(inputs))
    return product(turned.T, total.transpose(0, 1)).view(kernel.shape)


def _plan(x: Tensor) -> tuple[Transforms, Transforms, list[Strip]]:
    """The transforms down and across, and the strips. Tall tiles need many pixels to pay."""
    tall = 8 if x.shape[1] * x.shape[2] >= 64 * x.shape[3] else 4
    return transforms(tall), transforms(4), strips(x, STRIP, tall)


def _at_points(matrix: Tensor, kernel: Tensor) -> Tensor:
    """A kernel's nine taps through a matrix (points, 9): (points, I, O)."""
    return product(matrix, kernel.flatten(1, 2).contiguous()).permute(1, 2, 0)


def _values(x: Tensor, parts: list[Strip], down: Tensor, across: Tensor) -> Iterator[Tensor]:
    """Multiply every tile by a matrix along each axis. Each strip gives (points, tiles + 1, C).

    Square matrices also read the pixels around a tile. The last tile is blank: without it, rows
    would lie a power of two apart, and push each other out of the cache.
    """
    _, _, width, channels = x.shape
    points, reach = len(down), int(down.shape[0] == down.shape[1])
    columns = x.new_zeros(0, 0, 0)
    for strip in parts:
        bands = strip.of(x, reach).flatten(2).unfold(1, down.shape[1], points - 2).mT.flatten(0, 1)
        own = product(down, bands).unflatten(2, (-1, 4, channels)).permute(1, 3, 0, 2, 4)
        if columns.shape[2] != (count := len(bands) * width // 4 + 1):
            columns = empty(points, across.shape[1], count, channels).zero_()
        tiles = columns[:, :, :-1].unflatten(2, (len(bands), -1))
        tiles[:, reach : reach + 4] = own
        if reach:  # a column from the tile on either side
            tiles[:, 0, :, 1:], tiles[:, 5, :, :-1] = own[:, 3, :, :-1], own[:, 0, :, 1:]
        yield product(across, columns.flatten(2)).view(-1, count, channels)


def _pixels(values: Tensor, down: Tensor, across: Tensor, width: int) -> Tensor:
    """Back from values (points, tiles + 1, C) to pixels: (bands, rows, tiles in a band, 4, C)."""
    columns = product(across, values.view(down.shape[1], across.shape[1], -1))
    tiles = product(down, columns.transpose(0, 1)).unflatten(2, values.shape[1:])
    return tiles[:, :, :-1].unflatten(2, (-1, width // 4)).permute(2, 1, 3, 0, 4)
