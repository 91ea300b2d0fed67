"""Fitting the mapping network to the codes of real people, as the decoder of a small VAE."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import nn

from s2hlib.data import augment
from s2hlib.device import one_hot, to_tensor
from s2hlib.labels import Region
from s2hlib.latent import on_white
from s2hlib.stages.generator import GeneratorStage, HeadGeneratorStage
from s2hlib.stages.stage import Setup, Stage
from s2hlib.stylegan.generator import Generator
from s2hlib.stylegan.image_encoder import HALF, ImageEncoder
from s2hlib.training import Batch, Phase, Terms, adam


@dataclass(frozen=True)
class MappingTraining:
    batch: int = 256
    rate: float = 0.06
    kl_weight: float = 2.0  # higher gives more typical people, lower more varied ones
    shape_weight: float = 5.0  # too low, and every outfit is halfway between skirt and trousers
    look_weight: float = 16.0  # hues differ by little in w, and too low a weight leaves all grey
    mannequins: int = 1500  # layouts that join the photos, each in a photo's colours
    dyed: float = 0.5  # the share of garments that get a new colour: CCP's are mostly black


@dataclass(frozen=True)
class HeadMappingTraining(MappingTraining):
    rate: float = 0.03
    shape_weight: float = 3.0
    look_weight: float = 3.0
    dyed: float = 0.0
    mannequins: int = 0


class MappingStage(Stage):
    Config: ClassVar[type] = MappingTraining
    decoder = GeneratorStage

    def __init__(self, config: MappingTraining, setup: Setup) -> None:
        super().__init__(config, setup)
        self.names = self.decoder.names
        self.generator = self.product(self.names[0], self.models.load(Generator, self.names[0]))
        self.codes, standing = self.encode(setup)
        self.generator.mapping.w_avg.copy_(self.codes.mean(0))
        if config.mannequins and standing.any():
            self.codes = self.codes[standing]
        network = self.generator.config
        layers = nn.Linear(network.w_dim, 512), nn.SiLU(), nn.Linear(512, 2 * network.z_dim)
        self.posterior = self.helper(nn.Sequential(*layers))
        groups = [
            {"params": self.generator.mapping.parameters()},
            {"params": self.posterior.parameters(), "lr": config.rate / 20},
        ]
        self.phases = [Phase(adam(groups, config.rate), self.loss)]

    def encode(self, setup: Setup) -> tuple[torch.Tensor, torch.Tensor]:
        """The codes (N, w_dim) of people who show a face and no large bag, and who `stands`."""
        encoder, codes, standing = self.models.load(ImageEncoder, self.names[1]), [], []
        people, shrink = (
            self.decoder.load(setup, encoder.config.size),
            512 // encoder.config.size[0],
        )
        face, bag = (
            torch.cat([(some == region).sum((1, 2)) for some in people.regions.split(256)])
            for region in (Region.FACE, Region.BAG)
        )
        for index in torch.nonzero(face > 0.5 * bag)[:, 0].split(32):
            regions = people.regions[index]
            pictures = augment.recoloured(
                to_tensor(people.pictures[index]), regions, self.config.dyed
            )
            codes.append(encoder(pictures, one_hot(regions, len(Region))))
            standing.append(stands(regions))
        photos = torch.cat(codes)
        if self.config.mannequins:
            layouts = augment.mannequins(self.config.mannequins, self.device, novice=0.0)[0]
            for regions in layouts[:, ::shrink, ::shrink].split(32):
                looks = photos[torch.randint(len(photos), (len(regions),)), HALF:]
                codes.append(torch.cat([encoder.shape(one_hot(regions, len(Region))), looks], 1))
                standing.append(stands(regions))
        return torch.cat(codes), torch.cat(standing)

    def draw(self) -> Batch:
        return {"w": self.codes[torch.randint(len(self.codes), (self.config.batch,))]}

    def loss(self, batch: Batch) -> Terms:
        """Rebuild w from a z that stays close to the Gaussian which sampling will draw from."""
        w = batch["w"]
        mean, log_variance = self.posterior(w).float().chunk(2, 1)
        z = mean + (log_variance / 2).exp() * torch.randn_like(mean)
        error = (self.generator.mapping(z) - w).square().mean(0)
        kl = (mean.square() + log_variance.exp() - 1 - log_variance).mean(0) / 2
        return {
            "shape": self.config.shape_weight * error[:HALF].sum(),
            "look": self.config.look_weight * error[HALF:].sum(),
            "kl": self.config.kl_weight * kl.sum(),
        }

    def sheet(self, products: dict[str, Any]) -> list[np.ndarray]:
        generator = products[self.names[0]]
        return [on_white(generator(generator.sample(12, 0.8))) for _ in range(3)]


def stands(regions: torch.Tensor) -> torch.Tensor:
    """Which people (B,) face us with both hands at their sides.

    Only they are imitated: halfway between a hanging arm and a raised one lies a broken one.
    """
    height, width = regions.shape[1:]
    hands = (regions[:, int(0.5 * height) : int(0.62 * height)] == Region.ARM).any(1)
    side = slice(int(0.15 * width), int(0.39 * width))
    return hands[:, side].any(1) & hands.flip(1)[:, side].any(1)


class HeadMappingStage(MappingStage):
    Config = HeadMappingTraining
    decoder = HeadGeneratorStage
