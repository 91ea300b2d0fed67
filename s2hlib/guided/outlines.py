"""Clean edges at any size, from masks whose edges are staircases."""

import cv2
import numpy as np
from scipy import ndimage

from s2hlib.guided.textures import Box

TREMOR = 5.0  # pixels of layout along which an outline's tremor is evened out
SAMPLES = 3  # along each side of a pixel


def coverage(mask: np.ndarray, box: Box) -> np.ndarray:
    """A mask in a box, float (*box.size), with the tremor out of its outline but its corners in."""
    part = Box.around(mask, mask.shape)
    outlines, fine = [], mask[part.here].astype(np.uint8).repeat(2, 0).repeat(2, 1)
    for contour in cv2.findContours(fine, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        curve = unshaken((contour[:, 0] + 0.5) / 2 + (part.left, part.top), 2)
        points = (curve + 0.08 * beside(curve)) * box.zoom - (box.left, box.top)
        outlines.append(np.int32(16 * (SAMPLES * points - 0.5)))
    filled = np.zeros(np.multiply(box.size, SAMPLES), np.uint8)
    cv2.fillPoly(filled, outlines, 255, cv2.LINE_8, 4)
    shares = cv2.resize(filled, box.size[::-1], interpolation=cv2.INTER_AREA) / np.float32(255)
    return cv2.GaussianBlur(shares, (3, 3), 0.5)


def unshaken(ring: np.ndarray, density: int = 1) -> np.ndarray:
    """A closed curve (N, 2) with `density` points to a pixel, less its tremor. None moves far."""
    near = ndimage.gaussian_filter1d(ring, 1.5 * density, axis=0, mode="wrap")
    far = ndimage.gaussian_filter1d(near, TREMOR * density, axis=0, mode="wrap")
    far = 2 * far - ndimage.gaussian_filter1d(far, TREMOR * density, 0, mode="wrap")  # unshrunk
    gap = np.linalg.norm(far - near, axis=1, keepdims=True)
    return near + (far - near) / np.sqrt(1 + (gap / 0.8) ** 2)


def beside(curve: np.ndarray, closed: bool = True) -> np.ndarray:
    """Unit steps (N, 2) across a curve. Round a ring: outwards for (x, y), inwards for (y, x)."""
    before, after = (-1, 0) if closed else (0, -1)
    padded = np.concatenate([curve[[before]], curve, curve[[after]]])
    across = (padded[2:] - padded[:-2])[:, ::-1] * (-1, 1)
    return across / (np.linalg.norm(across, axis=1, keepdims=True) + 1e-6)
