"""Statistics within regions. Masks are (B, K, H, W), values are (B, C, H, W)."""

import torch
import torch.nn.functional as F
from torch import Tensor

from s2hlib.device import constant
from s2hlib.labels import GARMENTS, STAND_INS, Region


def region_means(values: Tensor, masks: Tensor) -> Tensor:
    """The mean of each channel in each region, (B, K, C). An absent region gives 0."""
    totals = masks.flatten(2) @ values.flatten(2).transpose(1, 2)
    return totals.float() / masks.sum((2, 3)).clamp(min=1e-3)[..., None]


def region_gram(values: Tensor, mask: Tensor) -> Tensor:
    """The Gram matrix (C, C) of one map (1, C, H, W) under one mask (1, 1, H, W).

    It is the mean product of each two channels: which features occur together, but not where.
    """
    inside = mask.flatten().nonzero()[:, 0]  # a region is a small part of the map
    pixels, weights = values.flatten(2)[0].T.index_select(0, inside), mask.flatten()[inside, None]
    return (pixels * weights).T @ pixels / weights.sum().clamp(min=1e-3)


def paint(means: Tensor, masks: Tensor) -> Tensor:
    """Fill each region with its values (B, K, C): a flat picture (B, C, H, W)."""
    return torch.einsum("bkc,bkhw->bchw", means, masks)


def colour_cues(pictures: Tensor, masks: Tensor) -> Tensor:
    """Each region's mean colour and contrast, (B, K, 4), all in about [-1, 1].

    Contrast is near -1 for flat cloth and near 1 for a bold print.
    """
    grey = pictures.mean(1, keepdim=True)
    box = torch.full((1, 1, 5, 5), 1 / 25, device=grey.device)
    inside = masks * (F.conv2d(masks[:, :1], box, padding=2) == 0)  # away from the white backdrop
    detail = (grey - F.conv2d(grey, box, padding=2)).abs()
    contrast = (region_means(detail, inside) + 0.005).log() / 1.5 + 2
    return torch.cat([region_means(pictures, masks), contrast], 2)


def present(masks: Tensor) -> Tensor:
    """Which regions are large enough to take a look from, (B, K): garments must be 2% of a body."""
    areas = masks.sum((2, 3))
    return areas > areas[:, 1:].sum(1, keepdim=True) * constant(_LEAST, masks.device)


def donors(masks: Tensor) -> Tensor:
    """For each region, the one that lends it a look, (B, K): itself, a stand-in, or else -1."""
    score, best = (constant(_PREFERENCE, masks.device) * present(masks)[:, None]).max(2)
    return torch.where(score > 0, best, -1)


def with_stand_ins(cues: Tensor, masks: Tensor) -> Tensor:
    """Give every region cues (B, K, C), such as the top's to a dress. The last resort is dark."""
    source = donors(masks)[..., None]
    borrowed = cues.gather(1, source.clamp(min=0).expand_as(cues))
    dark = F.pad(torch.full_like(cues[..., :3], -0.65), (0, cues.shape[2] - 3))
    return torch.where(source >= 0, borrowed, dark)


def _preference(region: Region) -> tuple[float, ...]:
    choices = (region, *STAND_INS.get(region, ()))
    return tuple(1 / (1 + choices.index(other)) if other in choices else 0.0 for other in Region)


_PREFERENCE = tuple(_preference(region) for region in Region)
_LEAST = tuple(0.02 if region in GARMENTS else 0.002 for region in Region)
