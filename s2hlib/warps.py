"""Random numbers and random warps for batches. `like` is a batch of maps, (B, H, W)."""

import torch
import torch.nn.functional as F
from torch import Tensor

from s2hlib.nets.blocks import scale_to

Warp = tuple[Tensor, Tensor]  # the row and column that each pixel reads from


def uniform(like: Tensor, low: float, high: float) -> Tensor:
    """One number for each map, (B, 1, 1)."""
    return low + (high - low) * torch.rand(len(like), 1, 1, device=like.device)


def chance(like: Tensor, probability: Tensor | float) -> Tensor:
    """One coin toss for each map, (B, 1, 1)."""
    return uniform(like, 0, 1) < probability


def smooth_noise(like: Tensor, size: int) -> Tensor:
    """Noise (B, H, W) that changes over about `size` pixels."""
    batch, height, width = like.shape
    coarse = torch.randn(batch, 1, height // size + 2, width // size + 2, device=like.device)
    return scale_to(coarse, (height, width))[:, 0]


def pixel_grid(like: Tensor) -> Warp:
    """Each pixel's centre, as (1, H, 1) rows and (1, 1, W) columns from the map's middle."""
    y, x = (torch.arange(n, device=like.device) + (1 - n) / 2 for n in like.shape[1:])
    return y[None, :, None], x[None, None]


def wobble(like: Tensor, size: int, pixels: Tensor | float) -> Warp:
    """Where each pixel reads from, when moved by about `pixels` in waves `size` pixels long."""
    y, x = pixel_grid(like)
    return y + pixels * smooth_noise(like, size), x + pixels * smooth_noise(like, size)


def jitter(like: Tensor, strength: float = 1.0) -> Warp:
    """Where each pixel reads from, to mirror, lean, stretch and bend a person a little."""
    height = like.shape[1]

    def around_zero(limit: float) -> Tensor:
        return uniform(like, -limit, limit) * strength

    y, x = wobble(like, height // 4, 0.008 * height * strength)
    zoom, lean = 1 + 0.02 * strength + around_zero(0.03), around_zero(0.03)
    mirror = torch.where(chance(like, 0.5), -1, 1)
    rows = zoom * (y - lean * x) + around_zero(0.008 * height)
    columns = mirror * zoom * (1 + around_zero(0.08)) * (x + lean * y) + around_zero(0.012 * height)
    return rows, columns


def warp(maps: Tensor, source: Warp) -> Tensor:
    """Resample pictures (B, C, H, W) smoothly, or labels (B, H, W) from their nearest pixel."""
    y, x = torch.broadcast_tensors(*source)
    grid = torch.stack([2 * x / maps.shape[-1], 2 * y / maps.shape[-2]], 3)
    if maps.ndim == 4:
        return F.grid_sample(maps, grid, "bicubic", "border", align_corners=False)
    moved = F.grid_sample(maps[:, None].float(), grid, "nearest", "border", align_corners=False)
    return moved[:, 0].to(maps.dtype)
