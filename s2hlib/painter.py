"""The painter: from a layout in flat colours to a person with folds, strands of hair and fingers.

The renderer is scored pixel by pixel, so it paints the average of all that could be there, which is
smooth. The painter is scored by critics too, and has noise from which to choose one possibility.
"""

import torch
from torch import Tensor

from s2hlib.labels import Region
from s2hlib.nets.blocks import scale_to, stacked
from s2hlib.nets.unet import UNet, UNetConfig
from s2hlib.statistics import colour_cues, paint, region_means
from s2hlib.strokes import borders, grow

HINTS = len(Region) + 10
NETWORK = UNetConfig(HINTS + 2, 3, (64, 96, 160, 192, 192), 512)


def surface_cues(pictures: Tensor, masks: Tensor) -> Tensor:
    """Each region's colour, its fine contrast and the depth of its shading, (B, K, 5)."""
    grey = pictures.mean(1, keepdim=True)
    core = masks * (1 - 0.99 * grow(borders(masks.argmax(1)), 2))[:, None]  # a border is no texture
    spread = region_means((grey - paint(region_means(grey, core), masks)).abs(), core)
    return torch.cat([colour_cues(pictures, core), (spread + 0.01).log() / 1.5 + 1.4], 2)


def hints(
    masks: Tensor, under: Tensor, known: Tensor, cues: Tensor, lines: Tensor, mood: Tensor
) -> Tensor:
    """All that the painter is told, (B, HINTS, H, W).

    `under` (B, 3, H, W) is the underpainting: flat colours, and real pixels where `known`
    (B, 1, H, W) is 1. `lines` (B, 1, H, W) are the strokes. `mood` (B, 3) is a `renderer.lighting`,
    and then the share of the folds that were left undrawn.
    """
    everywhere = mood[..., None, None] * (1 - masks[:, :1])
    return stacked(under, known, lines, paint(cues[..., 3:], masks).float(), everywhere, masks)


def finish(network: UNet, told: Tensor, generator: torch.Generator | None = None) -> Tensor:
    """Paint people (B, 3, H, W) in [-1, 1] from their `hints`. Known pixels stay as they are."""
    batch, _, height, width = told.shape
    device = generator.device if generator else told.device
    noise = [
        torch.randn(batch, 1, height // n, width // n, generator=generator, device=device)
        for n in (2, 16)
    ]
    grain = [scale_to(each.to(told.device), (height, width)) for each in noise]
    return told[:, :3] + (1 - told[:, 3:4]) * network(stacked(told, *grain))
