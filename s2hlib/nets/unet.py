"""The U-Net behind the layout model and the renderer."""

from dataclasses import dataclass
from itertools import pairwise

import torch.nn.functional as F
from torch import Tensor, nn

from s2hlib.nets.blocks import Residual, conv, coordinates, stacked
from s2hlib.weights import Model


@dataclass(frozen=True)
class UNetConfig:
    inputs: int
    outputs: int
    widths: tuple[int, ...]  # channels at half size, a quarter, and so on
    height: int  # of the maps that it is trained on


class UNet(Model):
    """Shrinks a map until it sees the whole figure, then grows it back and adds the details.

    Layers at full size would cost most and know least. The last one paints 2×2 pixels at a time.
    """

    Config = UNetConfig

    def __init__(self, config: UNetConfig) -> None:
        super().__init__(config)
        steps = list(pairwise(config.widths))
        self.first = conv(config.inputs + 2, config.widths[0], 2, kernel=4)
        self.down = nn.ModuleList(
            nn.Sequential(conv(fine, coarse, 2), Residual(conv(coarse, coarse)))
            for fine, coarse in steps
        )
        self.narrow = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in steps[::-1])
        self.up = nn.ModuleList(
            nn.Sequential(conv(fine, fine), Residual(conv(fine, fine))) for fine, _ in steps[::-1]
        )
        self.last = nn.Conv2d(config.widths[0], 4 * config.outputs, 1)
        for weights in self.last.parameters():  # an untrained network draws no checkerboard
            nn.init.zeros_(weights)

    def forward(self, *maps: Tensor, used: float = 1.0) -> Tensor:
        """Maps (B, C, H, W), with `inputs` channels in all, to (B, outputs, H, W).

        The sides must halve evenly at every level. If only a share of the width around the middle
        is `used`, the rest takes no time.
        """
        step = 2 ** len(self.down)
        idle = int((1 - used) * maps[0].shape[3] / 2) // step * step
        x = stacked(*(each[..., idle : -idle or None] for each in (*maps, coordinates(maps[0]))))
        x, skips = self.first(x), []
        for down in self.down:
            skips.append(x)
            x = down(x)
        for narrow, up in zip(self.narrow, self.up, strict=True):
            x = up(F.interpolate(narrow(x), scale_factor=2).to(x.dtype) + skips.pop())
        x = F.pixel_shuffle(self.last(x), 2).float()
        return F.pad(x, (idle, idle, 0, 0), "replicate") if idle else x
