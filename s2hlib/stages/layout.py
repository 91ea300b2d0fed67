"""Training the layout model on simulated drawings of photos and of mannequins."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from s2hlib import layout
from s2hlib.data import augment
from s2hlib.data.people import People
from s2hlib.device import one_hot
from s2hlib.labels import REGION_COLOURS, STROKE_COLOURS, Region
from s2hlib.losses import cross_entropy, dice
from s2hlib.muon import Muon
from s2hlib.nets.unet import UNet
from s2hlib.stages.stage import Setup, Stage
from s2hlib.strokes import simulate
from s2hlib.training import Batch, Phase, Terms
from s2hlib.warps import chance, jitter, uniform, warp, wobble


@dataclass(frozen=True)
class LayoutTraining:
    batch: int = 64
    rate: float = 3e-3
    mannequins: int = 3000


class LayoutStage(Stage):
    Config = LayoutTraining

    def __init__(self, config: LayoutTraining, setup: Setup) -> None:
        super().__init__(config, setup)
        people = People.load(setup.data, "bodies", self.device)
        self.pools = [
            (people.regions, people.lines),
            augment.mannequins(config.mannequins, self.device),
        ]
        self.network = self.product("layout", UNet(layout.NETWORK))
        self.phases = [Phase(Muon(self.network.parameters(), config.rate), self.loss)]

    def draw(self) -> Batch:
        """Half photos, half mannequins, bent out of proportion and drawn more or less roughly."""
        picked = []
        for maps in self.pools:
            index = torch.randint(
                len(maps[0]), (max(1, self.config.batch // 2),), device=self.device
            )
            picked.append([each[index] for each in maps])
        regions, lines = (torch.cat(maps) for maps in zip(*picked, strict=True))
        roughness = uniform(regions, -0.15, 1).clamp(min=0)
        for source in (jitter(regions, 1.5), wobble(regions, 48, 3 * roughness)):
            regions, lines = warp(regions, source), warp(lines, source)
        labelled = torch.where(chance(regions, 0.2), uniform(regions, 0, 1), chance(regions, 0.4))
        strokes = simulate(regions, lines, roughness, labelled)
        return {"strokes": strokes, "regions": regions}

    def loss(self, batch: Batch) -> Terms:
        """Cross-entropy and dice against the regions that were drawn."""
        logits = self.network(layout.stroke_channels(batch["strokes"]))
        masks = one_hot(batch["regions"][:, ::2, ::2], len(Region))
        return {
            "cross-entropy": cross_entropy(logits, masks),
            "dice": 0.3 * dice(logits.softmax(1), masks),
        }

    def sheet(self, products: dict[str, Any]) -> list[np.ndarray]:
        strokes = self.draw()["strokes"][:: max(1, self.config.batch // 12)]
        regions = products["layout"](layout.stroke_channels(strokes)).argmax(1)
        return [STROKE_COLOURS[strokes.cpu().numpy()], REGION_COLOURS[regions.cpu().numpy()]]
