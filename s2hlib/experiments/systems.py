"""The methods under comparison, and the guided method with one part or another taken out."""

from collections.abc import Callable
from copy import copy

import torch
from PIL import Image
from torch import Tensor, nn

from s2hlib.experiments.looks import tuned
from s2hlib.fabric import Fabric, from_colour
from s2hlib.guided.strangers import stranger
from s2hlib.labels import Region
from s2hlib.layout import Layout
from s2hlib.nets.unet import UNet
from s2hlib.pipeline import Sketch2Human
from s2hlib.reference import Reference
from s2hlib.tuning.config import VARIANTS

SEED = 0
Method = Callable[[Sketch2Human, Layout, Reference, int], Image.Image]  # the int is the height


class Silent(nn.Module):
    """Takes the place of a network that predicts a change, and predicts none."""

    def __init__(self, network: UNet) -> None:
        super().__init__()
        self.config, self.network = network.config, network

    def forward(self, *hints: Tensor, used: float = 1.0) -> Tensor:
        return torch.zeros_like(hints[0][:, :1])


class Dyed(Reference):
    """A reference whose every garment is of one flat colour."""

    def fabric(self, region: Region) -> Fabric | None:
        """The colour of a region's cloth, without its print."""
        cloth = super().fabric(region)
        return cloth and from_colour(cloth.colour)


def generating(method: str, **options: float) -> Method:
    """`Sketch2Human.generate` with these settings."""
    return lambda model, layout, reference, size: model.generate(
        layout,
        reference,
        method,
        SEED,
        size=size,
        **options,  # type: ignore[arg-type]
    )


def without(*networks: str) -> Method:
    """The guided method with its "renderer" or its "retoucher" switched off, or both."""

    def paint(model: Sketch2Human, layout: Layout, reference: Reference, size: int) -> Image.Image:
        reduced = copy(model)
        reduced.guided = copy(model.guided)
        for name in networks:
            setattr(reduced.guided, name, Silent(getattr(model.guided, name)))
        return reduced.generate(layout, reference, "guided", SEED, size=size)

    return paint


def _dyed(model: Sketch2Human, layout: Layout, reference: Reference, size: int) -> Image.Image:
    return model.generate(
        layout, Dyed(reference.photo, reference.regions), "guided", SEED, size=size
    )


def _strange(model: Sketch2Human, layout: Layout, reference: Reference, size: int) -> Image.Image:
    drawn = (layout.regions == Region.FACE).any()
    wear = {"face": stranger(model.guided.head_generator, SEED, reference)} if drawn else {}
    return model.generate(layout, reference, "guided", SEED, wear=wear, size=size)


def _tuned(model: Sketch2Human, layout: Layout, reference: Reference, size: int) -> Image.Image:
    look, _ = tuned(model, reference, VARIANTS["cloth"])
    return model.generate(layout, seed=SEED, size=size, tuned=look)


METHODS: dict[str, Method] = {
    "guided": generating("guided"),
    "latent": generating("latent"),
    "tuned": _tuned,
    "warp": without("renderer", "retoucher"),
    "no retoucher": without("retoucher"),
    "no real cloth": _dyed,
    "no real face": _strange,
}
