"""Making 1,700 photos go a long way: new proportions, new garment colours, darker skin."""

from collections.abc import Iterable

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from s2hlib.data.mannequin import Figure, random_figure, render
from s2hlib.data.people import People
from s2hlib.device import constant, one_hot, to_tensor
from s2hlib.labels import GARMENTS, SKIN, Region
from s2hlib.statistics import region_means
from s2hlib.warps import Warp, chance, uniform, warp


def warped(people: People, index: Tensor, source: Warp) -> tuple[Tensor, Tensor]:
    """Some people's pictures (B, 3, H, W) and regions (B, H, W), warped."""
    pictures = warp(to_tensor(people.pictures[index]), source).clamp(-1, 1)
    return pictures, warp(people.regions[index], source)


def recoloured(pictures: Tensor, regions: Tensor, share: float = 0.3) -> Tensor:
    """Dye `share` of the garments, keeping their folds, and darken some people's skin."""
    masks = one_hot(regions, len(Region))
    means = (region_means(pictures, masks) + 1) / 2  # (B, 18, 3) in [0, 1]
    tone, hue = torch.rand_like(means[..., :1]), torch.rand_like(means)
    dyes = 0.06 + 0.86 * torch.lerp(tone, hue * tone**0.3, torch.rand_like(tone) ** 0.7)
    gains = (dyes.mean(2, True) / (means.mean(2, True) + 0.02)).sqrt().clamp(0.5, 1.6)
    dyed = _among(GARMENTS, regions) & (torch.rand_like(tone) < share)

    depth = uniform(regions, 0.3, 1.3) * chance(regions, 0.2)
    tan = constant((0.6, 0.5, 0.44), regions.device) ** depth
    gain = torch.where(dyed, gains, torch.where(_among(SKIN, regions), tan, 1.0))
    offset = dyed * (dyes - gains * means)
    person = torch.arange(len(regions), device=regions.device)[:, None, None]
    gain, offset = (table[person, regions.long()].permute(0, 3, 1, 2) for table in (gain, offset))
    changed = (gain * (pictures + 1) + 2 * offset - 1).clamp(-1, 1)
    edge = F.avg_pool2d(masks[:, :1], 3, 1, 1)  # partly backdrop, which has to stay white
    return torch.lerp(changed, pictures, edge)


def _among(kinds: tuple[Region, ...], regions: Tensor) -> Tensor:
    return constant(tuple(region in kinds for region in Region), regions.device)[:, None]


def mannequins(count: int, device: torch.device, novice: float | None = None) -> tuple[Tensor, ...]:
    """The first `count` procedural figures: regions and inner lines, each (count, 512, 256)."""
    figures = (random_figure(np.random.default_rng(i), novice) for i in range(count))
    return rendered(figures, device)


def rendered(figures: Iterable[Figure], device: torch.device) -> tuple[Tensor, ...]:
    """The regions and the inner lines of some figures, each (N, 512, 256)."""
    maps = zip(*map(render, figures), strict=True)
    return tuple(torch.from_numpy(np.stack(each)).to(device) for each in maps)
