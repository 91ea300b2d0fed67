"""Polishing a trained generator: its late layers learn roundness, hems and sharper outlines.

The codes and the early layers stay as they are, and so the mapping and the encoders stay valid.
Critics learn a narrow subject far sooner than a wide one, so they see only plain clothes. Faces
copy the teacher's, and there is no noise: in a short run, critics twist a face, and turn noise into
speckle.
"""

from dataclasses import dataclass, replace
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from s2hlib.data import augment
from s2hlib.device import one_hot, to_tensor
from s2hlib.errors import InputError, check_range
from s2hlib.labels import GARMENTS, Region
from s2hlib.muon import Muon
from s2hlib.stages.generator import GeneratorStage, GeneratorTraining
from s2hlib.stages.jury import Jury
from s2hlib.stages.realism import Realism, head_crops
from s2hlib.stages.retoucher import PRINTED
from s2hlib.stages.teacher import rounded
from s2hlib.statistics import colour_cues
from s2hlib.training import Batch, Phase, Terms, trainable
from s2hlib.warps import jitter


@dataclass(frozen=True)
class PolishTraining(GeneratorTraining):
    photos: int = 3
    mannequins: int = 1
    rate: float = 0.003
    fine_rate: float = 0.015  # for the kernels of the last two blocks, which draw the detail
    momentum: float = 0.8
    encoder_rate: float = 0.0
    critic_rate: float = 1e-3
    sharpness: float = 0.45
    judged: int = 2  # faces that meet LPIPS
    window: float = 0.5  # the share of the height that critics see
    parsing_weight: float = 0.3
    flat_weight: float = 0.1
    taught: int = 1
    shape_noise: float = 0.15
    look_noise: float = 0.02
    jitter: float = 0.4


class PolishStage(GeneratorStage):
    Config = PolishTraining

    def groups(self) -> list[dict[str, Any]]:
        synthesis = dict(self.generator.synthesis.named_parameters())
        kernels = [name for name in synthesis if name.endswith(("conv0.weight", "conv1.weight"))]
        fine = [synthesis.pop(name) for name in kernels[-4:]]
        return [{"params": synthesis.values()}, {"params": fine, "lr": self.config.fine_rate}]

    def judges(self) -> list[Phase]:
        check_range("window", self.config.window, 0.25, 0.8)
        self.jury = self.helper(Jury("body", self.config.sharpness))
        self.head = self.helper(
            Realism("head", self.face_weight, replace(self.config, sharpness=0))
        )
        chunks = zip(self.people.pictures.split(32), self.people.regions.split(32), strict=True)
        self.plain = torch.cat([_plain(*chunk) for chunk in chunks]).nonzero()[:, 0]
        if not len(self.plain):
            raise InputError("no photo shows plain clothes, which polishing needs")
        return [Phase(Muon(trainable(self.jury), self.config.critic_rate, 0.3), self.critic_loss)]

    def draw(self) -> Batch:
        """A batch to paint, and as many photos for the critics."""
        batch = super().draw()
        index = self.plain[torch.randint(len(self.plain), (len(batch["masks"]),))]
        source = jitter(self.people.regions[index], self.config.jitter)
        photos, regions = augment.warped(self.people, index, source)
        height = regions.shape[1]
        rows = round(self.config.window * height)
        top = torch.randint(height // 6, height - rows + 1, (len(index), 1), device=self.device)
        return batch | {
            "real": augment.recoloured(photos, regions, 0.0),
            "rows": top + torch.arange(rows, device=self.device),
        }

    def painter_loss(self, batch: Batch) -> Terms:
        """Stay near the teacher's picture, and pass with the critics."""
        with torch.no_grad():
            ws, cues = self.codes(batch)
            early = self.generator.begin(ws, self.cuts.appearance, "none")
        person = self.generator.finish(early, ws, "none")
        both = person.picture, rounded(self.teacher.lesson(person.logits, cues), person.logits)
        terms = self.obedience(person, batch["masks"], cues) | {"l1": 4 * F.l1_loss(*both)}
        terms |= self.head(*(head_crops(x, person.regions, self.face_share) for x in both), batch)
        return terms | self.jury(*(_window(x, batch["rows"]) for x in both), batch)

    def critic_loss(self, batch: Batch) -> Terms:
        """Tell the photos from the paintings that `painter_loss` left in the batch."""
        return self.jury.judge(_window(batch["real"], batch["rows"]), batch)


def _window(pictures: Tensor, rows: Tensor) -> Tensor:
    """Some `rows` (B, N) of each picture's middle half."""
    width = pictures.shape[3]
    middle = pictures[..., width // 4 : -width // 4]
    return middle.gather(2, rows[:, None, :, None].expand(-1, 3, -1, width // 2))


def _plain(photos: Tensor, regions: Tensor) -> Tensor:
    """Which people (B,) wear no print."""
    masks = one_hot(regions, len(Region))
    shares = masks.sum((2, 3)) / (1 - masks[:, :1]).sum((2, 3))
    printed = (colour_cues(to_tensor(photos), masks)[..., 3] > PRINTED) * shares
    return printed[:, list(GARMENTS)].sum(1) < 0.1
