"""Training the sketch encoder on the generator's own samples (Sketch2Human, Section III-A)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from s2hlib.data import augment
from s2hlib.data.people import People
from s2hlib.device import ink_on_paper, one_hot, to_pictures
from s2hlib.inversion import EncoderWeights, embed, encoder_loss
from s2hlib.labels import REGION_COLOURS, Region
from s2hlib.losses import Perceptual
from s2hlib.nets.critics import latent_critic
from s2hlib.nets.encoder import Encoder, EncoderConfig
from s2hlib.nets.pix2pixhd import Pix2PixHD
from s2hlib.stages.stage import Setup, Stage
from s2hlib.strokes import patches, semantic_sketch
from s2hlib.stylegan.generator import Generator
from s2hlib.stylegan.image_encoder import ImageEncoder
from s2hlib.training import Batch, Phase, Terms, adam
from s2hlib.warps import jitter, uniform, warp
from s2hlib.weights import place


@dataclass(frozen=True)
class SketchEncoderTraining(EncoderWeights):
    samples: int = 12  # codes in a batch that come from the mapping network, as in the paper
    layouts: int = 20  # and codes for the layouts of photos and mannequins, which vary more
    rate: float = 1.5e-3


class SketchEncoderStage(Stage):
    Config = SketchEncoderTraining

    def __init__(self, config: SketchEncoderTraining, setup: Setup) -> None:
        super().__init__(config, setup)
        self.generator = self.models.load(Generator, "generator")
        self.sketcher = self.models.load(Pix2PixHD, "sketcher")
        self.perceptual = place(Perceptual(), self.device)
        if config.layouts:
            self.image_encoder = self.models.load(ImageEncoder, "image-encoder")
            photos = People.load(setup.data, "bodies", self.device).regions
            self.layouts = torch.cat([photos, augment.mannequins(len(photos), self.device)[0]])
        network = self.generator.config
        new = Encoder(EncoderConfig(styles=network.styles, w_dim=network.w_dim))
        self.encoder = self.product("sketch-encoder", new)
        self.critic = self.helper(latent_critic(network.w_dim))
        self.phases = [
            Phase(adam(self.encoder.parameters(), config.rate), self.loss),
            Phase(adam(self.critic.parameters(), config.rate / 10, 0.5), self.critic_loss),
        ]

    @torch.no_grad()
    def draw(self) -> Batch:
        """Codes w_g, the layouts that some of them were made for, and which inner lines to keep."""
        samples, count = self.config.samples, self.config.layouts
        w = self.generator.sample(samples + count)[:, 0].clone()
        regions = torch.zeros(
            len(w), *self.generator.config.size, dtype=torch.uint8, device=w.device
        )
        if count:
            chosen = self.layouts[torch.randint(len(self.layouts), (count,), device=w.device)]
            regions[samples:] = warp(chosen, jitter(chosen))[:, ::2, ::2]
            shape = self.image_encoder.shape(one_hot(regions[samples:], len(Region)))
            w[samples:, : shape.shape[1]] = shape
        kept = patches(regions, 32, uniform(regions, -0.4, 1.2))
        return {"w": self.generator.broadcast(w), "layouts": regions, "kept": kept[:, None]}

    @torch.no_grad()
    def triplet(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """The paper's training triplet: semantic sketch PS_g, parsing P_g and sketch S_g."""
        person, samples = self.generator(batch["w"]), self.config.samples
        regions = torch.cat([person.regions[:samples], batch["layouts"][samples:].long()])
        sketch = self.sketcher(person.picture)
        return semantic_sketch(regions, sketch * batch["kept"]), regions, sketch

    def loss(self, batch: Batch) -> Terms:
        """Equation 1."""
        semantic, regions, sketch = self.triplet(batch)
        guess = embed(self.encoder, self.generator, semantic)
        batch["guess"] = guess.detach()
        judges = (self.generator, self.sketcher, self.perceptual, self.critic)
        return encoder_loss(guess, batch["w"], regions, sketch, *judges, self.config)

    def critic_loss(self, batch: Batch) -> Terms:
        """e4e's latent discriminator: tell true styles from the encoder's."""
        real, fake = self.critic(torch.stack([batch["w"], batch["guess"]])).float()
        return {"critic": F.softplus(-real).mean() + F.softplus(fake).mean()}

    def sheet(self, products: dict[str, Any]) -> list[np.ndarray]:
        semantic, regions, _ = (x[:: max(1, len(x) // 14)] for x in self.triplet(self.draw()))
        person = self.generator(embed(products["sketch-encoder"], self.generator, semantic))
        maps = (REGION_COLOURS[r.cpu().numpy()] for r in (regions, person.regions))
        return [
            to_pictures(ink_on_paper(semantic.sum(1, True))),
            *maps,
            to_pictures(person.picture),
        ]
