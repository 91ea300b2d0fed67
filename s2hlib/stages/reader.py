"""Training the reader's head on simulated drawings, whose DINOv2 features are computed once."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from tqdm import tqdm

from s2hlib import reader
from s2hlib.data import augment, media
from s2hlib.data.mannequin import Figure, random_figure
from s2hlib.data.people import People
from s2hlib.device import LAST_SEED, ink_on_paper, one_hot, seeded, to_pictures
from s2hlib.labels import REGION_COLOURS, Region
from s2hlib.losses import cross_entropy, dice
from s2hlib.muon import Muon
from s2hlib.nets.blocks import scale_to
from s2hlib.nets.dino import Dino
from s2hlib.stages.stage import Setup, Stage
from s2hlib.training import Batch, Phase, Terms
from s2hlib.warps import jitter, uniform, warp, wobble
from s2hlib.weights import place


@dataclass(frozen=True)
class ReaderTraining:
    batch: int = 16
    rate: float = 3e-3
    drawings: int = 12000  # each takes 0.4 MB of memory


class ReaderStage(Stage):
    Config = ReaderTraining

    def __init__(self, config: ReaderTraining, setup: Setup) -> None:
        super().__init__(config, setup)
        self.head = self.product("reader", reader.ReaderHead(reader.ReaderConfig()))
        self.examples = list(examples(People.load(setup.data, "bodies"), config, self.device))
        self.phases = [Phase(Muon(self.head.parameters(), config.rate), self.loss)]

    def draw(self) -> Batch:
        """None is mirrored: a patch's features say on which of its sides a line runs."""
        chosen = torch.randint(len(self.examples), (self.config.batch,)).tolist()
        dense = [[t.to_dense() for t in self.examples[index]] for index in chosen]
        features, ink, regions = (
            torch.stack(each).to(self.device) for each in zip(*dense, strict=True)
        )
        features = features.permute(0, 3, 1, 2).float()
        return {"features": features, "ink": ink, "regions": regions}

    def loss(self, batch: Batch) -> Terms:
        """Cross-entropy and dice against the regions that were drawn."""
        logits = self.head(batch["features"])
        masks = F.avg_pool2d(one_hot(batch["regions"], len(Region)), 2)
        return {
            "cross-entropy": cross_entropy(logits, masks),
            "dice": 0.2 * dice(logits.softmax(1), masks),
        }

    def sheet(self, products: dict[str, Any]) -> list[np.ndarray]:
        batch = self.draw()
        pages = ink_on_paper(batch["ink"][:, None] / 255)
        regions = scale_to(products["reader"](batch["features"]), pages.shape[2:]).argmax(1)
        return [to_pictures(pages), REGION_COLOURS[regions.cpu().numpy()]]


@torch.no_grad()
def examples(
    people: People, config: ReaderTraining, device: torch.device
) -> Iterator[tuple[Tensor, ...]]:
    """Each drawing's features (32, 16, 768), ink (448, 224) and regions (128, 64)."""
    dino = place(Dino(), device)
    for number in tqdm(torch.randint(LAST_SEED, (config.drawings,)).tolist(), "features"):
        with seeded(number):
            shades, regions = drawing(people, number)
        page = reader.page(shades.to(device))
        features = reader.features(dino, page)[0].permute(1, 2, 0).half().cpu()
        small = scale_to(one_hot(regions[None], len(Region)), (128, 64))[0].argmax(0)
        yield features.to_sparse(2), (127.5 * (1 - page[0, 0])).byte().cpu(), small.byte()


def drawing(people: People, number: int) -> tuple[Tensor, Tensor]:
    """Shades and regions (512, 256). Of five, three are mannequins and one is a traced photo."""
    index = people.pick(1)
    if number % 5 < 3:
        regions, lines = augment.rendered([_figure(number)], torch.device("cpu"))
    else:
        regions, lines = people.regions[index], people.lines[index]
    source, bend = jitter(regions, 1.5), wobble(regions, 48, uniform(regions, -0.5, 3).relu())
    regions, lines = (warp(warp(maps, source), bend) for maps in (regions, lines))
    if number % 5 < 4:
        return media.imagined(regions, lines)[0], regions[0]
    grey = people.pictures[index].float().mean(3)[:, None] / 255
    return media.traced(warp(warp(grey, source), bend)[:, 0].clamp(0, 1), regions)[0], regions[0]


def _figure(number: int) -> Figure:
    """A mannequin, with more of what is easily misread: hats, bare arms and lay figures' joints."""
    rng = np.random.default_rng(number)
    figure = random_figure(rng)
    head, outfit = figure.head, figure.outfit
    if rng.random() < 0.17:
        head = replace(head, hat=rng.choice(["toque", "brimmed"]))
    if rng.random() < 0.12:
        outfit = replace(outfit, top=replace(outfit.top, sleeve=None), coat=None)
    return Figure(replace(figure.body, jointed=rng.random() < 0.35), figure.pose, head, outfit)
