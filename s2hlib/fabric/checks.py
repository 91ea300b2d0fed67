"""Checks, dots and other prints that repeat both ways: find one cell, square it up, and tile it.

The cloth's autocorrelation peaks at each shift that lays the print on itself. A body bends the
grid, so we look in several small windows and use the one in which the repeat is clearest.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from scipy import fft

from s2hlib.fabric import colour
from s2hlib.fabric.sample import Sample
from s2hlib.fabric.stripes import TILE

WINDOWS = (0.07, 0.22)  # in body heights: one for gingham, one for tartan
TILT = np.radians(18)  # how far a grid may lean


def checks(sample: Sample, least: float) -> np.ndarray | None:
    """A float32 RGB tile, or None if no repeat has a correlation of at least `least`."""
    small = sample.coarse
    tone = small.lab @ colour.main_axis(small.lab[small.clean])
    best, found = least, None
    for box in _windows(small):
        likeness = _autocorrelation(tone[box], small.clean[box])
        first, right = _shift(likeness, 0)
        second, down = _shift(likeness.T, -np.arctan2(right[1], right[0]))  # at right angles
        steps = np.column_stack([right, down[::-1]])  # x and y of a step right and a step down
        if min(first, second) > best:
            centre = _flattest(small, tone, box, steps)
            if centre is not None:
                best, found = min(first, second), (centre, steps)
    if found is None:
        return None
    zoom = sample.body_height / small.body_height
    return _tiled(sample, found[0] * zoom, found[1] * zoom)


def _windows(sample: Sample) -> Iterator[tuple[slice, slice]]:
    """Up to four well-filled squares of each size."""
    for share in WINDOWS:
        side = sample.length(share)
        clean = sample.clean.astype(np.float32)
        filled = cv2.blur(clean, (side, side), borderType=cv2.BORDER_CONSTANT)
        enough = 0.7 * filled.max()
        for _ in range(4):
            _, most, _, (x, y) = cv2.minMaxLoc(filled)
            if most <= enough:
                break
            half = side // 2
            yield np.s_[max(y - half, 0) : y + half + 1, max(x - half, 0) : x + half + 1]
            cv2.circle(filled, (x, y), side * 2 // 3, 0, -1)


def _autocorrelation(tone: np.ndarray, clean: np.ndarray) -> np.ndarray:
    """Likeness, -1 to 1, of the clean pixels (H, W) to themselves, with no shift in the middle."""
    reach = max(tone.shape) * 6 // 10
    size = [fft.next_fast_len(side + reach, real=True) for side in tone.shape]
    centred = (tone - tone[clean].mean()) * clean
    signal, power, mask = fft.rfft2(np.array([centred, centred**2, clean], np.float32), size)
    spectra = [signal * signal.conj(), (power * mask.conj()).real, mask * mask.conj()]
    products, energy, overlap = fft.irfft2(np.array(spectra), size)
    # A small overlap agrees by chance, so it earns nothing.
    likeness = products / (np.abs(energy) + 1) * (overlap > max(0.3 * clean.sum(), 150))
    shifts = np.arange(-reach, reach + 1)
    within = [np.abs(shifts) < side for side in tone.shape]
    return likeness[np.ix_(shifts % size[0], shifts % size[1])] * np.outer(*within).astype("f4")


def _shift(likeness: np.ndarray, angle: float) -> tuple[float, np.ndarray]:
    """The shortest good repeat near an angle: its likeness, and its fractional x and y."""
    middle = len(likeness) // 2
    peaks = (likeness == cv2.dilate(likeness, np.ones((3, 3)))) & (likeness > 0.3)
    y, x = np.array(np.nonzero(peaks[1:-1, 1:-1])) + 1 - middle
    ahead = (x >= 3) & (np.abs(np.arctan2(y, x) - angle) <= TILT)
    y, x = y[ahead], x[ahead]
    scores = likeness[middle + y, middle + x]
    # On the way to a true repeat the print falls out of step. Along a stripe or fold it does not.
    way = np.rint(np.linspace(0, 1, 12)[:, None, None] * (y, x)).astype(int) + middle
    scores = scores * (likeness[way[:, 0], way[:, 1]].min(0) < scores - 0.3)
    if not scores.any():
        return 0.0, np.zeros(2)
    best = np.argmin(np.where(scores >= scores.max() - 0.04, np.hypot(y, x), np.inf))
    row, column = middle + y[best], middle + x[best]
    around = likeness[row - 1 : row + 2, column - 1 : column + 2]
    return float(scores[best]), np.array([x[best] + _top(around[1]), y[best] + _top(around[:, 1])])


def _top(three: np.ndarray) -> float:
    """Where the parabola through three values peaks, from the middle one."""
    return float((three[2] - three[0]) / (2 * (2 * three[1] - three[0] - three[2]) + 1e-6))


def _flattest(
    sample: Sample, tone: np.ndarray, box: tuple[slice, slice], steps: np.ndarray
) -> np.ndarray | None:
    """The x and y in a window at which a clean cell best matches its neighbours, if one fits."""
    tone, clean = tone[box], sample.clean[box].astype(np.uint8)
    width, height = (1.25 * np.abs(steps).sum(1)).astype(int) + 1
    fits = cv2.erode(clean, np.ones((height, width), np.uint8), borderValue=0) > 0
    if not fits.any():
        return None
    misfit = np.zeros_like(tone)
    for step in steps.T:
        ahead, behind = (
            cv2.getRectSubPix(tone, tone.shape[::-1], (np.array(tone.shape[::-1]) - 1 + s) / 2)
            for s in (step, -step)
        )
        misfit += (ahead - behind) ** 2
    window = (int(width), int(height))
    variance = cv2.blur(tone * tone, window) - cv2.blur(tone, window) ** 2
    quality = np.where(fits, variance - cv2.blur(misfit, window) / 2, -np.inf)
    y, x = np.unravel_index(quality.argmax(), quality.shape)
    return np.array([x + box[1].start, y + box[0].start])


def _tiled(sample: Sample, centre: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Cut out the cell at `centre` with a margin, fade that across the join, and repeat it."""
    lengths = np.linalg.norm(steps, axis=0)
    width, height = np.rint(lengths).astype(int)
    margin = max(1, min(width, height) // 4)
    axes = steps / (width, height)
    origin = np.rint(centre - axes @ (width + margin, height + margin) / 2)
    cell = cv2.warpAffine(
        sample.pixels.astype(np.float32),
        np.column_stack([axes, origin]),
        (width + margin, height + margin),
        flags=cv2.WARP_INVERSE_MAP | cv2.INTER_CUBIC,
        borderMode=cv2.BORDER_REPLICATE,
    )
    fade = np.linspace(1, 0, margin + 2, dtype=np.float32)[1:-1, None, None]
    for _ in range(2):  # rows, then columns
        cell[:margin] += fade * (cell[-margin:] - cell[:margin])
        cell = cell[:-margin].swapaxes(0, 1)
    across, down = np.ceil(sample.length(TILE) / lengths).astype(int)
    size = np.rint(lengths * (across, down)).astype(int)  # undoes the rounding of the cell
    return cv2.resize(np.tile(cell, (down, across, 1)), size, interpolation=cv2.INTER_CUBIC)
