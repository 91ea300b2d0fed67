"""Both methods on real photos: the sketch from one photo, the reference from the next.

Every result is parsed afresh, as if it were a photo. No method's own layout is trusted.
"""

from collections import defaultdict
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from tqdm import tqdm

from s2hlib import images, metrics, sketching
from s2hlib.data import ccp
from s2hlib.device import seeded
from s2hlib.drawing import thin
from s2hlib.errors import NoPersonError
from s2hlib.frame import Frame
from s2hlib.labels import STROKE_COLOURS, STROKE_OF, Stroke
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


def evaluate(model: Sketch2Human, numbers: list[int], sheets: Path) -> dict[str, Any]:
    """Mean geometry scores and median colour errors, by method and kind of stroke."""
    scores: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    shown: dict[str, list[tuple[np.ndarray, ...]]] = defaultdict(list)
    parsed = lru_cache(2)(lambda number: model.parser.read(ccp.photo_path(number)))
    for index, number in enumerate(tqdm(numbers, "pairs")):
        photo, regions = parsed(number)
        truth, frame = ccp.mask(number), Frame.around(regions)
        reference = Reference.cut_from(*parsed(numbers[(index + 1) % len(numbers)]))
        strokes = sketching.extract(model.sketcher, photo, regions)
        scores["parser on the source"]["silhouette IoU"].append(
            metrics.silhouette_iou(regions, truth)
        )
        black, rough = Stroke.PLAIN * (strokes > 0), roughened(strokes, index)
        pictures = {"sketch": STROKE_COLOURS[strokes]}
        for kind, drawn in {"coloured": strokes, "black": black, "rough": rough}.items():
            layout = model.layout(STROKE_COLOURS[drawn])
            for method in METHODS if kind == "coloured" else METHODS[:1]:
                picture = np.asarray(model.generate(layout, reference, method, size=len(photo)))
                found = _regions(model, picture)
                row = scores[f"{method}, {kind} strokes"]
                row["silhouette IoU"].append(metrics.silhouette_iou(found, truth))
                if kind == "coloured":
                    pictures[method] = picture
                    for name, values in _details(
                        model, picture, found, strokes, regions, reference
                    ).items():
                        row[name] += values
        if index < ON_SHEET:
            for method in METHODS:
                sketch, result = (
                    frame.crop(pictures[key], (512, 256)) for key in ("sketch", method)
                )
                shown[method].append((sketch, reference.photo, result))
    for method, triples in shown.items():
        for page, start in enumerate(range(0, len(triples), 8), 1):
            rows = zip(*triples[start : start + 8], strict=True)
            images.save(sheet(rows, 512), sheets / f"pairs-{method}-{page}.png")
    return {
        name: {key: float((np.median if "colour" in key else np.mean)(v)) for key, v in row.items()}
        for name, row in scores.items()
    }


def _regions(model: Sketch2Human, picture: np.ndarray) -> np.ndarray:
    try:
        return model.parser(picture)
    except NoPersonError:  # scores nothing, and is not left out
        return np.zeros(picture.shape[:2], np.uint8)


def _details(
    model: Sketch2Human,
    picture: np.ndarray,
    found: np.ndarray,
    strokes: np.ndarray,
    regions: np.ndarray,
    reference: Reference,
) -> dict[str, list[float]]:
    """mIoU over the paper's nine labels, Chamfer distance at 1024×512, and colour errors."""
    frame = Frame.around(regions)
    redrawn = sketching.extract(model.sketcher, picture, found) if found.any() else found
    lines = (
        thin(frame.crop((s > 0).astype(np.float32), SIZE, 0) > 0.4) > 0 for s in (strokes, redrawn)
    )
    errors = metrics.colour_errors(picture, found, reference.photo, reference.regions)
    return {
        "mIoU": [metrics.mean_iou(STROKE_OF[found], STROKE_OF[regions], NINE)],
        "Chamfer distance": [min(metrics.chamfer(*lines), SIZE[1])],
        "garment colour error": list(errors.values()),
    }
