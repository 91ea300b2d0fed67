"""Tables I and IV: our methods beside networks that `s2h train` has to make first."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from s2hlib import weights
from s2hlib.baselines import cocosnet
from s2hlib.baselines.recipes import ENCODERS, RIVALS, trained
from s2hlib.device import device_of, seeded, to_pictures
from s2hlib.experiments.comparison import System, compare, lineup, ours
from s2hlib.experiments.memory import digest
from s2hlib.experiments.pairs import Pair, Photo, pairs
from s2hlib.experiments.systems import SEED, Method
from s2hlib.frame import Frame
from s2hlib.inversion import embed
from s2hlib.layout import Layout
from s2hlib.nets.encoder import Encoder
from s2hlib.pipeline import Sketch2Human
from s2hlib.reference import Reference

LOSSES = dict(zip(("L2", "LPIPS", "L2 and LPIPS", "all losses"), ENCODERS, strict=True))


def with_encoder(encoder: Encoder) -> Method:
    """The latent method, with another sketch encoder."""

    def paint(model: Sketch2Human, layout: Layout, reference: Reference, size: int) -> Image.Image:
        other = copy(model)
        other.latent = copy(model.latent)
        other.latent.sketch_encoder = encoder
        return other.generate(layout, reference, "latent", SEED, size=size)

    return paint


def with_exemplar(network: cocosnet.CoCosNet) -> Method:
    """CoCosNet, with the reference as its exemplar."""

    def paint(model: Sketch2Human, layout: Layout, reference: Reference, size: int) -> Image.Image:
        return Image.fromarray(layout.frame.paste(to_pictures(network.paint(layout, reference))[0]))

    return paint


def from_photo(model: Sketch2Human, encoder: Encoder) -> System:
    """The latent method, with the geometry code from the sketch's own photo, as e4e needs."""

    @torch.no_grad()
    def paint(pair: Pair) -> np.ndarray:
        latent, source = model.latent, Reference.cut_from(pair.photo, pair.regions)
        photo, _ = source.tensors(latent.image_encoder.config.size, device_of(encoder))
        with seeded(SEED):
            geometry = embed(encoder, latent.generator, photo)
            person = latent.paint(geometry, latent.appearance(pair.reference))
        return Frame.around(pair.regions).paste(person)

    return System(paint)


def rival(model: Sketch2Human, name: str, path: Path, kind: str = "coloured") -> System:
    """The baseline called `name`, with the weights in `path`, on one kind of sketch."""
    device = model.models.device
    if name == "cocosnet":
        system = ours(
            model, name, kind, with_exemplar(weights.load(cocosnet.CoCosNet, path, device))
        )
    elif name == "e4e":
        system = from_photo(model, weights.load(Encoder, path, device))
    else:
        system = ours(model, name, kind, with_encoder(weights.load(Encoder, path, device)))
    return replace(system, recipe=(name, kind, digest(path.read_bytes())))


def _steps(paths: Mapping[str, Path]) -> dict[str, Any]:
    """How long each network was trained, in each of its runs."""
    runs = {name: weights.read_card(path)["training"] for name, path in paths.items()}
    return {"steps trained": {name: [run["steps"] for run in each] for name, each in runs.items()}}


def table_1(
    model: Sketch2Human,
    folder: Path,
    photos: Sequence[Photo],
    count: int | None,
    real: Sequence[Photo],
    sheets: Path,
) -> dict[str, Any]:
    """Every method on extracted sketches and on rough ones. e4e takes no sketch, but the photo."""
    paths, pages = trained(folder, RIVALS), {}
    systems: dict[str, System] = {}
    for kind in ("coloured", "rough"):
        rows = lineup(model, *((method, kind) for method in ("guided", "warp", "tuned", "latent")))
        for title, name in (("pSp", "psp"), ("CoCosNet", "cocosnet")):
            rows[f"{title}, {kind} strokes"] = rival(model, name, paths[name], kind)
        if kind == "coloured":
            rows["e4e, the photo"] = rival(model, "e4e", paths["e4e"])
        systems |= rows
        pages[sheets / f"baselines-{kind}"] = list(rows)
    return _steps(paths) | compare(model, systems, pairs(model, photos, count), pages, real)


def table_4(
    model: Sketch2Human,
    folder: Path,
    photos: Sequence[Photo],
    count: int | None,
    sheets: Path,
) -> dict[str, Any]:
    """The sketch encoder under each set of losses, and the shipped one. The sheet is Figure 11."""
    paths = trained(folder, ENCODERS)
    systems = {title: rival(model, name, paths[name]) for title, name in LOSSES.items()}
    systems["shipped"] = ours(model, "latent", "coloured")
    pages = {sheets / "encoders": list(systems)}
    return _steps(paths) | compare(model, systems, pairs(model, photos, count), pages)
