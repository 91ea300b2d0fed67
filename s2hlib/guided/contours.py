"""Where one limb passes in front of another, and the shadow that it casts.

The nearer limb's outline runs on unbroken, as a stroke across the figure. So if we follow such a
stroke out past its end, the nearer limb is on one side and paper is on the other. Lengths are in
pixels of the layout.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from s2hlib.guided.curves import MIDDLE, along, ends, prolonged, strides
from s2hlib.guided.outlines import beside
from s2hlib.guided.partings import LEGS, between_legs
from s2hlib.guided.relief import LIT, dots
from s2hlib.labels import GARMENTS, Region

LIMBS = (Region.LEG, Region.LEGWEAR, *GARMENTS)
SHORTEST = 14  # of a limb's edge
INSEAM = 50  # the least length of the line between two legs
SHADOW = ((0.4, 2.0), (0.4, 9.0))  # the depth and the reach of two shadows: narrow and wide
DEEPEST = 0.8
FADE = 45  # how far a shadow runs into cloth, where the stroke may go on as a seam
BEYOND = 20  # and past the stroke's end


def sides(regions: np.ndarray, curve: np.ndarray) -> np.ndarray:
    """How much of a limb goes on past a curve's two ends, on each of its sides: (2, 2).

    The first side is the one that `beside` points to. Both are 0 at an end that is no limb's edge.
    """
    tips, ways = ends([curve])
    across = ways[:, ::-1] * ((1, -1), (-1, 1))
    rays = tips + np.arange(2, 18)[:, None, None] * ways
    wide, close = (
        np.stack([along(regions, rays + step * across) > 0 for step in (reach, -reach)], 2).mean(0)
        for reach in (5, 2)
    )
    return (wide + close) / 2 * ((wide.max(1) > 0.8) & (close.min(1) < 0.5))[:, None]


def _inseam(regions: np.ndarray, curves: Sequence[np.ndarray]) -> np.ndarray | None:
    """The curve that runs far down the middle of two legs in one outline, wherever it ends."""
    fused, legs = between_legs(regions, regions < 0).any(1), np.isin(regions, LEGS)
    widths = legs.sum(1)
    columns = np.where(fused, legs.argmax(1) + widths / 2, np.inf)

    def claim(curve: np.ndarray) -> float:
        rows = curve[:, 0].astype(int).clip(0, len(regions) - 1)
        return (1 - 2.5 * np.abs(curve[:, 1] - columns[rows]) / (widths[rows] + 1)).clip(0).sum()

    best = max(curves, key=claim, default=None)
    return best if best is not None and claim(best) > INSEAM else None


def cast_shadows(regions: np.ndarray, curves: Sequence[np.ndarray]) -> np.ndarray:
    """Logarithms of brightness (H, W), beside those of the curves that are a limb's edge."""
    inseam, marks = _inseam(regions, curves), [np.zeros((3, 0))]
    for curve in curves:
        region = along(regions, curve[len(curve) // 2])
        if len(curve) < SHORTEST or region not in LIMBS:
            continue
        if (both := sides(regions, curve)).any():
            nearer = np.clip(3 * (both[:, 0] - both[:, 1]).sum(), -1, 1)
            lasting = region == Region.LEG or curve is inseam
            marks.append(_shadow(curve, nearer, None if lasting else both.sum(1) > 0))
        elif curve is inseam:  # in doubt, the lit leg is the nearer
            marks.append(_shadow(curve, np.sign(beside(curve, False).mean(0) @ LIT), None))
    table = np.concatenate(marks, 1)
    shade = cv2.GaussianBlur(dots(table[:2], table[2], regions.shape), (0, 0), 0.6)
    return -DEEPEST * np.tanh(shade / DEEPEST)


def _shadow(curve: np.ndarray, nearer: float, roots: np.ndarray | None) -> np.ndarray:
    """Rows, columns and depths (3, N) of a shadow, which is on the first side if `nearer` is -1.

    It fades away from those of the curve's two ends that are `roots`, if any are given.
    """
    steps = np.arange(-BEYOND, len(curve) + BEYOND)
    fade = 1 - np.abs(steps - steps.clip(0, len(curve))) / BEYOND
    if roots is not None:
        fade *= np.exp(-((np.stack([steps, steps[::-1]])[roots].min(0) / FADE) ** 2))
    path = prolonged(curve, BEYOND) + MIDDLE
    away = np.arange(-23.5, 24)[:, None]
    profile = np.sum([depth * np.exp(-np.abs(away) / reach) for depth, reach in SHADOW], 0)
    depths = (0.5 - 0.5 * np.sign(away) * nearer) * profile * fade * strides(path)
    return np.dstack([path + away[..., None] * beside(path, False), depths]).reshape(-1, 3).T
