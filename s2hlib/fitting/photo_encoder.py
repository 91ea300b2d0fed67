"""e4e for any generator: from a photo, cut out and parsed, to offsets from the average code."""

import torch
from torch import Tensor, nn

from s2hlib.labels import Region
from s2hlib.nets.encoder import Encoder, EncoderConfig
from s2hlib.statistics import region_means, with_stand_ins
from s2hlib.weights import Model

INPUTS = 3 + len(Region)


class PhotoEncoder(Model):
    """The pyramid, and a short cut from each region's colour, which it would take long to find."""

    Config = EncoderConfig

    def __init__(self, config: EncoderConfig) -> None:
        super().__init__(config)
        self.pyramid = Encoder(config)
        self.colours = nn.Linear(3 * len(Region), config.w_dim)

    def forward(self, pictures: Tensor, masks: Tensor) -> Tensor:
        """People on white (B, 3, 256, 128) and their masks (B, 18, ...) to (B, styles, w_dim)."""
        offsets = self.pyramid(torch.cat([pictures, masks], 1))
        return offsets + self.colours(palette(pictures, masks))[:, None]

    @torch.no_grad()
    def start_from(self, palettes: Tensor, offsets: Tensor) -> None:
        """Begin as the ridge regression of some people's offsets (N, w_dim) on their palettes."""
        for name, parameter in self.pyramid.named_parameters():
            if name.startswith(("base.", "out.")):
                parameter.zero_()
        mean = palettes.mean(0)
        x, ridge = palettes - mean, 0.5 * torch.eye(len(mean), device=mean.device)
        self.colours.weight.copy_(torch.linalg.solve(x.T @ x + ridge, x.T @ offsets).T)
        self.colours.bias.copy_(offsets.mean(0) - self.colours.weight @ mean)


def palette(pictures: Tensor, masks: Tensor) -> Tensor:
    """Each region's mean colour, or its stand-in's, in a row: (B, 54)."""
    return with_stand_ins(region_means(pictures, masks), masks).flatten(1)
