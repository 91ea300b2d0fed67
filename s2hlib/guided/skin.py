"""The marks by which a tube becomes a body: knees, collarbones, a navel, the shade of a chin.

Each is a few soft smudges of light and shade. Lengths are shares of the figure's height.
"""

import cv2
import numpy as np
from scipy import ndimage

from s2hlib.guided.face import pose_of
from s2hlib.labels import Region

KNEES = 0.68  # of the way from the chin to the soles
WAIST = 0.22, 0.31  # between which a navel may be
# Each smudge's place down and across, its height and width, its slope, and its brightness.
Smudges = tuple[tuple[float, float, float, float, float, float], ...]
KNEE: Smudges = (
    (-0.004, -0.001, 0.011, 0.009, 0, 0.08),
    (0.015, 0.002, 0.006, 0.011, 0.3, -0.16),
    (0, 0.014, 0.016, 0.004, 0, -0.12),
    (0, -0.015, 0.012, 0.004, 0, -0.09),
    (-0.022, 0.002, 0.005, 0.012, 0, -0.05),
    (0.075, -0.002, 0.045, 0.004, 0, 0.09),  # the shin
)
THROAT: Smudges = (  # the right half of it
    (0, 0, 0.018, 0.032, 0, -0.13),
    (0.048, 0, 0.005, 0.006, 0, -0.09),
    (0.051, 0.036, 0.0035, 0.025, -0.13, 0.12),
    (0.0435, 0.033, 0.0045, 0.016, -0.2, -0.15),
    (0.06, 0.05, 0.005, 0.022, -0.1, -0.08),
    (0.13, 0, 0.025, 0.005, 0, -0.08),
)
BELLY: Smudges = (  # the right half, from the navel
    (0, 0, 0.0045, 0.0025, 0, -0.28),
    (-0.035, 0, 0.03, 0.005, 0, -0.06),
    (-0.03, 0.015, 0.035, 0.01, 0, 0.1),
    (-0.025, 0.034, 0.035, 0.007, 0, -0.09),
    (-0.055, 0.042, 0.007, 0.018, 0.7, 0.1),  # the ribs
    (-0.01, 0.075, 0.06, 0.02, 0, -0.2),
    (0.018, 0, 0.012, 0.025, 0, 0.05),
)


def anatomy(regions: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """Logarithms of brightness (H, W) for the bare parts of a figure whose face shows."""
    light = np.zeros(regions.shape, np.float32)
    if (pose := pose_of(regions)) is None:
        return light
    crown, soles = np.flatnonzero(regions.any(1))[[0, -1]]
    height, body = int(soles - crown), soles - pose.chin

    def mark(smudges: Smudges, region: Region, y: float, x: float) -> None:
        rows, columns = np.nonzero(regions == region)
        light[rows, columns] += _smudged(smudges, (rows - y) / height, (columns - x) / height)

    row = round(pose.chin + KNEES * body)
    for x in _middles((regions[row] == Region.LEG) & ~lines[row], 0.025 * height, 0.09 * height):
        mark(KNEE, Region.LEG, row, x)
    waist = np.arange(*(round(pose.chin + level * body) for level in WAIST))
    if (bare := waist[(regions[waist] == Region.TORSO_SKIN).sum(1) > 0.08 * height]).size:
        row = max(bare[0], bare[-1] - round(0.015 * height))  # a navel shows above a waistband
        for x in _middles(regions[row] == Region.TORSO_SKIN, 0.08 * height, 0.25 * height):
            mark(_whole(BELLY), Region.TORSO_SKIN, row, x)
    row = min(round(pose.chin + 0.015 * height), soles)
    for x in _middles(regions[row] == Region.TORSO_SKIN, 0.02 * height, 0.12 * height)[:1]:
        mark(_whole(THROAT), Region.TORSO_SKIN, pose.chin, x)
    return light * (1 - 12 * cv2.blur(np.float32(lines), (15, 15))).clip(0.4)  # or they are drawn


def _whole(half: Smudges) -> Smudges:
    return half + tuple((y, -x, tall, wide, -slope, gain) for y, x, tall, wide, slope, gain in half)


def _smudged(smudges: Smudges, down: np.ndarray, across: np.ndarray) -> np.ndarray:
    y, x, tall, wide, slope, gain = np.array(smudges, np.float32).T[..., None]
    away = ((down - y - slope * (across - x)) / tall) ** 2 + ((across - x) / wide) ** 2
    return (gain * np.exp(-away.clip(max=20))).sum(0)


def _middles(row: np.ndarray, narrowest: float, widest: float) -> list[float]:
    """The middle of each run of True whose width is within these limits."""
    runs = (run for (run,) in ndimage.find_objects(ndimage.label(row)[0]))
    return [(r.start + r.stop - 1) / 2 for r in runs if narrowest < r.stop - r.start < widest]
