"""Comparisons that need no training: our methods, kinds of sketch, their parts, and fidelity."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from s2hlib.data.mannequin import random_mannequin
from s2hlib.data.sample_drawings import draw
from s2hlib.experiments import seeing
from s2hlib.experiments.comparison import System, compare, lineup, ours
from s2hlib.experiments.pairs import KINDS, Pair, Photo, pairs, parsed
from s2hlib.experiments.systems import generating
from s2hlib.guided.face import pose_of
from s2hlib.labels import Stroke
from s2hlib.pipeline import Sketch2Human
from s2hlib.reference import Reference
from s2hlib.samples import REFERENCES

FEW = 12  # pairs, for the rows and tables that do not take them all
SOURCE = "the source itself, on white"
PARTS = ("guided", "no retoucher", "warp", "no real cloth", "no real face")
FIDELITIES = (1.0, 0.6, 0.3, 0.0)
TABLES = {
    "methods": [(m, kind) for kind in ("coloured", "rough") for m in ("guided", "latent", "warp")],
    "strokes": [(method, kind) for method in ("guided", "latent") for kind in KINDS],
    "parts": [(part, "coloured") for part in PARTS],
    "tuned": [(method, "coloured") for method in ("guided", "latent", "tuned")],
}


def evaluate(
    model: Sketch2Human,
    name: str,
    photos: Sequence[Photo],
    count: int | None,
    real: Sequence[Photo],
    sheets: Path,
) -> dict[str, Any]:
    """One of the `TABLES` on the first `count` pairs, with a sheet in the order of its rows."""
    systems = lineup(model, *TABLES[name])
    pages = {sheets / name: list(systems)}
    return compare(model, systems, pairs(model, photos, count), pages, real)


def overview(
    model: Sketch2Human,
    photos: Sequence[Photo],
    count: int | None,
    real: Sequence[Photo],
    sheets: Path,
) -> dict[str, Any]:
    """Both methods on extracted sketches, the guided one on worse ones, and the ceilings."""
    methods = ("guided", "latent")
    systems = lineup(
        model, *((m, "coloured") for m in methods), ("guided", "black"), ("guided", "rough")
    )
    systems["parser on the source"] = System(lambda pair: pair.photo, ("the photo",))
    pages = {sheets / f"pairs-{method}": [f"{method}, coloured strokes"] for method in methods}
    figures = compare(model, systems, pairs(model, photos, count), pages, real)
    few = pairs(model, photos, min(FEW, figures["pairs"]))
    part = compare(model, {SOURCE: System(Pair.on_white, (SOURCE,))}, few, {})
    figures[SOURCE] = {"pairs": part["pairs"], **part[SOURCE]}
    return figures


def drawn_pair(
    drawing: np.ndarray, regions: np.ndarray, reference: Reference, name: str = ""
) -> Pair:
    """A drawing (H, W, 3) on white, in the place of a photo, with the regions that it means."""
    strokes = np.uint8(Stroke.PLAIN) * (drawing.min(2) < 192)
    return Pair(drawing, regions, None, strokes, reference, name)


def novices(model: Sketch2Human, count: int) -> Iterator[Pair]:
    """Mannequins with a child's proportions, each with one of the shipped references."""
    references = list(REFERENCES.values())
    for seed in range(count):
        mannequin = random_mannequin(np.random.default_rng(seed), (768, 384), novice=1.0)
        reference = Reference.cut_from(*parsed(model, references[seed % len(references)]))
        yield drawn_pair(draw(mannequin, seed=seed), mannequin.regions, reference)


def fidelity(model: Sketch2Human, count: int, sheets: Path) -> dict[str, Any]:
    """Figure 7's trade: as fidelity falls, results leave the drawing and their heads shrink."""
    systems = {
        f"fidelity {n}": ours(model, f"fidelity {n}", "drawn", generating("guided", fidelity=n))
        for n in FIDELITIES
    }
    drawn, pages = list(novices(model, count)), {sheets / "fidelity": list(systems)}
    figures = compare(model, systems, drawn, pages)
    for name, system in systems.items():
        maps = [seeing.regions_in(model, system.paint(pair)) for pair in drawn]
        if shares := [p.width / m.any(1).sum() for m in maps if (p := pose_of(m))]:
            figures[name]["face width over height"] = float(np.mean(shares))
    return figures
