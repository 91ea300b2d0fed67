"""What the strokes within a figure stand for: buttons, motifs, folds, or nothing.

A pencil stroke is doubled, broken and crossed by scribbles. Shaded as it is, it would look like a
crack in clay. Lengths are in pixels of the layout.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from s2hlib.guided.buttons import find_buttons
from s2hlib.guided.contours import cast_shadows
from s2hlib.guided.curves import along, inked, is_straight, onwards, trace
from s2hlib.guided.face import FEATURES
from s2hlib.guided.motifs import Motif, find_motif
from s2hlib.guided.partings import between_legs, without_stains
from s2hlib.labels import GARMENTS, Region

QUILTED = Region.OUTER, "stripes"  # level lines across a coat are more often padding
CRUMB = 6  # a shorter curve is nothing
SCRIBBLE = 22, 0.2  # nor is one whose ends are closer than this, amid this share of ink
DOUBLE = 3  # a stroke that stays this near a longer one is the same line again
REACH = 10  # how far short of an outline or of another line a stroke may stop


class Marks(NamedTuple):
    lines: np.ndarray  # bool (H, W): folds and seams
    shadows: np.ndarray  # see `contours`
    buttons: list[np.ndarray]  # a mask for each
    motifs: dict[Region, Motif]


def read_marks(regions: np.ndarray, lines: np.ndarray) -> Marks:
    """Sort the inner `lines` of a layout (H, W)."""
    lines, motifs = without_stains(regions, lines) & ~np.isin(regions, FEATURES), {}
    homes: dict[Region, list[np.ndarray]] = {}
    for curve in trace(lines):
        homes.setdefault(Region(int(along(regions, curve[len(curve) // 2]))), []).append(curve)
    fingers = [c for c in homes.pop(Region.ARM, []) if len(c) >= CRUMB and is_straight(c)]
    for region in GARMENTS:
        if (own := lines & (regions == region)).any():
            motif, spared = find_motif(regions == region, own, homes.get(region, []))
            if motif and (region, motif.kind) != QUILTED:
                motifs[region], homes[region] = motif, spared
    dotted = [region for region, motif in motifs.items() if motif.kind == "dots"]
    buttons = find_buttons(regions, lines & ~np.isin(regions, dotted))
    sewn = np.any([np.zeros_like(lines), *buttons], 0)
    curves = [c for own in homes.values() for c in own if along(sewn, c).mean() < 0.3]
    curves = _reaching(_meant(curves, lines), regions)
    # A stroke that stops at a belt and goes on below it passes under it.
    hidden = (regions == Region.BELT) & (cv2.dilate(np.uint8(lines), np.ones((3, 3))) == 0)
    lines = inked([*curves, *fingers], regions.shape) & (regions > 0) & ~hidden
    shins = between_legs(regions, lines) & np.isin(regions, (Region.LEG, Region.LEGWEAR))
    return Marks(lines | shins, cast_shadows(regions, curves), buttons, motifs)


def _meant(curves: Sequence[np.ndarray], lines: np.ndarray) -> list[np.ndarray]:
    """The curves that are neither crumbs, nor scribbles among `lines`, nor second tries."""
    crowd, taken = cv2.blur(np.float32(lines), (21, 21)), np.zeros(lines.shape, np.uint8)
    kept = []
    for curve in sorted(curves, key=len, reverse=True):
        short = np.linalg.norm(curve[-1] - curve[0]) < SCRIBBLE[0]
        scribbled = short and along(crowd, curve).mean() > SCRIBBLE[1]
        if len(curve) >= CRUMB and not scribbled and along(taken, curve).mean() < 0.6:
            kept.append(curve)
            cv2.polylines(taken, [np.int32(curve[:, ::-1] + 0.5)], False, 1, 2 * DOUBLE)
    return kept


def _reaching(curves: Sequence[np.ndarray], regions: np.ndarray) -> list[np.ndarray]:
    """Curves whose ends run on to the border or the other curve that lies just ahead."""
    rays = onwards(curves, REACH)
    labels, met = along(regions, rays), along(inked(curves, regions.shape), rays)
    met[:, :2] = False  # its own ink
    stops = (met | (labels != labels[:, :1])).argmax(1)
    tails = [ray[1:stop] for ray, stop in zip(rays, stops, strict=True)]
    return [
        np.concatenate([before[::-1], curve, after])
        for before, curve, after in zip(tails[::2], curves, tails[1::2], strict=True)
    ]
