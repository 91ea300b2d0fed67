"""Fingers for hands that are drawn as mittens. Lengths are in pixels of the layout."""

import cv2
import numpy as np
from scipy import ndimage

from s2hlib.labels import Region

FINGER = 21  # from the knuckles to the tips, when the hand hangs loose
WIDTHS = (7, 24)  # an arm that ends narrower is a stick, and one that ends wider an elbow


def fingers(regions: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """Logarithms of brightness (H, W): the grooves at the end of each arm, drawn or else three."""
    light = np.zeros(regions.shape, np.float32)
    arms, _ = ndimage.label(regions == Region.ARM)
    for index, span in enumerate(ndimage.find_objects(arms), 1):
        arm = arms[span] == index
        way = -1 if _raised(arms == index, regions, span[0].start) else 1
        left = _steps_from_top(arm[::way])[::way]
        left = left.max() - left  # how far each pixel is from the fingertips
        hand, palm = arm & (left < FINGER), arm & (left >= FINGER // 2) & (left < 2 * FINGER)
        if lines[span][hand].sum() > FINGER:
            light[span][hand] = -0.5 * cv2.GaussianBlur(np.float32(lines[span]), (3, 3), 0.5)[hand]
        elif palm.any():
            light[span][hand] = _grooves(np.argwhere(hand), np.argwhere(palm).mean(0))
    return light


def _raised(arm: np.ndarray, regions: np.ndarray, top: int) -> bool:
    """Whether an arm hangs on to the body only below its upper end, which is then the hand."""
    beside = cv2.dilate(arm.view(np.uint8), np.ones((5, 5), np.uint8)) > arm
    return bool((beside & (regions > 0)).any(1).argmax() > top + FINGER)


def _grooves(points: np.ndarray, palm: np.ndarray) -> np.ndarray | float:
    """The light on four fingers that fill some `points` (N, 2), and point away from the `palm`."""
    way = points.mean(0) - palm
    way /= np.hypot(*way) + 1e-6
    along, across = ((points - points.mean(0)) @ axis for axis in (way, (way[1], -way[0])))
    if not WIDTHS[0] < (width := 3.6 * across.std()) < WIDTHS[1]:
        return 0.0
    # Fingers bend with the hand's outline, and close up as it narrows.
    across -= np.polyval(np.polyfit(along, across, 2), along)
    across /= np.sqrt(np.polyval(np.polyfit(along, 13 * across**2, 2), along).clip(0.4 * width**2))
    length = (along - along.min()) / (np.ptp(along) + 1e-6) - 0.5 * across**2
    grooves = (0.5 + 0.5 * np.cos(8 * np.pi * across)) ** 2
    knuckles = np.exp(-(((length - 0.15) / 0.12) ** 2))
    return 0.07 * knuckles - 0.12 * length.clip(0) - 0.6 * length.clip(0) ** 0.7 * (grooves - 0.2)


def _steps_from_top(mask: np.ndarray) -> np.ndarray:
    """How many steps within a connected mask each of its pixels is from the first row."""
    inside, square = mask.astype(np.uint8), np.ones((3, 3), np.uint8)
    reached, steps = np.zeros_like(inside), np.zeros(mask.shape, np.int16)
    reached[0] = inside[0]
    while cv2.countNonZero(waiting := inside - reached):
        steps += waiting
        reached = cv2.dilate(reached, square) & inside
    return steps
