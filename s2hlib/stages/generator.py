"""Training StyleGAN2's synthesis network on few photos, as the image encoder's decoder.

StyleGAN-Human is a pure GAN, trained on 230,000 photos. With 1,700, reconstruction does most of
the teaching. Critics can join in on a GPU; on a CPU it imitates the renderer instead. The `mapping`
stage then learns which codes are people.
"""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from s2hlib.data import augment, faces
from s2hlib.data.people import People
from s2hlib.device import one_hot, to_pictures
from s2hlib.errors import check_range
from s2hlib.frame import Size
from s2hlib.labels import REGION_COLOURS, Region
from s2hlib.losses import cross_entropy, dice
from s2hlib.muon import Muon
from s2hlib.stages.realism import Judging, Realism, critic_phases, head_crops
from s2hlib.stages.stage import Setup, Stage
from s2hlib.stages.teacher import Teacher
from s2hlib.statistics import paint, present, region_means, with_stand_ins
from s2hlib.stylegan.generator import GeneratorConfig, Person
from s2hlib.stylegan.image_encoder import HALF, ImageEncoder, ImageEncoderConfig
from s2hlib.stylegan.mixing import cuts_for, mix
from s2hlib.stylegan.newborn import newborn
from s2hlib.training import Batch, Phase, Terms
from s2hlib.warps import jitter, warp


@dataclass(frozen=True)
class GeneratorTraining(Judging):
    photos: int = 24  # a batch has photos to rebuild,
    mannequins: int = 8  # and procedural layouts, which teach shapes that the photos lack
    rate: float = 0.015  # an equalised rate: the weights are of size 1
    momentum: float = 0.8
    encoder_rate: float = 8e-4  # 0 freezes the codes, so that the sketch encoder stays valid
    parsing_weight: float = 1.0
    flat_weight: float = 0.5  # ties the picture to its parsing, at some cost in shading
    taught: int = 0  # 1: imitate the renderer, which a CPU can afford; see `teacher`
    shape_noise: float = 0.15  # on the codes, so that their neighbours decode well too
    look_noise: float = 0.04
    jitter: float = 1.0
    narrowest: int = 32  # a new generator's channels: these in its last block, doubling
    widest: int = 176  # towards the first until they reach this
    skip: int = 0  # leave out this many of the last blocks: a CPU learns shapes far sooner at 2
    doublings: int = 0  # a new generator's size beyond the shipped one's: 2 gives 1024×512


@dataclass(frozen=True)
class HeadTraining(GeneratorTraining):
    photos: int = 32
    mannequins: int = 0
    shape_noise: float = 0.25
    flat_weight: float = 0.2
    jitter: float = 0.0  # mirror only: the faces are aligned
    widest: int = 128


