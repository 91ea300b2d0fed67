"""Woven checks: striped warp threads cross striped weft threads, so two sets of stripes add."""

import cv2
import numpy as np

from s2hlib.fabric import colour
from s2hlib.fabric.measures import directions, gradients
from s2hlib.fabric.profiles import best_cycle, deviation
from s2hlib.fabric.sample import Sample
from s2hlib.fabric.stripes import TILE

WOVEN = 0.58  # on CCP most plaids score above this in `_woven`, and few other prints do


def plaid(sample: Sample) -> np.ndarray | None:
    """A float32 RGB tile of upright checks, or None if the cloth is not such a plaid."""
    small = sample.coarse
    tilt, squareness = _grid(small)
    # The grid must lie mostly within ten degrees of upright, where cos(4 × tilt) is 0.75.
    if np.median(np.cos(4 * tilt[small.clean])) < 0.75 or _woven(small, tilt) < WOVEN:
        return None
    merit = squareness * (1 - directions(small, 0.06)[1])  # both sets of stripes must show
    # One line through a plaid cannot hold all of its colours, hence the slack.
    first, warp = best_cycle(sample, tilt, merit, slack=0.5)
    second, weft = best_cycle(sample, tilt + np.pi / 2, merit, slack=0.5)
    if min(first, second) < 0.3 or min(deviation(warp), deviation(weft)) < 3:
        return None
    warp, weft = (np.tile(c, (sample.length(TILE) // len(c) + 1, 1)) for c in (warp, weft))
    pixels = colour.some(sample.pixels[sample.clean])
    tile = warp - warp.mean(0) + (weft - weft.mean(0))[:, None] + pixels.mean(0)
    return tile.clip(*np.percentile(pixels, (1, 99), axis=0)).astype(np.float32)


def _grid(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """The tilt (H, W) of the square grid that best fits nearby edges, and its fit, from 0 to 1."""
    dx, dy = gradients(sample)
    slope = (dx + 1j * dy) @ colour.main_axis(sample.lab[sample.clean])
    energy = np.abs(slope) ** 2
    turned = slope**4 / (energy + 1e-3)  # four times the angle is the same on all sides of a square
    parts = np.dstack([turned.real, turned.imag, energy]).astype(np.float32)
    real, imaginary, total = cv2.split(sample.average(parts, 0.06))
    return np.arctan2(imaginary, real) / 4, np.hypot(real, imaginary) / (np.abs(total) + 1)


def _woven(sample: Sample, tilt: np.ndarray) -> float:
    """Near 1 if, in the flatter places, rows and columns each explain half of the variance."""
    tone = sample.lab @ colour.main_axis(sample.lab[sample.clean])
    side = sample.length(0.045)
    centres = sample.corners(side) + side // 2
    if len(centres) == 0:
        return 0.0
    scores = []
    for y, x in centres[np.random.default_rng(0).integers(len(centres), size=60)]:
        cos, sin = np.cos(tilt[y, x]), np.sin(tilt[y, x])
        turn = np.array([[cos, -sin], [sin, cos]])
        move = np.column_stack([turn, (x, y) - turn @ (side / 2, side / 2)])
        flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
        square = cv2.warpAffine(tone, move, (side, side), None, flags, cv2.BORDER_REPLICATE)
        scores.append(2 * square.mean(0).std() * square.mean(1).std() / (square.var() + 1e-3))
    return float(np.percentile(scores, 75))
