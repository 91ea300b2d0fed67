"""The renderer: from a layout in flat colours to a shaded person.

It is told one colour for each region and nothing of the cloth's detail, so it cannot copy. It has
to learn what light does to a body, a fold and a head of hair.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from s2hlib.labels import Region
from s2hlib.nets.blocks import scale_to
from s2hlib.nets.unet import UNet, UNetConfig
from s2hlib.statistics import paint

NETWORK = UNetConfig(len(Region) + 7, 3, (40, 64, 96, 128, 128), 512)


def render(
    network: UNet, masks: Tensor, cues: Tensor, lines: Tensor, face: Tensor, known: Tensor
) -> Tensor:
    """Paint people (B, 3, H, W) in [-1, 1].

    `masks` (B, 18, H, W) are the regions, and `cues` (B, 18, 4) their colour and contrast.
    `lines` (B, 1, H, W) marks inner strokes. The pixels of `face` (B, 3, H, W) are given wherever
    `known` (B, 1, H, W) is 1, and the network paints the rest of the head to match.
    """
    flat = paint(cues, masks).float()
    colour = torch.lerp(flat[:, :3], face, known)
    hints = torch.cat([masks, colour, flat[:, 3:], lines, known], 1)
    if (zoom := network.config.height / masks.shape[2]) != 1:
        hints = F.interpolate(hints, scale_factor=zoom, mode="bilinear")
    light = network(torch.cat([hints, torch.randn_like(hints[:, :1])], 1))
    return colour + scale_to(light, colour.shape[2:])
