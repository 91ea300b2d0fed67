"""Lines in a photo of a person 512 pixels tall. Strokes are 2 pixels wide, bool (H, W).

Pix2PixHD learns to imitate Sobel edges, simplified (Section III-A1). The paper simplifies with a
pretrained network. We use three plain rules to the same end.
"""

import cv2
import numpy as np

from s2hlib.drawing import thin

PEN = np.ones((2, 2), np.uint8)
# `thin` keeps the upper and the right half of a stroke. This pen puts the other half back.
RETRACE = np.array([[0, 1, 1], [0, 1, 1], [0, 0, 0]], np.uint8)


def sobel(picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Horizontal and vertical gradients, int16 (H, W)."""
    smooth = _smooth_grey(picture)
    return cv2.Sobel(smooth, cv2.CV_16S, 1, 0), cv2.Sobel(smooth, cv2.CV_16S, 0, 1)


def doubled_slopes(smooth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A map's squared gradient at twice its angle, as sine and cosine parts (H, W).

    The two slopes of a line cancel when they are averaged. These do not.
    """
    down, across = cv2.Sobel(smooth, -1, 0, 1), cv2.Sobel(smooth, -1, 1, 0)
    return 2 * down * across, across**2 - down**2


def simplify(dx: np.ndarray, dy: np.ndarray) -> np.ndarray:
    """Gradients to strokes: keep the crest of each edge, and tidy up."""
    return tidied(cv2.Canny(dx, dy, 24, 56, L2gradient=True))


def creases(picture: np.ndarray) -> np.ndarray:
    """Strokes along narrow shadows. An edge may be dark on either side; a crease is just dark."""
    depth = cv2.morphologyEx(_smooth_grey(picture), cv2.MORPH_BLACKHAT, np.ones((9, 9), np.uint8))
    return tidied(255 * thin(depth > 9), RETRACE)


def _smooth_grey(picture: np.ndarray) -> np.ndarray:
    """Grey levels without weave and noise, lifted so that folds in dark cloth count."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    lifted = (255 * (grey / np.float32(255)) ** 0.7).astype(np.uint8)
    return cv2.GaussianBlur(cv2.bilateralFilter(lifted, 5, 25, 2), (0, 0), 0.9)


def tidied(lines: np.ndarray, pen: np.ndarray = PEN) -> np.ndarray:
    """Drop thickets (a print is appearance, not geometry), and drop crumbs."""
    lines = lines * (cv2.GaussianBlur(lines, (0, 0), 6) <= 0.17 * 255)
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(lines)
    long = (stats[:, cv2.CC_STAT_AREA] >= 14)[pieces] & (lines > 0)
    return cv2.dilate(long.astype(np.uint8), pen) > 0
