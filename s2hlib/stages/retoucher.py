"""Training the retoucher on small grey crops of hair, skin, shoes and plain cloth.

Critics learn a narrow subject far sooner than a wide one. Prints, faces and black cloth are left
out: the first two are copied from the reference, and the last shows no folds.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from s2hlib import renderer, retoucher
from s2hlib.data import augment
from s2hlib.data.people import People
from s2hlib.device import constant, one_hot, to_pictures, to_tensor
from s2hlib.labels import GARMENTS, SKIN, Region
from s2hlib.losses import Balance, edge_loss, fooling, hinge
from s2hlib.muon import Muon
from s2hlib.nets.critics import PixelCritic, ProjectedCritic
from s2hlib.nets.pix2pixhd import Pix2PixHD
from s2hlib.nets.unet import UNet
from s2hlib.retoucher import BLACK
from s2hlib.sketching import lines_of
from s2hlib.stages.stage import Setup, Stage
from s2hlib.statistics import colour_cues, paint, present
from s2hlib.strokes import grow, inner, patches
from s2hlib.training import Batch, Phase, Terms, trainable
from s2hlib.warps import uniform

CLOTH = (*GARMENTS, Region.SCARF)
# How often a crop is centred on each region, relative to the others.
INTEREST = dict.fromkeys(GARMENTS, 1.0) | {
    Region.HAIR: 0.35,
    Region.TORSO_SKIN: 0.2,
    Region.ARM: 1.1,
    Region.LEG: 1.1,
    Region.BAG: 0.15,
    Region.SHOE: 0.1,
    Region.HAT: 0.2,
}
KINDS = (CLOTH, (Region.HAIR,), SKIN, (Region.SHOE, Region.BAG, Region.HAT, Region.LEGWEAR))
PRINTED = 0.25  # a higher contrast cue than this is a print's
FIRM = 0.12  # the slope of the logarithm of brightness across a firm fold, per pixel
DARKEST = -0.72  # darker cloth than this is black


@dataclass(frozen=True)
class RetoucherTraining:
    batch: int = 32
    side: int = 128  # of a crop, in a person 512 pixels tall
    rate: float = 1.5e-3
    critic_rate: float = 3e-3
    sharpness: float = 2.0  # each critic's pull, relative to that of the loss that it joins


class RetoucherStage(Stage):
    Config = RetoucherTraining

    def __init__(self, config: RetoucherTraining, setup: Setup) -> None:
        super().__init__(config, setup)
        self.network = self.product("retoucher", UNet(retoucher.NETWORK))
        self.people = People.load(setup.data, "bodies", self.device)
        self.lines = lines_of(self.people, self.models.load(Pix2PixHD, "sketcher"))
        self.real, self.smooth, self.cues, self.shown = self.examples()
        interest = constant(tuple(INTEREST.get(region, 0.0) for region in Region), self.device)
        self.odds = (self.shown * interest).flatten()
        self.pixels = self.helper(PixelCritic((len(KINDS) + 2, 32, 64, 96, 128)))
        self.features = self.helper(ProjectedCritic())
        self.phases = [
            Phase(Muon(self.network.parameters(), config.rate, 0.6), self.painter_loss),
            Phase(Muon(trainable(self.helpers), config.critic_rate, 0.3), self.critic_loss),
        ]

    @torch.no_grad()
    def examples(self) -> tuple[Tensor, ...]:
        """Each photo in grey, the renderer's smooth copy, its cues, and which regions count."""
        network, parts = self.models.load(UNet, "renderer"), []
        cloth = constant(tuple(region in CLOTH for region in Region), self.device)
        for photos, regions in zip(
            self.people.pictures.split(4), self.people.regions.split(4), strict=True
        ):
            pictures = augment.recoloured(to_tensor(photos), regions)
            masks = one_hot(regions, len(Region))
            cues = colour_cues(pictures, masks)
            plain = (cues[..., 3] < PRINTED) & (cues[..., :3].mean(2) > DARKEST)
            face, light = masks[:, Region.FACE, None], renderer.lighting(pictures, masks, cues)
            told = cues.clone()
            told[:, cloth, 3] = renderer.PLAIN
            smooth = renderer.render(network, masks, told, 0 * face, pictures, face, light)
            greys = (x.mean(1, keepdim=True).clamp(-1, 1).half() for x in (pictures, smooth))
            parts.append((*greys, cues, present(masks) & (plain | ~cloth)))
        return tuple(torch.cat(part) for part in zip(*parts, strict=True))

    def draw(self) -> Batch:
        picks = torch.multinomial(self.odds, self.config.batch, replacement=True)
        person, region = picks // len(Region), picks % len(Region)
        where = person[:, None, None], *self._window(self.people.regions[person], region)
        regions, lines = self.people.regions[where], self.lines[where]
        real, smooth = (x[:, 0][where][:, None].float() for x in (self.real, self.smooth))

        masks = one_hot(regions, len(Region))
        drawn = inner(lines, regions) & patches(regions, 64, uniform(regions, 0.2, 3.0))
        bright = retoucher.slopes((real - BLACK).log(), 1.5) / FIRM
        steps = retoucher.relief(drawn[:, None].float(), bright)
        face = (regions == Region.FACE) | (regions == Region.GLASSES)
        shown = paint(self.shown[person][..., None].float(), masks)
        shown = shown * (1 - grow(face | (regions == Region.BACKGROUND), 1))[:, None]
        shown = F.avg_pool2d(shown, 3, 1, 1, count_include_pad=False) ** 2
        contrast = paint(self.cues[person, :, 3:], masks)
        return {
            "hints": retoucher.hints(smooth, masks, contrast, steps * shown),
            "real": torch.lerp(smooth, real, shown),
            "shown": shown,
        }

    def _window(self, regions: Tensor, region: Tensor) -> tuple[Tensor, Tensor]:
        """Rows (B, S, 1) and columns (B, 1, S) around a pixel of each `region`; half mirrored."""
        side, (height, width) = self.config.side, regions.shape[1:]
        spots = (regions[:, ::2, ::2] == region[:, None, None]).flatten(1)
        spot = (spots + torch.rand(spots.shape, device=self.device)).argmax(1)[:, None]
        top = (spot // (width // 2) * 2 - side // 2).clamp(0, height - side)
        left = (spot % (width // 2) * 2 - side // 2).clamp(0, width - side)
        span = torch.arange(side, device=self.device)
        mirrored = torch.where(torch.rand(left.shape, device=self.device) < 0.5, span, span.flip(0))
        return (top + span)[:, :, None], (left + mirrored)[:, None]

    def painter_loss(self, batch: Batch) -> Terms:
        """Match the photo's grey levels, edges and ResNet features, and pass with both critics."""
        fake, real = _retouched(self.network, batch), batch["real"]
        ratio = constant(self.config.sharpness, self.device)
        ours, theirs = (self.features.resnet(x.expand(-1, 3, -1, -1)) for x in (fake, real))
        batch["fake"] = fake.detach()
        for stage, (a, b) in enumerate(zip(ours, theirs, strict=True)):
            batch[f"features {stage}"] = torch.cat([b, a.detach()])
        matched, judged = zip(*(Balance.apply(x, ratio) for x in ours), strict=True)
        gaps = [F.l1_loss(a, b) for a, b in zip(matched, theirs, strict=True)]
        fake, shown = Balance.apply(fake, 1.5 * ratio)
        return {
            "l1": 4 * F.l1_loss(fake, real),
            "edges": 25 * edge_loss(fake, real),
            "resnet": 0.5 * torch.stack(gaps).sum(),
            "pixels": 0.1 * fooling(self.pixels(_detail(shown, batch["hints"]))),
            "features": 0.1 * fooling(self.features.scores(list(judged))),
        }

    def critic_loss(self, batch: Batch) -> Terms:
        """Tell the photos from the paintings that `painter_loss` left in the batch."""
        both = torch.cat([_detail(batch[key], batch["hints"]) for key in ("real", "fake")])
        features = [batch[f"features {stage}"] for stage in range(len(self.features.heads))]
        scores = {"pixels": self.pixels(both), "features": self.features.scores(features)}
        return {
            f"{name} critic": hinge(*([s.chunk(2)[half] for s in each] for half in (0, 1)))
            for name, each in scores.items()
        }

    def sheet(self, products: dict[str, Any]) -> list[np.ndarray]:
        batch = {key: value[:12] for key, value in self.draw().items()}
        given = batch["hints"][:, :1] + 0.2 * batch["hints"][:, 1:2]
        rows = given, _retouched(products["retoucher"], batch), batch["real"]
        return [to_pictures(row.expand(-1, 3, -1, -1)) for row in rows]


def _retouched(network: UNet, batch: Batch) -> Tensor:
    smooth, gain = batch["hints"][:, :1], retoucher.retouch(network, batch["hints"])
    return torch.lerp(smooth, (smooth - BLACK) * gain + BLACK, batch["shown"])


def _detail(grey: Tensor, hints: Tensor) -> Tensor:
    """What the pixel critic sees: the added detail, in a channel for each of `KINDS`, and cues."""
    smooth, steps, contrast, masks = hints.split([1, 1, 1, len(Region)], 1)
    kinds = torch.stack([masks[:, list(kind)].sum(1) for kind in KINDS], 1)
    detail = ((grey - BLACK) / (smooth - BLACK)).log()
    detail = 16 * (detail - 0.8 * F.avg_pool2d(detail, 5, 1, 2))  # fine detail is faint
    seen = torch.cat([detail * kinds, steps, contrast * (1 - masks[:, :1])], 1)
    return seen.contiguous(memory_format=torch.channels_last)
