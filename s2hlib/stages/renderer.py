"""Training the renderer to rebuild photos from their layout, flat colours, strokes and face."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from s2hlib import edges, renderer
from s2hlib.data import augment
from s2hlib.data.people import People
from s2hlib.device import one_hot, to_pictures
from s2hlib.labels import Region
from s2hlib.muon import Muon
from s2hlib.nets.unet import UNet
from s2hlib.stages.realism import Judging, Realism, critic_phases, head_crops
from s2hlib.stages.stage import Setup, Stage
from s2hlib.statistics import colour_cues, paint, with_stand_ins
from s2hlib.strokes import grow, inner, patches
from s2hlib.training import Batch, Phase, Terms
from s2hlib.warps import chance, jitter, uniform, warp, wobble


@dataclass(frozen=True)
class RendererTraining(Judging):
    photos: int = 12
    mannequins: int = 3  # drawn figures have no photo to match, so only the critics judge them
    rate: float = 1.2e-3
    height: int = 512  # at which a new renderer works; 256 is four times as fast


class RendererStage(Stage):
    Config = RendererTraining

    def __init__(self, config: RendererTraining, setup: Setup) -> None:
        super().__init__(config, setup)
        self.network = self.product(
            "renderer", UNet(replace(renderer.NETWORK, height=config.height))
        )
        self.shrink = shrink = 512 // self.network.config.height
        people = People.load(setup.data, "bodies", self.device)
        self.people = people.shrunk(shrink)
        self.lines = people.each(edges.creases)[:, ::shrink, ::shrink]
        figures = augment.mannequins(1 + 300 * config.mannequins, self.device, novice=0.0)
        self.figures = [maps[:, ::shrink, ::shrink] for maps in figures]
        self.whole = self.helper(Realism("whole", 1.0, config, config.window))
        self.head = self.helper(Realism("head", 0.1, config))
        self.phases = [
            Phase(Muon(self.network.parameters(), config.rate, 0.8), self.painter_loss),
            *critic_phases(config, self.whole, self.head),
        ]

    def draw(self) -> Batch:
        index = self.people.pick(self.config.photos)
        source = jitter(self.people.regions[index])
        plain, regions = augment.warped(self.people, index, source)
        pictures, lines = augment.recoloured(plain, regions), warp(self.lines[index], source)
        own = one_hot(regions, len(Region))
        cues = colour_cues(pictures, own)
        light = renderer.lighting(pictures, own, cues)

        count = self.config.mannequins
        chosen = torch.randint(len(self.figures[0]), (count,), device=self.device)
        source = jitter(self.figures[0][chosen])
        regions, lines = (
            torch.cat([real, warp(drawn[chosen], source)])
            for real, drawn in zip((regions, lines), self.figures, strict=True)
        )
        # People draw few of the lines that a photo has, and none on the face would fit its owner.
        face = (regions == Region.FACE) | (regions == Region.GLASSES)
        drawn = patches(regions, 64 // self.shrink, uniform(regions, -0.3, 1.6))
        lines = inner(lines, regions) & ~face & drawn
        # A borrowed face never fills the drawn one exactly.
        borrowed = warp(face, wobble(regions, 48 // self.shrink, 3.0 / self.shrink))
        known = (grow(~face, 1) == 0) & borrowed & chance(regions, 0.5)
        known[len(pictures) :] = False
        return {
            "pictures": torch.cat([pictures, pictures[:count]]),
            "regions": regions,
            "masks": one_hot(regions, len(Region)),
            "cues": torch.cat([cues, with_stand_ins(cues, own)[:count]]),
            "lines": lines[:, None].float(),
            "known": known[:, None].float(),
            "light": torch.cat([light, light[:count]]),
        }

    def painter_loss(self, batch: Batch) -> Terms:
        """Match the photo, as a whole and around the head. Keep a mannequin near its colours."""
        photos, regions = self.config.photos, batch["regions"]
        fake, real = _render(self.network, batch), batch["pictures"][:photos]
        heads = head_crops(fake, regions), head_crops(real, regions[:photos])
        flat = paint(batch["cues"][photos:, :, :3], batch["masks"][photos:])
        drift = F.avg_pool2d(fake[photos:] - flat, 8).square().sum() / fake.numel() * 8**2
        return self.whole(fake, real, batch) | self.head(*heads, batch) | {"drift": 8 * drift}

    def sheet(self, products: dict[str, Any]) -> list[np.ndarray]:
        batch = {key: value[-8:] for key, value in self.draw().items()}
        flat = paint(batch["cues"][..., :3], batch["masks"])
        given = torch.lerp(flat, batch["pictures"], batch["known"]) - 0.5 * batch["lines"]
        return [
            to_pictures(x) for x in (given, _render(products["renderer"], batch), batch["pictures"])
        ]


def _render(network: UNet, batch: Batch) -> Tensor:
    keys = ("masks", "cues", "lines", "pictures", "known", "light")
    return renderer.render(network, *(batch[key] for key in keys))
