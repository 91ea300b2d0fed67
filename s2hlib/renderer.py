"""The renderer: from a layout in flat colours to a shaded person.

It is told one colour for each region and nothing of the cloth's detail, so it cannot copy. It has
to learn what light does to a body, a fold and a head of hair.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from s2hlib.device import constant
from s2hlib.labels import Region
from s2hlib.nets.blocks import scale_to
from s2hlib.nets.unet import UNet, UNetConfig
from s2hlib.statistics import paint

NETWORK = UNetConfig(len(Region) + 8, 3, (40, 64, 96, 128, 128), 512)
STUDIO = (1.0, -0.9)  # a `lighting` from the left and the front
PLAIN = 0.1  # the contrast cue of smooth cloth; any higher, and the renderer paints ribs


def render(
    network: UNet,
    masks: Tensor,
    cues: Tensor,
    lines: Tensor,
    face: Tensor,
    known: Tensor,
    light: Tensor | None = None,
    *,
    used: float = 1.0,
) -> Tensor:
    """Paint people (B, 3, H, W) in [-1, 1], under a `light` (B, 2), or else in the `STUDIO`.

    `masks` (B, 18, H, W) are the regions, and `cues` (B, 18, 4) their colour and contrast.
    `lines` (B, 1, H, W) marks creases. The pixels of `face` (B, 3, H, W) are given wherever
    `known` (B, 1, H, W) is 1, and the network paints the rest of the head to match.
    For `used`, see `UNet`.
    """
    flat = paint(cues, masks).float()
    colour = torch.lerp(flat[:, :3], face, known)
    light = constant(STUDIO, masks.device) if light is None else light
    lit = light.view(-1, 2, 1, 1) * (1 - masks[:, :1])
    hints = [masks, colour, flat[:, 3:], lines, known, lit]
    if (zoom := network.config.height / masks.shape[2]) != 1:
        hints = [F.interpolate(hint, scale_factor=zoom, mode="bilinear") for hint in hints]
    return colour + scale_to(network(*hints, used=used), colour.shape[2:])


def lighting(pictures: Tensor, masks: Tensor, cues: Tensor) -> Tensor:
    """How much brighter people are on the left than on the right, and at the rim than within.

    Untold, a renderer would average the light of all the photos, and paint everyone flat.
    Gives (B, 2), with a spread of about 1.
    """
    flat = paint(cues[..., :3].mean(2, True), masks)
    person, step = 1 - masks[:, :1], masks.shape[2] // 85
    gain = ((pictures.mean(1, True) + 1.2) / (flat + 1.2)).log()
    gain = gain - (gain * person).sum((2, 3), True) / person.sum((2, 3), True)
    core = person * person.roll(step // 2, 3) * person.roll(-(step // 2), 3)  # no backdrop in it
    left, right = (core * (1 - person.roll(shift, 3)) for shift in (step + 1, -step - 1))
    left, right = ((gain * rim).sum((2, 3)) / (rim.sum((2, 3)) + 1) for rim in (left, right))
    return 5 * torch.cat([left - right, left + right], 1)
