"""Where one limb passes in front of another, and the shadow that it casts.

The nearer limb's outline runs on unbroken, as a stroke across the figure. So if we follow such a
stroke out past its end, the nearer limb is on one side and paper is on the other. Lengths are in
pixels of the layout.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from s2hlib.guided.curves import MIDDLE, along, ends, strides
from s2hlib.guided.outlines import beside
from s2hlib.guided.partings import LEGS, between_legs
from s2hlib.guided.relief import LIT, dots
from s2hlib.labels import GARMENTS, Region

LIMBS = (Region.LEG, Region.LEGWEAR, *GARMENTS)
SHORTEST = 14
INSEAM = 50  # the least length of one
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
    middle, widths = between_legs(regions, regions < 0), np.isin(regions, LEGS).sum(1)
    columns = np.where(middle.any(1), middle.argmax(1), np.inf)

    def claim(curve: np.ndarray) -> float:
        rows = curve[:, 0].astype(int).clip(0, len(regions) - 1)
        return (1 - 2.5 * np.abs(curve[:, 1] - columns[rows]) / (widths[rows] + 1)).clip(0).sum()

    best = max(curves, key=claim, default=None)
    return best if best is not None and claim(best) > INSEAM else None


def cast_shadows(regions: np.ndarray, curves: Sequence[np.ndarray]) -> np.ndarray:
    """Logarithms of brightness (H, W), beside those of the curves that are a limb's edge."""
    away = np.arange(0.5, 24)[:, None]
    profile = np.sum([depth * np.exp(-away / reach) for depth, reach in SHADOW], 0)
    points, weights = [np.zeros((0, 2))], [np.zeros(0)]
    parting = _inseam(regions, curves)
    for curve in curves:
        region = along(regions, curve[len(curve) // 2])
        if len(curve) < SHORTEST or region not in LIMBS:
            continue
        inseam, both = curve is parting, sides(regions, curve)
        if not (inseam or both.any()):
            continue
        lit = np.sign(
            beside(curve, False).mean(0) @ LIT
        )  # in doubt, the shadow is on the dark side
        nearer = np.clip(3 * (both[:, 0] - both[:, 1]).sum(), -1, 1) if both.any() else lit
        steps = np.arange(-BEYOND, len(curve) + BEYOND)
        fade = 1 - np.abs(steps - steps.clip(0, len(curve))) / BEYOND
        if region != Region.LEG and not inseam:
            fade *= np.exp(-((np.stack([steps, steps[::-1]])[both.any(1)].min(0) / FADE) ** 2))
        tips, ways = ends([curve])
        before, after = tips[:, None] + np.arange(1, BEYOND + 1)[:, None] * ways[:, None]
        path = np.concatenate([before[::-1], curve, after]) + MIDDLE
        weight = fade * strides(path) * profile
        for way in (1, -1):
            points.append((path + way * away[..., None] * beside(path, False)).reshape(-1, 2))
            weights.append((0.5 - 0.5 * way * nearer) * weight.ravel())
    shade = dots(np.concatenate(points).T, np.concatenate(weights), regions.shape)
    return -DEEPEST * np.tanh(cv2.GaussianBlur(shade, (0, 0), 0.6) / DEEPEST)
