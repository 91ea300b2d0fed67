"""Other systems: the inputs to give them, and the scores of what they give back."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from s2hlib import images
from s2hlib.errors import InputError
from s2hlib.experiments import seeing
from s2hlib.experiments.ablations import drawn_pair
from s2hlib.experiments.comparison import System, compare, ours
from s2hlib.experiments.pairs import KINDS, SIZE, Pair, Photo, name_for, pairs, parsed
from s2hlib.files import replacing
from s2hlib.folders import by_stem
from s2hlib.frame import resize
from s2hlib.pipeline import Sketch2Human
from s2hlib.reference import Reference

VERSION = 1
MANIFEST = "inputs.json"


def export(
    model: Sketch2Human,
    photos: Sequence[Photo],
    count: int | None,
    real: Sequence[Photo],
    folder: Path,
    methods: Sequence[str] = (),
) -> None:
    """Write `folder/KIND/NAME.png` for each pair's inputs, and for the results of our `methods`."""
    names = [name_for(photo) for photo in photos[:count]]
    manifest = json.dumps({"version": VERSION, "pairs": names, "real": [*map(name_for, real)]})
    if folder.exists():
        mine = (folder / MANIFEST).is_file() and (folder / MANIFEST).read_text() == manifest
        if not (mine or (folder.is_dir() and not any(folder.iterdir()))):
            raise InputError(f"{folder}: holds other files; choose a new folder")
    with replacing(folder / MANIFEST) as scratch:
        scratch.write_text(manifest)
    for pair in pairs(model, photos, count):
        files = {kind: pair.sketch(kind) for kind in KINDS}
        files |= {"references": pair.reference.photo, "sources": pair.on_white()}
        files |= {method: ours(model, method, "coloured").paint(pair) for method in methods}
        for kind, picture in files.items():
            images.save(Image.fromarray(picture), folder / kind / f"{pair.name}.png")
    for photo in real:
        person = Image.fromarray(seeing.cut_out(*parsed(model, photo))[0])
        images.save(person, folder / "real" / f"{name_for(photo)}.png")


def from_folder(folder: Path, names: Iterable[str]) -> System:
    """The system whose results are these files. None may be missing, or failures could hide."""
    files = by_stem(folder)
    if missing := [name for name in names if name not in files]:
        more = f", nor {len(missing) - 1} more" if missing[1:] else ""
        raise InputError(f"{folder}: no picture called {missing[0]}{more}")

    def paint(pair: Pair) -> np.ndarray:
        picture, (height, width) = images.read(files[pair.name], "result"), pair.regions.shape
        if abs(picture.shape[1] * height / (picture.shape[0] * width) - 1) > 0.05:
            advice = f"it must have its sketch's framing, {width} wide to {height} tall"
            raise InputError(f"{files[pair.name]}: the wrong shape; {advice}")
        return resize(picture, (height, width))

    return System(paint)


def evaluate(
    model: Sketch2Human,
    photos: Sequence[Photo],
    count: int | None,
    real: Sequence[Photo],
    folder: Path,
    sheets: Path,
) -> dict[str, Any]:
    """The scores of a folder of results for the inputs from `export`."""
    systems = {"images": from_folder(folder, map(name_for, photos[:count]))}
    pages = {sheets / f"images-{folder.resolve().name}": list(systems)}
    return compare(model, systems, pairs(model, photos, count), pages, real)


def figure_1(model: Sketch2Human, folder: Path, sheets: Path) -> dict[str, Any]:
    """Our methods beside the authors' own results, on the inputs of the paper's Figure 1.

    `paper-results/A-B` is their result for `drawings/paper-A` and `references/B`.
    """
    results, drawings, references = (
        by_stem(folder / part) for part in ("paper-results", "drawings", "references")
    )
    drawn = []
    for name, path in results.items():
        shape, _, look = name.partition("-")
        if f"paper-{shape}" not in drawings or look not in references:
            raise InputError(f"{path}: needs drawings/paper-{shape} and references/{look}")
        drawing = resize(images.read(drawings[f"paper-{shape}"], "sketch"), SIZE)
        layout = model.layout(drawing)
        reference = Reference.cut_from(*parsed(model, references[look]))
        drawn.append(
            drawn_pair(drawing, layout.frame.paste_labels(layout.regions), reference, name)
        )
    systems = {
        "the authors'": replace(from_folder(folder / "paper-results", results), kind="drawn")
    }
    systems |= {method: ours(model, method, "drawn") for method in ("guided", "latent")}
    return compare(model, systems, drawn, {sheets / "figure-1": list(systems)})
