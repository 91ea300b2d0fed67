"""Checks, stripes and dots that a designer drew on a garment.

They are shorthand for a cloth, and no folds. So we read off their kind and their spacing, and weave
them afresh, as evenly as a loom would. Lengths are in pixels of the layout.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import cv2
import numpy as np
from scipy.spatial import KDTree

from s2hlib.guided.curves import along, inked, is_straight

RULED = 10  # the least length of a line in a motif
FINEST = 7  # closer lines are a shading
FILLED = 0.5  # the share of a garment that a motif must cover. Less is a pocket or a trim
CROSSINGS, STRIPES, DOTS = 8, 5, 8  # fewer make no motif
RING = 13  # the width of the largest dot
CREAM, PALE = np.array([228, 224, 214], np.float32), 125  # a yarn for cloth darker than this level


class Motif(NamedTuple):
    """A pattern with a crossing, a stripe or a dot at `origin`, and another at each `pitch`."""

    kind: Literal["checks", "stripes", "dots"]
    pitch: float
    origin: np.ndarray  # a row and a column
    slant: float = 0.0  # in radians, of its level lines


def find_motif(
    garment: np.ndarray, lines: np.ndarray, curves: Sequence[np.ndarray]
) -> tuple[Motif | None, list[np.ndarray]]:
    """The motif in the `lines` (H, W) on a garment, and those of their `curves` that it spares."""
    ruled = [curve for curve in curves if len(curve) > RULED and is_straight(curve)]
    if len(ruled) >= STRIPES:
        found = _checks(garment, ruled) or _stripes(garment, ruled)
        if found:
            return found
    if lines.sum() > 12 * DOTS and (motif := _dots(garment, lines)):
        return motif, [curve for curve in curves if abs(_chord(curve)) > 2 * RING]
    return None, list(curves)


def _checks(
    garment: np.ndarray, ruled: Sequence[np.ndarray]
) -> tuple[Motif, list[np.ndarray]] | None:
    """Two families of lines that cross. A line at which the others stop is a seam."""
    chords = np.array([_chord(curve) for curve in ruled])
    slant = float(np.angle((chords**4 / np.abs(chords) ** 3).sum()) / 4)
    level = (chords**2 * np.exp(-2j * slant)).real > 0
    weft, warp = (
        inked((curve[1:-1] for curve, own in zip(ruled, family, strict=True) if own), garment.shape)
        for family in (level, ~level)
    )
    crossed = cv2.dilate((weft & warp).view(np.uint8), np.ones((3, 3), np.uint8))
    points = cv2.connectedComponentsWithStats(crossed)[3][1:, ::-1]
    if warp.sum() < (0.7 if abs(slant) < 0.3 else 0.4) * weft.sum():  # stripes, and a few folds
        return None
    if len(points) < CROSSINGS or not (pitch := _pitch(garment, points)):
        return None

    def uncrossed(curve: np.ndarray) -> float:
        return len(curve) - 0.5 * pitch * along(crossed, curve).sum()

    seams = [curve for curve in [max(ruled, key=uncrossed)] if uncrossed(curve) > 3 * pitch]
    return Motif("checks", pitch, points[len(points) // 2], slant), seams


def _stripes(
    garment: np.ndarray, ruled: Sequence[np.ndarray]
) -> tuple[Motif, list[np.ndarray]] | None:
    """Many level lines, evenly one above another. Upright ones are pleats."""
    level = [c for c in ruled if abs(_chord(c).real) > 1.5 * abs(_chord(c).imag)]
    ink = inked(level, garment.shape)
    columns, rows = np.nonzero((ink[1:] & ~ink[:-1]).T)
    if np.count_nonzero(np.bincount(columns) >= STRIPES) < RULED:
        return None
    gaps = np.diff(rows)[np.diff(columns) == 0]
    pitch = float(np.median(gaps))
    covered = cv2.dilate(ink.view(np.uint8), np.ones((round(1.5 * pitch), 9), np.uint8))[garment]
    if pitch < FINEST or covered.mean() < FILLED or np.median(abs(gaps - pitch)) > 0.2 * pitch:
        return None
    slant = float(np.angle(sum(_chord(c) ** 2 for c in level)) / 2)
    middle = sorted(level, key=lambda curve: curve[0, 0])[len(level) // 2].mean(0)
    others = [curve for curve in ruled if not any(curve is stripe for stripe in level)]
    return Motif("stripes", pitch, middle, slant), others


def _dots(garment: np.ndarray, lines: np.ndarray) -> Motif | None:
    """Small rings and blots all over a garment. Buttons keep to a column or two."""
    spots = np.zeros(lines.shape, np.uint8)
    for marks, least in ((lines, 3), (~lines, 1)):  # a ring may touch a line, but not its hole
        _, _, stats, middles = cv2.connectedComponentsWithStats(marks.view(np.uint8), None, 4)
        shortest, longest = np.sort(stats[:, 2:4]).T
        round_ = (shortest >= least) & (longest <= RING) & (longest <= shortest + 2)
        spots[tuple(middles[round_, ::-1].astype(int).T)] = 1
    points = cv2.connectedComponentsWithStats(cv2.dilate(spots, np.ones((5, 5))))[3][1:, ::-1]
    if len(points) < DOTS or not (pitch := _pitch(garment, points)):
        return None
    return Motif("dots", pitch, points[len(points) // 2])


def _pitch(garment: np.ndarray, points: np.ndarray) -> float:
    """The spacing of points (N, 2) that are spread over a garment. It is 0 if they are not."""
    apart = np.sort(np.linalg.norm(points[:, None] - points, axis=2), 1)
    reach = float(np.median(apart[:, 3]))
    away = KDTree(points).query(2 * np.argwhere(garment[::2, ::2]))[0]
    covered = away < 0.75 * reach
    pitch = 2 * (covered.sum() / len(points)) ** 0.5
    return float(pitch) if covered.mean() > FILLED and pitch > FINEST else 0.0


def _chord(curve: np.ndarray) -> complex:
    """From a curve's first point to its last: across, and i times down."""
    down, across = curve[-1] - curve[0]
    return complex(across, down)


