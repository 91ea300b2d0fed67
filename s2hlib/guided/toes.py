"""Toes for a bare foot that points towards us. Lengths are in pixels of the layout."""

import numpy as np
from scipy import ndimage

from s2hlib.guided.hands import finer, tubes
from s2hlib.labels import Region

TOE = 8  # from a tip to where the toes have grown together
SOLE = 5  # a thicker shoe below a foot hides its toes
GROUND = 0.12  # of the figure's height: a leg that ends higher is hidden, and has no foot there
WIDTHS = (9, 27)  # a wider foot is seen from the side, or is two
PLACES = (0.37, 0.11, -0.08, -0.25, -0.41)  # across it, in its widths, from the big toe on
RADII = (0.16, 0.1, 0.09, 0.085, 0.08)


def toes(regions: np.ndarray, zoom: int = 1) -> np.ndarray:
    """Logarithms of brightness, at `zoom` times the size of a layout (H, W)."""
    whole = np.zeros(np.multiply(regions.shape, zoom), np.float32)
    legs, _ = ndimage.label(regions == Region.LEG)
    rows, below_hem = np.flatnonzero(regions.any(1)), (legs > 0) | (regions == Region.SHOE)
    for index, (down, _) in enumerate(ndimage.find_objects(legs), 1):
        end = slice(max(down.start, down.stop - 2 * TOE), down.stop)
        columns = np.flatnonzero((legs[end] == index).any(0))
        below = regions[down.stop + SOLE : down.stop + SOLE + 1, columns]
        low = down.stop > rows[-1] - GROUND * np.ptp(rows)
        if low and WIDTHS[0] < len(columns) < WIDTHS[1] and not below.any():
            foot = finer(legs[end] == index, zoom)
            inner = 1 if columns.mean() < np.nonzero(below_hem)[1].mean() else -1
            whole[zoom * end.start : zoom * end.stop][foot] = _light(foot, zoom, inner)
    return whole


def _light(foot: np.ndarray, zoom: int, inner: int) -> np.ndarray:
    """The light (N,) under a mask. An `inner` of 1 puts the big toe on the right."""
    points = np.argwhere(foot) @ (1, 1j) / zoom
    lower = points.real >= np.median(points.real)
    heading = TOE / 2 + points[lower].mean() - points.mean()  # a short piece points down
    points *= np.exp(-1j * np.angle(heading))
    lanes = points.imag - points.imag.min()
    tips = np.full(int(lanes.max()) + 1, points.real.min())
    np.maximum.at(tips, lanes.astype(int), points.real + 1 / zoom)
    tips = ndimage.gaussian_filter1d(tips, 1)
    up = np.interp(lanes - 0.5, np.arange(len(tips)), tips) - points.real
    near = points.imag[points.real > points.real.max() - TOE]
    across, width = inner * (points.imag - near.mean()), 3.6 * near.std() + 1
    digits = [
        (width * (1j * place + np.array([radius, 1])), width * radius)
        for place, radius in zip(PLACES, RADII, strict=True)
    ]
    return tubes(up + 1j * across, digits) * np.clip(2 - 2 * up / TOE, 0, 1)
