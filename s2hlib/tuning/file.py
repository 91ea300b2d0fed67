"""A tuned generator with all else that it needs to paint a sketch: one self-contained file."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from s2hlib import weights
from s2hlib.labels import GARMENTS, Region
from s2hlib.latent import geometry_code
from s2hlib.layout import Layout
from s2hlib.nets.encoder import Encoder
from s2hlib.nets.unet import UNet
from s2hlib.reference import Reference
from s2hlib.stylegan.generator import Generator
from s2hlib.stylegan.mixing import mix
from s2hlib.tuning.painter import Painter

log = logging.getLogger("s2hlib")


@dataclass(frozen=True)
class TunedConfig:
    generator: dict[str, Any]  # the three networks' own configs
    sketch_encoder: dict[str, Any]
    layout: dict[str, Any]
    cut: int


class Tuned(weights.Model):
    """One reference's look. It brings its own layout model and sketch encoder, since codes from
    retrained ones would mean something else to its generator.
    """

    Config = TunedConfig
    appearance: Tensor  # w_a (1, styles, w_dim)
    colours: Tensor  # (18, 3): the reference's, by which to notice a different one

    def __init__(self, config: TunedConfig) -> None:
        super().__init__(config)
        self.painter = Painter(_built(Generator, config.generator))
        self.sketch_encoder = _built(Encoder, config.sketch_encoder)
        self.layout = _built(UNet, config.layout)
        shape = self.painter.generator.config
        self.register_buffer("appearance", torch.zeros(1, shape.styles, shape.w_dim))
        self.register_buffer("colours", torch.zeros(len(Region), 3))
        self.record: dict[str, Any] = {}  # its settings, and the step that it reached

    @classmethod
    def open(cls, path: str | os.PathLike[str], device: torch.device | str = "cpu") -> "Tuned":
        """Read a file from `s2h tune`."""
        tuned = weights.load(cls, Path(path), device)
        (tuned.record,) = weights.read_card(Path(path))["training"]
        return tuned

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file that `open` reads."""
        weights.save(self, Path(path), [self.record])

    def code(self, layout: Layout) -> Tensor:
        """w_mix8: a drawing's shape with the tuned look."""
        geometry = geometry_code(self.sketch_encoder, self.painter.generator, layout)
        return mix(geometry, self.appearance, self.config.cut)

    def notice(self, reference: Reference) -> None:
        """Warn if a reference is plainly not the one that was tuned for."""
        gaps = np.abs(reference.cues[:, :3] - self.colours.cpu().numpy())
        if np.median(gaps[list(GARMENTS)].max(1)) > 0.1:
            log.warning("the tuned file was made from another photo, and the look comes from it")


def _built(kind: type[weights.M], settings: dict[str, Any]) -> weights.M:
    return kind(
        kind.Config(**{k: tuple(v) if isinstance(v, list) else v for k, v in settings.items()})
    )


TunedSource = str | os.PathLike[str] | Tuned
