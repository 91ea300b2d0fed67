"""Pix2PixHD's global generator (Wang et al. 2018), which turns pictures into sketches."""

from dataclasses import dataclass

from torch import Tensor, nn

from s2hlib.nets.blocks import Residual
from s2hlib.weights import Model


@dataclass(frozen=True)
class Pix2PixHDConfig:
    """The original has a width of 64, four downsamplings and nine blocks."""

    width: int = 16
    downsamplings: int = 2
    blocks: int = 4


class Pix2PixHD(Model):
    """Pictures (B, 3, H, W) in [-1, 1] to ink (B, 1, H, W) in [0, 1], differentiably."""

    Config = Pix2PixHDConfig

    def __init__(self, config: Pix2PixHDConfig) -> None:
        super().__init__(config)
        widths = [config.width << level for level in range(config.downsamplings)]
        deep = 2 * widths[-1]
        self.layers = nn.Sequential(
            _normalised(nn.Conv2d(3, config.width, 7, padding=3, padding_mode="reflect")),
            *(_normalised(nn.Conv2d(width, 2 * width, 3, 2, 1)) for width in widths),
            *(
                Residual(
                    _normalised(nn.Conv2d(deep, deep, 3, padding=1)),
                    nn.Conv2d(deep, deep, 3, padding=1),
                    nn.InstanceNorm2d(deep),
                )
                for _ in range(config.blocks)
            ),
            *(_normalised(nn.ConvTranspose2d(2 * w, w, 3, 2, 1, 1)) for w in widths[::-1]),
            nn.Conv2d(config.width, 1, 7, padding=3, padding_mode="reflect"),
        )
        nn.init.constant_(self.layers.get_parameter(f"{len(self.layers) - 1}.bias"), -1.3)  # blank

    def forward(self, pictures: Tensor) -> Tensor:
        return (self.layers(pictures).float().tanh() + 1) / 2


def _normalised(layer: nn.Conv2d | nn.ConvTranspose2d) -> nn.Sequential:
    return nn.Sequential(layer, nn.InstanceNorm2d(layer.out_channels), nn.ReLU())
