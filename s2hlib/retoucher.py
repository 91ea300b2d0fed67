"""The retoucher: folds, strands of hair and knuckles, over the renderer's smooth figure.

Nothing says where an undrawn fold lies, so a network that is scored pixel by pixel paints none.
This one is scored by critics. It changes brightness alone, so it cannot spoil a colour.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from s2hlib.labels import Region
from s2hlib.nets.blocks import scale_to, stacked
from s2hlib.nets.unet import UNet, UNetConfig

HINTS = len(Region) + 3
NETWORK = UNetConfig(HINTS + 2, 1, (32, 64, 96, 128), 512)
BLACK = -1.2  # where brightness is counted from: even black cloth reflects a little


def slopes(maps: Tensor, blur: float) -> Tensor:
    """The gradient (B, 2, H, W), down and across, of maps (B, 1, H, W) after a blur."""
    reach = round(2.5 * blur)
    bell = (-((torch.arange(-reach, reach + 1, device=maps.device) / blur) ** 2) / 2).softmax(0)
    smooth = F.conv2d(F.pad(maps, (reach,) * 4, "reflect"), bell.outer(bell)[None, None])
    return torch.cat(torch.gradient(smooth, dim=(2, 3)), 1)


def relief(lines: Tensor, bright: Tensor) -> Tensor:
    """Strokes (B, 1, H, W) as steps: positive on their lit side and negative on their shaded side.

    `bright` (B, 2, H, W) points towards the lit side. Its length says how high a step is: 1 is a
    firm fold, and a dark pocket on a pale coat would be several times that.
    """
    length = torch.hypot(*bright.unbind(1)).clamp(min=1e-12)
    along = (slopes(lines, 1.0) * bright).sum(1) / length
    return (torch.tanh(-10 * along) * torch.tanh(length))[:, None]


def hints(grey: Tensor, masks: Tensor, contrast: Tensor, steps: Tensor) -> Tensor:
    """All that is known of a figure, (B, HINTS, H, W): smooth grey levels first."""
    return stacked(grey, steps, contrast, masks)


def retouch(network: UNet, known: Tensor, generator: torch.Generator | None = None) -> Tensor:
    """The factor (B, 1, H, W) by which each pixel is brighter than in `known`, from `hints`."""
    batch, _, height, width = known.shape
    noise = [
        scale_to(
            torch.randn(batch, 1, height // n, width // n, generator=generator), (height, width)
        )
        for n in (2, 8)
    ]
    change = network(known, torch.cat(noise, 1).to(known.device))
    return torch.exp(torch.tanh(0.5 * change))
