"""A generator's own people, labelled by the parser: all the data that fitting needs."""

from collections.abc import Iterator

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from s2hlib.device import to_pictures
from s2hlib.fitting.branch import middle
from s2hlib.frame import resize
from s2hlib.parsing import BODY, Parser
from s2hlib.refinement import whole_garments
from s2hlib.stylegan.generator import Generator, Person

VIEW = (256, 128)  # the size at which encoders and losses look, as e4e does for StyleGAN-Human
FIRST_SEED = 2**30  # far from the seeds that users try


def viewed(maps: Tensor) -> Tensor:
    """Pictures or logits of any generator, at the size `VIEW`."""
    maps = middle(maps)
    if maps.shape[2] < VIEW[0]:
        return F.interpolate(maps, VIEW, mode="bilinear")
    return maps if maps.shape[2:] == VIEW else F.avg_pool2d(maps, maps.shape[2] // VIEW[0])


def paint_in_view(generator: Generator) -> Generator:
    """Change a generator so that calling it gives people at the size `VIEW`."""
    generator.register_forward_hook(lambda _, __, person: Person(*map(viewed, person)))
    return generator


def sample_codes(generator: Generator, count: int) -> Tensor:
    """The same `count` codes in W+ every time."""
    return torch.cat([generator.sample(1, seed=FIRST_SEED + n) for n in range(count)])


@torch.no_grad()
def labelled(
    generator: Generator, parser: Parser, codes: Tensor
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each code's picture (512, 256, 3) and its model-labelled regions (512, 256)."""
    for code in codes.split(1):
        picture = to_pictures(middle(generator(code).picture))[0]
        small = resize(picture, BODY)
        belief = resize(whole_garments(parser.probabilities(small), small), (512, 256))
        yield resize(picture, (512, 256)), belief.argmax(2).astype(np.uint8)
