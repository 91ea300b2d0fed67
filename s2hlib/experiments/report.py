"""Every experiment of `s2h evaluate` by its name: what it takes, and how it is run."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from s2hlib.data import ccp
from s2hlib.errors import InputError
from s2hlib.experiments import (
    ablations,
    clothnet,
    cuts,
    montage,
    outside,
    pairs,
    parser,
    reading,
    rivals,
    speed,
    tuning,
)
from s2hlib.experiments.pairs import Photo
from s2hlib.folders import by_stem
from s2hlib.pipeline import Sketch2Human
from s2hlib.tuning.config import VARIANTS

log = logging.getLogger("s2hlib")
Figures = dict[str, Any]


@dataclass(frozen=True)
class Request:
    """What an experiment is to run on."""

    model: Sketch2Human
    name: str
    sheets: Path  # where its pictures go
    count: int
    split: str = "test"
    data: Path | None = None  # a folder of photos, in place of CCP
    images: Path | None = None  # another system's results
    baselines: Path = Path("runs")

    @property
    def numbers(self) -> list[int]:
        """The photos of CCP's split."""
        return ccp.SPLITS[self.split]

    @property
    def sheet(self) -> Path:
        """Where an experiment with one picture puts it."""
        return self.sheets / f"{self.name}.png"

    @cached_property
    def chosen(self) -> tuple[Sequence[Photo], int, Sequence[Photo]]:
        """The photos to pair, the count, and others as the real thing: a folder's last third."""
        if self.data is None:
            return self.numbers, self.count, pairs.held_out(self.numbers)
        photos = []
        for path in tqdm(by_stem(self.data).values(), "parsing", disable=None):
            try:
                pairs.parsed(self.model, path)
            except InputError as error:
                log.warning("skipped %s", error)
            else:
                photos.append(path)
        if len(photos) < 2:
            cause = f"a pair needs two photos of people, and it has {len(photos)}"
            raise InputError(f"{self.data}: {cause}")
        paired = len(photos) - (len(photos) // 3 if len(photos) >= 6 else 0)
        return photos[:paired], self.count, photos[paired:]


ALL = 10**6  # as a count


@dataclass(frozen=True)
class Experiment:
    run: Callable[[Request], Figures]
    options: tuple[str, ...] = ()  # those of `s2h evaluate` that it heeds
    count: int = ALL  # by default
    most: int = ALL
    digits: int = 3


def _pairs(r: Request) -> Figures:
    if r.images:
        return outside.evaluate(r.model, *r.chosen, r.images, r.sheets)
    return ablations.overview(r.model, *r.chosen, r.sheets)


def _baselines(r: Request) -> Figures:
    photos, count, real = r.chosen
    return rivals.table_1(r.model, r.baselines, photos, count, real, r.sheets)


def _encoders(r: Request) -> Figures:
    photos, count, _ = r.chosen
    return rivals.table_4(r.model, r.baselines, photos, count, r.sheets)


def _ablation(r: Request) -> Figures:
    return ablations.evaluate(r.model, r.name, *r.chosen, r.sheets)


def _tuning(variants: list[str], r: Request) -> Figures:
    return tuning.evaluate(r.model, r.numbers, r.count, variants, r.sheet)


_PAIRED = ("split", "count", "data", "generator")
_TRAINED = ("split", "count", "data", "baselines")
_table = partial(Experiment, digits=4)
_of_references = partial(Experiment, options=("split", "count"), count=8, most=20)
EXPERIMENTS: dict[str, Experiment] = {
    "pairs": _table(_pairs, (*_PAIRED, "images", "export")),
    "baselines": _table(_baselines, _TRAINED, 16),
    "encoders": _table(_encoders, _TRAINED, 16),
    **dict.fromkeys(("methods", "strokes", "parts"), _table(_ablation, _PAIRED, ablations.FEW)),
    "tuned": _table(_ablation, _PAIRED, 4),
    "fidelity": _table(
        lambda r: ablations.fidelity(r.model, r.count, r.sheets), ("count", "generator"), 4
    ),
    "figure-1": _table(
        lambda r: outside.figure_1(r.model, Path(r.data or "."), r.sheets), ("data", "generator")
    ),
    "parser": Experiment(
        lambda r: {"photos": len(r.numbers), **parser.evaluate(r.model.parser, r.numbers)},
        ("split",),
    ),
    "reader": Experiment(
        lambda r: reading.evaluate(r.model, r.numbers[: r.count]), ("split", "count")
    ),
    "cuts": Experiment(lambda r: cuts.evaluate(r.model, r.sheets)),
    "speed": Experiment(lambda r: speed.evaluate(r.model)),
    "tuning": _of_references(partial(_tuning, ["cloth"])),
    "tuning-variants": _of_references(partial(_tuning, list(VARIANTS)), count=3),
    "tuning-speed": Experiment(lambda r: tuning.speed(r.model)),
    "reconstruction": _of_references(
        lambda r: tuning.reconstruction(r.model, r.numbers[: r.count], r.sheet)
    ),
    "montage": _of_references(lambda r: montage.evaluate(r.model, r.numbers, r.count, r.sheet)),
    **dict.fromkeys(
        clothnet.EXPERIMENTS,
        Experiment(lambda r: clothnet.evaluate(r.model, r.name, r.split, r.sheets), ("split",)),
    ),
}


def report(request: Request) -> Figures:
    """The figures of the experiment that a request names."""
    return EXPERIMENTS[request.name].run(request)
