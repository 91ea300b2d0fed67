"""Fidelity: between the literal drawing and a body that a person could have.

Only what is implausible moves, so a well-proportioned drawing is the same at every fidelity.
Lengths are shares of the figure's height.
"""

from dataclasses import replace

import cv2
import numpy as np

from s2hlib.drawing import thin
from s2hlib.labels import HEAD, Region
from s2hlib.layout import Layout

WIDEST_FACE = 0.105  # in CCP, 99 faces in 100 are narrower
THINNEST = {Region.ARM: 0.03, Region.LEG: 0.038}  # a slim wrist, and a slim ankle


def plausible(layout: Layout, fidelity: float) -> Layout:
    """At 0, shrink an outsize head and flesh out stick limbs. At 1, change nothing."""
    height = cv2.boundingRect((layout.regions > 0).astype(np.uint8))[3]
    layout = _with_smaller_head(layout, height, 1 - fidelity)
    regions = layout.regions.copy()
    for limb, least in THINNEST.items():
        mask = (regions == limb).astype(np.uint8)
        bones = thin(mask) > 0
        if not bones.any():
            continue
        width = 2 * np.quantile(cv2.distanceTransform(mask, cv2.DIST_L2, 3)[bones], 0.75)
        if width < 0.75 * least * height:
            reach = (1 - fidelity) * (least * height - width) / 2
            near = cv2.distanceTransform(1 - mask, cv2.DIST_L2, 3) <= reach
            regions[near & (regions == Region.BACKGROUND)] = limb
    return replace(layout, regions=regions)


def _with_smaller_head(layout: Layout, height: int, strength: float) -> Layout:
    """Shrink the head towards its chin, and stretch the figure back up to its old height."""
    left, top, width, tall = cv2.boundingRect((layout.regions == Region.FACE).astype(np.uint8))
    if width <= 1.25 * WIDEST_FACE * height or strength == 0:
        return layout
    crown = int(np.flatnonzero(layout.regions.any(1))[0])
    chin, feet, middle = top + tall, crown + height, left + width / 2
    if chin >= feet - height / 4:  # a head with no body under it
        return layout
    shrink = (WIDEST_FACE * height / width) ** strength
    new_chin = crown + shrink * (chin - crown)

    y, x = np.indices(layout.regions.shape, np.float32)
    rows = np.where(
        y < new_chin,
        chin + (y - new_chin) / shrink,
        chin + (y - new_chin) * (feet - chin) / (feet - new_chin),
    )
    # The neck widens from the head's scale to the body's, which keeps its width.
    across = np.interp(y, [new_chin, new_chin + 0.05 * height], [shrink, 1])
    columns = middle + (x - middle) / across
    regions, lines = (
        cv2.remap(m.astype(np.uint8), np.float32(columns), np.float32(rows), cv2.INTER_NEAREST)
        for m in (layout.regions, layout.lines)
    )
    # Long hair is as narrow below the chin as above, except where it lies on the body.
    body = (regions > 0) & (regions != Region.HAIR)
    beside = (body.cumsum(1) == 0) | (body[:, ::-1].cumsum(1)[:, ::-1] == 0)
    span = np.flatnonzero(regions[: int(new_chin)].any(0))
    regions[beside & (y >= int(new_chin)) & ((x < span[0]) | (x > span[-1]))] = Region.BACKGROUND
    return replace(layout, regions=regions, lines=(lines > 0) & ~np.isin(regions, HEAD))
