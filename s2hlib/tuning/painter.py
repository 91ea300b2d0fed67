"""What tuning trains: a copy of the generator, and an inlet through which it sees real cloth.

StyleGAN-Human's late layers know thousands of prints, and tuning only has to call one up. Ours know
none, and minutes are too short to teach them one. So the cloth is an input, much as noise is.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from s2hlib.stylegan.generator import Generator, Halfway, Person
from s2hlib.tuning.cloth import CLOTHED, worn


class Painter(nn.Module):
    """Paints codes as its generator does, until the inlet has learned something."""

    prints: Tensor  # (6, 3, H, W): each cloth less its mean colour, which is the code's business

    def __init__(self, generator: Generator) -> None:
        super().__init__()
        self.generator = generator
        self.inlet = nn.Parameter(torch.zeros(generator.config.channels[-1], 3, 1, 1))
        self.register_buffer("prints", torch.zeros(len(CLOTHED), 3, *generator.config.size))

    def forward(self, ws: Tensor, stem: Halfway | None = None) -> Person:
        """Paint codes (B, styles, w_dim), or only their later styles after a kept `stem`."""
        generator = self.generator
        state = generator.begin(ws, generator.config.styles, start=stem)
        assert state.person  # the parsing up to the last block says where each garment is
        logits = F.interpolate(state.person.logits.detach(), scale_factor=2, mode="bilinear")
        cloth = F.conv2d(worn(self.prints, F.softmax(4 * logits, 1)), self.inlet)
        return generator.finish(state._replace(features=state.features + cloth), ws)
