"""Curves, and a canvas that paints filled shapes back to front. Points are (N, 2): x, y."""

from functools import cache
from typing import Any, NamedTuple

import cv2
import numpy as np
from scipy.interpolate import Akima1DInterpolator, CubicHermiteSpline
from scipy.ndimage import gaussian_filter1d

from s2hlib.frame import Frame, Size
from s2hlib.labels import Region

Points = Any  # anything that NumPy can read as (N, 2)
SUBPIXEL_BITS = 4


class Mannequin(NamedTuple):
    """A drawn figure, framed as `Frame.around` would frame it."""

    regions: np.ndarray  # uint8 (H, W) of `Region`
    lines: np.ndarray  # bool (H, W): inner strokes, without the borders between regions


@cache
def _spline_weights(count: int) -> np.ndarray:
    knots, basis = np.arange(count), np.eye(count)
    spline = CubicHermiteSpline(knots, basis, np.gradient(basis, axis=0))
    return spline(np.linspace(0, count - 1, 6 * count - 5))


def curve(*points: Points) -> np.ndarray:
    """A smooth (Catmull-Rom) curve through two or more points."""
    return _spline_weights(len(points)) @ np.array(points, float)


def profile(at: np.ndarray, knots: Points, values: Points) -> np.ndarray:
    """Smooth functions (K, len(at)) through K rows of values at the knots."""
    return Akima1DInterpolator(knots, np.array(values), axis=1, method="makima")(at)


def soften(values: np.ndarray, sigma: float) -> np.ndarray:
    """Round the corners of a sampled function (N,)."""
    return gaussian_filter1d(values, sigma, mode="nearest")


def ellipse(centre: Points, rx: float, ry: float, start: float = 0, end: float = 360) -> np.ndarray:
    """An ellipse or an arc of one. Degrees run clockwise from the right."""
    angle = np.radians(start + (end - start) / 32 * np.arange(33))
    return np.array([rx * np.cos(angle), ry * np.sin(angle)]).T + centre


def mix(a: Points, b: Points, share: Points) -> np.ndarray:
    """`a` at share 0, `b` at share 1."""
    return np.multiply(a, 1 - share) + np.multiply(b, share)


class Canvas:
    """Shapes and strokes, kept as vectors until the figure's frame is known.

    Each shape belongs to a *piece*, such as one sleeve. A stroke shows only where its piece
    does, and two pieces of the same region are parted by a line.
    """

    def __init__(self) -> None:
        self.regions = [Region.BACKGROUND]  # of each piece
        self.shapes: list[tuple[int, np.ndarray]] = []
        self.strokes: list[tuple[int, np.ndarray]] = []

    def fill(self, region: Region, *outline: Points, piece: int | None = None) -> int:
        """Paint the polygon that joins the parts of `outline`, as a new piece unless given one."""
        if piece is None:
            piece = len(self.regions)
            self.regions.append(region)
        self.shapes.append((piece, np.vstack(outline)))
        return piece

    def stroke(self, *lines: Points) -> None:
        """Draw lines on the piece that was painted last."""
        self.strokes += [(self.shapes[-1][0], np.asarray(line, float)) for line in lines]

    def rasterise(self, size: Size, mirrored: bool = False) -> Mannequin:
        """Paint once to find the frame, then again inside it."""
        flip = np.array([-1.0 if mirrored else 1.0, 1.0])
        points = np.vstack([shape for _, shape in self.shapes]) * flip
        corner, (width, height) = points.min(0), np.ptp(points, axis=0)
        zoom = 400 / height
        draft = self._paint((401, int(width * zoom) + 2), flip * zoom, -corner * zoom)
        frame = Frame.around(draft, size[0] / size[1])
        fit = size[0] / frame.height
        scale = flip * zoom * fit
        shift = (0.5 - corner * zoom - (frame.left, frame.top)) * fit - 0.5
        pieces = self._paint(size, scale, shift)
        regions = np.array(self.regions, np.uint8).take(pieces)

        ink = np.zeros(size, np.uint8)
        for piece, line in self.strokes:
            cv2.polylines(ink, [_fixed(line * scale + shift)], False, piece, shift=SUBPIXEL_BITS)
        lines = ink == pieces
        lines[1:] |= (pieces[1:] != pieces[:-1]) & (regions[1:] == regions[:-1])
        lines[:, 1:] |= (pieces[:, 1:] != pieces[:, :-1]) & (regions[:, 1:] == regions[:, :-1])
        pen = max(1, round(size[0] / 256))
        nib = cv2.getStructuringElement(
            cv2.MORPH_ELLIPSE if pen > 4 else cv2.MORPH_RECT, (pen,) * 2
        )
        inside = regions > 0
        return Mannequin(regions, (cv2.dilate((lines & inside).view(np.uint8), nib) > 0) & inside)

    def _paint(self, size: Size, scale: np.ndarray, shift: np.ndarray) -> np.ndarray:
        pieces = np.zeros(size, np.uint8)
        for piece, shape in self.shapes:
            cv2.fillPoly(pieces, [_fixed(shape * scale + shift)], piece, shift=SUBPIXEL_BITS)
        return pieces


def _fixed(points: np.ndarray) -> np.ndarray:
    return (points * 2**SUBPIXEL_BITS).astype(np.int32, order="C")
