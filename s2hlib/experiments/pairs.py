"""Both methods on real photos: the sketch from one photo, the reference from the next.

Every result is parsed afresh, as if it were a photo. No method's own layout is trusted.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from tqdm import tqdm

from s2hlib import images, metrics, sketching
from s2hlib.data import ccp
from s2hlib.data.people import align
from s2hlib.device import seeded
from s2hlib.drawing import thin
from s2hlib.errors import NoPersonError
from s2hlib.frame import Frame
from s2hlib.labels import STROKE_COLOURS, STROKE_OF, Stroke, name_of
from s2hlib.pipeline import METHODS, Sketch2Human
from s2hlib.reference import Reference
from s2hlib.sheets import sheet
from s2hlib.strokes import patches
from s2hlib.warps import warp, wobble

NINE = list(Stroke)[1:-1]
SIZE = (1024, 512)
ON_SHEET = 24


def roughened(strokes: np.ndarray, seed: int) -> np.ndarray:
    """A sketch (H, W) in black, with wobble, a tenth missing, and a pen of 1 to 8 pixels."""
    ink = torch.as_tensor(strokes > 0)[None]
    with seeded(seed):
        ink = warp(ink, wobble(ink, 40, 2.5)) & ~patches(ink, 12, 0.1)
    return Stroke.PLAIN * cv2.dilate(thin(ink[0].numpy()), np.ones((1 + seed % 8,) * 2, np.uint8))


@dataclass(frozen=True)
class Pair:
    """A photo, what is known of its shape, and the reference that its sketch is to wear."""

    photo: np.ndarray
    regions: np.ndarray  # the parser's
    truth: np.ndarray  # the dataset's own mask
    strokes: np.ndarray
    reference: Reference


def pairs(model: Sketch2Human, numbers: list[int]) -> Iterator[Pair]:
    """Each of these CCP photos, with the next as its reference."""
    parsed = lru_cache(2)(lambda number: model.parser.read(ccp.photo_path(number)))
    for number, following in zip(numbers, numbers[1:] + numbers[:1], strict=True):
        photo, regions = parsed(number)
        strokes = sketching.extract(model.sketcher, photo, regions)
        reference = Reference.cut_from(*parsed(following))
        yield Pair(photo, regions, ccp.mask(number), strokes, reference)


def evaluate(model: Sketch2Human, numbers: list[int], sheets: Path) -> dict[str, Any]:
    """Geometry and colour scores, by method and kind of stroke."""
    scores: dict[str, list[dict[str, Any]]] = defaultdict(list)
    shown: dict[str, list[tuple[np.ndarray, ...]]] = defaultdict(list)
    for index, pair in enumerate(tqdm(pairs(model, numbers), "pairs", len(numbers))):
        height, width = pair.regions.shape
        whole = Frame(0, 0, height, width, (height, width))
        cut_out, _ = align(pair.photo, pair.regions, whole, whole.canvas)
        scores["the source itself, on white"].append(score(model, cut_out, pair, colours=False))
        black, rough = Stroke.PLAIN * (pair.strokes > 0), roughened(pair.strokes, index)
        for kind, drawn in {"coloured": pair.strokes, "black": black, "rough": rough}.items():
            layout = model.layout(STROKE_COLOURS[drawn])
            for method in METHODS if kind == "coloured" else METHODS[:1]:
                person = model.generate(layout, pair.reference, method, size=len(pair.photo))
                picture = np.asarray(person)
                scores[f"{method}, {kind} strokes"].append(score(model, picture, pair))
                if kind == "coloured" and index < ON_SHEET:
                    frame = Frame.around(pair.regions)
                    sketch, result = (
                        frame.crop(p, (512, 256)) for p in (STROKE_COLOURS[drawn], picture)
                    )
                    shown[method].append((sketch, pair.reference.photo, result))
    for method, triples in shown.items():
        for page, start in enumerate(range(0, len(triples), 8), 1):
            rows = zip(*triples[start : start + 8], strict=True)
            images.save(sheet(rows, 512), sheets / f"pairs-{method}-{page}.png")
    return {name: summary(rows) for name, rows in scores.items()}


def score(
    model: Sketch2Human, picture: np.ndarray, pair: Pair, colours: bool = True
) -> dict[str, Any]:
    """How well a picture in the photo's framing has its shape, and the reference's `colours`."""
    try:
        found = model.parser(picture)
        redrawn = sketching.extract(model.sketcher, picture, found)
    except NoPersonError:  # scores nothing, and is not left out
        found = redrawn = np.zeros(picture.shape[:2], np.uint8)
    frame, reference = Frame.around(pair.regions), pair.reference
    lines = (
        thin(frame.crop((strokes > 0).astype(np.float32), SIZE, 0) > 0.4) > 0
        for strokes in (pair.strokes, redrawn)
    )
    errors = metrics.colour_errors(picture, found, reference.photo, reference.regions)
    return {
        "silhouette IoU": metrics.silhouette_iou(found, pair.truth),
        "confusion": metrics.confusion(STROKE_OF[found], STROKE_OF[pair.regions], len(Stroke)),
        "Chamfer distance": min(metrics.chamfer(*lines), SIZE[1]),
        "colour errors": list(errors.values()) if colours else [],
    }


def summary(scores: list[dict[str, Any]]) -> dict[str, Any]:
    """The scores of many pictures as one row. For mIoU, their pixels are pooled."""
    ious = metrics.class_ious(np.sum([each["confusion"] for each in scores], 0))[NINE]
    singly = [np.nanmean(metrics.class_ious(each["confusion"])[NINE]) for each in scores]
    row = {
        "silhouette IoU": np.mean([each["silhouette IoU"] for each in scores]),
        "mIoU": np.nanmean(ious),
        "mIoU of each picture": np.mean(singly),
        "Chamfer distance": np.mean([each["Chamfer distance"] for each in scores]),
    }
    if errors := [error for each in scores for error in each["colour errors"]]:
        row["garment colour error"] = np.median(errors)
    row |= {f"{name_of(k)} IoU": iou for k, iou in zip(NINE, ious, strict=True) if iou >= 0}
    return {key: float(value) for key, value in row.items()}
