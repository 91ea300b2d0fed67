"""ClothNet-full and ClothNet-body (Section 4.4): a sketch module, chained to the portray module."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from PIL import Image, ImageColor
from torch import Tensor

from s2hlib import images
from s2hlib.clothnet.labels import LABEL_COLOURS, LABELS, REGION_OF, Part
from s2hlib.clothnet.portray import Portray
from s2hlib.clothnet.poses import Pose, silhouette
from s2hlib.clothnet.sketch import SketchModule
from s2hlib.device import LAST_SEED, best_device, one_hot, to_pictures
from s2hlib.drawing import SIZE as LAYOUT_SIZE
from s2hlib.errors import InputError, check_range
from s2hlib.frame import Frame, resize_labels
from s2hlib.labels import SKIN, STROKE_COLOURS, Region, region_named
from s2hlib.layout import Layout
from s2hlib.sketching import RANK
from s2hlib.strokes import borders, stroke_labels
from s2hlib.weights import Models, check_models

TRUNCATION = 0.8


@dataclass(frozen=True)
class Person:
    """One sample."""

    picture: Image.Image  # 256 pixels tall and 128 wide, on white
    sketch: np.ndarray  # uint8 (256, 128) of `LABELS`

    def labels(self) -> Image.Image:
        """The sketch as a palette image."""
        return images.paletted(self.sketch, LABEL_COLOURS)

    def layout(self) -> Layout:
        """The sketch as `Sketch2Human.generate` takes it, to be dressed from a reference."""
        regions = resize_labels(REGION_OF[self.sketch], LAYOUT_SIZE, smooth=0.7)
        return Layout(regions, np.zeros(LAYOUT_SIZE, bool), Frame(0, 0, *LAYOUT_SIZE, LAYOUT_SIZE))

    def regions(self) -> Image.Image:
        """The layout as a region map, 512 pixels tall."""
        return self.layout().image()

    def drawing(self) -> Image.Image:
        """The layout as Sketch2Human's kind of sketch: outlines in its nine colours."""
        regions = torch.from_numpy(self.layout().regions)[None]
        return Image.fromarray(STROKE_COLOURS[(borders(regions) * stroke_labels(regions, RANK))[0]])


class ClothNet:
    """Random people in clothing, freely or on a given body. Networks load when first needed."""

    def __init__(self, models: Models) -> None:
        self.models = models

    @classmethod
    def load(
        cls, models: str | os.PathLike[str] | None = None, device: torch.device | str | None = None
    ) -> "ClothNet":
        """The shipped weights on the best device. Any in the folder `models` take their place."""
        check_models(models)
        return cls(Models(models, device or best_device()))

    @cached_property
    def latent(self) -> SketchModule:
        """The latent sketch module."""
        return self.models.load(SketchModule, "clothnet-latent")

    @cached_property
    def conditional(self) -> SketchModule:
        """The conditional sketch module."""
        return self.models.load(SketchModule, "clothnet-conditional")

    @cached_property
    def portray(self) -> Portray:
        """The portray module."""
        return self.models.load(Portray, "clothnet-portray")

    def __call__(
        self, z: Tensor, parts: Tensor | None = None, colours: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Codes (B, latent) to pictures (B, 3, 256, 128) and their masks (B, 22, 256, 128).

        This is ClothNet-body if it has part masks (B, 7, 256, 128), and else ClothNet-full.
        The masks are hard, but pass on the gradient of the soft ones ("straight through").
        """
        soft = (self.latent if parts is None else self.conditional)(z, parts).softmax(1)
        masks = one_hot(soft.max(1).indices, len(LABELS)) + (soft - soft.detach())
        return self.portray.paint(masks, colours), masks

    def draw(
        self, seed: int, conditional: bool = False, truncation: float = TRUNCATION
    ) -> tuple[Tensor, Tensor]:
        """A seed's code (1, latent) for one of the sketch modules, and its colours (1, 18, 3)."""
        check_range("seed", seed, 0, LAST_SEED)
        check_range("truncation", truncation, 0.0, 2.0)
        generator = torch.Generator().manual_seed(int(seed))
        colours = self.portray.random_colours(generator)
        module = self.conditional if conditional else self.latent
        return module.prior.sample(generator, truncation), colours[None]

    @torch.no_grad()
    def sample(
        self,
        seed: int = 0,
        pose: Pose | None = None,
        colours: Mapping[str, str] | None = None,
        truncation: float = TRUNCATION,
        palette: bool = True,
    ) -> Person:
        """The person for this seed. `poses.silhouette` says what a `pose` may be.

        `colours` maps regions, or `skin`, to colours such as `navy` or `#aa3355`. The seed picks
        the others from the palette, or without `palette` leaves them to the network.
        """
        z, cues = self.draw(seed, pose is not None, truncation)
        if not palette:
            cues.fill_(torch.nan)
        for region, colour in read_colours(colours or {}).items():
            cues[0, region] = cues.new_tensor(colour) / 127.5 - 1
        parts = None
        if pose is not None:
            parts = one_hot(torch.as_tensor(silhouette(pose), device=z.device)[None], len(Part))

        pictures, masks = self(z, parts, cues)
        picture = Image.fromarray(to_pictures(pictures)[0])
        picture.info["s2hlib"] = json.dumps(
            {
                "version": 1,
                "model": "clothnet-full" if parts is None else "clothnet-body",
                "seed": int(seed),
                "truncation": float(truncation),
                "colours": dict(colours or {}),
                "palette": bool(palette),
            }
        )
        return Person(picture, masks[0].max(0).indices.byte().cpu().numpy())


def read_colours(colours: Mapping[str, str]) -> dict[Region, tuple[int, ...]]:
    """Names of regions and of colours, as regions and RGB."""
    wishes: dict[Region, tuple[int, ...]] = {}
    for name, text in colours.items():
        regions = SKIN if name == "skin" else (region_named(name),)
        try:
            wishes |= dict.fromkeys(regions, ImageColor.getrgb(text)[:3])
        except (ValueError, TypeError, AttributeError) as error:
            raise InputError(f"{name}={text}: not a colour; try navy or #aa3355") from error
    return wishes
