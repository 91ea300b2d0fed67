"""The sketches that Pix2PixHD learns to imitate: Sobel edges, simplified (Section III-A1).

The paper simplifies with a pretrained network. We use three plain rules to the same end.
"""

import cv2
import numpy as np

PEN = np.ones((2, 2), np.uint8)


def sobel(picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Horizontal and vertical gradients, int16 (H, W), with weave and noise smoothed away."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    lifted = (255 * (grey / np.float32(255)) ** 0.7).astype(np.uint8)  # folds in dark cloth count
    smooth = cv2.GaussianBlur(cv2.bilateralFilter(lifted, 5, 25, 2), (0, 0), 0.9)
    return cv2.Sobel(smooth, cv2.CV_16S, 1, 0), cv2.Sobel(smooth, cv2.CV_16S, 0, 1)


def simplify(dx: np.ndarray, dy: np.ndarray) -> np.ndarray:
    """Gradients to strokes 2 pixels wide, bool (H, W), for a person 512 pixels tall.

    Keep the crest of each edge, drop thickets (a print is appearance, not geometry), drop crumbs.
    """
    crests = cv2.Canny(dx, dy, 24, 56, L2gradient=True)
    crests[cv2.GaussianBlur(crests, (0, 0), 6) > 0.17 * 255] = 0
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(crests)
    long = (stats[:, cv2.CC_STAT_AREA] >= 14)[pieces] & (crests > 0)
    return cv2.dilate(long.astype(np.uint8), PEN) > 0
