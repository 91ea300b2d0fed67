"""A stroke shows only the sharpest stretch of a fold, which runs on and has others beside it.

Without those, drawn folds look like cuts in clay. Lengths are in pixels of the layout.
"""

import cv2
import numpy as np
from scipy import ndimage

from s2hlib.guided.curves import MIDDLE, along, is_straight, onwards, prolonged
from s2hlib.guided.outlines import beside
from s2hlib.guided.relief import dots, sided, smudged
from s2hlib.labels import GARMENTS, Region

SHORTEST = 10
RUN = 0.8, 45  # how far a fold runs on at each end: a share of its stroke, and the most
APART = 13.0  # from a fold to its neighbour
ECHOES = (1.0, 0.35, 0.35, 0.15, 0.15)  # the depth of a fold, and of those at 1 and 2 times that
SWELL = ((3.2, 2.4, 0.85), (-2.6, 2.3, -0.9))  # its cross-section; see `relief.smudged`
DEPTH = 0.3  # the most that folds change a logarithm of brightness


def drapery(regions: np.ndarray, creased: np.ndarray, drawn: np.ndarray, seed: int) -> np.ndarray:
    """Logarithms of brightness (H, W) around the `drawn` folds among thin `creased` lines."""
    cloth, rng = np.isin(regions, (*GARMENTS, Region.SCARF)), np.random.default_rng(seed)
    own = cv2.dilate(np.uint8(drawn & cloth), np.ones((3, 3), np.uint8))
    folds = [
        _family(regions, curve, normal, rng)
        for curve, normal in sided(creased).curves
        if along(own, curve).mean() > 0.7 and _is_fold(regions, curve)
    ]
    table = np.concatenate([np.zeros((0, 5)), *folds]).T
    points, normal, depth = table[:2], table[2:4], table[4]
    # Cloth cannot fold two ways at once.
    agreed = (along(grain(creased), points.T) * (normal.T @ (1j, 1)).conj() ** 2).real
    light = smudged(points, normal, depth * agreed.clip(0), SWELL, regions.shape)
    return cloth * DEPTH * np.tanh(light / DEPTH)


def grain(lines: np.ndarray) -> np.ndarray:
    """The way across the lines near each pixel (H, W), as a complex number at twice the angle.

    Its length is 1 where they agree, and less where they cross.
    """
    points, normal, _, stride, _ = sided(lines)
    ways, coarse = stride * (normal.T @ (1j, 1)) ** 2, tuple(side // 4 for side in lines.shape)
    splats = cv2.merge([dots(points / 4, w, coarse) for w in (ways.real, ways.imag, stride)])
    near = cv2.GaussianBlur(splats, (0, 0), 2) + 0.2 * cv2.GaussianBlur(splats, (0, 0), 6)
    way = cv2.resize(near[..., :2] / (near[..., 2:] + 1e-6), lines.shape[::-1])
    return way.view(np.complex64)[..., 0]


def _is_fold(regions: np.ndarray, curve: np.ndarray) -> bool:
    """A collar turns corners, and a seam runs from edge to edge."""
    ahead = along(regions, onwards([curve], 5))
    free = (ahead == along(regions, curve[len(curve) // 2])).all(1)
    return len(curve) >= SHORTEST and is_straight(curve) and bool(free.any())


def _family(
    regions: np.ndarray, curve: np.ndarray, normal: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Places, ways to the light and depths (N, 5) along a stroke's fold and its neighbours."""
    run = int(min(RUN[0] * len(curve), RUN[1]))
    path = ndimage.gaussian_filter1d(prolonged(curve, run), 4, 0, mode="nearest") + MIDDLE
    across, t = beside(path, closed=False), np.linspace(-1, 1, len(path))
    across *= np.sign((across[run:-run] * normal).sum())
    places = np.array([0, -1, 1, -2, 2])[:, None]
    shift, fan, gap = rng.normal(0, (0.3, 0.3, 0.15), (len(places), 1, 3)).T.mT * (places != 0)
    points = path + (APART * (places + gap + fan * t))[..., None] * across
    depth = np.array(ECHOES)[:, None] * np.cos(np.pi / 2 * t) * np.exp(-1.5 * (t - shift) ** 2)
    depth *= along(regions, points) == along(regions, curve[len(curve) // 2])
    return np.dstack([points, np.broadcast_to(across, points.shape), depth]).reshape(-1, 5)
