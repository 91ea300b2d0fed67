"""Training Pix2PixHD to draw simplified Sobel sketches, so that gradients can pass through one."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from s2hlib.data import augment
from s2hlib.data.people import People
from s2hlib.device import ink_on_paper, to_pictures
from s2hlib.errors import check_range
from s2hlib.losses import Perceptual
from s2hlib.muon import Muon
from s2hlib.nets.critics import PatchCritic
from s2hlib.nets.pix2pixhd import Pix2PixHD, Pix2PixHDConfig
from s2hlib.stages.stage import Setup, Stage
from s2hlib.strokes import borders, inner
from s2hlib.training import Batch, Phase, Terms, adam
from s2hlib.warps import jitter, warp
from s2hlib.weights import place


@dataclass(frozen=True)
class SketcherTraining:
    batch: int = 16
    rate: float = 2e-3
    matching_weight: float = 10.0
    perceptual_weight: float = 10.0
    pixel_weight: float = 20.0  # not in Pix2PixHD: a small model finds its edges far sooner
    judged: int = 64  # at most this many meet the costly VGG term
    width: int = Pix2PixHDConfig.width  # a new network's size
    downsamplings: int = Pix2PixHDConfig.downsamplings
    blocks: int = Pix2PixHDConfig.blocks


class SketcherStage(Stage):
    Config = SketcherTraining

    def __init__(self, config: SketcherTraining, setup: Setup) -> None:
        super().__init__(config, setup)
        self.people = People.load(setup.data, "bodies", self.device, batches_only=True)
        check_range("downsamplings", config.downsamplings, 1, 5)
        network = Pix2PixHDConfig(config.width, config.downsamplings, config.blocks)
        self.sketcher = self.product("sketcher", Pix2PixHD(network))
        self.critics = self.helper(nn.ModuleList(PatchCritic(4, 32, 64, 128) for _ in range(2)))
        self.perceptual = place(Perceptual(), self.device)
        self.phases = [
            Phase(Muon(self.sketcher.parameters(), config.rate, 0.8), self.sketcher_loss),
            Phase(adam(self.critics.parameters(), config.rate / 5, 0.5), self.critic_loss),
        ]

    def draw(self) -> Batch:
        """Half are whole people at the generator's size, half are crops at twice that size."""
        index = self.people.pick(self.config.batch)
        source = jitter(self.people.regions[index])
        pictures, regions = augment.warped(self.people, index, source)
        ink = borders(regions) | inner(warp(self.people.lines[index], source), regions)
        far, near = torch.cat([augment.recoloured(pictures, regions), ink[:, None]], 1).chunk(2)
        top = int(torch.randint(257, ()))
        both = torch.cat([F.avg_pool2d(far, 2), near[:, :, top : top + 256, 64:192]])
        return {"pictures": both[:, :3], "sketches": both[:, 3:]}

    def critique(self, pictures: Tensor, sketches: Tensor) -> list[list[Tensor]]:
        """Each critic's features. One looks at full size and one at half size."""
        pair = torch.cat([pictures, 2 * sketches - 1], 1)
        return [critic(F.avg_pool2d(pair, 2**i)) for i, critic in enumerate(self.critics)]

    def sketcher_loss(self, batch: Batch) -> Terms:
        """Pix2PixHD's least-squares GAN, feature matching and VGG terms."""
        config, pictures, real = self.config, batch["pictures"], batch["sketches"]
        fake = self.sketcher(pictures)
        batch["fake"] = fake.detach()
        on_fake, on_real = self.critique(pictures, fake), self.critique(pictures, real)
        gaps = [
            F.l1_loss(a, b)
            for fakes, reals in zip(on_fake, on_real, strict=True)
            for a, b in zip(fakes[:-1], reals[:-1], strict=True)
        ]
        surprise = 2 * real * (fake + 1e-4).log() + (1 - real) * (1 - fake + 1e-4).log()
        terms = {
            "gan": _squares(on_fake, 1),
            "matching": config.matching_weight * torch.stack(gaps).mean(),
            "pixels": -config.pixel_weight * surprise.mean(),  # ink is rare, so it counts twice
        }
        if config.judged:
            pair = (ink_on_paper(ink[: config.judged]) for ink in (fake, real))
            terms["lpips"] = config.perceptual_weight * self.perceptual(*pair)
        return terms

    def critic_loss(self, batch: Batch) -> Terms:
        """Score real pairs 1 and drawn pairs 0."""
        real, fake = (self.critique(batch["pictures"], batch[key]) for key in ("sketches", "fake"))
        return {"critic": _squares(real, 1) + _squares(fake, 0)}

    def sheet(self, products: dict[str, Any]) -> list[np.ndarray]:
        batch = self.draw()
        sketches = batch["sketches"], products["sketcher"](batch["pictures"])
        return [to_pictures(x) for x in (batch["pictures"], *map(ink_on_paper, sketches))]


def _squares(critiques: list[list[Tensor]], target: float) -> Tensor:
    return torch.stack([(c[-1].float() - target).square().mean() for c in critiques]).mean()
