"""Training ClothNet's two sketch modules, on Equation 1."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from s2hlib.clothnet.corpus import Corpus, mannequins
from s2hlib.clothnet.labels import (
    LABEL_COLOURS,
    LABELS,
    MIRRORED_LABELS,
    MIRRORED_PARTS,
    PART_COLOURS,
    Feature,
    Part,
)
from s2hlib.clothnet.sketch import (
    SketchConfig,
    SketchModule,
    halved,
    kl_divergence,
    reparameterise,
)
from s2hlib.device import constant, one_hot
from s2hlib.errors import check_range
from s2hlib.losses import cross_entropy, dice
from s2hlib.muon import Muon
from s2hlib.stages.stage import Setup, Stage
from s2hlib.training import Batch, Phase, Terms
from s2hlib.warps import Warp, jitter, warp


@dataclass(frozen=True)
class SketchTraining:
    batch: int = 16
    rate: float = 3e-3
    kl: float = 6e-4  # for a nat of code, against a nat for the average pixel
    dice: float = 0.35
    features: float = 3.0  # what a pixel of eye, nose or lips counts for
    latent: int = 64  # of a new network


@dataclass(frozen=True)
class ConditionalTraining(SketchTraining):
    kl: float = 1e-3
    latent: int = 32  # it has no pose to hold
    drawn: float = 0.3  # the share of mannequins in a batch
    mannequins: int = 1200


class RecentCodes(nn.Module):
    """The last `count` codes of a run. They are no buffer, for batches must not average them."""

    def __init__(self, count: int) -> None:
        super().__init__()
        self.count, self.codes = count, torch.empty(0)

    @property
    def full(self) -> bool:
        """Whether there are enough to fit a mixture to."""
        return len(self.codes) == self.count

    @torch.compiler.disable
    def add(self, codes: Tensor) -> None:
        """Take in a batch (B, D), and forget the oldest."""
        self.codes = torch.cat([codes.detach(), self.codes.to(codes)])[: self.count]

    def get_extra_state(self) -> Tensor:
        return self.codes

    def set_extra_state(self, state: Tensor) -> None:
        self.codes = state


def warp_sided(maps: Tensor, source: Warp, mirrored: tuple[int, ...]) -> Tensor:
    """Warp label maps (B, H, W). Where the warp mirrors one, its left and right change names."""
    moved, columns = warp(maps, source), source[1]
    swapped = constant(mirrored, maps.device)[moved.long()].to(maps.dtype)
    return torch.where(columns[:, :1, :1] > columns[:, :1, -1:], swapped, moved)


class LatentSketchStage(Stage):
    Config: ClassVar[type] = SketchTraining
    name, conditional = "clothnet-latent", False

    def __init__(self, config: SketchTraining, setup: Setup) -> None:
        super().__init__(config, setup)
        self.corpus = Corpus(setup.data)
        self.sketches = self.corpus.sketches.to(self.device)
        new = SketchModule(SketchConfig(config.latent, self.conditional))
        self.network = self.product(self.name, new)
        self.recent = self.helper(RecentCodes(2000))
        self.phases = [Phase(Muon(self.network.parameters(), config.rate), self.loss)]

    def draw(self) -> Batch:
        """A batch. Before each, the prior moves to where the codes have lately been."""
        if self.recent.full:
            self.network.prior.refit(self.recent.codes)
        return self.examples()

    def examples(self) -> Batch:
        """Random sketches, mirrored and bent a little."""
        sketches = self.sketches[torch.randint(len(self.sketches), (self.config.batch,))]
        return {"sketches": warp_sided(sketches, jitter(sketches, 0.6), MIRRORED_LABELS)}

    def loss(self, batch: Batch) -> Terms:
        config, network = self.config, self.network
        masks = halved(one_hot(batch["sketches"], len(LABELS)))
        y = network.condition(halved(batch["parts"]) if self.conditional else None)
        mean, log_variance = network.encode(masks, y)
        self.recent.add(mean)
        logits = network.decode(reparameterise(mean, log_variance), y).contiguous()
        counts = tuple(config.features if isinstance(label, Feature) else 1.0 for label in LABELS)
        return {
            "cross-entropy": cross_entropy(
                logits, masks * constant(counts, masks.device)[:, None, None]
            ),
            "dice": config.dice * dice(logits.softmax(1), masks),
            "kl": config.kl * kl_divergence(mean, log_variance),
        }

    def sheet(self, products: dict[str, Any]) -> list[np.ndarray]:
        """Sketches, their reconstructions, and samples."""
        network, batch = products[self.name], self.examples()
        parts = batch.get("parts")
        z = network.code(one_hot(batch["sketches"], len(LABELS)), parts)
        drawn = torch.cat([network.prior.sample(torch.default_generator) for _ in z])
        decoded = [network(code, parts).max(1).indices for code in (z, drawn)]
        rows = [LABEL_COLOURS[maps.cpu().numpy()] for maps in (batch["sketches"], *decoded)]
        return rows if parts is None else [*rows, PART_COLOURS[parts.argmax(1).cpu().numpy()]]


class ConditionalSketchStage(LatentSketchStage):
    Config = ConditionalTraining
    name, conditional = "clothnet-conditional", True

    def __init__(self, config: ConditionalTraining, setup: Setup) -> None:
        super().__init__(config, setup)
        check_range("drawn", config.drawn, 0.0, 1.0)
        check_range("mannequins", config.mannequins, 1, 10**6)
        photos = self.corpus.sketches, self.corpus.silhouettes
        pairs = zip(photos, mannequins(config.mannequins), strict=True)
        self.sketches, self.silhouettes = (torch.cat(pair).to(self.device) for pair in pairs)

    def examples(self) -> Batch:
        photos, drawn = len(self.corpus.sketches), round(self.config.drawn * self.config.batch)
        real = torch.randint(photos, (self.config.batch - drawn,))
        index = torch.cat([real, torch.randint(photos, len(self.sketches), (drawn,))])
        source = jitter(self.sketches[index])
        parts = warp_sided(self.silhouettes[index], source, MIRRORED_PARTS)
        return {
            "sketches": warp_sided(self.sketches[index], source, MIRRORED_LABELS),
            "parts": one_hot(parts, len(Part)),
        }
