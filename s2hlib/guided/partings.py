"""Where a limb lies against the body or its twin, and nobody drew the line between them."""

import cv2
import numpy as np
from scipy import ndimage

from s2hlib.labels import Region

LEGS = (Region.LEG, Region.LEGWEAR, Region.TROUSERS, Region.SHOE)
SLEEVED = (Region.TOP, Region.OUTER, Region.DRESS, Region.TROUSERS)  # also overalls
ARMPIT, WRIST = 0.28, 0.5  # in shares of the figure's height, from its crown
SLEEVE = 0.052  # and an upper sleeve's width
SHIN = 50  # pixels


def between_legs(regions: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """A line (H, W) between two legs that are drawn as one shape, from one gap to the next."""
    legs = np.isin(regions, LEGS)
    rows = np.flatnonzero(regions.any(1))
    level = (np.arange(len(regions)) - rows[0]) / len(rows)
    width, pieces = legs.sum(1), (np.diff(legs, axis=1, prepend=False) & legs).sum(1)
    drawn = cv2.dilate(np.uint8(lines & legs), np.ones((15, 1))).any(1)
    # One leg, seen from the side, narrows from the thigh to the ankle.
    too_wide = width > len(rows) * np.interp(level, [0.55, 0.75, 0.9], [0.11, 0.08, 0.06])
    apart = np.flatnonzero((level > 0.5) & (pieces == 2))
    left, share = legs.argmax(1), np.full(len(legs), 0.5)
    if apart.size:
        first = (np.diff(legs[apart].view(np.int8), axis=1) < 0).argmax(1) + 1 - left[apart]
        share = np.interp(np.arange(len(legs)), apart, first / width[apart]).clip(0.35, 0.65)
        too_wide[apart[0] : apart[-1]] = True
    y = np.flatnonzero((level > 0.56) & (pieces == 1) & too_wide & ~drawn)
    line = np.zeros(regions.shape, bool)
    # A hand or a hem hides one side of the hips, so the rows that show most of them count most.
    trust = (width / (width.max() + 1)) ** 4 + 1e-9
    x, total = ndimage.gaussian_filter1d([trust * (left + share * width), trust], 9)
    line[y, (x / total + 1e-3).astype(int)[y]] = True
    return line & legs


def without_stains(regions: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """Lines (H, W), less the short ones that float on a leg. The others there part two legs."""
    legs = regions == Region.LEG
    _, pieces, stats, _ = cv2.connectedComponentsWithStats((lines & legs).view(np.uint8))
    outline, hem = (
        np.bincount(pieces[cv2.dilate(np.uint8(rim), np.ones((9, 9))) > 0], None, len(stats)) > 0
        for rim in (regions == 0, ~legs)
    )
    width, height = stats[:, 2:4].T
    parts = outline | (height > SHIN) | (hem & (height > np.maximum(4 * width, SHIN / 3)))
    return lines & (~legs | parts.take(pieces))


def under_arms(regions: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """Lines (H, W) from armpit to cuff, where a sleeve and the body are drawn as one shape."""
    right = _under_left_arm(regions[:, ::-1], lines[:, ::-1])[:, ::-1]
    return _under_left_arm(regions, lines) | right


def _under_left_arm(regions: np.ndarray, lines: np.ndarray) -> np.ndarray:
    line, body = np.zeros(regions.shape, bool), (regions > 0) & (regions != Region.BAG)
    rows = np.flatnonzero(regions.any(1))
    height, edge = len(rows), ndimage.gaussian_filter1d(body.argmax(1).astype(float), 5)
    armpit, wrist = (rows[0] + round(level * height) for level in (ARMPIT, WRIST))
    # The sleeve ends where skin first shows near the outline. A hand may also be in a pocket.
    skin = (regions == Region.ARM) & (np.arange(body.shape[1]) < edge[:, None] + 0.1 * height)
    cuff = next(iter(np.flatnonzero(skin[: wrist + height // 10].any(1))), wrist)
    if cuff < armpit + 0.03 * height:
        return line
    y, hand = np.arange(armpit, cuff), np.flatnonzero(skin[cuff : cuff + 6].any(0))
    end = (hand[-1] + 3 - edge[cuff - 5]) / height if hand.size else SLEEVE
    widths = height * np.linspace(SLEEVE, np.clip(end, 0.7 * SLEEVE, 1.6 * SLEEVE), len(y))
    x = np.minimum(edge[y] + widths, body.shape[1] - 1).astype(int)
    cloth = cv2.erode(np.isin(regions, SLEEVED).view(np.uint8), np.ones((1, 17), np.uint8))
    drawn = cv2.blur(np.float32(lines), (25, 21))[y, x] > 0.03
    roomy = body.sum(1)[y] > 3.2 * SLEEVE * height  # or the figure is seen from the side
    line[y, x] = (cloth[y, x] > 0) & roomy & ~drawn
    return line
