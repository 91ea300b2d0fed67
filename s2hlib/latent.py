"""The paper's way to a picture: encode both inputs, mix the codes, and run the generator."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from s2hlib.device import device_of, to_pictures
from s2hlib.frame import resize_labels
from s2hlib.inversion import embed
from s2hlib.layout import Layout
from s2hlib.nets.encoder import Encoder
from s2hlib.reference import Reference
from s2hlib.strokes import grow, semantic_sketch
from s2hlib.stylegan.generator import Generator, Person
from s2hlib.stylegan.graphs import replayed
from s2hlib.stylegan.image_encoder import ImageEncoder
from s2hlib.stylegan.mixing import cuts_for, mix
from s2hlib.weights import Models


class LatentMethod:
    """Sketch2Human at inference (Figure 3, left). Codes are in W+: (1, styles, w_dim)."""

    def __init__(self, models: Models) -> None:
        self.generator = models.load(Generator, "generator")
        self.sketch_encoder = models.load(Encoder, "sketch-encoder")
        self.image_encoder = models.load(ImageEncoder, "image-encoder")
        self.cuts = cuts_for(self.generator.config.styles)

    def geometry(self, layout: Layout) -> Tensor:
        """ŵ_g: the code of a drawing's shape."""
        return geometry_code(self.sketch_encoder, self.generator, layout)

    @torch.no_grad()
    def appearance(self, reference: Reference) -> Tensor:
        """w_a: the code of a photo (Section IV-C)."""
        person = reference.tensors(self.image_encoder.config.size, device_of(self.generator))
        return self.generator.broadcast(self.image_encoder(*person))

    @torch.no_grad()
    def paint(self, geometry: Tensor, appearance: Tensor) -> np.ndarray:
        """The picture (H, W, 3) of two codes, mixed at the preset cut, with random noise."""
        return on_white(
            replayed(self.generator, mix(geometry, appearance, self.cuts.output), "random")
        )[0]


@torch.no_grad()
def geometry_code(encoder: Encoder, generator: Generator, layout: Layout) -> Tensor:
    """A layout through a sketch encoder."""
    device = device_of(generator)
    regions = torch.as_tensor(resize_labels(layout.regions, (256, 128)), device=device)[None]
    ink = F.avg_pool2d(torch.as_tensor(layout.lines, device=device)[None, None].float(), 2)
    return embed(encoder, generator, semantic_sketch(regions, ink))


def on_white(person: Person) -> np.ndarray:
    """Generated pictures as uint8 (B, H, W, 3), pure white wherever their parsing sees no one.

    A picture in which it sees no one at all, as without a semantic branch, stays as it is.
    """
    seen = person.regions > 0
    near = grow(seen | ~seen.any(2, True).any(1, True), max(1, seen.shape[1] // 200))[:, None]
    return to_pictures(torch.lerp(torch.ones_like(person.picture), person.picture, near))
