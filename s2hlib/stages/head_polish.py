"""Polishing the head generator: a jury on the face turns one average face into people."""

from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from s2hlib.data.faces import FEATURES
from s2hlib.losses import Perceptual
from s2hlib.muon import Muon
from s2hlib.stages.generator import HeadGeneratorStage, HeadTraining
from s2hlib.stages.jury import Jury
from s2hlib.training import Batch, Phase, Terms, trainable
from s2hlib.weights import place

FACE = np.s_[..., 32:112, 24:104]  # of an aligned head
SHIFT = 8  # pixels


@dataclass(frozen=True)
class HeadPolishTraining(HeadTraining):
    photos: int = 8
    rate: float = 0.005
    critic_rate: float = 1e-3
    sharpness: float = 0.12  # at 0.4, skin turns coarse
    likeness: float = 8.0  # the weight of LPIPS on brows, eyes, nose and mouth
    shape_noise: float = 0.15
    flat_weight: float = 0.05
    parsing_weight: float = 0.3


class HeadPolishStage(HeadGeneratorStage):
    Config = HeadPolishTraining

    def judges(self) -> list[Phase]:
        self.perceptual = place(Perceptual(), self.device)
        self.jury = self.helper(Jury("face", self.config.sharpness))
        return [Phase(Muon(trainable(self.jury), self.config.critic_rate, 0.3), self.critic_loss)]

    def draw(self) -> Batch:
        """Heads, and where the jury looks. It would learn faces that never move by heart."""
        shifts = torch.randint(-SHIFT, SHIFT + 1, (2, self.config.photos, 1), device=self.device)
        spans = (torch.arange(s.start, s.stop, device=self.device) for s in FACE[1:])
        return super().draw() | {"window": torch.stack(list(spans))[:, None] + shifts}

    def painter_loss(self, batch: Batch) -> Terms:
        """Rebuild each head, and have its face pass for a photo."""
        ws, cues = self.codes(batch)
        person, real = self.generator(ws, "random"), batch["pictures"]
        terms = self.obedience(person, batch["masks"], cues)
        terms["l1"] = F.l1_loss(person.picture, real)
        terms["face l1"] = 3 * F.l1_loss(person.picture[FACE], real[FACE])
        features = (x[..., *FEATURES] for x in (person.picture, real))
        terms["lpips"] = self.config.likeness * self.perceptual(*features)
        verdict = self.jury(_window(person.picture, batch), _window(real, batch), batch)
        return terms | {name: 3 * term for name, term in verdict.items()}

    def critic_loss(self, batch: Batch) -> Terms:
        """Tell the photos from the paintings that `painter_loss` left in the batch."""
        return self.jury.judge(_window(batch["pictures"], batch), batch)


def _window(pictures: Tensor, batch: Batch) -> Tensor:
    rows, columns = batch["window"]
    person = torch.arange(len(pictures), device=pictures.device)[:, None, None]
    return pictures[person, :, rows[:, :, None], columns[:, None]].permute(0, 3, 1, 2)
