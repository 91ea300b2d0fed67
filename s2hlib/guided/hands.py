"""Fingers for hands that are drawn as mittens. Lengths are in pixels of the layout."""

import cv2
import numpy as np
from scipy import ndimage

from s2hlib.labels import Region

FINGER = 19  # from the knuckles to the tips, when the hand hangs loose
WIDTHS = (7, 24)  # an arm that ends narrower is a stick, and one that ends wider an elbow


def fingers(regions: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """Brightness factors (H, W): three grooves at the end of each arm that has none drawn."""
    light = np.ones(regions.shape, np.float32)
    arms, _ = ndimage.label(regions == Region.ARM)
    for index, span in enumerate(ndimage.find_objects(arms), 1):
        arm = arms[span] == index
        left = _steps_from_top(arm)
        left = left.max() - left  # how far each pixel is from the fingertips
        hand, palm = arm & (left < FINGER), arm & (left >= FINGER // 2) & (left < 2 * FINGER)
        if not palm.any() or lines[span][hand].sum() > FINGER:
            continue
        points = np.argwhere(hand)
        along = points.mean(0) - np.argwhere(palm).mean(0)
        across = (points - points.mean(0)) @ (along[1], -along[0]) / (np.hypot(*along) + 1e-6)
        if WIDTHS[0] < (width := 3.6 * across.std()) < WIDTHS[1]:
            grooves = (0.5 + 0.5 * np.cos(8 * np.pi * across / width)) ** 2
            depth = np.clip((FINGER - left[hand]) / 8, 0, 1)
            light[span][hand] = 1 - 0.3 * depth * (grooves - 0.2)
    return light


def _steps_from_top(mask: np.ndarray) -> np.ndarray:
    """How many steps within a connected mask each of its pixels is from the first row."""
    inside, square = mask.astype(np.uint8), np.ones((3, 3), np.uint8)
    reached, steps = np.zeros_like(inside), np.zeros(mask.shape, np.int16)
    reached[0] = inside[0]
    while cv2.countNonZero(waiting := inside - reached):
        steps += waiting
        reached = cv2.dilate(reached, square) & inside
    return steps
