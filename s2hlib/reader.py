"""A second opinion on a plain drawing, from a network that has seen real ones.

The layout model knows only our simulated strokes. DINOv2 learned from pictures of every kind, and
gives a drawn cap much the same features in any hand. So a small head on those features, trained on
simulated drawings, carries over to real ones. It sees the page itself, with its fills and shading.
"""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from s2hlib.device import device_of, ink_on_paper
from s2hlib.labels import Region, is_coloured
from s2hlib.nets.blocks import conv, scale_to
from s2hlib.nets.dino import PATCH, Dino
from s2hlib.nets.unet import UNet, UNetConfig
from s2hlib.parsing import BODY
from s2hlib.weights import Model

# The reader's share of the say in which region a pixel is, and in whether it is figure at all.
# There it has less, since a patch is wider than a thin arm.
TRUST, OUTLINE = 0.6, 0.35
DOUBT = 0.02  # added to each probability, so that a network that is sure and wrong has no veto
Reader = Callable[[np.ndarray], Tensor]  # `opinion`, with its networks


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


def with_opinion(belief: Tensor, logits: Tensor, strokes: np.ndarray) -> Tensor:
    """The layout model's probabilities (18, 256, 128), pooled with the reader's.

    The reader sees no colour, so it has no say near coloured strokes.
    """
    coloured = is_coloured(strokes[::2, ::2]).astype(np.float32)
    say = torch.as_tensor(1 - 100 * cv2.GaussianBlur(coloured, (0, 0), 10)).to(belief).relu()
    both = torch.stack([belief, scale_to(logits.contiguous(), belief.shape[1:])[0].softmax(0)])
    paper = pooled(torch.stack([both[:, 0], 1 - both[:, 0]], 1), OUTLINE * say)
    parts = pooled(both[:, 1:] / (both[:, 1:].sum(1, True) + 1e-12), TRUST * say)
    return torch.cat([paper[:1], paper[1:] * parts])


def pooled(both: Tensor, share: Tensor | float) -> Tensor:
    """The geometric mean of probabilities (2, K, ...), a little surer. The second has `share`."""
    first, second = (both + DOUBT).log()
    return (1.5 * (first + share * (second - first))).softmax(0)
