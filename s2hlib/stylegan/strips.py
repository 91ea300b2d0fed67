"""Working through large features (B, H, W, C) in strips, which stay in a CPU's cache."""

import math
import weakref
from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

REUSED = range(16, 25)  # blocks of 2 to the power of these many numbers: 256 kB to 64 MB
_spare: dict[int, list[Tensor]] = {power: [] for power in REUSED}


class Strip(NamedTuple):
    """Some rows of one picture, or several small pictures whole."""

    people: slice
    top: int
    bottom: int

    def of(self, x: Tensor, margin: int = 0) -> Tensor:
        """This part of `x`, with `margin` rows above and below: zeros, outside the picture."""
        rows = x[self.people, max(self.top - margin, 0) : self.bottom + margin]
        outside = max(margin - self.top, 0), max(self.bottom + margin - x.shape[1], 0)
        return F.pad(rows, (0, 0, 0, 0, *outside)) if any(outside) else rows

    def doubled(self) -> "Strip":
        """The same part of pictures twice as large."""
        return Strip(self.people, 2 * self.top, 2 * self.bottom)


Keep = Callable[[Strip, Tensor], object]  # takes a strip's results, in the order of its pixels


def strips(x: Tensor, numbers: int, unit: int = 1) -> list[Strip]:
    """Divide `x` into strips of about so many `numbers`, whose rows are a multiple of `unit`."""
    (batch, height), rows = x.shape[:2], unit * max(1, numbers // (unit * x[0, 0].numel()))
    together = max(1, rows // height)
    return [
        Strip(slice(first, first + together), top, min(top + rows, height))
        for first in range(0, batch, together)
        for top in range(0, height, rows)
    ]


def empty(*shape: int) -> Tensor:
    """`torch.empty`, in memory that comes back here once no tensor uses it.

    Large tensors are otherwise handed back to the system, and getting their pages again can take
    a third as long as all the arithmetic.
    """
    count = math.prod(shape)
    if (power := (count - 1).bit_length()) not in REUSED:
        return torch.empty(shape, device="cpu")
    try:
        block = _spare[power].pop()
    except IndexError:
        block = torch.empty(2**power, device="cpu")
    lent = block.numpy()[:count]  # it lives exactly as long as the tensors that share its memory
    weakref.finalize(lent, _spare[power].append, block)
    return torch.from_numpy(lent).view(shape)


def product(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right` for a batch (N, K, M) on the right, in reused memory."""
    result = empty(len(right), left.shape[-2], right.shape[-1])
    return torch.bmm(left.expand(len(right), -1, -1), right, out=result)
