"""Tidying a parser's probabilities (H, W, 18) with what the picture itself shows."""

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from s2hlib.frame import resize
from s2hlib.labels import GARMENTS, Region

GRID = (56, 28)
SMALL = (Region.GLASSES, Region.BELT)
FINE, BROAD = 1 / 800, 1 / 400  # blurs for small things and for the rest, in picture heights


def whole_garments(belief: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """Make nearby cloth of one colour agree on its type, so no garment is half skirt, half dress.

    This is mean-field inference in a dense CRF (Krähenbühl and Koltun 2011), on a coarse grid.
    """
    types = belief[..., list(GARMENTS)] + 1e-6
    coarse = resize(types, GRID).reshape(-1, len(GARMENTS))
    cloth = coarse.sum(1, keepdims=True)
    lab = cv2.cvtColor(resize(picture, GRID) / np.float32(255), cv2.COLOR_RGB2Lab)
    points = np.dstack([lab / 14, *(np.indices(GRID) / 6)]).reshape(-1, 5)
    voters = cloth[:, 0] > 0.5
    if not voters.any():
        return belief
    affinity = np.exp(-cdist(points, points[voters], "sqeuclidean") / 2) + 1e-12
    agreed = coarse / cloth
    for _ in range(4):
        support = 4 * affinity @ agreed[voters] / affinity.sum(1, keepdims=True)
        agreed = coarse * np.exp(support)
        agreed /= agreed.sum(1, keepdims=True)
    boost = resize(support.reshape(*GRID, -1).astype(np.float32), belief.shape[:2])
    boosted, belief = types * np.exp(boost), belief.copy()
    belief[..., list(GARMENTS)] = boosted * (types.sum(2) / boosted.sum(2))[..., None]
    return belief


def on_edges(belief: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """The likeliest regions, after a guided filter (He et al. 2010) pulls them onto edges.

    It also pulls them onto the street's clutter, so their outlines are then smoothed.
    """
    window = (2 * max(1, len(picture) // 300) + 1,) * 2
    guide = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32) / 255
    mean = cv2.blur(guide, window)
    variance = cv2.blur(guide * guide, window) - mean * mean + 0.002
    best, regions = np.zeros_like(guide), np.zeros(guide.shape, np.uint8)
    for region in np.flatnonzero(belief[::2, ::2].max((0, 1)) > 0.3):
        share = np.ascontiguousarray(belief[..., region])
        local = cv2.blur(share, window)
        slope = (cv2.blur(guide * share, window) - mean * local) / variance
        share = cv2.blur(slope, window) * guide + cv2.blur(local - slope * mean, window)
        share = cv2.GaussianBlur(share, (0, 0), len(picture) * (FINE if region in SMALL else BROAD))
        regions[share > best] = region
        np.maximum(best, share, out=best)
    return regions
