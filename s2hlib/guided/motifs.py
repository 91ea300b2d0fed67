"""Checks, stripes and dots that a designer drew on a garment.

They are shorthand for a cloth, and no folds. So we read off their kind and their spacing, for
`weave` to make them afresh. Lengths are in pixels of the layout.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from s2hlib.guided.curves import along, inked, is_straight

RULED = 10  # the least length of a line in a motif
FINEST = 7  # closer lines are a shading
FILLED = 0.5  # the share of a garment that a motif must cover. Less is a pocket or a trim
CROSSINGS, STRIPES, DOTS = 8, 5, 8  # fewer make no motif
ASKEW = 0.45  # radians: how far a motif's line may turn, as it bows round a body
RING = 13  # the width of the largest dot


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
        motif, seams = _checks(garment, ruled) or (_stripes(garment, ruled), [])
        if motif:
            return motif, seams + [part for curve in curves for part in _sewn(curve, motif)]
    if motif := _dots(garment, lines):
        long = [curve for curve in curves if abs(_chord(curve)) > 2 * RING]
        return motif, [c for c in long if along(lines, c).mean() > 0.7]  # and no row of dots
    return None, list(curves)


def _sewn(curve: np.ndarray, motif: Motif) -> list[np.ndarray]:
    """What there is of a collar or a pocket in a curve: the stretches that leave a motif's lines.

    A curve that follows no one family of them is kept whole.
    """
    ways = np.gradient(curve @ (1j, 1)) * np.exp(-1j * motif.slant)
    turned = np.abs(np.angle(ways**2)) / 2  # from 0 along the level lines, to a right angle
    level, upright = turned < ASKEW, (turned > np.pi / 2 - ASKEW) & (motif.kind == "checks")
    if len(curve) > 2 * RULED and max(level.mean(), upright.mean()) < 0.75:
        return [curve]
    runs = ndimage.find_objects(ndimage.label(~level & ~upright)[0])
    return [curve[run] for run in runs if len(curve[run]) > RULED]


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

    motif, seam = Motif("checks", pitch, points[len(points) // 2], slant), max(ruled, key=uncrossed)
    return motif, [seam] if uncrossed(seam) > 3 * pitch else []


def _stripes(garment: np.ndarray, ruled: Sequence[np.ndarray]) -> Motif | None:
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
    return Motif("stripes", pitch, middle, slant)


def _dots(garment: np.ndarray, lines: np.ndarray) -> Motif | None:
    """Small rings and blots all over a garment. Buttons keep to a column or two."""
    spots = np.zeros(lines.shape, np.uint8)
    for marks, least in ((lines, 3), (~lines, 1)):  # a ring may touch a line, but not its hole
        _, _, stats, middles = cv2.connectedComponentsWithStats(marks.view(np.uint8), None, 4)
        shortest, longest = np.sort(stats[:, 2:4]).T
        round_ = (shortest >= least) & (longest <= RING) & (longest <= shortest + 2)
        spots[tuple(middles[round_, ::-1].astype(int).T)] = 1
    points = cv2.connectedComponentsWithStats(cv2.dilate(spots, np.ones((5, 5))))[3][1:, ::-1]
    if len(points) < DOTS or _in_columns(points) or not (pitch := _pitch(garment, points)):
        return None
    return Motif("dots", pitch, points[len(points) // 2])


def _in_columns(points: np.ndarray) -> bool:
    """Whether most of some points (N, 2) lie near one or two upright lines, which may bend."""
    y, x = (points - points.mean(0)).T
    terms = np.column_stack([y**0, y, y**2])
    one = x - terms @ np.linalg.lstsq(terms, x)[0]
    terms = np.column_stack([terms, one > 0, y * (one > 0)])
    return bool(np.median(np.abs(x - terms @ np.linalg.lstsq(terms, x)[0])) < 2)


def _pitch(garment: np.ndarray, points: np.ndarray) -> float:
    """The spacing of points (N, 2) that are spread over a garment. It is 0 if they are not."""
    tree = KDTree(points)
    reach = np.median(tree.query(points, 4)[0][:, 3])  # to a point's third neighbour
    away = tree.query(2 * np.argwhere(garment[::2, ::2]))[0]
    covered = away < 0.75 * reach
    pitch = (4 * covered.sum() / len(points)) ** 0.5  # the root of the area that each one has
    return float(pitch) if covered.mean() > FILLED and pitch > FINEST else 0.0


def _chord(curve: np.ndarray) -> complex:
    """From a curve's first point to its last: across, and i times down."""
    down, across = curve[-1] - curve[0]
    return complex(across, down)
