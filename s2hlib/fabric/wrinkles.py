"""The wrinkles of plain cloth in a photo, lifted off one garment and laid over another.

A print must keep its size, but a wrinkle can stretch. So each row of a garment is numbered from 0
at its left edge to 1 at its right, and a sleeve's wrinkles land on a sleeve.
"""

from collections.abc import Callable

import cv2
import numpy as np

from s2hlib.edges import doubled_slopes
from s2hlib.fabric import colour

HEIGHT = 920  # of the person from whom wrinkles are lifted: twice a layout's
DEEPEST = 0.16  # the spread of the logarithm of brightness; more is sunlight and not wrinkles
BROAD = 12  # pixels: a wider change of light belongs to the reference's pose


def lifted(picture: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The wrinkles under a mask, as logarithms of brightness in a box about its size."""
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    picture, mask = (x[top : top + height, left : left + width] for x in (picture, mask))
    lab = colour.to_lab(picture)
    median = np.median(lab[mask], 0)
    # A strap, a button or a logo has another hue, or is far brighter or darker than any fold.
    foreign = np.linalg.norm((lab - median) / (30, 14, 14), axis=2) > 1
    clean = cv2.erode(np.float32(mask & ~foreign), np.ones((9, 9)), borderValue=0)
    logs = np.log(picture.mean(2, dtype=np.float32) + 35)
    total, share = (cv2.GaussianBlur(x, (0, 0), BROAD) for x in (logs * clean, clean))
    detail = (logs - total / (share + 1e-6)) * clean * (2 * cv2.blur(clean, (11, 11)) - 1).clip(0)
    detail *= _streakiness(detail)
    detail *= min(1.4, DEEPEST / (detail[mask].std() + 1e-6))
    detail = np.tanh(2 * cv2.GaussianBlur(detail, (0, 0), 0.6)) / 2
    steps = np.linspace(0, 1, _width(mask))
    rows = zip(_places(mask, 2), detail, strict=True)
    return np.array([np.interp(steps, *row) for row in rows], np.float32)


def laid(
    wrinkles: np.ndarray, mask: np.ndarray, enlarged: Callable[[np.ndarray], np.ndarray] = np.copy
) -> np.ndarray:
    """`lifted` wrinkles over a layout's mask (H, W). A short garment takes only the upper ones.

    They come at the size to which `enlarged` brings a map (H, W), and keep their own sharpness.
    """
    _, top, _, height = cv2.boundingRect(mask.astype(np.uint8))
    y = (np.indices(mask.shape, np.float32)[0] - top) * min(2.4, len(wrinkles) / height)
    x = _places(mask, 1) * (wrinkles.shape[1] - 1)
    return cv2.remap(fitting(wrinkles, mask), enlarged(x), enlarged(y), cv2.INTER_CUBIC)


def fitting(wrinkles: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The wrinkles, fainter the more a mask would stretch them, since they would become stains."""
    height = cv2.boundingRect(mask.astype(np.uint8))[3]
    stretch = 2 * max(height / len(wrinkles), _width(mask) / wrinkles.shape[1])
    return wrinkles * min(1, 1.4 / stretch) ** 1.5


def _streakiness(detail: np.ndarray) -> np.ndarray:
    """A weight (H, W): 1 where edges run side by side, as in folds, and 0 round a button."""
    slopes = doubled_slopes(cv2.GaussianBlur(detail, (0, 0), 1.2))
    sine, cosine, total = (cv2.GaussianBlur(x, (0, 0), 5) for x in (*slopes, np.hypot(*slopes)))
    return np.clip(2.5 * np.hypot(sine, cosine) / (total + 1e-4) - 0.5, 0, 1)


def _width(mask: np.ndarray) -> int:
    """How many pixels a mask has in one of its wider rows."""
    return max(2, round(np.quantile(mask.sum(1)[mask.any(1)], 0.7)))


def _places(mask: np.ndarray, zoom: float) -> np.ndarray:
    """How much of its row's cloth lies left of each pixel, (H, W), changing smoothly downwards."""
    counts = cv2.GaussianBlur(np.float32(mask), (0, 0), 2 * zoom, sigmaY=14 * zoom).cumsum(1)
    return counts / (counts[:, -1:] + 1e-6)
