"""The wrinkles of plain cloth in a photo, lifted off one garment and laid over another.

A print must keep its size, but a wrinkle can stretch. So each row of a garment is numbered from 0
at its left edge to 1 at its right, and a sleeve's wrinkles land on a sleeve.
"""

import cv2
import numpy as np

from s2hlib.fabric import colour

COLUMNS = 128
DEEPEST = 0.1  # the spread of the logarithm of brightness; more is sunlight and not wrinkles


def lifted(picture: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The wrinkles under a mask, as logarithms of brightness (the mask's rows, COLUMNS)."""
    lab = colour.to_lab(picture)
    median = np.median(lab[mask], 0)
    # A strap, a button or a logo has another hue, or is far brighter or darker than any fold.
    foreign = np.linalg.norm((lab - median) / (22, 14, 14), axis=2) > 1
    clean = cv2.erode(np.float32(mask & ~foreign), np.ones((5, 5)))
    logs = np.log(picture.mean(2, dtype=np.float32) + 35)
    total, share = (cv2.GaussianBlur(x, (0, 0), 12) for x in (logs * clean, clean))
    detail = (logs - total / (share + 1e-6)) * clean * (2 * cv2.blur(clean, (7, 7)) - 1).clip(0)
    detail *= min(1.5, DEEPEST / (detail[mask].std() + 1e-6))
    detail = 0.25 * np.tanh(cv2.GaussianBlur(detail, (0, 0), 0.9) / 0.25)
    places, steps = _places(mask), np.linspace(0, 1, COLUMNS)
    return np.array([np.interp(steps, places[y], detail[y]) for y in _rows(mask)], np.float32)


def laid(wrinkles: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """`lifted` wrinkles over another mask (H, W). A short garment takes only the upper ones."""
    rows = _rows(mask)
    step = min(1.2, len(wrinkles) / len(rows))
    y = np.float32((np.indices(mask.shape)[0] - rows[0]) * step)
    return cv2.remap(wrinkles, _places(mask) * (COLUMNS - 1), y, cv2.INTER_CUBIC)


def _rows(mask: np.ndarray) -> range:
    _, top, _, height = cv2.boundingRect(mask.astype(np.uint8))
    return range(top, top + height)


def _places(mask: np.ndarray) -> np.ndarray:
    """How much of its row's cloth lies left of each pixel, (H, W), changing smoothly downwards."""
    counts = cv2.GaussianBlur(np.float32(mask), (0, 0), 2, sigmaY=14).cumsum(1)
    return counts / (counts[:, -1:] + 1e-6)
