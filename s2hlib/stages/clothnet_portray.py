"""Training ClothNet's portray module to rebuild photos from their sketches."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from s2hlib import renderer
from s2hlib.clothnet import portray
from s2hlib.clothnet.corpus import Corpus
from s2hlib.clothnet.labels import LABEL_COLOURS, LABELS, MIRRORED_LABELS, REGION_OF
from s2hlib.clothnet.portray import Portray, median_colours
from s2hlib.data import augment
from s2hlib.device import constant, one_hot, to_pictures, to_tensor
from s2hlib.labels import GARMENTS, SKIN, Region
from s2hlib.muon import Muon
from s2hlib.nets.unet import UNet
from s2hlib.stages.clothnet_sketch import warp_sided
from s2hlib.stages.realism import Judging, Realism, critic_phases, head_crops
from s2hlib.stages.stage import Setup, Stage
from s2hlib.strokes import borders, grow
from s2hlib.training import Batch, Phase, Terms
from s2hlib.warps import chance, jitter, warp

NAME = "clothnet-portray"


@dataclass(frozen=True)
class PortrayTraining(Judging):
    photos: int = 12
    rate: float = 1.5e-3
    blind: float = 0.15  # the share of photos that come with no colours; as many come with some
    smooth: float = 0.0  # with no critic, LPIPS rewards ribs on all cloth; about 2 irons them out
    borrow: int = 1  # a new network starts from the renderer's weights, if their sizes agree


def palette_of(corpus: Corpus) -> Tensor:
    """Median colours (SHADES, 18, 3) of each region's first wearers. Skin is one tone a row."""
    pairs = zip(corpus.pictures.numpy(), corpus.sketches.numpy(), strict=True)
    colours = np.stack([median_colours(*pair) for pair in pairs]) / 127.5 - 1
    whole = ~np.isnan(colours[:, [Region.FACE, Region.ARM, Region.HAIR]]).any((1, 2))
    palette = np.full((portray.SHADES, len(Region), 3), -0.65, np.float32)
    for region in Region:
        if region in SKIN:  # a face is often in shade, and a hand may wear a glove
            worn = 0.65 * colours[whole, Region.FACE] + 0.35 * colours[whole, Region.ARM]
        else:
            worn = (colours[whole] if region == Region.HAIR else colours)[:, region]
        if len(worn := worn[~np.isnan(worn[:, 0])]):
            palette[:, region] = np.resize(worn, (portray.SHADES, 3))
    return torch.from_numpy(palette)


def borrow(network: Portray, teacher: UNet) -> None:
    """Start as the renderer, which is this module with more inputs. They become constants."""
    state, count = teacher.state_dict(), len(Region)
    masks, colour, contrast, _, light, place = state["first.0.weight"].split(
        [count, 3, 1, 2, 2, 2], 1
    )
    person = (torch.arange(count, device=masks.device) > 0).view(1, -1, 1, 1)
    lit = (light * light.new_tensor(renderer.STUDIO).view(1, 2, 1, 1)).sum(1, True)
    masks = masks + torch.where(person, lit + renderer.PLAIN * contrast, -1.53 * contrast)
    first = torch.cat([masks[:, REGION_OF.tolist()], colour, 0 * contrast, place], 1)
    network.load_state_dict(state | {"first.0.weight": first, "palette": network.palette})


class PortrayStage(Stage):
    Config = PortrayTraining

    def __init__(self, config: PortrayTraining, setup: Setup) -> None:
        super().__init__(config, setup)
        corpus = Corpus(setup.data)
        self.pictures = corpus.pictures.to(self.device)
        self.sketches = corpus.sketches.to(self.device)
        new = Portray(portray.NETWORK)
        if config.borrow:
            teacher = self.models.load(UNet, "renderer")
            if teacher.config == new.config:
                borrow(new, teacher)
        self.network = self.product(NAME, new)
        self.network.palette.copy_(palette_of(corpus))
        self.whole = self.helper(Realism("whole", 1.0, config, config.window))
        self.head = self.helper(Realism("head", 0.15, config))
        self.phases = [
            Phase(Muon(self.network.parameters(), config.rate, 0.8), self.loss),
            *critic_phases(config, self.whole, self.head),
        ]

    def draw(self) -> Batch:
        index = torch.randint(len(self.sketches), (self.config.photos,))
        source = jitter(self.sketches[index])
        sketches = warp_sided(self.sketches[index], source, MIRRORED_LABELS)
        regions = constant(tuple(REGION_OF.tolist()), self.device)[sketches.long()]
        plain = warp(to_tensor(self.pictures[index]), source).clamp(-1, 1)
        pictures = augment.recoloured(plain, regions)
        pairs = zip(to_pictures(pictures), sketches.cpu().numpy(), strict=True)
        colours = pictures.new_tensor(np.stack([median_colours(*p) for p in pairs])) / 127.5 - 1
        some = chance(regions, self.config.blind) & (torch.rand_like(colours[..., :1]) < 0.5)
        hidden = some | chance(regions, self.config.blind)
        colours = colours.masked_fill(hidden, torch.nan)
        return {"pictures": pictures, "sketches": sketches, "regions": regions, "colours": colours}

    def loss(self, batch: Batch) -> Terms:
        """Match the photo, as a whole and around the head."""
        fake, real = _paint(self.network, batch), batch["pictures"]
        heads = (head_crops(each, batch["regions"]) for each in (fake, real))
        cloth = torch.isin(batch["regions"], constant((*GARMENTS, Region.BAG), fake.device))
        cloth = cloth & (grow(borders(batch["regions"]), 2) == 0)
        ribs = (fake - F.avg_pool2d(fake, 5, 1, 2)).abs().mean(1) * cloth
        terms = {"ribs": self.config.smooth * ribs.mean()}
        return self.whole(fake, real, batch) | self.head(*heads, batch) | terms

    def sheet(self, products: dict[str, Any]) -> list[np.ndarray]:
        batch = self.draw()
        painted = _paint(products[NAME], batch), batch["pictures"]
        return [LABEL_COLOURS[batch["sketches"].cpu().numpy()], *map(to_pictures, painted)]


def _paint(network: Portray, batch: Batch) -> Tensor:
    return network.paint(one_hot(batch["sketches"], len(LABELS)), batch["colours"])
