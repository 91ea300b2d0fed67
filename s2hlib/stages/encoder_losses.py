"""Table IV: the sketch encoder under four sets of losses, each with the adversarial one.

From random weights, a loss on pictures alone would need far more steps than a CPU has. So all four
go on from one encoder that has briefly learned from L2, and then see the very same batches.
"""

from dataclasses import dataclass
from typing import ClassVar

from s2hlib import weights
from s2hlib.baselines.recipes import START, trained
from s2hlib.nets.encoder import Encoder
from s2hlib.stages.sketch_encoder import SketchEncoderStage, SketchEncoderTraining


@dataclass(frozen=True)
class AllLosses(SketchEncoderTraining):
    samples: int = 1
    layouts: int = 11
    painted: int = 2
    rate: float = 1e-3


@dataclass(frozen=True)
class L2AndLpips(AllLosses):
    cross_entropy_weight: float = 0.0
    dice_weight: float = 0.0


@dataclass(frozen=True)
class Lpips(L2AndLpips):
    latent_weight: float = 0.0


@dataclass(frozen=True)
class L2(L2AndLpips):
    sketch_weight: float = 0.0


@dataclass(frozen=True)
class Start(L2):
    layouts: int = 15
    painted: int = 1
    rate: float = 3e-3


class StartStage(SketchEncoderStage):
    Config = Start
    name = START


class AllLossesStage(SketchEncoderStage):
    Config: ClassVar[type] = AllLosses
    name = "encoder-all"

    def new_encoder(self) -> Encoder:
        """The common start."""
        if self.fresh:
            return super().new_encoder()
        return weights.load(Encoder, trained(self.models.folder or ".", [START])[START])


class L2AndLpipsStage(AllLossesStage):
    Config = L2AndLpips
    name = "encoder-l2-lpips"


class LpipsStage(AllLossesStage):
    Config = Lpips
    name = "encoder-lpips"


class L2Stage(AllLossesStage):
    Config = L2
    name = "encoder-l2"
