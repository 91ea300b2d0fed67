"""Splitting CCP's single `skin` class into face, torso, arms and legs, by position.

Position cannot place a jaw line or a shoulder exactly. Pixels in doubt get a *partial label*,
a set of allowed regions, and the parser settles them from what they look like.
All lengths are in body heights.
"""

import cv2
import numpy as np

from s2hlib.labels import SKIN, Region

PARTIAL: tuple[tuple[Region, ...], ...] = (
    *((region,) for region in Region),
    SKIN,
    (Region.FACE, Region.TORSO_SKIN),
    (Region.ARM, Region.TORSO_SKIN),
    (Region.ARM, Region.LEG),
    (Region.OUTER, Region.TROUSERS, Region.SKIRT),
    (Region.DRESS, Region.TOP, Region.TROUSERS),
    tuple(Region)[1:],
    tuple(Region),
)
ANY_SKIN, JAW, SHOULDER, LIMB, SUIT, ONE_PIECE, ACCESSORY, UNKNOWN = range(
    len(Region), len(PARTIAL)
)
# ALLOWED[code, region] says whether a pixel with that partial label may be that region.
ALLOWED = np.array([[region in allowed for region in Region] for allowed in PARTIAL])


def split_skin(codes: np.ndarray) -> np.ndarray:
    """Replace ANY_SKIN in a map of partial labels (H, W) with something more specific."""
    codes = codes.copy()
    _, top, _, height = cv2.boundingRect((codes > 0).astype(np.uint8))
    rows, columns = np.mgrid[: len(codes), : codes.shape[1]]
    y = (rows - top) / height
    torso = (codes > 0) & (codes != Region.BAG) & (y > 0.18) & (y < 0.3)
    x = (columns - columns[torso].mean()) / height
    head = _mark_face(codes, y, x)

    count, pieces = cv2.connectedComponents((codes == ANY_SKIN).astype(np.uint8))
    for index in range(1, count):
        piece = pieces == index
        ys, xs = y[piece], x[piece]
        if ys.max() > 0.66:  # a leg, perhaps with a hand resting on it
            hand = ys.min() < 0.47
            codes[piece] = np.select(
                [hand & (ys < 0.45), hand & (ys < 0.6)], [Region.ARM, LIMB], Region.LEG
            )
        elif (piece & head).any():  # the neck, perhaps running on into bare arms
            chest = (abs(xs) < 0.06) & (ys < 0.29)
            arm = (ys > 0.33) | ((abs(xs) > 0.085) & (ys > 0.22))
            codes[piece] = np.select([chest, arm], [Region.TORSO_SKIN, Region.ARM], SHOULDER)
        elif abs(xs.mean()) < 0.04 and ys.max() < 0.47:  # a midriff, a neckline or folded hands
            ring = cv2.dilate(piece.astype(np.uint8), np.ones((9, 9), np.uint8)) > 0
            waistband = np.isin(codes[ring], (Region.TROUSERS, Region.SKIRT, Region.BELT)).mean()
            midriff = waistband > 0.08 and np.ptp(xs) > 1.8 * np.ptp(ys)
            codes[piece] = Region.TORSO_SKIN if midriff or ys.max() < 0.24 else SHOULDER
        else:
            codes[piece] = LIMB if ys.mean() > 0.56 else Region.ARM
    return codes


def _mark_face(codes: np.ndarray, y: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Label an oval around the roomiest skin near the top, and return its neighbourhood."""
    skin = codes == ANY_SKIN
    bare = (skin | (codes == Region.GLASSES)).astype(np.uint8)
    room = cv2.distanceTransform(bare, cv2.DIST_L2, 3) * (y < 0.115)
    if not room.any():
        return np.zeros_like(skin)
    middle = room > 0.85 * room.max()
    centre_y, centre_x = y[middle].mean(), x[middle].mean()
    if not (codes == Region.HAT).any():
        centre_y = (centre_y + 0.085) / 2  # under a bare head, the crown is a second witness
    radius = np.hypot((x - centre_x) / 0.052, np.maximum(y - centre_y, 0) / 0.058)
    codes[skin & (radius < 1.05)] = JAW
    codes[skin & (radius < 0.74)] = Region.FACE
    return radius < 1.2
