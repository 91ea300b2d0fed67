"""Drawn folds with an edge that is sharp at any size.

An enlarged shadow is blurred, but an enlarged distance is still a distance. So we keep how far each
pixel of the layout is from a stroke, and shade it afterwards.
"""

import cv2
import numpy as np

from s2hlib.guided.curves import MIDDLE, along
from s2hlib.guided.relief import dots, traced

SHADE, LIP = 0.48, 0.17  # logarithms of brightness, on the two sides of a stroke
REACH = 1.5  # pixels of layout
APART, BLUR = 0.4, 1.3  # of the two copies of a stroke from which the distance is read


def banks(lines: np.ndarray, anchors: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """The difference and the sum (H, W, 2) of two blurred copies of thin lines, one to each side.

    Near a line, their ratio is the distance towards the light, times APART / BLUR². Only the lines
    under the mask `shown` are copied.
    """
    points, normal, depth = traced(lines, anchors)
    depth *= along(shown, points.T - MIDDLE)
    lit, shaded = (
        cv2.GaussianBlur(dots(points + way * normal, depth, lines.shape), (0, 0), BLUR)
        for way in (APART, -APART)
    )
    return cv2.merge([lit - shaded, lit + shaded])


def pleated(enlarged: np.ndarray, zoom: float) -> np.ndarray:
    """Logarithms of brightness (H, W), from `banks` that were enlarged `zoom` times."""
    logs, near = np.zeros(enlarged.shape[:2], np.float32), enlarged[..., 1] > 0.003
    gap, total = enlarged[near].T
    side = BLUR**2 / APART * gap / (total + 0.01)
    lit = 0.5 + 0.5 * np.tanh(1.2 * zoom * side)
    fade = np.exp(-np.abs(side) / REACH) * np.minimum(1.75 * total, 1)
    logs[near] = fade * (LIP * lit - SHADE * (1 - lit))
    return logs
