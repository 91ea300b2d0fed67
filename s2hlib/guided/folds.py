"""The folds that nobody draws, as a height field over the garments, and the light on it.

Loose cloth hangs in flutes that fan out towards its hem. Cloth around a limb buckles in short
slanting creases. Both are noise that is much longer than it is wide. Lengths are in pixels of the
layout.
"""

from functools import lru_cache

import cv2
import numpy as np

from s2hlib.frame import resize
from s2hlib.labels import GARMENTS, Region

HANGING = (Region.DRESS, Region.SKIRT, Region.OUTER)


def folds(regions: np.ndarray, seed: int) -> np.ndarray:
    """Brightness factors (H, W) for the garments of a region map."""
    rows = np.flatnonzero(regions.any(1))
    y, x = np.mgrid[: regions.shape[0], : regions.shape[1]].astype(np.float32)
    level = (y - int(rows[0])) / np.float32(len(rows))  # 0 at the crown, 1 at the soles
    cloth = np.isin(regions, GARMENTS)
    if not cloth.any():
        return np.ones_like(level)
    depth = cv2.distanceTransform(cloth.astype(np.uint8), cv2.DIST_L2, 3)
    broad = _ramp(cv2.GaussianBlur(cv2.dilate(depth, np.ones((9, 25))), (0, 0), 6), 18, 34)
    hanging = np.isin(regions, HANGING)
    loose = hanging * _ramp(level, 0.38, 0.6) * np.maximum(broad, 0.5)
    rng = np.random.default_rng([seed, 1])
    bend, creases = _crumpled(seed, len(y), max(y.shape[1], len(y) // 2))[..., : y.shape[1]]
    # The middle of a broad torso has few creases.
    creases = creases * (1 - 0.8 * broad * _ramp(depth, 6, 24))
    creases *= 1 - hanging * _ramp(level, 0.38, 0.5)
    # Above the waist, long soft folds run in from the shoulders.
    inwards = np.tanh((x - x[cloth].mean()) / 25) * np.minimum(level - 0.45, 0) * 0.22 * len(rows)
    drape = _crests(_noise(rng, (x + inwards + bend) / 12, y / 70))
    # Flutes are round on top, and meet in sharp valleys.
    flutes = np.sqrt(_noise(rng, 5 * _across(hanging, x) + bend / 25, y / 220) ** 2 + 0.08)

    height = 0.95 * creases + 0.7 * drape * (1 - loose) + 1.7 * flutes * loose
    facing = cv2.Sobel(height, -1, 1, 0) / 8 + 0.8 * cv2.Sobel(height, -1, 0, 1) / 8  # the light
    raised = height - cv2.GaussianBlur(height, (0, 0), 5)
    light = cv2.GaussianBlur(0.34 * np.tanh(1.6 * facing + 0.5 * raised), (0, 0), 1)
    return np.exp(cloth * light)  # soft, so that no undrawn fold shows as a line


@lru_cache(1)  # they are the same for any drawing
def _crumpled(seed: int, height: int, width: int) -> np.ndarray:
    """How far folds bend, and creases in patches that slant either way: (2, H, W)."""
    rng, (y, x) = np.random.default_rng(seed), np.indices((height, width), np.float32)
    bend, creases = 5 * _noise(rng, x / 45, y / 45), np.zeros_like(y)
    for slant in (-0.6, 0.5):
        patch = _ramp(_noise(rng, x / 34, y / 34), -0.5, 1.0)
        creases += patch * _crests(_noise(rng, (y + slant * x + bend) / 7, (x - slant * y) / 34))
    return np.stack([bend, creases])


def _noise(rng: np.random.Generator, u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Smooth noise, read at coordinates in which it changes over about one unit."""
    table = resize(rng.standard_normal((48, 48), np.float32), (192, 192))
    u, v = (4 * c.astype(np.float32) for c in (u, v))
    return cv2.remap(table, u, v, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)


def _crests(noise: np.ndarray) -> np.ndarray:
    """Ridges that rise out of flat cloth."""
    return (noise + np.sqrt(noise**2 + 0.15)) / 2


def _across(mask: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Columns `x`, rescaled to run from about -1 to 1 across a mask at every height."""
    count, first, second = (
        cv2.blur((mask * x**n).sum(1, keepdims=True), (1, 61)) for n in range(3)
    )
    middle = first / (count + 1e-3)
    return (x - middle) / (1.7 * np.sqrt(np.maximum(second / (count + 1e-3) - middle**2, 25)))


def _ramp(values: np.ndarray, low: float, high: float) -> np.ndarray:
    return np.clip((values - low) / (high - low), 0, 1)
