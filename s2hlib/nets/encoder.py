"""The pSp and e4e encoder: a feature pyramid whose levels feed coarse, medium and fine styles."""

from dataclasses import dataclass
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from s2hlib.labels import Region
from s2hlib.nets.blocks import Residual, conv, with_coordinates
from s2hlib.weights import Model


@dataclass(frozen=True)
class EncoderConfig:
    inputs: int = len(Region) - 1  # a semantic sketch has a channel for each region's strokes
    styles: int = 14
    w_dim: int = 256
    widths: tuple[int, ...] = (32, 48, 64, 96, 128)  # at 1/2, 1/4, ... of the input's size
    pyramid: int = 48
    shared_base: bool = True  # e4e: one code and small offsets. pSp: independent styles


class Trunk(nn.ModuleList):
    """Residual stages that each halve the size: (B, inputs, H, W) to a feature map a stage."""

    def __init__(self, inputs: int, widths: tuple[int, ...]) -> None:
        super().__init__(
            nn.Sequential(conv(fine, coarse, 2), Residual(conv(coarse, coarse)))
            for fine, coarse in pairwise((inputs + 2, *widths))
        )

    def forward(self, x: Tensor) -> list[Tensor]:
        features = [with_coordinates(x)]
        for stage in self:
            features.append(stage(features[-1]))
        return features[1:]


class Encoder(Model):
    """From (B, inputs, 256, 128) to offsets from the average code, (B, styles, w_dim).

    e4e gives each style a head of its own, which is most of its 270 million weights. Here the
    styles of one pyramid level share a head, and each scales its hidden features differently.
    """

    Config = EncoderConfig
    LEVEL_STARTS = (3, 7)  # the first styles that read the medium and the fine level

    def __init__(self, config: EncoderConfig) -> None:
        super().__init__(config)
        width, hidden = config.pyramid, 160
        self.trunk = Trunk(config.inputs, config.widths)
        self.lateral = nn.ModuleList(nn.Conv2d(c, width, 1) for c in config.widths[:-4:-1])
        self.base = nn.Linear(width * 8 * 4, config.w_dim) if config.shared_base else None
        self.heads = nn.ModuleList(
            nn.Sequential(
                *(conv(width, width, 2) for _ in range(level + 1)),
                nn.Flatten(),
                nn.Linear(width * 4 * 2, hidden),
                nn.LeakyReLU(0.2),
            )
            for level in range(3)
        )
        self.gains = nn.Parameter(0.1 * torch.randn(config.styles, hidden))
        self.out = nn.ModuleList(nn.Linear(hidden, config.w_dim) for _ in range(3))

    def forward(self, x: Tensor) -> Tensor:
        levels: list[Tensor] = []
        for lateral, features in zip(self.lateral, self.trunk(x)[::-1], strict=False):
            above = F.interpolate(levels[-1], scale_factor=2) if levels else 0
            levels.append(lateral(features) + above)
        gains = self.gains.tensor_split(self.LEVEL_STARTS)
        parts = zip(self.heads, self.out, gains, levels, strict=True)
        offsets = torch.cat(
            [out(head(f)[:, None] * gain) for head, out, gain, f in parts], 1
        ).float()
        return offsets if self.base is None else offsets + self.base(levels[0].flatten(1))[:, None]
