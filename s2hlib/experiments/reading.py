"""What the reader adds to the layout model, on three kinds of plain drawing."""

from typing import Any

import numpy as np
import torch

from s2hlib import metrics
from s2hlib.data import media
from s2hlib.data.people import align
from s2hlib.device import seeded
from s2hlib.drawing import SIZE, read_drawing
from s2hlib.experiments.pairs import NINE, Pair, pairs
from s2hlib.frame import Frame
from s2hlib.labels import STROKE_OF, Stroke
from s2hlib.layout import lay_out
from s2hlib.pipeline import Sketch2Human


def drawings(pair: Pair) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Drawings (H, W, 3) of a pair's photo, each with the regions that it shows."""
    picture, regions = align(pair.photo, pair.regions, Frame.around(pair.regions), SIZE)
    with seeded(pair.seed):
        grey = torch.as_tensor(picture).float().mean(2) / 255
        shades = media.traced(grey[None], torch.as_tensor(regions)[None])[0].numpy()
    sketches = {kind: (pair.sketch(kind), pair.regions) for kind in ("black", "rough")}
    return sketches | {"traced": (np.dstack([np.uint8(255 - 255 * shades)] * 3), regions)}


def evaluate(model: Sketch2Human, numbers: list[int]) -> dict[str, Any]:
    """The layouts' mIoU over the paper's nine labels, with pixels pooled over the photos."""
    counts: dict[str, Any] = {}
    for pair in pairs(model, numbers):
        for kind, (picture, regions) in drawings(pair).items():
            drawing = read_drawing(picture)
            wanted = STROKE_OF[drawing.frame.crop_labels(regions, SIZE)]
            opinions = {"alone": None, "with the reader": model.reader(drawing.shades)}
            for name, opinion in opinions.items():
                found = STROKE_OF[lay_out(model.layout_network, drawing.strokes, opinion)]
                key = f"{kind}, {name}"
                counts[key] = counts.get(key, 0) + metrics.confusion(found, wanted, len(Stroke))
    scores = {key: float(np.nanmean(metrics.class_ious(c)[NINE])) for key, c in counts.items()}
    return {"photos": len(numbers), "mIoU": scores}
