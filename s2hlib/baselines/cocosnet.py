"""A small CoCosNet (Zhang et al. 2020): match the sketch to an exemplar, warp, and translate.

The original refines its matches from coarse to fine, and translates with SPADE layers. This one
matches once, at a quarter of the size, and translates with our U-Net.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from s2hlib.device import constant, device_of, one_hot
from s2hlib.frame import resize_labels
from s2hlib.labels import STROKE_OF, Region, Stroke
from s2hlib.layout import Layout
from s2hlib.nets.blocks import Residual, conv, scale_to, with_coordinates
from s2hlib.nets.unet import UNet, UNetConfig
from s2hlib.reference import Reference
from s2hlib.weights import Model

SIZE = (256, 128)  # as the generator's
CELL = 4  # pixels along the side of what is matched as one


@dataclass(frozen=True)
class CoCosNetConfig:
    features: int = 32  # of the domain in which sketches and photos meet
    widths: tuple[int, ...] = (32, 48, 64, 96)  # of the translator
    temperature: float = 0.01


class Translation(NamedTuple):
    warped: Tensor  # (B, 3, H, W): the exemplar, moved into the sketch's shape
    picture: Tensor  # (B, 3, H, W)


class Adaptor(nn.Sequential):
    """From one domain (B, inputs, H, W) to unit vectors in the shared one, (B, C, H/4, W/4)."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__(
            conv(inputs, width, CELL, kernel=CELL + 2),
            Residual(conv(width, width)),
            Residual(conv(width, width)),
            nn.Conv2d(width, width, 1),
        )

    def forward(self, x: Tensor) -> Tensor:
        return F.normalize(super().forward(x).float(), dim=1)


class CoCosNet(Model):
    """A sketch here is its region masks and then its inner lines, (B, 19, H, W)."""

    Config = CoCosNetConfig

    def __init__(self, config: CoCosNetConfig) -> None:
        super().__init__(config)
        self.of_sketch = Adaptor(len(Region) + 1, config.features)
        self.of_photo = Adaptor(len(Region) + 3, config.features)
        self.translator = UNet(UNetConfig(len(Region) + 7, 3, config.widths, SIZE[0]))

    def forward(self, sketch: Tensor, exemplar: Tensor, masks: Tensor) -> Translation:
        """Paint sketches after exemplars (B, 3, H, W), whose own regions are `masks`."""
        own = sketch[:, : len(Region)]
        asked = _keys(self.of_sketch(sketch), own)
        offered = _keys(self.of_photo(torch.cat([masks, exemplar], 1)), masks)
        matches = (asked.mT / self.config.temperature @ offered).softmax(2)
        cells = F.pixel_unshuffle(exemplar, CELL)
        warped = F.pixel_shuffle((cells.flatten(2) @ matches.mT).view_as(cells), CELL).float()
        smooth = scale_to(F.avg_pool2d(warped, CELL), SIZE)  # the cells' seams would show
        change = self.translator(torch.cat([sketch, smooth, warped - smooth], 1))
        return Translation(warped, smooth + change)

    @torch.no_grad()
    def paint(self, layout: Layout, reference: Reference) -> Tensor:
        """A drawing in a reference's look, (1, 3, *SIZE)."""
        device = device_of(self)
        regions = torch.as_tensor(resize_labels(layout.regions, SIZE), device=device)[None]
        lines = torch.as_tensor(layout.lines, device=device)[None]
        return self(as_sketch(regions, lines), *reference.tensors(SIZE, device)).picture


def as_sketch(regions: Tensor, lines: Tensor) -> Tensor:
    """Regions (B, H, W) and lines, at that size or a larger one, as the network takes them."""
    ink = F.adaptive_max_pool2d(lines[:, None].float(), regions.shape[1:])
    return torch.cat([one_hot(regions, len(Region)), ink], 1)


def _keys(features: Tensor, masks: Tensor) -> Tensor:
    """What cells are matched by, (B, C, cells): their features, their labels and their place.

    The original mixes in the labels too. With the paper's nine, a dress can find a coat.
    """
    masks = F.avg_pool2d(masks, CELL)
    nine = one_hot(constant(tuple(STROKE_OF.tolist()), masks.device)[None, None], len(Stroke))
    coarse = torch.einsum("bkhw,nk->bnhw", masks, nine[0, :, 0])
    keys = with_coordinates(torch.cat([0.5 * features, 0.5 * masks, coarse], 1))
    return F.normalize(torch.cat([keys, torch.ones_like(keys[:, :1])], 1), dim=1).flatten(2)
