"""Doing without fitted models: a branch learned on the spot, and codes found by optimisation."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from tqdm import tqdm

from s2hlib.device import device_of, one_hot
from s2hlib.fitting.branch import SemanticBranch, block_features, branch_loss, new_branch
from s2hlib.fitting.samples import FIRST_SEED, labelled, sample_codes, viewed
from s2hlib.labels import Region
from s2hlib.parsing import Parser
from s2hlib.statistics import present, region_means, with_stand_ins
from s2hlib.stylegan.generator import Generator
from s2hlib.stylegan.mixing import cuts_for, mix
from s2hlib.training import Terms
from s2hlib.tuning.optimise import Knob, optimise


@dataclass(frozen=True)
class Effort:
    """How hard to try. The defaults take a minute or two on a CPU at 1024×512."""

    people: int = 24  # samples that teach the branch, and that a search starts from
    blocks: int = 6  # the branch, and so the search for a shape, stops at 128 pixels
    branch_steps: int = 200
    shape_steps: int = 60
    look_steps: int = 30


def quick_branch(generator: Generator, parser: Parser, effort: Effort) -> SemanticBranch:
    """A rough branch from a few samples, whose features are computed only once."""
    ws, branch = sample_codes(generator, effort.people), new_branch(generator, effort.blocks)
    people = _shown(labelled(generator, parser, ws), "labelling samples", len(ws))
    maps = torch.as_tensor(np.stack([regions[::2, ::2] for _, regions in people]), device=ws.device)
    features = [block_features(generator, pair, len(branch.layers)) for pair in ws.split(2)]

    def loss(step: int) -> Terms:
        turn = step % len(features)
        return branch_loss(branch(features[turn], ws.split(2)[turn]), maps.split(2)[turn])

    knobs = [Knob(group["params"][0], group["lr"]) for group in branch.groups(0.15)]
    _lower(knobs, loss, effort.branch_steps, "semantic branch")
    return branch.requires_grad_(False)


class Search:
    """Finds codes (1, styles, w_dim) for a generator that has a semantic branch."""

    def __init__(self, generator: Generator, effort: Effort) -> None:
        self.generator, self.effort = generator, effort
        self.cut = cuts_for(generator.config.styles).output
        self.blocks = min(effort.blocks, generator.config.parsed or effort.blocks)
        self.people = sample_codes(generator, effort.people)

    @cached_property
    def parsings(self) -> list[Tensor]:
        """The logits of `people`, each (1, 18, h, w)."""
        return [self.generator(w, blocks=self.blocks).logits for w in self.people.split(1)]

    @cached_property
    def spread(self) -> Tensor:
        """Turns a step of unit size into one as large as people's differences in its direction."""
        w = self.generator.sample(2000, seed=FIRST_SEED)[:, 0]
        variances, axes = torch.linalg.eigh(w.T.cpu().cov())
        return (axes * (variances + 0.2 * variances.mean()).sqrt()).T.to(w.device)

    def shape(self, regions: Tensor) -> Tensor:
        """A code whose parsing is `regions` (1, H, H/2), whoever lends it the later styles."""
        misfits = [sum(branch_loss(logits, regions).values()) for logits in self.parsings]
        start = self.people[int(np.argmin([float(misfit) for misfit in misfits]))][None]
        code, knobs, prior = self._near(start)

        def loss(step: int) -> Terms:
            ws = mix(code(), self.people[step % len(self.people)][None], self.cut)
            return branch_loss(self.generator(ws, blocks=self.blocks).logits, regions) | prior()

        _lower(knobs, loss, self.effort.shape_steps, "finding the shape")
        return mix(code(), start, self.cut).detach()

    def look(self, picture: Tensor, masks: Tensor) -> Tensor:
        """A code for a person at the size `VIEW`, whose colours also hold on other shapes."""
        shape = self.shape(masks.argmax(1))
        colours = with_stand_ins(region_means(picture, masks), masks)
        code, knobs, prior = self._near(self.generator.sample(1, 0.0, 0))

        def loss(step: int) -> Terms:
            own = step % 2 == 0
            geometry = shape if own else self.people[step // 2 % len(self.people)][None]
            person = self.generator(mix(geometry, code(), self.cut))
            painted, parts = viewed(person.picture), viewed(person.logits.detach()).argmax(1)
            areas = one_hot(parts, len(Region))
            weight = present(areas) * areas.sum((2, 3)).sqrt()
            stray = (region_means(painted, areas) - colours).abs().mean(2)
            terms = {"colours": 2 * (weight * stray).sum() / weight.sum()} | prior()
            return terms | ({"pixels": 2 * F.l1_loss(painted, picture)} if own else {})

        _lower(knobs, loss, self.effort.look_steps, "finding the look")
        return mix(shape, code(), self.cut).detach()

    def _near(self, start: Tensor) -> tuple[Callable[[], Tensor], list[Knob], Callable[[], Terms]]:
        """A code that moves from `start`, by one step for all styles and a small one for each."""
        shared = torch.zeros(start.shape[2], device=device_of(self.generator))
        each = torch.zeros_like(start)

        def prior() -> Terms:
            return {"prior": 0.05 * (shared + each).square().mean() + 0.2 * each.square().mean()}

        knobs = [Knob(shared, 0.12), Knob(each, 0.04)]
        return lambda: start + (shared + each) @ self.spread, knobs, prior


def _lower(knobs: list[Knob], loss: Callable[[int], Terms], steps: int, title: str) -> None:
    for _ in _shown(optimise(knobs, loss, steps), title, steps):
        pass


def _shown(items: Iterable, title: str, count: int) -> Iterable:
    """With a progress bar, if the wait is long enough to notice."""
    return tqdm(items, title, count, leave=False, delay=2, disable=None)
