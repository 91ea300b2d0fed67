"""Training the painter to rebuild photos from their layout, flat colours, strokes and face."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from s2hlib import painter, renderer
from s2hlib.data import augment
from s2hlib.data.people import People
from s2hlib.device import constant, one_hot, to_pictures, to_tensor
from s2hlib.labels import GARMENTS, Region
from s2hlib.muon import Muon
from s2hlib.nets.pix2pixhd import Pix2PixHD
from s2hlib.nets.unet import UNet
from s2hlib.sketching import lines_of
from s2hlib.stages.panel import Panel
from s2hlib.stages.stage import Setup, Stage
from s2hlib.statistics import paint, with_stand_ins
from s2hlib.strokes import grow, inner, patches
from s2hlib.training import Batch, Phase, Terms, trainable
from s2hlib.warps import Warp, chance, jitter, pixel_grid, uniform, warp, wobble

PRINTED = 0.45  # a higher contrast cue than this is a print's. Prints are copied, not painted.
CLOTH = tuple(region in (*GARMENTS, Region.SCARF) for region in Region)
# How much a pixel matters. People look hardest at what is smallest.
_STAKES = {Region.BACKGROUND: 0.05, Region.ARM: 4.0, Region.TORSO_SKIN: 3.0, Region.LEG: 2.0}
_STAKES |= dict.fromkeys((Region.HAT, Region.HAIR, Region.SHOE), 2.5)
_STAKES |= dict.fromkeys((Region.FACE, Region.GLASSES), 4.0)
STAKES = tuple(_STAKES.get(region, 1.0) for region in Region)


@dataclass(frozen=True)
class PainterTraining:
    photos: int = 16
    mannequins: int = 2  # drawn figures have no photo to match, so only the critics judge them
    rate: float = 8e-4
    critic_rate: float = 8e-4
    sharpness: float = 1.3


class PainterStage(Stage):
    Config = PainterTraining

    def __init__(self, config: PainterTraining, setup: Setup) -> None:
        super().__init__(config, setup)
        self.network = self.product("painter", UNet(painter.NETWORK))
        self.people = people = People.load(setup.data, "bodies", self.device)
        self.lines = lines_of(people, self.models.load(Pix2PixHD, "sketcher"))
        self.odds = torch.cat([*map(_interest, people.pictures.split(8), people.regions.split(8))])
        self.figures = augment.mannequins(1 + 150 * config.mannequins, self.device, novice=0.0)
        self.panel = self.helper(Panel(config.sharpness))
        self.phases = [
            Phase(Muon(self.network.parameters(), config.rate, 0.7), self.painter_loss),
            Phase(Muon(trainable(self.panel), config.critic_rate, 0.3), self.panel.judge),
        ]

    def draw(self) -> Batch:
        photos, count = self.config.photos, self.config.mannequins
        index = torch.multinomial(self.odds, photos, replacement=True)
        source = _strip(self.people.regions[index])
        regions, lines = _moved(self.people.regions[index], self.lines[index], source)
        real = warp(to_tensor(self.people.pictures[index]), source).clamp(-1, 1)
        real = augment.recoloured(real, regions, 0.2)
        own = one_hot(regions, len(Region))
        cues = painter.surface_cues(real, own)
        light, under = renderer.lighting(real, own, cues), _underpainting(real, own, cues)
        printed = (cues[..., 3:4] > PRINTED) & constant(CLOTH, self.device)[:, None]
        known = torch.maximum(_borrowed(regions)[:, None], paint(printed.float(), own))
        under = torch.lerp(under, real, known)

        chosen = torch.randint(len(self.figures[0]), (count,), device=self.device)
        drawn, strokes = (maps[chosen] for maps in self.figures)
        drawn, strokes = _moved(drawn, strokes, _strip(drawn))
        regions, lines = torch.cat([regions, drawn]), torch.cat([lines, strokes])
        masks = one_hot(regions, len(Region))
        lent = with_stand_ins(cues, own)[:count]
        lent[..., 3:].clamp_(max=0.2)
        cues, light = torch.cat([cues, lent]), torch.cat([light, light[:count]])
        under = torch.cat([under, paint(lent[..., :3], masks[photos:])])
        known = torch.cat([known, masks[photos:, Region.FACE, None]])

        # People draw few of the lines that a photo has, and none on the face would fit its owner.
        undrawn = uniform(regions, -1.0, 1.1).clamp(0, 1)
        bare = (regions != Region.FACE) & (regions != Region.GLASSES)
        lines = inner(lines, regions) & bare & ~patches(regions, 64, undrawn)
        mood = torch.cat([light, undrawn[:, 0]], 1)
        return {
            "real": real.contiguous(memory_format=torch.channels_last),
            "hints": painter.hints(masks, under, known, cues, lines[:, None] * (1 - known), mood),
            "stakes": masks * constant(STAKES, self.device)[:, None, None] * (1 - 0.9 * known),
        }

    def painter_loss(self, batch: Batch) -> Terms:
        """Satisfy the panel, and keep each mannequin near its colours."""
        fake = painter.finish(self.network, batch["hints"])
        change = (fake - batch["hints"][:, :3])[self.config.photos :]
        drift = F.avg_pool2d(change, 16).square().sum() / fake.numel() * 16**2
        return self.panel(fake, batch) | {"drift": 4 * drift}

    def sheet(self, products: dict[str, Any]) -> list[np.ndarray]:
        batch = self.draw()
        hints, real = batch["hints"][-12:], batch["real"]
        real = torch.cat([real, batch["hints"][len(real) :, :3]])[-12:]
        given = hints[:, :3] - 0.5 * hints[:, 4:5]
        return [to_pictures(x) for x in (given, painter.finish(products["painter"], hints), real)]


def _interest(pictures: Tensor, regions: Tensor) -> Tensor:
    """How often to draw each photo. Most people in the street wear black, which shows no folds."""
    visible = (pictures.amax(3) > 60) * constant(STAKES, regions.device)[regions.long()]
    return 0.05 + visible.mean((1, 2))


def _strip(regions: Tensor) -> Warp:
    """A `jitter` of the middle five eighths of the frame, or thereabouts. The rest is white."""
    rows, columns = torch.broadcast_tensors(*jitter(regions, 1.3))
    margin = 3 * regions.shape[2] // 16
    return rows[..., margin:-margin], columns[..., margin:-margin] + uniform(regions, -14, 14)


def _moved(regions: Tensor, lines: Tensor, source: Warp) -> tuple[Tensor, Tensor]:
    """Regions and lines, warped without the staircase that a drawing would not have."""
    maps = torch.cat([one_hot(regions, len(Region)), lines[:, None]], 1)
    maps = warp(F.avg_pool2d(maps, 3, 1, 1) + maps, source)
    return maps[:, :-1].argmax(1).byte(), maps[:, -1] > 0.85


def _underpainting(real: Tensor, masks: Tensor, cues: Tensor) -> Tensor:
    """Flat colours, with a distorted copy of most people's shoes."""
    shoe, flat = masks[:, Region.SHOE, None], paint(cues[..., :3], masks)
    copy = warp((real - flat) * shoe, wobble(shoe[:, 0], 12, 2.5))
    copy = F.avg_pool2d(copy, 3, 1, 1) * shoe * chance(shoe[:, 0], 0.7)[:, None]
    return (flat + copy).clamp(-1, 1)


