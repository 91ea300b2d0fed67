"""Starting weights for a generator that will decode the image encoder's codes.

Training would find these by itself, but only after thousands of steps. All of them stay trainable.
"""

import torch

from s2hlib.labels import Region
from s2hlib.stylegan.generator import Generator, GeneratorConfig
from s2hlib.stylegan.image_encoder import CUES, HALF


@torch.no_grad()
def newborn(config: GeneratorConfig) -> Generator:
    """A generator whose first four blocks read only the shape, and the next two only colours."""
    generator = Generator(config)
    for level, block in enumerate(generator.synthesis.values()):
        weights = dict(block.named_parameters())
        for name, weight in weights.items():
            if name.endswith("affine.weight"):
                weight[:, HALF if level < 4 else 0 :] = 0
        if level > 4:  # a block that training skips at first must add nothing
            weights["torgb.weight"].zero_()
            weights["toseg.weight"].zero_()
        if level == 4:
            weights["torgb.bias"].fill_(1)
        if level in (4, 5):
            _wire_colours(weights, 3.0 if level == 4 else 0.2)
    return generator


def _wire_colours(weights: dict[str, torch.nn.Parameter], strength: float) -> None:
    """Give each region three channels that vote for it in toSeg, and carry its colour to toRGB."""
    for channel in range(min(3 * (len(Region) - 1), len(weights["torgb.affine.bias"]))):
        region, colour = divmod(channel, 3)
        weights["torgb.affine.weight"][channel, HALF + CUES * region + colour] = 12
        weights["torgb.affine.bias"][channel] = -1.5  # paint on white: the style is colour - 1
        weights["torgb.weight"][colour, channel] = strength
        weights["toseg.weight"][1 + region, channel] = strength
