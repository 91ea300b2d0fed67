"""Training pSp (Richardson et al. 2021) and e4e (Tov et al. 2021) as baselines for Table I.

Both learn to rebuild real photos through the frozen generator: pSp from the photo's sketch, and e4e
from the photo itself. The originals begin from a pretrained trunk and take days. To give these a
fair chance in minutes, they are also told each photo's code, as our sketch encoder is.
`latent_weight=0` leaves the original losses.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

import torch
from torch import Tensor, nn

from s2hlib.data import augment
from s2hlib.data.people import People
from s2hlib.device import one_hot
from s2hlib.fitting.samples import VIEW
from s2hlib.labels import Region
from s2hlib.nets.encoder import Encoder
from s2hlib.stages.photo_encoder import PhotoEncoderStage, PhotoEncoderTraining
from s2hlib.stages.sketch_encoder import encoder_for
from s2hlib.stages.stage import Setup
from s2hlib.strokes import inner, semantic_sketch
from s2hlib.stylegan.image_encoder import ImageEncoder
from s2hlib.training import Batch, Terms
from s2hlib.warps import jitter, warp


@dataclass(frozen=True)
class E4eTraining(PhotoEncoderTraining):
    samples: int = 0
    photos: int = 16
    painted: int = 1
    pooled: int = 2
    rate: float = 3e-3


@dataclass(frozen=True)
class PspTraining(E4eTraining):
    adversarial_weight: float = 0.0
    offset_weight: float = 0.0
    norm_weight: float = 0.005  # keeps the styles near the average, in place of those two


class E4eStage(PhotoEncoderStage):
    Config: ClassVar[type] = E4eTraining
    name = "e4e"

    def begin(self, setup: Setup) -> nn.Module:
        self.photos = People.load(setup.data, "bodies", self.device, VIEW)
        self.image_encoder = self.models.load(ImageEncoder, "image-encoder")
        return self.product(self.name, self.new_encoder())

    def new_encoder(self) -> Encoder:
        """One code and small offsets, from colours."""
        return Encoder(replace(encoder_for(self.generator, self.config.wider), inputs=3))

    @torch.no_grad()
    def draw(self) -> Batch:
        index = self.photos.pick(self.config.photos)
        source = jitter(self.photos.regions[index])
        pictures, regions = augment.warped(self.photos, index, source)
        w = self.image_encoder(pictures, one_hot(regions, len(Region)))
        lines = inner(warp(self.photos.lines[index], source), regions)
        return {
            "w": self.generator.broadcast(w),
            "pictures": pictures,
            "semantic": semantic_sketch(regions, lines[:, None].float()),
        }

    def encode(self, encoder: nn.Module, batch: Batch) -> Tensor:
        return self.generator.mapping.w_avg + encoder(batch["pictures"])


class PspStage(E4eStage):
    Config = PspTraining
    name = "psp"

    def new_encoder(self) -> Encoder:
        """Independent styles, from a semantic sketch."""
        return Encoder(replace(encoder_for(self.generator, self.config.wider), shared_base=False))

    def encode(self, encoder: nn.Module, batch: Batch) -> Tensor:
        return self.generator.mapping.w_avg + encoder(batch["semantic"])

    def terms(self, guess: Tensor, batch: Batch) -> Terms:
        norm = (guess - self.generator.mapping.w_avg).flatten(1).norm(dim=1).mean()
        return super().terms(guess, batch) | {"norm": self.config.norm_weight * norm}
