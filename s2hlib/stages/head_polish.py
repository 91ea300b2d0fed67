"""Polishing the head generator: a jury on the face turns one average face into people."""

from dataclasses import dataclass

import numpy as np
import torch.nn.functional as F

from s2hlib.muon import Muon
from s2hlib.stages.generator import HeadGeneratorStage, HeadTraining
from s2hlib.stages.jury import Jury
from s2hlib.training import Batch, Phase, Terms, trainable

FACE = np.s_[..., 32:112, 24:104]  # of an aligned head


@dataclass(frozen=True)
class HeadPolishTraining(HeadTraining):
    photos: int = 8
    rate: float = 0.005
    critic_rate: float = 1e-3
    sharpness: float = 0.12  # at 0.4, skin turns coarse
    shape_noise: float = 0.15
    flat_weight: float = 0.05
    parsing_weight: float = 0.3


class HeadPolishStage(HeadGeneratorStage):
    Config = HeadPolishTraining

    def judges(self) -> list[Phase]:
        self.jury = self.helper(Jury("face", self.config.sharpness))
        optimizer = Muon(trainable(self.jury), self.config.critic_rate, 0.3)
        return [Phase(optimizer, lambda batch: self.jury.judge(batch["pictures"][FACE], batch))]

    def painter_loss(self, batch: Batch) -> Terms:
        """Rebuild each head, and have its face pass for a photo."""
        ws, cues = self.codes(batch)
        person, real = self.generator(ws, "random"), batch["pictures"]
        terms = self.obedience(person, batch["masks"], cues)
        terms["l1"] = F.l1_loss(person.picture, real)
        terms["face l1"] = 3 * F.l1_loss(person.picture[FACE], real[FACE])
        verdict = self.jury(person.picture[FACE], real[FACE], batch)
        return terms | {name: 3 * term for name, term in verdict.items()}
