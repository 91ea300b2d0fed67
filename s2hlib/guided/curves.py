"""From a map of strokes back to the curves that the hand drew.

A curve is an array (N, 2) of rows and columns, about a pixel apart. Lengths are in pixels of the
layout.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from s2hlib.drawing import thin
from s2hlib.edges import RETRACE
from s2hlib.guided.outlines import TREMOR, unshaken

MIDDLE = (0.5, -0.5)  # from a thinned line to the middle of its stroke; see `edges.RETRACE`
GAPS = (7, 14)  # that a stroke may jump: first at a crossing, then where the pencil skipped
KINK = 0.75  # the cosine of the sharpest turn that it makes on the way
ASIDE = 2.2  # and how far it may step aside
CORNER = 1.05  # radians: a sharper turn is no tremor
HEADING = 9  # the length of curve that says where its end points


def trace(lines: np.ndarray) -> list[np.ndarray]:
    """The curves in strokes (H, W). Each runs straight on through crossings and small gaps."""
    curves = _branches(thin(lines))
    for gap in GAPS:
        curves = _linked(curves, gap)
    return steadied(curves)


def _branches(middle: np.ndarray) -> list[np.ndarray]:
    """The stretches of one-pixel lines (H, W) between their ends and their forks."""
    simple = middle * (cv2.boxFilter(middle, -1, (3, 3), normalize=False) <= 3)
    outlines, tree = cv2.findContours(simple, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    found = []
    for index, outline in enumerate(outlines):
        if len(outline) < 4 or tree[0, index, 3] >= 0:  # too short to point anywhere, or a hole
            continue
        points = outline[:, 0, ::-1].astype(np.float32)
        # The outline of an open line goes there and back.
        turns = np.flatnonzero((np.roll(points, 1, 0) == np.roll(points, -1, 0)).all(1))
        found.append(
            points[turns[0] : turns[1] + 1] if len(turns) > 1 else points[[*range(len(points)), 0]]
        )
    return found


def ends(curves: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The first and last point of each curve in turn, and the ways that they face: (2N, 2)."""
    tips = np.array([(c[0], c[-1]) for c in curves]).reshape(-1, 2)
    behind = np.array([(c[:HEADING][-1], c[-HEADING:][0]) for c in curves]).reshape(-1, 2)
    return tips, (tips - behind) / (np.linalg.norm(tips - behind, axis=1, keepdims=True) + 1e-6)


def onwards(curves: Sequence[np.ndarray], reach: int) -> np.ndarray:
    """The way on from each of the curves' `ends`, from 0 to `reach` pixels: (2N, reach + 1, 2)."""
    tips, ways = ends(curves)
    return tips[:, None] + np.arange(reach + 1)[:, None] * ways[:, None]


def prolonged(curve: np.ndarray, reach: int) -> np.ndarray:
    """A curve that runs straight on for `reach` pixels at both ends."""
    before, after = onwards([curve], reach)[:, 1:]
    return np.concatenate([before[::-1], curve, after])


def _linked(curves: Sequence[np.ndarray], gap: float) -> list[np.ndarray]:
    """Join the ends that face each other across a gap, the best-aligned first."""
    tips, ways = ends(curves)
    a, b = KDTree(tips).query_pairs(gap, output_type="ndarray").T
    step = tips[b] - tips[a]
    straight, ahead = -(ways[a] * ways[b]).sum(1), (step * (ways[a] - ways[b])).sum(1) / 2
    aside = np.sqrt(np.maximum((step**2).sum(1) - ahead**2, 0))
    fit = (straight > KINK) & (ahead > -1) & (aside < ASIDE + 0.1 * ahead)
    order = np.argsort((ahead / gap + aside / ASIDE - 4 * straight)[fit], kind="stable")

    # Each chain is filed under both of its free ends, and starts at the end that is its key.
    chains = {end: (end ^ 1, curves[end // 2][:: -1 if end % 2 else 1]) for end in range(len(tips))}
    for one, other in zip(a[fit][order].tolist(), b[fit][order].tolist(), strict=True):
        if one in chains and other in chains and chains[one][0] != other:
            (start, first), (stop, second) = chains.pop(one), chains.pop(other)
            bridge = np.linspace(first[0], second[0], round(abs(first[0] - second[0]).max()) + 1)
            whole = np.concatenate([first[::-1], bridge[1:-1], second])
            chains[start], chains[stop] = (stop, whole), (start, whole[::-1])
    return [curve for end, (far, curve) in chains.items() if end < far]


def steadied(curves: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Curves without their tremor. Their ends and their corners stay where they are."""
    curves, pad = [np.array(curve, float) for curve in curves], round(4 * TREMOR)
    sides = [curve[a : b + 1] for curve in curves for a, b in pairwise(_corners(curve))]
    longer = [_continued(side, pad) for side in sides]
    smooth, start = unshaken(np.concatenate([np.zeros((0, 2)), *longer])), pad
    for side in sides:  # each is a view of its curve
        side[:], start = smooth[start : start + len(side)], start + len(side) + 2 * pad
    return curves


def _corners(curve: np.ndarray) -> list[int]:
    """Where a curve starts, turns sharply and stops."""
    steps = np.arange(3, len(curve) - 3)
    before, here, after = (curve @ (1j, 1)).take(steps + [[-4], [0], [4]], mode="clip")
    turns = np.abs(np.angle((after - here) * (here - before).conj())) + 1e-6 * steps
    sharp = (turns > CORNER) & (turns == ndimage.maximum_filter1d(turns, 5))
    return [0, *steps[sharp], len(curve) - 1]


def _continued(side: np.ndarray, pad: int) -> np.ndarray:
    """A curve with `pad` more points each way: itself again, turned about its ends."""
    last = len(side) - 1
    laps, steps = np.divmod(np.arange(-pad, last + 1 + pad), 2 * last)
    there_and_on = np.concatenate([side, 2 * side[-1] - side[-2::-1]])
    return there_and_on[steps] + 2 * laps[:, None] * (side[-1] - side[0])


def strides(curve: np.ndarray) -> np.ndarray:
    """The length (N,) that each of a curve's points stands for."""
    return np.hypot(*np.gradient(curve, axis=0).T)


def is_straight(curve: np.ndarray) -> bool:
    """Whether a curve goes from end to end with no more than a gentle bow."""
    return bool(np.hypot(*(curve[-1] - curve[0])) > 0.93 * (strides(curve).sum() - 1))


def along(values: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The values of a map (H, W) at points (..., 2)."""
    pixels = np.rint(points).astype(int)
    return values.take(np.ravel_multi_index((pixels[..., 0], pixels[..., 1]), values.shape, "clip"))


def inked(curves: Iterable[np.ndarray], size: tuple[int, ...]) -> np.ndarray:
    """Curves as strokes again, bool (*size), in a 2-pixel pen."""
    paths = [np.rint(curve[:, ::-1]).astype(np.int32) for curve in curves]
    return cv2.dilate(cv2.polylines(np.zeros(size, np.uint8), paths, False, 1), RETRACE) > 0
