"""Each dent in a garment's outline is the end of some folds, which run on across the cloth.

So elbows, knees and waists wrinkle where the drawing has them. Lengths are in pixels of the layout.
"""

import cv2
import numpy as np
from scipy import ndimage

from s2hlib.guided.outlines import beside
from s2hlib.guided.relief import dots
from s2hlib.labels import GARMENTS

LEAST = 0.25  # the depth of a dent
FAN = (-0.3, 0, 0.3)  # the angles at which its folds leave it
SAG = ((12, 26), (0.35, 1.1))  # by half the cloth's width, how steeply they fall
DEPTH = 0.3  # the most that they change a logarithm of brightness


def dents(regions: np.ndarray, seed: int) -> np.ndarray:
    """Logarithms of brightness (H, W) for the garments of a region map."""
    rng, cloth = np.random.default_rng(seed), np.isin(regions, GARMENTS)
    y, x, down, across, depth = _found(cloth, regions == 0).repeat(len(FAN), 0).T
    room = cv2.dilate(cv2.distanceTransform(np.uint8(cloth), cv2.DIST_L2, 3), np.ones((9, 61)))
    room = room[y.astype(int), x.astype(int)]
    angle = np.arctan2(down + np.interp(room, *SAG) * np.abs(across), across)
    angle += rng.normal(np.resize(FAN, len(y)), 0.1)
    length = room.clip(10, 22) * rng.uniform(0.8, 2.2, len(y))

    t = np.linspace(0, 1, 60)[:, None]  # along each fold, which widens as it dies away
    points = np.reshape(
        [y + length * t * (np.sin(angle) + 0.15 * t), x + length * t * np.cos(angle)], (2, -1)
    )
    weight = length / len(t) * np.tanh(depth) ** 0.5 * rng.uniform(0.3, 1.2, len(y))
    weight = weight * np.sin(np.pi * (0.1 + 0.89 * t)) ** 1.2
    narrow, wide = (dots(points, np.ravel(weight * w), cloth.shape) for w in (1 - 0.8 * t, 0.3 + t))
    valleys = 2.2 * cv2.GaussianBlur(narrow, (0, 0), 1) + 5 * cv2.GaussianBlur(wide, (0, 0), 2.3)
    facing = -0.25 * cv2.Sobel(valleys, -1, 0, 1) - 0.25 * cv2.Sobel(valleys, -1, 1, 0)  # the light
    sunk = valleys - cv2.blur(valleys, (13, 13))
    return cloth * DEPTH * np.tanh(facing - 0.22 * sunk)


def _found(cloth: np.ndarray, paper: np.ndarray) -> np.ndarray:
    """Each dent's row, column, way inwards (down and across) and depth, (N, 5).

    Where a hand or hair covers the cloth, the outline is not the cloth's own.
    """
    free, found = cv2.dilate(np.uint8(paper), np.ones((5, 5), np.uint8)), [np.zeros((0, 5))]
    for contour in cv2.findContours(np.uint8(cloth), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        ring = contour[:, 0, ::-1]
        near, far = (ndimage.gaussian_filter1d(1.0 * ring, s, 0, mode="wrap") for s in (2.5, 9))
        inwards = beside(far)
        depth = ((near - far) * inwards).sum(1) * free[tuple(ring.T)]
        deepest = depth == ndimage.maximum_filter1d(depth, 13, mode="wrap")
        found.append(np.column_stack([near, inwards, depth])[deepest & (depth > LEAST)])
    return np.concatenate(found)
