"""Training StyleGAN2 on few photos: as the image encoder's decoder, and as a GAN on top.

StyleGAN-Human is a pure GAN, trained on 230,000 photos. With 1,700, reconstruction does most of
the teaching, critics sharpen it, and the mapping network is fitted to the encoder's codes.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from s2hlib.data import augment
from s2hlib.data.people import Kind, People
from s2hlib.device import one_hot, to_pictures
from s2hlib.labels import REGION_COLOURS, Region
from s2hlib.losses import cross_entropy, dice
from s2hlib.stages.realism import Realism, head_crops
from s2hlib.stages.stage import Setup, Stage
from s2hlib.statistics import colour_cues, present, region_means, with_stand_ins
from s2hlib.stylegan.generator import Generator, GeneratorConfig, Person
from s2hlib.stylegan.image_encoder import ImageEncoder, ImageEncoderConfig
from s2hlib.stylegan.mixing import mix
from s2hlib.training import Batch, Phase, Terms, adam, trainable
from s2hlib.warps import jitter, warp


@dataclass(frozen=True)
class GeneratorTraining:
    photos: int = 24  # a batch has photos to rebuild,
    samples: int = 8  # samples that only the critics see,
    mannequins: int = 8  # and procedural layouts, which teach shapes that the photos lack
    rate: float = 5e-3
    critic_rate: float = 4e-4
    sharpness: float = 0.5
    shape_noise: float = 0.2  # on the codes, so that their neighbours decode well too
    look_noise: float = 0.06
    kl_weight: float = 2.0
    jitter: float = 1.0


@dataclass(frozen=True)
class HeadTraining(GeneratorTraining):
    photos: int = 32
    samples: int = 16
    mannequins: int = 0
    shape_noise: float = 0.3
    jitter: float = 0.6


class GeneratorStage(Stage):
    Config: ClassVar[type] = GeneratorTraining
    kind: Kind = "bodies"
    names = ("generator", "image-encoder")
    network = GeneratorConfig()
    encoder_widths: tuple[int, ...] = ImageEncoderConfig.widths

    def __init__(self, config: GeneratorTraining, setup: Setup) -> None:
        super().__init__(config, setup)
        self.people = People.load(setup.data, self.kind, self.device)
        self.generator = self.product(self.names[0], Generator(self.network))
        network = self.generator.config
        encoding = ImageEncoderConfig(network.size, network.w_dim, self.encoder_widths)
        self.encoder = self.product(self.names[1], ImageEncoder(encoding))
        self.shrink = self.people.regions.shape[1] // network.size[0]
        if config.mannequins:
            self.layouts = augment.mannequins(250 * config.mannequins, self.device)[0]
        self.whole = self.helper(Realism("whole", 1.0, config.sharpness))
        self.head = (
            self.helper(Realism("head", 0.25, config.sharpness)) if network.aspect > 1 else None
        )
        self.posterior = self.helper(
            nn.Sequential(
                nn.Linear(network.w_dim, 512), nn.SiLU(), nn.Linear(512, 2 * network.z_dim)
            )
        )
        painter = [
            {"params": self.generator.synthesis.parameters()},
            {"params": self.encoder.parameters(), "lr": config.rate / 8},
        ]
        mapper = [
            {"params": self.generator.mapping.parameters()},
            {"params": self.posterior.parameters(), "lr": config.rate / 8},
        ]
        critics = [c for r in (self.whole, self.head) if r for c in trainable(r)]
        self.phases = [
            Phase(adam(painter, config.rate, 0.5), self.painter_loss),
            Phase(adam(critics, config.critic_rate, 0.0), self.critic_loss),
            Phase(adam(mapper, config.rate), self.mapping_loss),
        ]

    def draw(self) -> Batch:
        """Photos first, then layouts, which borrow their look from the first few photos."""
        config = self.config
        index = self.people.pick(config.photos)
        source = jitter(self.people.regions[index], config.jitter)
        plain, regions = augment.warped(self.people, index, source, self.shrink)
        pictures = augment.recoloured(plain, regions)
        if config.mannequins:
            chosen = torch.randint(len(self.layouts), (config.mannequins,), device=self.device)
            layouts = warp(self.layouts[chosen], jitter(self.layouts[chosen], 0.5))
            regions = torch.cat([regions, layouts[:, :: self.shrink, :: self.shrink]])
        with torch.no_grad():
            mapping = self.generator.mapping
            z = torch.randn(2 * config.samples, self.generator.config.z_dim, device=self.device)
            w = mapping(z)
            mapping.w_avg.lerp_(w.mean(0), 0.005)
        masks = one_hot(regions, len(Region))
        photo_masks = masks[: config.photos]
        cues = colour_cues(pictures, photo_masks)
        return {
            "pictures": pictures,
            "regions": regions,
            "masks": masks,
            "cues": cues,
            "sampled": self.generator.broadcast(w),
        }

    def painter_loss(self, batch: Batch) -> Terms:
        """Rebuild each person from codes that are only half theirs.

        Early layers get their shape with a stranger's look, and late layers their look with a
        stranger's shape. Each group learns to ignore the foreign half, which makes mixing work.
        """
        config, pictures, masks = self.config, batch["pictures"], batch["masks"]
        photos, known = config.photos, len(masks)
        shape, look, colours = self.codes(batch)
        shape = shape + config.shape_noise * torch.randn_like(shape)
        look = look + config.look_noise * torch.randn_like(look)
        early, late = torch.cat([shape, look.roll(1, 0)], 1), torch.cat([shape.roll(1, 0), look], 1)
        early, late = (
            torch.cat([self.generator.broadcast(w), sampled])
            for w, sampled in zip((early, late), batch["sampled"].chunk(2), strict=True)
        )
        cut = torch.randint(5, 8, (len(early), 1, 1), device=early.device)
        person = self.generator(mix(early, late, cut), "random")

        logits = person.logits[:known]
        painted = region_means(person.picture[:known], masks)
        terms = {
            "cross-entropy": 2 * cross_entropy(logits, masks),
            "dice": 0.5 * dice(logits.softmax(1), masks),
            "colour": ((painted - colours).abs() * present(masks)[..., None]).mean(),
        }
        fake = torch.cat([person.picture[:photos], person.picture[known:]])
        terms |= self.whole(fake, pictures, batch)
        if self.head:
            real_regions = batch["regions"][:photos]
            regions = torch.cat([real_regions, person.logits[known:].argmax(1).byte()])
            heads = head_crops(fake, regions, 96), head_crops(pictures, real_regions, 96)
            terms |= self.head(*heads, batch)
        return terms

    def codes(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """The halves of w for photos and layouts, and the region colours that they ask for."""
        photos, masks = self.config.photos, batch["masks"]
        own = masks[:photos]
        cues = torch.cat([batch["cues"], self.encoder.textures(batch["pictures"], own)], 2)
        filled = with_stand_ins(cues, own)
        # An absent region takes a stranger's cues, or a dress could be painted from the skirt's.
        worn = torch.where(own.amax((2, 3))[..., None] > 0, cues, filled.roll(2, 0))
        worn = torch.cat([worn, filled[: len(masks) - photos]])
        shape, looks = (
            self.encoder.shape(masks),
            self.encoder.to_look(torch.cat([worn, filled])).float(),
        )
        batch["w"] = torch.cat([shape[:photos], looks[len(masks) :]], 1).detach()
        return shape, looks[: len(masks)], worn[..., :3].detach()

    def critic_loss(self, batch: Batch) -> Terms:
        """Tell photos from rebuilt and sampled people."""
        return self.whole.judge(batch) | (self.head.judge(batch) if self.head else {})

    def mapping_loss(self, batch: Batch) -> Terms:
        """Fit the mapping network to the photos' codes, as the decoder of a small VAE."""
        w, mapping = batch["w"], self.generator.mapping
        mean, log_variance = self.posterior(w).float().chunk(2, 1)
        z = mean + (log_variance / 2).exp() * torch.randn_like(mean)
        kl = (mean.square() + log_variance.exp() - 1 - log_variance).sum(1).mean() / 2
        rebuilt = mapping(z)
        return {"mapping": F.mse_loss(rebuilt, w), "kl": self.config.kl_weight * kl / w.shape[1]}

    def sheet(self, products: dict[str, Any]) -> list[np.ndarray]:
        generator, encoder = (products[name] for name in self.names)
        batch = self.draw()
        pictures = batch["pictures"][:12]
        rebuilt = generator(generator.broadcast(encoder(pictures, batch["masks"][: len(pictures)])))
        sampled: Person = generator(generator.sample(24, 0.8))
        rows = [to_pictures(p) for p in (pictures, rebuilt.picture, *sampled.picture.chunk(2))]
        return [*rows, REGION_COLOURS[sampled.regions[12:].cpu().numpy()]]


class HeadGeneratorStage(GeneratorStage):
    """The same recipe on square crops of heads."""

    Config = HeadTraining
    kind = "heads"
    names = ("head-generator", "head-encoder")
    network = GeneratorConfig((96, 128, 128, 96, 64, 32), aspect=1, z_dim=64, w_dim=128)
    encoder_widths = (24, 48, 64, 64)
