"""Holding a layout to the colours of its strokes.

A coloured stroke names what lies on one of its two sides. A network only leans that way, so it may
turn a hood into hair, or a sleeve into an arm, against what was plainly drawn.
"""

import cv2
import numpy as np

from s2hlib.labels import STROKE_OF, Stroke, is_coloured

LEAST = 40  # pixels of stroke; fewer are a slip of the pen
_REACH = np.ones((5, 5), np.uint8)  # across a stroke
_REGION_OF = np.array([np.argmax(stroke == STROKE_OF) for stroke in Stroke], np.uint8)


def obeyed(regions: np.ndarray, cells: np.ndarray, strokes: np.ndarray) -> np.ndarray:
    """Regions (H, W), with a new label for each piece where that explains far more strokes.

    A piece is the part of a cell that has one label. `cells` (H, W) is 0 on the strokes.
    """
    coloured = is_coloured(strokes)
    if not coloured.any():
        return regions
    keys = (cells * len(Stroke) + STROKE_OF.take(regions)) * (cells > 0)
    used = np.bincount(keys.ravel(), minlength=1) > 0
    pieces, labels = (used.cumsum(dtype=np.float32) - 1).take(keys), used.nonzero()[0] % len(Stroke)
    high = cv2.dilate(pieces, _REACH)[coloured]
    low = cv2.erode(np.where(cells > 0, pieces, len(labels)), _REACH)[coloured]
    parting = low < high  # a stroke within a piece may be a necklace, or a stray lock of hair
    sides = np.stack([high, low])[:, parting].astype(int)
    named = _explaining(labels, sides, strokes[coloured][parting])
    overruled = np.where(named != labels, _REGION_OF[named], 0).take(pieces.astype(int))
    return np.where(overruled > 0, overruled, regions)


def _explaining(labels: np.ndarray, sides: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """Change labels (K,) one by one, for points with `colours` (N,) between two `sides` (2, N).

    Paper stays paper, and a face stays a face: its outline is often all in other colours.
    """
    labels, count, fixed = labels.copy(), len(labels), np.isin(labels, (Stroke.PAPER, Stroke.FACE))
    for _ in range(count):
        # The points that each piece would explain in each colour, and that no other piece does.
        needed = labels[sides[::-1]] != colours
        keys = (sides * len(Stroke) + colours)[needed]
        explained = np.bincount(keys, minlength=count * len(Stroke)).reshape(count, -1)
        gains = explained - 2 * explained[np.arange(count), labels, None]
        gains[fixed] = 0
        if gains.max() < LEAST:
            break
        piece, colour = divmod(int(gains.argmax()), len(Stroke))
        labels[piece] = colour
    return labels
