"""Training e4e (Tov et al. 2021) for a frozen generator, as Sketch2Human's Section IV-C needs."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from s2hlib.data.people import People
from s2hlib.device import one_hot, to_pictures, to_tensor
from s2hlib.errors import check_range
from s2hlib.fitting.photo_encoder import INPUTS, PhotoEncoder, palette
from s2hlib.fitting.samples import VIEW, paint_in_view
from s2hlib.labels import Region
from s2hlib.losses import Perceptual
from s2hlib.muon import Muon
from s2hlib.nets.critics import latent_critic
from s2hlib.stages.sketch_encoder import encoder_for, latent_critic_loss
from s2hlib.stages.stage import Setup, Stage
from s2hlib.stylegan.generator import Generator
from s2hlib.training import Batch, Phase, Terms, adam
from s2hlib.weights import place


@dataclass(frozen=True)
class PhotoEncoderTraining:
    samples: int = 16  # generated people, whose codes are known
    photos: int = 8  # real ones, if there is `--data`
    painted: int = 16  # how many meet the costly terms, photos first
    pooled: int = 1  # how many times smaller those terms see the pictures
    first: int = 50  # batches of samples from which a new encoder learns colours in one go
    rate: float = 1.5e-3
    wider: int = 1  # a new network's widths, as a multiple of the shipped encoder's
    latent_weight: float = 10.0  # ours: e4e learns from photos alone
    pixel_weight: float = 1.0  # the rest are e4e's
    perceptual_weight: float = 0.8
    adversarial_weight: float = 0.1
    offset_weight: float = 2e-4


class PhotoEncoderStage(Stage):
    Config: ClassVar[type] = PhotoEncoderTraining
    name = "photo-encoder"

    def __init__(self, config: PhotoEncoderTraining, setup: Setup) -> None:
        super().__init__(config, setup)
        check_range("pooled", config.pooled, 1, 8)
        self.generator = paint_in_view(self.models.load(Generator, "generator"))
        self.perceptual = place(Perceptual(), self.device)
        self.encoder = self.begin(setup)
        self.critic = self.helper(latent_critic(self.generator.config.w_dim))
        self.phases = [
            Phase(Muon(self.encoder.parameters(), config.rate), self.loss),
            Phase(
                adam(self.critic.parameters(), config.rate / 10, 0.5),
                lambda batch: latent_critic_loss(self.critic, batch),
            ),
        ]

    def begin(self, setup: Setup) -> nn.Module:
        """Load the photos, and register the network to train."""
        config, self.people = self.config, None
        if setup.data and config.photos:
            self.people = People.load(setup.data, "bodies", self.device, VIEW, batches_only=True)
        network = replace(encoder_for(self.generator, config.wider), inputs=INPUTS)
        encoder = self.product(self.name, PhotoEncoder(network))
        if config.first and not self.earlier[self.name]:
            self.start(encoder)
        return encoder

    def start(self, encoder: PhotoEncoder) -> None:
        """Solve for the encoder's short cut, which gradient steps would take thousands to learn."""
        palettes, codes = [], []
        for _ in range(self.config.first):
            batch = self.draw()
            palettes.append(palette(batch["pictures"], batch["masks"])[-len(batch["w"]) :])
            codes.append(batch["w"][:, 0])
        encoder.start_from(torch.cat(palettes), torch.cat(codes) - self.generator.mapping.w_avg)

    @torch.no_grad()
    def draw(self) -> Batch:
        """Photos first, then samples. `w` holds the samples' codes."""
        w = self.generator.sample(self.config.samples)
        person = self.generator(w, "random")
        pictures, regions = person.picture.clamp(-1, 1), person.regions
        if self.people:
            index = self.people.pick(self.config.photos)
            pictures = torch.cat([to_tensor(self.people.pictures[index]), pictures])
            regions = torch.cat([self.people.regions[index], regions])
        return {"w": w, "pictures": pictures, "masks": one_hot(regions, len(Region))}

    def encode(self, encoder: nn.Module, batch: Batch) -> Tensor:
        """Codes in W+."""
        return self.generator.mapping.w_avg + encoder(batch["pictures"], batch["masks"])

    def loss(self, batch: Batch) -> Terms:
        """The encoder's `terms`. Its guess is left in the batch for the critic."""
        guess = self.encode(self.encoder, batch)
        batch["guess"] = guess.detach()
        return self.terms(guess, batch)

    def terms(self, guess: Tensor, batch: Batch) -> Terms:
        """Rebuild the picture, from styles that look real and differ little from the first."""
        config, w = self.config, batch["w"]
        offsets = (guess[:, 1:] - guess[:, :1]).norm(dim=2).sum(1).mean()
        terms = {
            "latent": config.latent_weight * F.mse_loss(guess[-len(w) :], w),
            "adversarial": config.adversarial_weight * F.softplus(-self.critic(guess)).mean(),
            "offsets": config.offset_weight * offsets,
        }
        if config.painted:
            made = F.avg_pool2d(self.generator(guess[: config.painted]).picture, config.pooled)
            pair = made, F.avg_pool2d(batch["pictures"][: len(made)], config.pooled)
            terms["pixels"] = config.pixel_weight * F.mse_loss(*pair)
            if config.perceptual_weight:
                terms["lpips"] = config.perceptual_weight * self.perceptual(*pair)
        return terms

    def sheet(self, products: dict[str, Any]) -> list[np.ndarray]:
        batch = {key: value[:12] for key, value in self.draw().items()}
        rebuilt = self.generator(self.encode(products[self.name], batch)).picture
        return [to_pictures(batch["pictures"]), to_pictures(rebuilt)]
