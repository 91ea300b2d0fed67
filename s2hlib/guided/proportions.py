"""Fidelity: between the literal drawing and a body that a person could have.

Only what is implausible moves, so a well-proportioned drawing is the same at every fidelity.
Lengths are shares of the figure's height.
"""

from dataclasses import replace

import cv2
import numpy as np

from s2hlib.drawing import thin
from s2hlib.guided.joints import LIMBS, jointed
from s2hlib.labels import HEAD, Region
from s2hlib.layout import Layout

WIDEST_FACE = 0.105  # in CCP, 99 faces in 100 are narrower
NECK = 0.035, 0.058  # its length from chin to shoulders, and its width
SLIM = {Region.ARM: 0.042, Region.LEG: 0.057}  # a real limb's muscle; see `joints.Limb`
STICK = {Region.ARM: 0.024, Region.LEG: 0.034}  # a limb that is mostly thinner is no real one


def plausible(layout: Layout, fidelity: float) -> Layout:
    """At 0, shrink an outsize head, and give limbs flesh and joints. At 1, change nothing."""
    if fidelity == 1:
        return layout
    height = cv2.boundingRect((layout.regions > 0).astype(np.uint8))[3]
    layout = _with_smaller_head(layout, height, 1 - fidelity)
    for limb in LIMBS:
        layout = _with_flesh(layout, limb, height, 1 - fidelity)
    return replace(layout, regions=jointed(layout.regions, height, (1 - fidelity) ** 0.5))


def _with_flesh(layout: Layout, limb: Region, height: int, strength: float) -> Layout:
    """Draw a disc of a real limb's width around each point of a stick's centre line."""
    regions, mask = layout.regions, (layout.regions == limb).astype(np.uint8)
    shod = mask | (regions == Region.SHOE)  # or a sandal's straps would cut a foot into sticks
    across = 2 * cv2.distanceTransform(shod, cv2.DIST_L2, 3)
    middles = across[(mask > 0) & (across == cv2.dilate(across, np.ones((3, 3))))]
    if not len(middles) or np.quantile(middles, 0.75) >= STICK[limb] * height:
        return layout
    y, x = np.nonzero(thin(mask))
    drawn = across[y, x]
    left = x < np.median(np.nonzero(regions)[1])
    if limb == Region.ARM:
        rest = (regions > 0) & (regions != limb)
        away = cv2.distanceTransform((~rest).astype(np.uint8), cv2.DIST_L2, 3)[y, x]
        along = np.where(left, away[left].max(initial=0), away[~left].max(initial=0)) - away
    else:
        along = np.flatnonzero(regions.any(1))[-1] - y
    if np.ptp(along) < 0.09 * height:  # a hand or an ankle, and no more
        return layout
    slim = height * SLIM[limb] * np.interp(along / height, LIMBS[limb].places, LIMBS[limb].widths)
    if limb == Region.ARM:  # fingers share the width of a hand
        band = 2 * (along // 6).astype(int) + left
        slim /= np.where(along < 0.09 * height, np.maximum(np.bincount(band)[band] / 6, 1) ** 2, 1)
    else:  # and two legs stay apart
        apart = np.array([np.ptp(x[y == row]) for row in y])
        slim = np.where(apart > 2 * drawn, np.minimum(slim, apart - 2), slim)
    widths, flesh = drawn + strength**0.5 * np.maximum(slim - drawn, 0), np.zeros_like(mask)
    for column, row, width in zip(x.tolist(), y.tolist(), widths, strict=True):
        cv2.circle(flesh, (4 * column, 4 * row), round(2 * width - 2), 1, -1, shift=2)
    regions = np.where((flesh > 0) & (regions == Region.BACKGROUND), np.uint8(limb), regions)
    return replace(layout, regions=regions, lines=layout.lines & (regions != limb))


def _with_smaller_head(layout: Layout, height: int, strength: float) -> Layout:
    """Shrink the head, give it a real neck, and stretch the body back up to its old height."""
    left, top, width, tall = cv2.boundingRect((layout.regions == Region.FACE).astype(np.uint8))
    if width <= 1.25 * WIDEST_FACE * height:
        return layout
    crown = int(np.flatnonzero(layout.regions.any(1))[0])
    chin, feet, middle = top + tall, crown + height, left + width / 2
    if chin >= feet - height / 4:  # a head with no body under it
        return layout
    spans = ((layout.regions > 0) & (layout.regions != Region.HAIR))[chin : chin + height // 5]
    neck = max(1, int(np.argmax(spans.sum(1) > 0.6 * spans.sum(1).max())))
    shrink = (WIDEST_FACE * height / width) ** strength
    new_chin = crown + shrink * (chin - crown)
    new_neck = neck * min(1, NECK[0] * height / neck) ** strength

    y, x = np.indices(layout.regions.shape, np.float32)
    levels = [crown - 9, crown, new_chin, new_chin + new_neck, feet, feet + 9]
    rows = np.interp(y, levels, [crown - 9, crown, chin, chin + neck, feet, feet + 9])
    # The neck widens from the head's scale to the body's, which keeps its width.
    across = np.interp(y, [new_chin, new_chin + max(new_neck, 0.03 * height)], [shrink, 1])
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
    # A neck flares into the shoulders.
    down = (y - new_chin) / (new_neck + 0.015 * height)
    flare = strength**0.5 * NECK[1] * height / 2 * (1 + 1.6 * down.clip(0) ** 3)
    regions[(abs(down - 0.3) < 0.7) & (abs(x - middle) < flare) & (regions == 0)] = (
        Region.TORSO_SKIN
    )
    return replace(layout, regions=regions, lines=(lines > 0) & ~np.isin(regions, HEAD))
