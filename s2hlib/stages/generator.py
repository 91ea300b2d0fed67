"""Training StyleGAN2's synthesis network on few photos, as the image encoder's decoder.

StyleGAN-Human is a pure GAN, trained on 230,000 photos. With 1,700, reconstruction does most of
the teaching and critics sharpen it. The `mapping` stage then learns which codes are people.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from s2hlib.data import augment
from s2hlib.data.people import Kind, People
from s2hlib.device import one_hot, to_pictures
from s2hlib.labels import REGION_COLOURS, Region
from s2hlib.losses import cross_entropy, dice
from s2hlib.stages.realism import Realism, head_crops
from s2hlib.stages.stage import Setup, Stage
from s2hlib.statistics import present, region_means, with_stand_ins
from s2hlib.stylegan.generator import Generator, GeneratorConfig
from s2hlib.stylegan.image_encoder import HALF, ImageEncoder, ImageEncoderConfig
from s2hlib.stylegan.mixing import mix
from s2hlib.training import Batch, Phase, Terms, adam, trainable
from s2hlib.warps import jitter, warp


@dataclass(frozen=True)
class GeneratorTraining:
    photos: int = 24  # a batch has photos to rebuild,
    mannequins: int = 8  # and procedural layouts, which teach shapes that the photos lack
    rate: float = 0.015  # an equalised rate: the weights are of size 1
    encoder_rate: float = 8e-4
    critic_rate: float = 3e-4
    sharpness: float = 0.5
    shape_noise: float = 0.15  # on the codes, so that their neighbours decode well too
    look_noise: float = 0.04
    jitter: float = 1.0


@dataclass(frozen=True)
class HeadTraining(GeneratorTraining):
    photos: int = 32
    mannequins: int = 0
    shape_noise: float = 0.25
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
        self.generator = self.product(self.names[0], _newborn(self.network))
        size = self.generator.config.size
        encoding = ImageEncoderConfig(size, self.encoder_widths)
        self.encoder = self.product(self.names[1], ImageEncoder(encoding))
        self.shrink = self.people.regions.shape[1] // size[0]
        if config.mannequins:
            self.layouts = augment.mannequins(300 * config.mannequins, self.device)[0]
        self.whole = self.helper(Realism("whole", 1.0, config.sharpness))
        self.head = (
            self.helper(Realism("head", 0.25, config.sharpness)) if self.kind == "bodies" else None
        )
        painter = [
            {"params": self.generator.synthesis.parameters()},
            {"params": self.encoder.parameters(), "lr": config.encoder_rate},
        ]
        self.phases = [
            Phase(adam(painter, config.rate, 0.7), self.painter_loss),
            Phase(adam(trainable(self.helpers), config.critic_rate, 0.0), self.critic_loss),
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
        return {"pictures": pictures, "regions": regions, "masks": one_hot(regions, len(Region))}

    def painter_loss(self, batch: Batch) -> Terms:
        """Rebuild each person from codes that are only half theirs.

        Early layers get their shape with a stranger's look, and late layers their look with a
        stranger's shape. Each group learns to ignore the foreign half, which makes mixing work.
        """
        config, pictures, masks = self.config, batch["pictures"], batch["masks"]
        cues = self.worn(pictures, masks)
        shape, look = self.encoder.shape(masks), self.encoder.look(cues)
        shape = shape + config.shape_noise * torch.randn_like(shape)
        look = look + config.look_noise * torch.randn_like(look)
        early = self.generator.broadcast(torch.cat([shape, look.roll(1, 0)], 1))
        late = self.generator.broadcast(torch.cat([shape.roll(1, 0), look], 1))
        cut = torch.randint(5, 8, (len(masks), 1, 1), device=masks.device)
        person = self.generator(mix(early, late, cut), "random")

        stray = region_means(person.picture, masks) - cues[..., :3].detach()
        terms = {
            "cross-entropy": 2 * cross_entropy(person.logits, masks),
            "dice": 0.5 * dice(person.logits.softmax(1), masks),
            "colour": 2 * (stray.abs() * present(masks)[..., None]).mean(),
        }
        fake = person.picture[: config.photos]
        terms |= self.whole(fake, pictures, batch)
        if self.head:
            heads = (head_crops(p, batch["regions"][: config.photos], 96) for p in (fake, pictures))
            terms |= self.head(*heads, batch)
        return terms

    def worn(self, pictures: Tensor, masks: Tensor) -> Tensor:
        """The cues (B, 18, 7) that photos and layouts are to be painted in."""
        own = masks[: len(pictures)]
        cues = self.encoder.cues(pictures, own)
        filled = with_stand_ins(cues, own)
        # An absent region takes a stranger's cues, or a dress could be painted from the skirt's.
        cues = torch.where(own.amax((2, 3))[..., None] > 0, cues, filled.roll(2, 0))
        return torch.cat([cues, filled[: len(masks) - len(own)]])

    def critic_loss(self, batch: Batch) -> Terms:
        """Tell photos from rebuilt people."""
        return self.whole.judge(batch) | (self.head.judge(batch) if self.head else {})

    def sheet(self, products: dict[str, Any]) -> list[np.ndarray]:
        """Photos, rebuilt; then the batch's last layouts in those photos' looks, and their parsing."""
        generator, encoder = (products[name] for name in self.names)
        batch = self.draw()
        pictures = batch["pictures"][:14]
        w = encoder(pictures, batch["masks"][: len(pictures)])
        other = torch.cat([encoder.shape(batch["masks"][-len(w) :]), w[:, HALF:]], 1)
        rebuilt, mixed = (generator(generator.broadcast(code)) for code in (w, other))
        rows = [to_pictures(p) for p in (pictures, rebuilt.picture, mixed.picture)]
        return [*rows, REGION_COLOURS[mixed.regions.cpu().numpy()]]


class HeadGeneratorStage(GeneratorStage):
    """The same recipe on square crops of heads."""

    Config = HeadTraining
    kind = "heads"
    names = ("head-generator", "head-encoder")
    network = GeneratorConfig((96, 128, 128, 96, 64, 32), aspect=1)
    encoder_widths = (24, 48, 64, 64)


@torch.no_grad()
def _newborn(config: GeneratorConfig) -> Generator:
    """A generator whose first four blocks read only the shape, and the rest nothing, as yet.

    Unlearning random weights on the wrong half of w would take thousands of steps.
    """
    generator = Generator(config)
    for level, block in enumerate(generator.synthesis.values()):
        for layer in block.children():
            layer.get_parameter("affine.weight")[:, HALF if level < 4 else 0 :] = 0
    return generator
