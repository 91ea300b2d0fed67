"""The image encoder: from a real photo, cut out and parsed, to a code in W."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from s2hlib.labels import Region
from s2hlib.nets.blocks import conv
from s2hlib.nets.encoder import Trunk
from s2hlib.statistics import colour_cues, region_means, with_stand_ins
from s2hlib.weights import Model


@dataclass(frozen=True)
class ImageEncoderConfig:
    size: tuple[int, int] = (256, 128)
    w_dim: int = 256
    widths: tuple[int, ...] = (32, 64, 96, 128)  # at 1/4, 1/8, ... of the picture's size


class ImageEncoder(Model):
    """Half of w codes the region map, and half codes each region's colour and texture.

    The generator is trained as this network's decoder, so no separate inversion has to be learned.
    """

    Config = ImageEncoderConfig
    TEXTURES = 3  # learned numbers per region, beside its colour and contrast

    def __init__(self, config: ImageEncoderConfig) -> None:
        super().__init__(config)
        half = config.w_dim // 2
        cells = config.size[0] * config.size[1] // 4 ** (len(config.widths) + 1)
        self.trunk = Trunk(len(Region), config.widths)
        self.to_shape = nn.Sequential(
            conv(config.widths[-1], 32, kernel=1),
            nn.Flatten(),
            nn.Linear(32 * cells, half, bias=False),
            nn.BatchNorm1d(half, affine=False),
        )
        self.texture = nn.Sequential(
            conv(1, 16, 2), conv(16, 16, 2), nn.Conv2d(16, self.TEXTURES, 1), nn.Tanh()
        )
        self.to_look = nn.Sequential(
            nn.Flatten(),
            nn.Linear(len(Region) * (4 + self.TEXTURES), half, bias=False),
            nn.BatchNorm1d(half, affine=False),
        )

    def forward(self, pictures: Tensor, masks: Tensor) -> Tensor:
        """People on white (B, 3, H, W) and their region masks (B, 18, H, W) to w (B, w_dim)."""
        cues = torch.cat([colour_cues(pictures, masks), self.textures(pictures, masks)], 2)
        return torch.cat([self.shape(masks), self.to_look(with_stand_ins(cues, masks))], 1)

    def shape(self, masks: Tensor) -> Tensor:
        """The first half of w."""
        return self.to_shape(self.trunk(F.avg_pool2d(masks, 2))[-1]).float()

    def textures(self, pictures: Tensor, masks: Tensor) -> Tensor:
        """What each region's cloth is like, apart from its colour, (B, 18, TEXTURES)."""
        return region_means(self.texture(pictures.mean(1, keepdim=True)), F.avg_pool2d(masks, 4))
