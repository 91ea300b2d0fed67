"""The latent method on any generator, with whichever of its fitted models exist."""

import logging
from collections.abc import Callable
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from s2hlib import weights
from s2hlib.device import device_of, seeded
from s2hlib.errors import InputError
from s2hlib.files import cache_folder
from s2hlib.fitting.branch import SemanticBranch, attach
from s2hlib.fitting.folder import WithGenerator, digest
from s2hlib.fitting.photo_encoder import PhotoEncoder
from s2hlib.fitting.samples import VIEW
from s2hlib.fitting.search import Effort, Search, quick_branch
from s2hlib.latent import LatentMethod
from s2hlib.layout import Layout
from s2hlib.nets.encoder import Encoder
from s2hlib.parsing import Parser
from s2hlib.reference import Reference
from s2hlib.stylegan.generator import Generator
from s2hlib.stylegan.mixing import cuts_for

log = logging.getLogger("s2hlib")
EFFORT = Effort()
ADVICE = "`s2h train fit --generator FILE -o DIR`"


class FittedMethod(LatentMethod):
    """An encoder answers where there is one. Otherwise the code is found by optimisation."""

    def __init__(self, models: WithGenerator, parser: Callable[[], Parser]) -> None:
        self.models, self.generator = models, models.load(Generator, "generator")
        self.cuts = cuts_for(self.generator.config.styles)
        if self.generator.config.parsed == 0:
            attach(self.generator, self._kept_branch(parser))
        self.search = Search(self.generator, EFFORT)

    @cached_property
    def sketch_encoder(self) -> Encoder:  # type: ignore[override]
        """Tuning cannot do without it."""
        if not self.models.path("sketch-encoder").exists():
            raise InputError(f"{self.models.source}: has no sketch encoder yet; run {ADVICE}")
        return self.models.load(Encoder, "sketch-encoder")

    @cached_property
    def photo_encoder(self) -> PhotoEncoder:
        """It takes the image encoder's place."""
        return self.models.load(PhotoEncoder, "photo-encoder")

    @torch.no_grad()
    def geometry(self, layout: Layout) -> Tensor:
        if self.models.path("sketch-encoder").exists():
            return super().geometry(layout)
        regions = torch.as_tensor(layout.regions[::2, ::2].copy(), device=device_of(self.generator))
        return self.search.shape(regions[None])

    @torch.no_grad()
    def appearance(self, reference: Reference) -> Tensor:
        person = reference.tensors(VIEW, device_of(self.generator))
        if self.models.path("photo-encoder").exists():
            return self.generator.mapping.w_avg + self.photo_encoder(*person)
        return self.search.look(*person)

    def paint(self, geometry: Tensor, appearance: Tensor) -> np.ndarray:
        """The picture (H, H/2, 3): of a square generator's, the middle."""
        picture = super().paint(geometry, appearance)
        height, width = picture.shape[:2]
        return picture[:, (width - height // 2) // 2 :][:, : height // 2]

    def _kept_branch(self, parser: Callable[[], Parser]) -> SemanticBranch:
        """A `quick_branch`, which the cache keeps for this generator, parser and effort."""
        files = (digest(self.models.path(name))[:12] for name in ("generator", "parser"))
        name = "-".join(map(str, [*files, EFFORT.people, EFFORT.blocks, EFFORT.branch_steps]))
        path = cache_folder() / "branches" / f"{name}.safetensors"
        if not path.exists():
            log.warning(
                "%s is not fitted, so its codes are optimised; see %s", self.models.source, ADVICE
            )
            with seeded(0):
                weights.save(quick_branch(self.generator, parser(), EFFORT), path, [], exact=True)
        return weights.load(SemanticBranch, path, self.models.device)
