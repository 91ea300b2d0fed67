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

HALF = 128  # numbers in each half of w
CUES = 7  # numbers for each region's look


@dataclass(frozen=True)
class ImageEncoderConfig:
    size: tuple[int, int] = (256, 128)
    widths: tuple[int, ...] = (32, 64, 96, 128)  # at 1/4, 1/8, ... of the picture's size
    sees_face: bool = False  # a head's shape includes its eyes and mouth, which no region outlines


class ImageEncoder(Model):
    """Half of w codes the region map. The other half lists each region's colour and texture.

    The generator is trained as this network's decoder, so no separate inversion has to be learned.
    """

    Config = ImageEncoderConfig

    def __init__(self, config: ImageEncoderConfig) -> None:
        super().__init__(config)
        cells = config.size[0] * config.size[1] // 4 ** (len(config.widths) + 1)
        self.trunk = Trunk(len(Region) + config.sees_face, config.widths)
        self.to_shape = nn.Sequential(
            nn.Conv2d(config.widths[-1], 32, 1),
            nn.Flatten(),
            nn.Linear(32 * cells, HALF),
            nn.LayerNorm(HALF, elementwise_affine=False),
        )
        self.texture = nn.Sequential(
            conv(1, 16, 2), conv(16, 16, 2), nn.Conv2d(16, 3, 1), nn.Tanh()
        )

    def forward(self, pictures: Tensor, masks: Tensor) -> Tensor:
        """People on white (B, 3, H, W) and their region masks (B, 18, H, W) to w (B, 256)."""
        cues = with_stand_ins(self.cues(pictures, masks), masks)
        return torch.cat([self.shape(masks, pictures), self.look(cues)], 1)

    def shape(self, masks: Tensor, pictures: Tensor | None = None) -> Tensor:
        """The first half of w. Only an encoder that `sees_face` needs the pictures."""
        if self.config.sees_face and pictures is not None:
            face, grey = masks[:, Region.FACE, None], pictures.mean(1, keepdim=True)
            masks = torch.cat([masks, 8 * face * (grey - region_means(grey, face)[..., None])], 1)
        return self.to_shape(self.trunk(F.avg_pool2d(masks, 2))[-1]).float()

    def cues(self, pictures: Tensor, masks: Tensor) -> Tensor:
        """Each region's colour, contrast, and three learned measures of texture: (B, 18, 7)."""
        texture = region_means(self.texture(pictures.mean(1, keepdim=True)), F.avg_pool2d(masks, 4))
        return torch.cat([colour_cues(pictures, masks), texture], 2)

    @staticmethod
    def look(cues: Tensor) -> Tensor:
        """The second half of w: a person's cues in a row, at about unit size."""
        row = 2 * cues[:, 1:].flatten(1)
        return F.pad(row, (0, HALF - row.shape[1]))
