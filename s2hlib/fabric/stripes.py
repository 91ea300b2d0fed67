"""Stripes: read their colours along one line across them, and rule them again, straight."""

import cv2
import numpy as np

from s2hlib.fabric.measures import directions
from s2hlib.fabric.profiles import best_cycle, deviation
from s2hlib.fabric.sample import Sample

TILT = np.radians(22)  # stripes this near to level or upright were meant to be so
TILE = 0.3  # in body heights: large enough that rounding its size does not change the period


def stripes(sample: Sample, bold: bool, faintest: float = 5.0) -> np.ndarray | None:
    """A float32 RGB tile, or None if the cloth is not striped.

    Pleats are parallel too, so unless the pattern is `bold`, its stripes must repeat exactly.
    Under the `faintest` deviation in Lab, they may be pleats even then.
    """
    small = sample.coarse
    angles, coherence = directions(small, 0.08)
    # Doubled, so that opposite angles agree. Sleeves lie askew, hence the lenient 0.4.
    overall = np.mean((coherence * np.exp(2j * angles))[small.clean])
    if np.median(coherence[small.clean]) < 0.6 or abs(overall) < 0.4:
        return None
    angle = float(np.angle(overall) / 2)
    likeness, cycle = best_cycle(sample, angles, coherence * np.cos(2 * (angles - angle)))
    # Folds hang downwards, so level bands of clearly different colours are not folds.
    level = abs(np.sin(angle)) > np.cos(TILT)
    bold = bold or (level and deviation(cycle) > 14)
    # The score that `best_cycle` must give: the likelier folds are, the higher.
    least = 0.8 if not bold else 0.1 if level else 0.5
    if likeness < least or deviation(cycle) < faintest:
        return None
    return _ruled(cycle, angle, sample.length(TILE))


def _ruled(cycle: np.ndarray, angle: float, least: int) -> np.ndarray:
    """A tile, at least `least` pixels a side, with a whole number of cycles along each side."""
    upright = round(angle / (np.pi / 2)) * np.pi / 2
    angle = upright if abs(angle - upright) < TILT else angle
    phases = []
    for slope in (np.sin(angle), np.cos(angle)):
        cycles = np.ceil(least * round(abs(slope), 6) / len(cycle))
        size = round(cycles * len(cycle) / abs(slope)) if cycles else least
        phases.append(np.arange(size, dtype=np.float32) * np.sign(slope) * cycles / size)
    where = ((phases[0][:, None] + phases[1]) % 1 * len(cycle)).astype(np.float32)
    rows = np.zeros_like(where)
    return cv2.remap(cycle[None], where, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
