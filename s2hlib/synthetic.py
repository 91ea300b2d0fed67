"""Labelled synthetic people, one at a time, and the dataset that `s2h dataset` makes of them."""

import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageOps
from tqdm import tqdm

from s2hlib import images
from s2hlib.clothnet.labels import REGION_OF
from s2hlib.clothnet.model import ClothNet, Person
from s2hlib.device import LAST_SEED
from s2hlib.errors import InputError, check_range
from s2hlib.files import replacing
from s2hlib.frame import Size, resize, resize_labels
from s2hlib.labels import REGION_COLOURS, Region, name_of
from s2hlib.pipeline import Sketch2Human
from s2hlib.reference import Reference

VERSION = 1
SOURCES = ("clothnet", "guided")


class Example(NamedTuple):
    picture: np.ndarray  # uint8 (H, W, 3)
    regions: np.ndarray  # uint8 (H, W)

    def resized(self, size: Size) -> "Example":
        """The same example at another size."""
        return Example(resize(self.picture, size), resize_labels(self.regions, size))


def portrayed(person: Person) -> Example:
    """A sample as ClothNet painted it, 256×128."""
    return Example(np.array(person.picture), REGION_OF[person.sketch])


def dressed(model: Sketch2Human, person: Person, reference: Reference | None, seed: int) -> Example:
    """A sample's layout, painted by the guided method, 512×256."""
    layout = person.layout()
    picture = model.guided.paint(layout, reference, {}, {}, layout.frame.canvas, seed)
    # That method reshapes the head around the face that it brings, and the labels have to follow.
    _, fitted = model.guided.fitted_face(layout, reference, seed, {})
    return Example(picture, fitted.regions if fitted else layout.regions)


def clutter(size: Size, seed: int) -> np.ndarray:
    """A background of overlapping boxes and ovals, more small than large, as in a photo."""
    rng, (height, width) = np.random.default_rng(seed), size
    picture = np.full((*size, 3), rng.uniform(40, 220), np.float32)
    for side in np.sort(0.04 * height / rng.uniform(0.03, 1, 70))[::-1]:
        colour = (rng.uniform(20, 235) + rng.normal(0, 22, 3)).tolist()
        box = rng.uniform(0, (width, height)), side * rng.uniform(0.2, 1.5, 2), rng.normal(0, 12)
        if rng.random() < 0.3:
            cv2.ellipse(picture, box, colour, -1)
        else:
            cv2.fillConvexPoly(picture, cv2.boxPoints(box).astype(np.int32), colour)
    picture += rng.normal(0, 12, (*size, 1))
    blurred = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.002, 0.008) * height)
    return blurred.clip(0, 255).astype(np.uint8)


def on_background(example: Example, background: np.ndarray) -> Example:
    """Move a person from white onto a background. The rim is repainted, to leave no halo."""
    person = (example.regions > 0).astype(np.float32)
    core = cv2.erode(person, np.ones((3, 3)))[..., None] + np.float32(1e-3) * person[..., None]
    spread = cv2.GaussianBlur(np.dstack([example.picture * core, core]), (0, 0), 1)
    colour = np.where(core > 0.5, example.picture, spread[..., :3] / (spread[..., 3:] + 1e-9))
    alpha = cv2.GaussianBlur(person, (0, 0), 0.5)[..., None]
    picture = background + alpha * (colour - background)
    return Example(np.rint(picture).astype(np.uint8), example.regions)


def write_dataset(
    model: Sketch2Human,
    folder: Path,
    count: int,
    source: str = "clothnet",
    seed: int = 0,
    references: Sequence[Path] = (),
    backgrounds: Sequence[Path] = (),
) -> None:
    """Write `images/N.png` and `labels/N.png` for `count` people, holding one at a time.

    Person N depends only on `seed + N`, so the same call finishes or extends a dataset.
    """
    check_range("count", count, 1, 10**7)
    check_range("seed", seed, 0, LAST_SEED - count)
    if source not in SOURCES:
        raise InputError(f"{source}: unknown source; choose from {', '.join(SOURCES)}")
    if references and source != "guided":
        raise InputError("references need the guided source")
    card = {"version": VERSION, "source": source, "seed": int(seed)}
    card |= {"references": len(references), "backgrounds": len(backgrounds)}
    _claim(folder, card | {"labels": [name_of(region) for region in Region]})

    clothnet, prepare = ClothNet(model.models), lru_cache(16)(model.prepare)
    for index in tqdm(range(count), "people", disable=None):
        picture, labels = (folder / kind / f"{index:07d}.png" for kind in ("images", "labels"))
        if picture.exists() and labels.exists():
            continue
        number = seed + index
        person = clothnet.sample(number)
        if source == "guided":
            reference = prepare(references[number % len(references)]) if references else None
            example = dressed(model, person, reference, number)
        else:
            example = portrayed(person)
        example = on_background(example, _background(backgrounds, example, number))
        images.save(images.paletted(example.regions, REGION_COLOURS), labels)
        images.save(Image.fromarray(example.picture), picture)  # last: no picture lacks its labels


def _background(files: Sequence[Path], example: Example, seed: int) -> np.ndarray:
    height, width = example.regions.shape
    if not files:
        return clutter((height, width), seed)
    rng = np.random.default_rng(seed)
    scene = Image.fromarray(images.read(files[seed % len(files)], "background"))
    return np.array(ImageOps.fit(scene, (width, height), centering=(rng.random(), rng.random())))


def _claim(folder: Path, card: dict[str, Any]) -> None:
    """Describe the dataset in a folder that is new or empty, or check that it holds this one."""
    path, text = folder / "dataset.json", json.dumps(card, indent=2) + "\n"
    if path.is_file():
        if path.read_bytes() != text.encode():
            raise InputError(f"{path}: that dataset has other settings; choose another folder")
    elif folder.is_dir() and any(not file.name.startswith(".") for file in folder.iterdir()):
        raise InputError(f"{folder}: this folder holds other files; choose an empty one")
    else:
        with replacing(path) as scratch:
            scratch.write_bytes(text.encode())
