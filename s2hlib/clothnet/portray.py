"""The portray module (Sections 4.3 and 5.3): from a sketch to a picture, with or without colours.

The paper trains one network for each case. Ours is told which regions have been given a colour.
"""

import numpy as np
import torch
from torch import Tensor

from s2hlib.clothnet.labels import LABELS, REGION_OF, SIZE
from s2hlib.labels import SKIN, Region
from s2hlib.nets.unet import UNet, UNetConfig
from s2hlib.statistics import paint

NETWORK = UNetConfig(len(LABELS) + 4, 3, (40, 64, 96, 128, 128), SIZE[0])
SHADES = 256  # in the palette, for each region


def median_colours(picture: np.ndarray, sketch: np.ndarray) -> np.ndarray:
    """Each region's median colour (18, 3) in a picture (H, W, 3); NaN for one that is absent."""
    regions, colours = REGION_OF[sketch], np.full((len(Region), 3), np.nan, np.float32)
    for region in np.unique(regions):
        colours[region] = np.median(picture[regions == region], 0)
    return colours


class Portray(UNet):
    """A U-Net, and a `palette` (SHADES, 18, 3) of the median colours that it met in training."""

    palette: Tensor

    def __init__(self, config: UNetConfig) -> None:
        super().__init__(config)
        self.register_buffer("palette", torch.zeros(SHADES, len(Region), 3))

    def paint(self, masks: Tensor, colours: Tensor | None = None) -> Tensor:
        """Masks (B, 22, H, W), hard or soft, to people on white (B, 3, H, W) in [-1, 1].

        `colours` (B, 18, 3) are in [-1, 1]. NaN leaves a region's colour to the network.
        """
        if colours is None:
            colours = masks.new_full((len(masks), len(Region), 3), torch.nan)
        given = ~colours.isnan().any(2, True)
        cues = torch.cat([torch.where(given, colours, self.palette.mean(0)), ~given], 2)
        cues[:, Region.BACKGROUND] = cues.new_tensor([1, 1, 1, 0])
        flat = paint(cues[:, REGION_OF.tolist()], masks).float()
        return flat[:, :3] + self(torch.cat([masks, flat], 1))

    def random_colours(self, generator: torch.Generator) -> Tensor:
        """A colour for each region (18, 3). All the skin, and the hair, are one person's."""
        shades = torch.randint(SHADES, (len(Region),), generator=generator)
        shades[[*SKIN, Region.HAIR]] = int(shades[0])
        return self.palette[shades, torch.arange(len(Region))]
