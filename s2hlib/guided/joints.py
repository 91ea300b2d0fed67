"""Wrists, ankles and calves for limbs that are drawn as hoses.

Lengths are shares of the figure's height, and run from a limb's fingertips or toes.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from s2hlib.guided.corners import unsevered
from s2hlib.guided.hands import raised, steps_from_top
from s2hlib.labels import Region


class Limb(NamedTuple):
    parts: tuple[Region, ...]
    places: tuple[float, ...]
    widths: tuple[float, ...]  # at each place, as shares of the drawn width at `muscle`
    joint: float  # the place of the wrist or the ankle
    muscle: float  # and of the forearm or the calf
    reach: float  # the place beyond which a hose keeps its drawn width
    hose: tuple[float, float]  # the joint's share of the muscle's width, in a hose


ARM = (0, 0.03, 0.06, 0.1, 0.14, 0.2, 0.24, 0.4), (0.35, 0.75, 0.92, 0.62, 0.76, 1, 0.95, 1.3)
LEG = (0.07, 0.11, 0.16, 0.23, 0.29, 0.33, 0.42), (0.7, 0.52, 0.72, 1.1, 0.95, 1.08, 1.45)
LIMBS = {
    Region.ARM: Limb((Region.ARM,), *ARM, 0.1, 0.2, 0.24, (0.77, 1.25)),
    Region.LEG: Limb((Region.LEG, Region.SHOE), *LEG, 0.11, 0.23, 0.42, (0.67, 1.15)),
}
MUSCLE = 0.032, 0.07  # its width. Less is partly hidden, and more is two limbs
MOST = 0.007  # that an edge moves
ROOT = 0.03  # over which the change dies away, where a limb goes under the clothes


def jointed(regions: np.ndarray, height: int, strength: float) -> np.ndarray:
    """A layout (H, W) in which each bare, hanging limb of even width has a real one's outline."""
    drawn, regions = regions, regions.copy()
    for skin, limb in LIMBS.items():
        pieces, _ = ndimage.label(np.isin(regions, limb.parts))
        for index, (rows, columns) in enumerate(ndimage.find_objects(pieces), 1):
            near = rows, slice(max(columns.start - 8, 0), columns.stop + 8)
            piece = pieces[near] == index
            bare = (regions[near][piece] == skin).mean() > 0.75
            long = len(piece) > limb.muscle * height
            if bare and long and not raised(pieces == index, regions, rows.start):
                regions[near] = _shaped(regions[near], piece, limb, height, strength)
    return unsevered(regions, drawn)


def _shaped(
    regions: np.ndarray, piece: np.ndarray, limb: Limb, height: int, strength: float
) -> np.ndarray:
    """Move the two edges of a limb's `piece` (H, W) in or out alike, so that it keeps its pose."""
    steps = steps_from_top(piece)
    inside, outer = ndimage.distance_transform_edt(piece, return_indices=True)
    radii = np.zeros(steps.max() + 1)
    np.maximum.at(radii, steps[piece], inside[piece])
    places = np.arange(len(radii)) / height
    drawn = ndimage.gaussian_filter1d(2 * radii[::-1] - 1, 3) / height
    joint, muscle = np.interp([limb.joint, limb.muscle], places, drawn)
    if not (MUSCLE[0] < muscle < MUSCLE[1] and limb.hose[0] < joint / muscle < limb.hose[1]):
        return regions
    real = muscle * np.interp(places, limb.places, limb.widths)
    fade = np.clip((min(places[-1], limb.reach + ROOT) - places) / ROOT, 0, 1)
    fade *= np.clip(1 + (places - limb.places[0]) / ROOT, 0, 1)  # a pointed shoe keeps its point
    moves = height * strength * fade * np.clip((real - drawn) / 2, -MOST, MOST)
    outside, inner = ndimage.distance_transform_edt(~piece, return_indices=True)
    move = moves[::-1][steps[*inner]]
    grown = (regions == Region.BACKGROUND) & (outside < move + 0.5)
    cut = piece & (inside < 0.5 - move)
    return np.select([grown, cut], [regions[*inner], regions[*outer]], regions)