def _borrowed(regions: Tensor) -> Tensor:
    """The pixels (B, H, W) of a head that a reference would lend. It never fits exactly."""

    def shared(mask: Tensor, pixels: float) -> Tensor:
        return mask & warp(mask, wobble(regions, 32, pixels))

    def near(mask: Tensor, reach: int) -> Tensor:
        across = F.avg_pool2d(mask.float(), (1, 2 * reach + 1), 1, (0, reach))
        return F.avg_pool2d(across, (2 * reach + 1, 1), 1, (reach, 0))

    glasses, (y, x) = regions == Region.GLASSES, pixel_grid(regions)
    face = (regions == Region.FACE) | glasses
    lowered = warp(face, (y - uniform(regions, -6, 8).clamp(min=0), x))
    known = shared(face, 2.0) & lowered & (near(face, 5) > uniform(regions, 0.1, 0.85))
    known &= ~((grow(glasses, 1) > 0) & chance(regions, 0.4))
    around = near(face, 24) > uniform(regions, 0, 0.5) ** 2
    known |= shared(regions == Region.HAIR, 5.0) & around & chance(regions, 0.5)
    known |= shared(regions == Region.TORSO_SKIN, 3.0) & (near(face, 6) > 0) & chance(regions, 0.3)
    return 1 - grow(~known, 1)
