"""`--face` under the latent method."""

import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from s2hlib import weights
from s2hlib.errors import InputError
from s2hlib.frame import resize_labels
from s2hlib.guided.face import pose_of
from s2hlib.montage.inset import Montage
from s2hlib.montage.portrait import Portrait, box_around
from s2hlib.reference import Reference
from s2hlib.stylegan import official
from s2hlib.stylegan.generator import Generator, Person
from s2hlib.stylegan.image_encoder import ImageEncoder


class MontageMethod:
    """Sets faces into bodies, with the shipped head generator or the one in `file`."""

    def __init__(self, models: weights.Models, file: str | os.PathLike[str] | None = None) -> None:
        self.models, self.file = models, file
        self._portraits: WeakKeyDictionary[Reference, Portrait] = WeakKeyDictionary()

    @cached_property
    def networks(self) -> tuple[Generator, ImageEncoder | None]:
        """The face generator, and its encoder if it has one."""
        models = self.models
        if self.file is None:
            return models.load(Generator, "head-generator"), models.load(
                ImageEncoder, "head-encoder"
            )
        if (path := Path(self.file)).suffix == ".safetensors":
            generator = weights.load(Generator, path, models.device)
        else:
            generator = official.load(path, models.device)
        if generator.config.aspect != 1:
            raise InputError(f"{path}: its pictures are not square, so it is no face generator")
        return generator, None

    def portrait(self, owner: Reference) -> Portrait:
        """A person's face, projected on first use."""
        if owner not in self._portraits:
            self._portraits[owner] = Portrait.of(owner, *self.networks)
        return self._portraits[owner]

    def begin(
        self, paint: Callable[[Tensor], Person], code: Tensor, drawn: np.ndarray, owner: Reference
    ) -> Montage:
        """Lay `owner`'s face where the body has its own, or else where the layout `drawn` has."""
        with torch.no_grad():
            regions = paint(code).regions[0].byte().cpu().numpy()
        if (pose := pose_of(regions) or pose_of(resize_labels(drawn, regions.shape))) is None:
            raise InputError("the sketch has no face to replace; draw the figure from the front")
        portrait = self.portrait(owner)
        return Montage(paint, code, box_around(pose, portrait.share, regions.shape), portrait)