class GeneratorStage(Stage):
    Config: ClassVar[type] = GeneratorTraining
    names = ("generator", "image-encoder")
    blocks, aspect = 7, 2
    encoding = ImageEncoderConfig()
    face_share, face_weight = 1 / 8, 0.4  # the close-up that gets losses of its own

    def __init__(self, config: GeneratorTraining, setup: Setup) -> None:
        super().__init__(config, setup)
        check_range("doublings", config.doublings, 0, 0 if config.taught else 2)
        levels = range(self.blocks + config.doublings)
        channels = [min(config.narrowest << i, config.widest) for i in levels]
        network = GeneratorConfig(tuple(channels[::-1]), self.aspect)
        self.generator = self.product(self.names[0], newborn(network))
        size = self.generator.config.size
        height = 2 << self.blocks  # a larger generator's encoder still looks at this size
        encoding = replace(self.encoding, size=(height, height // self.aspect))
        self.encoder = self.product(self.names[1], ImageEncoder(encoding))
        self.people, self.cuts = (
            self.load(setup, size, True),
            cuts_for(self.generator.config.styles),
        )
        shrink = max(1, 512 // size[0])
        if config.mannequins:
            self.layouts = augment.mannequins(300 * config.mannequins, self.device, novice=0.0)[0]
            self.layouts = self.layouts[:, ::shrink, ::shrink].contiguous()
        if config.taught:
            self.teacher = Teacher(setup)
        painter = self.groups()
        if config.encoder_rate:
            painter.append({"params": self.encoder.parameters(), "lr": config.encoder_rate})
        else:
            self.encoder.eval().requires_grad_(False)
        optimizer = Muon(painter, config.rate, config.momentum)
        self.phases = [Phase(optimizer, self.painter_loss), *self.judges()]

    def groups(self) -> list[dict[str, Any]]:
        """The generator's parameters, in groups by their learning rate."""
        # A colour is 3 of an affine layer's 256 inputs, so these layers have far to go.
        synthesis = dict(self.generator.synthesis.named_parameters())
        affine = [synthesis.pop(name) for name in list(synthesis) if "affine.weight" in name]
        return [{"params": synthesis.values()}, {"params": affine, "lr": 3 * self.config.rate}]

    def judges(self) -> list[Phase]:
        """Set up whatever scores the pictures, and give the phases in which it learns."""
        config = self.config
        self.whole = self.helper(Realism("whole", 1.0, config, config.window))
        self.head = self.helper(Realism("head", self.face_weight, config))
        return [] if config.skip else critic_phases(config, self.whole, self.head)

    @staticmethod
    def load(setup: Setup, size: Size, batches_only: bool = False) -> People:
        """The photos to learn from."""
        return People.load(setup.data, "bodies", setup.models.device, size, batches_only)

    def draw(self) -> Batch:
        """Photos first, then layouts, which borrow their look from the first few photos."""
        config = self.config
        index = self.people.pick(config.photos)
        source = jitter(self.people.regions[index], config.jitter)
        plain, regions = augment.warped(self.people, index, source)
        pictures = augment.recoloured(plain, regions, 0.5)
        if config.mannequins:
            chosen = torch.randint(len(self.layouts), (config.mannequins,), device=self.device)
            layouts = F.interpolate(self.layouts[chosen, None], regions.shape[1:])[:, 0]
            layouts = warp(layouts, jitter(layouts, config.jitter))
            regions = torch.cat([regions, layouts])
        return {"pictures": pictures, "regions": regions, "masks": one_hot(regions, len(Region))}

    def painter_loss(self, batch: Batch) -> Terms:
        """Rebuild each person, or paint what the teacher does."""
        config, pictures, masks = self.config, batch["pictures"], batch["masks"]
        ws, cues = self.codes(batch)
        person = self.generator(ws, "random", -config.skip or None)
        if config.skip:
            pictures, masks = (F.avg_pool2d(x, 2**config.skip) for x in (pictures, masks))
        terms = self.obedience(person, masks, cues)
        fake, regions = person.picture[: config.photos], batch["regions"][: config.photos]
        if config.skip:
            return terms | {"whole l1": 2 * F.l1_loss(fake, pictures)}
        if config.taught:
            fake, regions = person.picture, person.regions
            pictures = self.teacher.lesson(person.logits, cues)
        heads = (head_crops(p, regions, self.face_share) for p in (fake, pictures))
        return terms | self.whole(fake, pictures, batch) | self.head(*heads, batch)

    def codes(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Codes in W+ that are only half each person's own, and the cues that they stand for.

        Early layers get their shape with a stranger's look, and late layers their look with a
        stranger's shape. Each group learns to ignore the foreign half, which makes mixing work.
        """
        config, (seen, masks) = self.config, self.seen(batch)
        cues = self.worn(seen, masks)
        shape, look = self.encoder.shape(masks, seen), self.encoder.look(cues)
        shape = shape + config.shape_noise * torch.randn_like(shape)
        look = look + config.look_noise * torch.randn_like(look)
        early = self.generator.broadcast(torch.cat([shape, look.roll(1, 0)], 1))
        late = self.generator.broadcast(torch.cat([shape.roll(1, 0), look], 1))
        cuts = self.cuts.appearance, self.cuts.geometry + 1
        cut = torch.randint(*cuts, (len(masks), 1, 1), device=masks.device)
        return mix(early, late, cut), cues

    def obedience(self, person: Person, masks: Tensor, cues: Tensor) -> Terms:
        """How far people are from the shapes and the colours that their codes ask for."""
        config = self.config
        # Colours are checked where the person's own parsing puts each region, right or wrong.
        own, colours = one_hot(person.regions, len(Region)), cues[..., :3].detach()
        stray = (region_means(person.picture, own) - colours).abs() * present(own)[..., None]
        flat = paint(colours, F.softmax(4 * person.logits.detach(), 1))
        unlike_flat = F.avg_pool2d(person.picture - flat, max(1, 4 >> config.skip))
        steps = unlike_flat.diff(dim=2).abs().mean() + unlike_flat.diff(dim=3).abs().mean()
        return {
            "cross-entropy": 2 * config.parsing_weight * cross_entropy(person.logits, masks),
            "dice": 1.5 * config.parsing_weight * dice(person.logits.softmax(1), masks),
            "colour": 2 * stray.mean(),
            "flat": config.flat_weight * (unlike_flat.abs().mean() + steps),
        }

    def seen(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """A batch's pictures and masks at the encoder's size."""
        pictures, masks = batch["pictures"], batch["masks"]
        if (factor := masks.shape[2] // self.encoder.config.size[0]) == 1:
            return pictures, masks
        return F.avg_pool2d(pictures, factor), F.avg_pool2d(masks, factor)

    def worn(self, pictures: Tensor, masks: Tensor) -> Tensor:
        """The cues (B, 18, 7) that photos and layouts are to be painted in."""
        own = masks[: len(pictures)]
        cues = self.encoder.cues(pictures, own)
        filled = with_stand_ins(cues, own)
        # An absent region takes a stranger's cues, or a dress could be painted from the skirt's.
        cues = torch.where(own.sum((2, 3))[..., None] > 0, cues, filled.roll(2, 0))
        return torch.cat([cues, filled[: len(masks) - len(own)]])

    def sheet(self, products: dict[str, Any]) -> list[np.ndarray]:
        """Photos, rebuilt; then the batch's last layouts in the same looks, and their parsing."""
        generator, encoder = (products[name] for name in self.names)
        batch = self.draw()
        pictures = batch["pictures"][:14]
        seen, masks = self.seen(batch)
        w = encoder(seen[:14], masks[: len(pictures)])
        shapes = encoder.shape(masks[-len(w) :], seen[-len(w) :])
        other = torch.cat([shapes, w[:, HALF:]], 1)
        rebuilt, mixed = (generator(generator.broadcast(code)) for code in (w, other))
        rows = [to_pictures(p) for p in (pictures, rebuilt.picture, mixed.picture)]
        return [*rows, REGION_COLOURS[mixed.regions.cpu().numpy()]]


class HeadGeneratorStage(GeneratorStage):
    """The same recipe on aligned heads."""

    Config = HeadTraining
    names = ("head-generator", "head-encoder")
    blocks, aspect = 6, 1
    encoding = ImageEncoderConfig(widths=(32, 64, 64, 64), sees_face=True)
    face_share, face_weight = 0.5, 3.0

    @staticmethod
    def load(setup: Setup, size: Size, batches_only: bool = False) -> People:
        return faces.frontal(People.load(setup.data, "heads", setup.models.device, size))
