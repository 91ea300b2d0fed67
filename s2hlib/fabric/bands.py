"""Wide level bands, which are too few to repeat, and have too few edges to count as a pattern."""

import cv2
import numpy as np

from s2hlib.fabric import colour
from s2hlib.fabric.profiles import deviation
from s2hlib.fabric.sample import Sample

WIDTH = 0.07  # in body heights: the strip that is read, over which a band is about straight
TILTS = (0.0, -0.07, 0.07, -0.15, 0.15)
STEP = 22  # a change of colour, in Lab, that parts two bands
FEWEST = 4  # steps; a hem and a belt make fewer


def bands(sample: Sample) -> np.ndarray | None:
    """A float32 RGB tile with the colours down the garment, or None if its rows are not even."""
    small = sample.coarse
    width = small.length(WIDTH)
    if small.clean.shape[1] < width:
        return None
    left = int(np.convolve(small.clean.sum(0), np.ones(width), "valid").argmax())
    strip = np.dstack([small.pixels, small.clean])[:, left : left + width].astype(np.float32)
    evenness, profile = max((_read(strip, tilt) for tilt in TILTS), key=lambda read: read[0])
    if evenness < 0.75 or deviation(profile) < 0.8 * STEP:
        return None
    lab, reach = colour.to_lab(profile), small.length(0.006)
    steep = np.linalg.norm(lab[reach:] - lab[:-reach], axis=1) > STEP
    if np.count_nonzero(np.diff(steep.astype(int)) > 0) < FEWEST:
        return None
    rows = round(len(profile) * sample.body_height / small.body_height)
    return cv2.resize(profile[:, None], (rows, rows))


def _read(strip: np.ndarray, tilt: float) -> tuple[float, np.ndarray]:
    """The share of a strip's variation that its rows' medians explain, and those medians (M, 3)."""
    height, width = strip.shape[:2]
    shear = np.array([[1, 0, 0], [tilt, 1, -tilt * width / 2]])
    level = cv2.warpAffine(strip, shear, (width, height), flags=cv2.INTER_NEAREST)
    rows = level[level[..., 3].mean(1) > 0.7]
    if len(rows) < 1.5 * width:
        return 0.0, rows[:, 0, :3]
    pixels = np.where(rows[..., 3:] > 0, rows[..., :3], np.nan)
    profile = np.nanmedian(pixels, 1)
    left, whole = (np.nanvar(x, (0, 1)).sum() for x in (pixels - profile[:, None], pixels))
    return float(1 - left / (whole + 1)), profile
