"""Training the CoCosNet baseline. A photo's exemplar is the same photo, mirrored and bent."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from s2hlib.baselines.cocosnet import SIZE, CoCosNet, CoCosNetConfig, as_sketch
from s2hlib.data import augment
from s2hlib.data.people import People
from s2hlib.device import one_hot, to_pictures, to_tensor
from s2hlib.labels import REGION_COLOURS, Region
from s2hlib.muon import Muon
from s2hlib.stages.jury import Jury
from s2hlib.stages.stage import Setup, Stage
from s2hlib.strokes import inner
from s2hlib.training import Batch, Phase, Terms, trainable
from s2hlib.warps import jitter, warp


@dataclass(frozen=True)
class CoCosNetTraining:
    batch: int = 3
    rate: float = 4e-3
    critic_rate: float = 2e-3
    sharpness: float = 0.4
    bend: float = 2.5  # how unlike its photo an exemplar is


class CoCosNetStage(Stage):
    Config = CoCosNetTraining

    def __init__(self, config: CoCosNetTraining, setup: Setup) -> None:
        super().__init__(config, setup)
        self.network = self.product("cocosnet", CoCosNet(CoCosNetConfig()))
        self.people = People.load(setup.data, "bodies", self.device)
        self.jury = self.helper(Jury("photo", config.sharpness))
        self.phases = [
            Phase(Muon(self.network.parameters(), config.rate, 0.8), self.loss),
            Phase(
                Muon(trainable(self.jury), config.critic_rate, 0.3),
                lambda batch: self.jury.judge(_trunk(batch["photos"]), batch),
            ),
        ]

    def draw(self) -> Batch:
        people, index = self.people, self.people.pick(self.config.batch)
        lines = inner(people.lines[index], people.regions[index])
        regions = people.regions[index][:, ::2, ::2]
        photos = F.adaptive_avg_pool2d(to_tensor(people.pictures[index]), SIZE)
        photos, source = augment.recoloured(photos, regions), jitter(regions, self.config.bend)
        return {
            "photos": photos,
            "sketch": as_sketch(regions, lines),
            "exemplar": warp(photos, source).clamp(-1, 1),
            "masks": one_hot(warp(regions, source), len(Region)),
        }

    def loss(self, batch: Batch) -> Terms:
        """A sketch and its photo meet in one domain; the warp and the picture are that photo."""
        network, sketch, photos = self.network, batch["sketch"], batch["photos"]
        warped, picture = network(sketch, batch["exemplar"], batch["masks"])
        seen = network.of_photo(torch.cat([sketch[:, : len(Region)], photos], 1))
        terms = {
            "domain": 0.2 * F.l1_loss(network.of_sketch(sketch), seen),
            "warp": 2 * F.avg_pool2d(warped - photos, 4).abs().mean(),
            "l1": 2 * F.l1_loss(picture, photos),
        }
        return terms | self.jury(_trunk(picture), _trunk(photos), batch)

    def sheet(self, products: dict[str, Any]) -> list[np.ndarray]:
        """Each sketch after its neighbour's exemplar: the warp, and the picture."""
        batch = self.draw()
        exemplars, masks = (batch[key].roll(1, 0) for key in ("exemplar", "masks"))
        made = products["cocosnet"](batch["sketch"], exemplars, masks)
        regions = batch["sketch"][:, : len(Region)].argmax(1).cpu().numpy()
        return [REGION_COLOURS[regions], *map(to_pictures, (exemplars, *made))]


def _trunk(pictures: Tensor) -> Tensor:
    """The middle half, which holds nearly all of a person."""
    return pictures[..., SIZE[1] // 4 : -SIZE[1] // 4]
