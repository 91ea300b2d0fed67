"""A second opinion on a plain drawing, from a network that has seen real ones.

The layout model knows only our simulated strokes. DINOv2 learned from pictures of every kind, and
gives a drawn cap much the same features in any hand. So a small head on those features, trained on
simulated drawings, carries over to real ones. It sees the page itself, with its fills and shading.
"""

from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from s2hlib.device import device_of, ink_on_paper
from s2hlib.labels import Region
from s2hlib.nets.blocks import conv
from s2hlib.nets.dino import PATCH, Dino
from s2hlib.nets.unet import UNet, UNetConfig
from s2hlib.parsing import BODY
from s2hlib.weights import Model


@dataclass(frozen=True)
class ReaderConfig:
    features: int = 128
    widths: tuple[int, ...] = (80, 96, 96)


class ReaderHead(Model):
    """DINOv2's features (B, 768, 32, 16) to logits (B, 18, 64, 32): what is where, roughly."""

    Config = ReaderConfig

    def __init__(self, config: ReaderConfig) -> None:
        super().__init__(config)
        self.layers = nn.Sequential(
            nn.Dropout2d(0.15),
            conv(768, config.features, kernel=1),
            nn.PixelShuffle(2),
            UNet(UNetConfig(config.features // 4, len(Region), config.widths, 64)),
        )

    def forward(self, features: Tensor) -> Tensor:
        return self.layers(features)


def page(shades: Tensor) -> Tensor:
    """A drawing's darkness (H, W) as a picture (1, 3, 448, 224) whose firmest marks are black."""
    ink = F.interpolate(shades[None, None].float().cpu(), BODY, mode="bilinear", antialias=True)
    firm = ink.flatten().topk(150).values[-1].clamp(min=1e-3)
    return ink_on_paper((ink / firm).clamp(max=1).to(shades.device))


def features(dino: Dino, picture: Tensor) -> Tensor:
    """DINOv2's, for the third of a `page`'s patches that have ink, or ink to both sides."""
    inked = F.max_pool2d(-picture[0, :1], PATCH)[0] > -0.7
    return dino(picture, (inked.cumsum(1) > 0) & (inked.flip(1).cumsum(1).flip(1) > 0))


@torch.no_grad()
def opinion(dino: Dino, head: ReaderHead, shades: np.ndarray) -> Tensor:
    """Logits (1, 18, 64, 32) for a drawing's darkness (512, 256)."""
    return head(features(dino, page(torch.as_tensor(shades, device=device_of(head)))))
