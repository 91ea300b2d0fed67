"""Training a semantic branch on a frozen generator's samples (Sketch2Human, Section III-A1)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from s2hlib.data.people import People
from s2hlib.fitting.branch import block_features, branch_loss, middle, new_branch
from s2hlib.fitting.samples import VIEW, sample_codes
from s2hlib.labels import REGION_COLOURS
from s2hlib.stages.stage import Setup, Stage
from s2hlib.stylegan.generator import Generator
from s2hlib.training import Batch, Phase, Terms, adam


@dataclass(frozen=True)
class BranchTraining:
    batch: int = 16
    rate: float = 0.1
    blocks: int = 7  # up to 256 pixels, about the size of the parser's own maps


class BranchStage(Stage):
    """Its data are the labelled pictures of `sample_codes`, in order."""

    Config = BranchTraining

    def __init__(self, config: BranchTraining, setup: Setup) -> None:
        super().__init__(config, setup)
        self.generator = self.models.load(Generator, "generator")
        self.people = People.load(setup.data, "bodies", self.device, VIEW)
        self.codes = sample_codes(self.generator, len(self.people.regions))
        new = new_branch(self.generator, config.blocks)
        self.branch = self.product("semantic-branch", new)
        groups = self.branch.groups(config.rate)
        for group, first in zip(groups, new.groups(config.rate), strict=False):
            group["lr"] = first["lr"]  # as they were before any training, so that a run resumes
        self.phases = [Phase(adam(groups, config.rate), self.loss)]

    def draw(self) -> Batch:
        index = self.people.pick(self.config.batch)
        return {"w": self.codes[index], "regions": self.people.regions[index]}

    def loss(self, batch: Batch) -> Terms:
        """The generator only supplies features: no gradient passes through it."""
        features = block_features(self.generator, batch["w"], len(self.branch.layers))
        return branch_loss(self.branch(features, batch["w"]), batch["regions"])

    def sheet(self, products: dict[str, Any]) -> list[np.ndarray]:
        """Samples, the parser's maps, and the branch's."""
        branch, ws = products["semantic-branch"], self.codes[:8]
        logits = middle(branch(block_features(self.generator, ws, len(branch.layers)), ws))
        maps = (
            REGION_COLOURS[m.cpu().numpy()] for m in (self.people.regions[:8], logits.argmax(1))
        )
        return [self.people.pictures[:8].cpu().numpy(), *maps]
