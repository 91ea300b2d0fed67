"""From regions to strokes: exactly, and as a hand would draw them. Maps are (B, H, W)."""

from functools import reduce

import torch
import torch.nn.functional as F
from torch import Tensor

from s2hlib.device import constant, one_hot
from s2hlib.labels import STROKE_OF, Region, Stroke
from s2hlib.warps import chance, smooth_noise, uniform, warp, wobble


def grow(mask: Tensor, radius: int) -> Tensor:
    """The largest value within `radius` pixels, as floats. None may be negative."""
    grown = mask.float()
    for axis, padding in ((-1, (radius, radius)), (-2, (0, 0, radius, radius))):
        padded, side = F.pad(grown, padding), mask.shape[axis]
        shifts = (padded.narrow(axis, start, side) for start in range(2 * radius + 1))
        grown = reduce(torch.maximum, shifts)  # much faster than max_pool2d on a CPU
    return grown


def borders(regions: Tensor) -> Tensor:
    """The pixels on either side of a border between regions: lines 2 pixels wide."""
    down, across = regions[:, 1:] != regions[:, :-1], regions[:, :, 1:] != regions[:, :, :-1]
    vertical = F.pad(down, (0, 0, 1, 0)) | F.pad(down, (0, 0, 0, 1))
    return vertical | F.pad(across, (1, 0)) | F.pad(across, (0, 1))


def seamless(regions: Tensor) -> Tensor:
    """Regions with the arms joined to the torso's skin: a bare shoulder has no seam."""
    return torch.where(regions == Region.ARM, Region.TORSO_SKIN, regions)


def inner(lines: Tensor, regions: Tensor) -> Tensor:
    """The lines that lie within a region, clear of its border: folds, plackets, pockets."""
    return lines & (regions > 0) & (grow(borders(regions), 2) == 0)


def semantic_sketch(regions: Tensor, ink: Tensor) -> Tensor:
    """PS = P × S (Section III-A1), with a channel for each region: (B, 17, H, W).

    `ink` is (B, 1, H, W) in [0, 1]. The regions' own borders always count as ink.
    """
    return one_hot(regions, len(Region))[:, 1:] * torch.maximum(ink, borders(regions)[:, None])


def stroke_labels(regions: Tensor, rank: Tensor) -> Tensor:
    """The paper's label for a stroke at each pixel. At a border the higher `rank` (B, 11) wins."""
    labels = constant(tuple(STROKE_OF.tolist()), regions.device)[regions.long()]
    ranks = rank.gather(1, labels.flatten(1)).view_as(labels)
    count = len(Stroke)
    return grow((ranks * count + labels) * (labels > 0), 2).long() % count


def simulate(regions: Tensor, lines: Tensor, roughness: Tensor, labelled: Tensor) -> Tensor:
    """Draw region maps, 512 pixels tall, with some of their inner `lines`. Gives `Stroke` labels.

    Both settings are (B, 1, 1) in [0, 1]. `roughness` brings wobble, gaps, hatching, and doubled
    and stray strokes. `labelled` is about the share of strokes that keep their colour.
    """
    ink = borders(seamless(regions)) | (
        inner(lines, regions) & patches(regions, 48, uniform(regions, -0.3, 1.3))
    )
    ink |= _hatching(regions) & chance(regions, 0.6 * roughness)
    ink |= lines.roll(1, 0) & patches(regions, 32, 0.12 * roughness**2)
    rank = torch.rand(len(regions), len(Stroke), device=regions.device).argsort(1)
    labels = stroke_labels(regions, rank)
    labels = torch.where((labels > 0) & patches(regions, 96, labelled), labels, Stroke.PLAIN)
    strokes = ink * labels

    again = warp(strokes, wobble(regions, 32, 4 * roughness)) * patches(
        regions, 48, 0.3 * roughness
    )
    strokes = warp(torch.where(ink, strokes, again), wobble(regions, 20, 1.2 * roughness))
    return strokes * ~patches(regions, 10, 0.22 * roughness * uniform(regions, 0, 1))


def patches(like: Tensor, size: int, share: Tensor | float) -> Tensor:
    """Random blobs about `size` pixels across that cover about `share` of each map."""
    return torch.special.ndtr(1.5 * smooth_noise(like, size)) * 0.999 < share


def _hatching(regions: Tensor) -> Tensor:
    """Stripes, checks or rings over one garment, or over the hair."""
    rows, columns = (torch.arange(side, device=regions.device) for side in regions.shape[1:])
    angle, gap = uniform(regions, 0, torch.pi), uniform(regions, 7, 26)
    bend = 3 * smooth_noise(regions, 64)
    u = (rows[:, None] * angle.cos() + columns * angle.sin() + bend) % gap
    v = (rows[:, None] * angle.sin() - columns * angle.cos() + bend) % gap
    lattice = (u < 2) | ((v < 2) & chance(regions, 0.5))
    rings = (torch.hypot(u - gap / 2, v - gap / 2) - gap / 6).abs() < 1
    chosen = uniform(regions, Region.TOP - 1, Region.TROUSERS + 1).long()
    chosen = torch.where(chosen < Region.TOP, Region.HAIR, chosen)
    return torch.where(chance(regions, 0.25), rings, lattice) & (regions == chosen)
