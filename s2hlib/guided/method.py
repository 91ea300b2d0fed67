"""Our way to a picture: one pass of two networks, with the reference's own pixels on top."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property

import numpy as np

from s2hlib import fabric
from s2hlib.errors import InputError
from s2hlib.fabric import Fabric
from s2hlib.frame import Size
from s2hlib.guided import face, head, wardrobe
from s2hlib.guided.composite import composite
from s2hlib.guided.corners import sharpened
from s2hlib.guided.light import figure_light, hems
from s2hlib.guided.marks import read_marks
from s2hlib.guided.shading import retouched, smooth_figure
from s2hlib.guided.strangers import stranger
from s2hlib.labels import SKIN, Region
from s2hlib.layout import Layout
from s2hlib.nets.unet import UNet
from s2hlib.reference import Reference
from s2hlib.stylegan.generator import Generator
from s2hlib.weights import Models

# With no reference, each garment takes one of these by the seed, and accessories the last.
DYES = ((38, 52, 88), (150, 48, 56), (222, 214, 198), (84, 110, 88), (176, 134, 92), (48, 40, 38))


class GuidedMethod:
    """Dresses a layout. `paint` is the whole method."""

    def __init__(self, models: Models) -> None:
        self.models = models
        self.renderer = models.load(UNet, "renderer")
        self.retoucher = models.load(UNet, "retoucher")

    @cached_property
    def head_generator(self) -> Generator:
        """A small StyleGAN of heads."""
        return self.models.load(Generator, "head-generator")

    def paint(
        self,
        layout: Layout,
        reference: Reference | None,
        wear: Mapping[Region, Reference | Fabric],
        scale: Mapping[str, float],
        size: Size,
        seed: int,
    ) -> np.ndarray:
        """The person in the layout's frame, uint8 (*size, 3)."""
        layout = replace(layout, regions=sharpened(layout.regions))
        with ThreadPoolExecutor(1) as beside:  # small networks leave a core idle half of the time
            marks = beside.submit(read_marks, layout.regions, layout.lines)
            owner, fitted = self.fitted_face(layout, reference, seed, wear)
            regions = fitted.regions if fitted else layout.regions
            looks = wardrobe.dress(regions, {**_sources(reference, owner, seed), **wear}, scale)
            hemmed, (lines, shadows, buttons, motifs) = hems(regions, looks), marks.result()
            lines &= (regions > 0) & ~np.isin(regions, face.FEATURES)
            light = beside.submit(figure_light, regions, lines, shadows, hemmed, looks, seed)
            smooth = smooth_figure(self.renderer, regions, looks, fitted)
            painted = retouched(self.retoucher, smooth, regions, lines, hemmed, looks, seed)
        looks |= {region: replace(looks[region], motif=motif) for region, motif in motifs.items()}
        return composite(painted, light.result(), regions, looks, fitted, buttons, size, seed)

    def fitted_face(
        self,
        layout: Layout,
        reference: Reference | None,
        seed: int,
        wear: Mapping[Region, Reference | Fabric],
    ) -> tuple[Reference, head.Fitted | None]:
        """Whose face and skin the picture has, and that face on the drawn head.

        It is the face in `wear`, else the reference's if that shows, else a stranger's.
        """
        hair = wear.get(Region.HAIR, reference or wear.get(Region.FACE))
        if (asked := wear.get(Region.FACE)) is not None:
            if isinstance(asked, Fabric) or face.pose_of(asked.regions) is None:
                raise InputError("wear face: that picture shows no face")
            reference = asked
        piece = reference and face.face_of(reference)
        if reference is None or piece is None:
            reference = stranger(self.head_generator, seed, reference)
            piece = face.face_of(reference)
        return reference, head.fit(piece, layout.regions, hair is reference) if piece else None


def _sources(
    reference: Reference | None, owner: Reference, seed: int
) -> dict[Region, Reference | Fabric]:
    """Where each region's look comes from, unless `wear` says. The face and skin are `owner`'s."""
    sources: dict[Region, Reference | Fabric] = {}
    for region in Region:
        dye = DYES[(seed + region) % 5 if region in wardrobe.CLOTH else -1]
        sources[region] = reference or fabric.from_colour(dye)
    sources |= dict.fromkeys((*SKIN, Region.GLASSES), owner)
    return sources | dict.fromkeys((Region.HAIR, Region.HAT), reference or owner)
