"""Lines that people draw and that part nothing. Maps are (B, H, W), 512 pixels tall.

A network that never sees them takes every closed shape for a region: the shaded side of a dress
for an arm, and a scribbled hat for hair.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from s2hlib.labels import Region
from s2hlib.strokes import borders, patches
from s2hlib.warps import chance, pixel_grid, smooth_noise, uniform


def doodles(regions: Tensor, often: Tensor) -> Tensor:
    """Each kind of line, with a chance of about `often` (B, 1, 1)."""
    cloth = (regions >= Region.TOP) & (regions <= Region.TROUSERS)
    curls = _contours(regions, 8)
    kinds = (
        (cloth, _contours(regions, 56)),  # panels, and the rims of shadows
        (regions == Region.HAIR, curls),
        (regions == Region.HAT, curls),  # fur and straw
        (regions == Region.LEG, _rungs(regions)),  # across an arm, one is the end of a sleeve
    )
    return torch.stack([where & lines & chance(regions, often) for where, lines in kinds]).any(0)


def _contours(like: Tensor, size: int) -> Tensor:
    """Wandering lines about `size` pixels apart, which run downwards more than across."""
    batch, height, width = like.shape
    noise = torch.randn(batch, 1, height // size // 2 + 2, width // size + 2, device=like.device)
    return borders(F.interpolate(noise, (height, width), mode="bicubic")[:, 0] > 0)


def _rungs(like: Tensor) -> Tensor:
    """A few short level strokes: knees, and the tops of socks."""
    rows = pixel_grid(like)[0] + 6 * smooth_noise(like, 32)
    return (rows % uniform(like, 25, 80) < 2) & patches(like, 40, 0.6)
