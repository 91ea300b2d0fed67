"""Faint prints and textures, such as dots on navy, tweed, lace and fur.

Their own contrast is lower than that of a fold or a button, which quilting would copy all over the
cloth. So the folds are ironed out first, and the trimmings are cut away.
"""

from dataclasses import replace

import cv2
import numpy as np

from s2hlib.fabric.light import divided
from s2hlib.fabric.quilt import quilt
from s2hlib.fabric.sample import FEWEST, Sample, without_strays

FOLD = 0.016  # the width of one, in body heights
PATCH = 0.05  # small enough to fit between a pocket and a placket
EVEN = 4.3  # in a true texture, the boldest places are about this much bolder than the quietest


def texture(sample: Sample, median: np.ndarray, odds: float) -> np.ndarray | None:
    """A float32 RGB tile, or None if the cloth is too uneven for its `texture_odds`.

    A denim jacket has as much fine detail as a tweed, but all of it lies along the seams.
    """
    flat = _ironed(without_strays(sample))
    small = flat.coarse
    away = small.average(small.lab, 0.004) - np.median(small.lab[small.clean], 0)
    boldness = small.average((away**2).sum(2), 0.012)
    quiet, loud = np.percentile(boldness[small.clean], (15, 90))
    if loud > EVEN * np.exp(odds / 2) * quiet:
        return None
    usual = np.percentile(small.average(boldness, 0.03)[small.clean], 25)
    trimmings = cv2.dilate(np.uint8(boldness > 3.5 * usual + 2), np.ones((3, 3)))
    flat = replace(flat, clean=flat.clean & (flat.enlarge(trimmings) == 0))
    return quilt(flat, median, PATCH) if flat.coarse.clean.sum() >= FEWEST else None


def _ironed(sample: Sample) -> Sample:
    """The sample without its folds, which `evenly_lit` would take for the inks of a print."""
    small = sample.coarse
    brightness = small.pixels.mean(2, dtype=np.float32) + 4
    return divided(sample, small.average(small.average(brightness, FOLD), FOLD) + 1)
