"""Training the sketch encoder on the generator's own samples (Sketch2Human, Section III-A)."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

from s2hlib.data import augment
from s2hlib.data.people import People
from s2hlib.device import ink_on_paper, one_hot, to_pictures
from s2hlib.errors import InputError
from s2hlib.fitting.samples import paint_in_view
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
from s2hlib.weights import Models, place


@dataclass(frozen=True)
class SketchEncoderTraining(EncoderWeights):
    samples: int = 12  # codes in a batch that come from the mapping network, as in the paper
    layouts: int = 36  # and codes for the layouts of photos and mannequins, which vary more
    painted: int = 32  # how many meet the costly terms of Equation 1, samples first
    rate: float = 1.5e-3
    wider: int = 1  # a new network's widths, as a multiple of the shipped encoder's


def encoder_for(generator: Generator, wider: int) -> EncoderConfig:
    """An encoder whose codes suit the generator."""
    network, usual = generator.config, EncoderConfig()
    widths, pyramid = tuple(wider * width for width in usual.widths), wider * usual.pyramid
    return EncoderConfig(usual.inputs, network.styles, network.w_dim, widths, pyramid)


def latent_critic_loss(critic: nn.Module, batch: Batch) -> Terms:
    """e4e's latent discriminator: tell true styles from the encoder's."""
    scores = critic(torch.cat([batch["w"], batch["guess"]])).float()
    real, fake = scores.tensor_split([len(batch["w"])])
    return {"critic": F.softplus(-real).mean() + F.softplus(fake).mean()}


class SketchEncoderStage(Stage):
    Config: ClassVar[type] = SketchEncoderTraining
    name = "sketch-encoder"

    def __init__(self, config: SketchEncoderTraining, setup: Setup) -> None:
        super().__init__(config, setup)
        self.generator = paint_in_view(self.models.load(Generator, "generator"))
        self.sketcher = self.models.load(Pix2PixHD, "sketcher")
        self.perceptual = place(Perceptual(), self.device)
        self.encoder = self.product(self.name, self.new_encoder())
        if config.layouts:
            self.image_encoder = self.models.load(ImageEncoder, "image-encoder")
            people = People.load(setup.data, "bodies", self.device)
            drawn = augment.mannequins(len(people.regions), self.device)
            pairs = zip((people.regions, people.lines), drawn, strict=True)
            self.layouts = [torch.cat(pair)[:, ::2, ::2].contiguous() for pair in pairs]
        self.critic = self.helper(latent_critic(self.generator.config.w_dim))
        self.phases = [
            Phase(Muon(self.encoder.parameters(), config.rate), self.loss),
            Phase(adam(self.critic.parameters(), config.rate / 10, 0.5), self.critic_loss),
        ]

    def new_encoder(self) -> Encoder:
        """The network to start from, where there are no trained weights."""
        return Encoder(encoder_for(self.generator, self.config.wider))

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
            "sketch": sketch[: max(1, self.config.painted)],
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
        return latent_critic_loss(self.critic, batch)

    def sheet(self, products: dict[str, Any]) -> list[np.ndarray]:
        batch = {key: value[:: 1 + len(value) // 14] for key, value in self.draw().items()}
        person = self.generator(embed(products[self.name], self.generator, batch["semantic"]))
        maps = (REGION_COLOURS[r.cpu().numpy()] for r in (batch["regions"], person.regions))
        drawn = ink_on_paper(batch["semantic"].sum(1, True))
        return [to_pictures(drawn), *maps, to_pictures(person.picture)]


class FittedSketchEncoderStage(SketchEncoderStage):
    """For a generator from elsewhere. It learns from samples alone, as in the paper."""

    def __init__(self, config: SketchEncoderTraining, setup: Setup) -> None:
        if config.layouts:
            raise InputError("layouts must be 0: only our own generators have codes for layouts")
        super().__init__(config, setup)

    def new_encoder(self) -> Encoder:
        """The shipped encoder can read sketches already. Only its layers that write codes go."""
        encoder, shipped = super().new_encoder(), Models().load(Encoder, "sketch-encoder")
        if encoder.config.widths == shipped.config.widths:
            for part in ("trunk", "lateral", "heads"):
                encoder.get_submodule(part).load_state_dict(
                    shipped.get_submodule(part).state_dict()
                )
        return encoder