def woven(motif: Motif, rows: np.ndarray, columns: np.ndarray, zoom: float) -> np.ndarray:
    """How much of the second yarn shows at places on the cloth, `zoom` pixels to the layout's."""
    y, x = rows - np.float32(motif.origin[0]), columns - np.float32(motif.origin[1])
    cosine, sine = (float(f(motif.slant)) / motif.pitch for f in (np.cos, np.sin))
    v, u = cosine * y - sine * x, cosine * x + sine * y  # in repeats

    def within(distance: np.ndarray, reach: float) -> np.ndarray:
        return np.clip(0.5 + 0.7 * zoom * motif.pitch * (reach - distance), 0, 1)

    def off(place: np.ndarray) -> np.ndarray:
        return np.abs(place - np.rint(place))

    if motif.kind == "dots":  # in rows that are staggered
        return within(np.hypot(off(v), off(u + np.rint(v) / 2)), 0.18)
    if motif.kind == "stripes":
        return within(off(v), 0.15)
    # Each yarn is half of the cloth where it runs, so that it is solid only at a crossing.
    weft, warp = (0.42 * within(off(w), 0.055) + 0.1 * within(off(w / 2), 0.14) for w in (v, u))
    return weft + warp


def dyed(cloth: np.ndarray, colour: Sequence[int], share: np.ndarray) -> np.ndarray:
    """Cloth (H, W, 3) of some `colour` with a `share` (H, W) of cream, or if it is pale of dark."""
    ground = np.array(colour, np.float32)
    yarn = 0.25 * ground + (0.75 * CREAM if ground.mean() < PALE else 0)
    return cloth + share[..., None] * (yarn - ground)
