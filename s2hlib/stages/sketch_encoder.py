"""Training the sketch encoder on the generator's own samples (Sketch2Human, Section III-A)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F

from s2hlib.data import augment
from s2hlib.data.people import People
from s2hlib.device import ink_on_paper, one_hot, to_pictures
from s2hlib.inversion import EncoderWeights, embed, encoder_loss
from s2hlib.labels import REGION_COLOURS, Region
from s2hlib.losses import Perceptual
from s2hlib.muon import Muon
from s2hlib.nets.critics import latent_critic
from s2hlib.nets.encoder import Encoder, EncoderConfig
from s2hlib.nets.pix2pixhd import Pix2PixHD
from s2hlib.stages.stage import Setup, Stage
from s2hlib.strokes import patches, semantic_sketch
from s2hlib.stylegan.generator import Generator
from s2hlib.stylegan.image_encoder import HALF, ImageEncoder
from s2hlib.training import Batch, Phase, Terms, adam
from s2hlib.warps import jitter, uniform, warp
from s2hlib.weights import place


@dataclass(frozen=True)
class SketchEncoderTraining(EncoderWeights):
    samples: int = 12  # codes in a batch that come from the mapping network, as in the paper
    layouts: int = 36  # and codes for the layouts of photos and mannequins, which vary more
    painted: int = 32  # how many meet the costly terms of Equation 1, samples first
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
            people = People.load(setup.data, "bodies", self.device)
            drawn = augment.mannequins(len(people.regions), self.device)
            pairs = zip((people.regions, people.lines), drawn, strict=True)
            self.layouts = [torch.cat(pair)[:, ::2, ::2].contiguous() for pair in pairs]
        network = self.generator.config
        new = Encoder(EncoderConfig(styles=network.styles, w_dim=network.w_dim))
        self.encoder = self.product("sketch-encoder", new)
        self.critic = self.helper(latent_critic(network.w_dim))
        self.phases = [
            Phase(Muon(self.encoder.parameters(), config.rate), self.loss),
            Phase(adam(self.critic.parameters(), config.rate / 10, 0.5), self.critic_loss),
        ]

    @torch.no_grad()
    def draw(self) -> Batch:
        """Codes w_g, with the paper's triplets: semantic sketch PS_g, parsing P_g, sketch S_g."""
        samples, count = self.config.samples, self.config.layouts
        w = self.generator.sample(samples + count)[:, 0].clone()
        if count:
            chosen = torch.randint(len(self.layouts[0]), (count,), device=w.device)
            source = jitter(self.layouts[0][chosen])
            layouts, lines = (warp(maps[chosen], source) for maps in self.layouts)
            w[samples:, :HALF] = self.image_encoder.shape(one_hot(layouts, len(Region)))
        ws = self.generator.broadcast(w)
        person = self.generator(ws[: max(samples, self.config.painted)])
        sketch = self.sketcher(person.picture)
        regions, ink = person.regions[:samples], sketch[:samples]
        if count:
            regions, ink = torch.cat([regions, layouts]), torch.cat([ink, lines[:, None]])
        ink = ink * patches(regions, 32, uniform(regions, -0.4, 1.2))[:, None]  # people draw less
        return {
            "w": ws,
            "semantic": semantic_sketch(regions, ink),
            "regions": regions,
            "sketch": sketch,
        }

    def loss(self, batch: Batch) -> Terms:
        """Equation 1."""
        guess = embed(self.encoder, self.generator, batch["semantic"])
        batch["guess"] = guess.detach()
        judges = (self.generator, self.sketcher, self.perceptual, self.critic)
        return encoder_loss(
            guess, batch["w"], batch["regions"], batch["sketch"], *judges, self.config
        )

    def critic_loss(self, batch: Batch) -> Terms:
        """e4e's latent discriminator: tell true styles from the encoder's."""
        real, fake = self.critic(torch.stack([batch["w"], batch["guess"]])).float()
        return {"critic": F.softplus(-real).mean() + F.softplus(fake).mean()}

    def sheet(self, products: dict[str, Any]) -> list[np.ndarray]:
        batch = {key: value[:: 1 + len(value) // 14] for key, value in self.draw().items()}
        person = self.generator(
            embed(products["sketch-encoder"], self.generator, batch["semantic"])
        )
        maps = (REGION_COLOURS[r.cpu().numpy()] for r in (batch["regions"], person.regions))
        drawn = ink_on_paper(batch["semantic"].sum(1, True))
        return [to_pictures(drawn), *maps, to_pictures(person.picture)]
