"""Fingers for hands that are drawn as mittens. Lengths are in pixels of the layout."""

import cv2
import numpy as np
from scipy import ndimage

from s2hlib.labels import Region

FINGER = 21  # from the knuckles to the tips, when the hand hangs loose
HAND = 32  # and from the root of the thumb
WIDTHS = (7, 27)  # an arm that ends narrower is a stick, and one that ends wider an elbow
# A loose hand, nearest part first. A joint is a share of `HAND` along it, and of its width across.
DIGITS = (
    ((0.0, 0.12), (0.3, 0.27), (0.54, 0.33), (0.76, 0.29)),  # the thumb
    ((0.2, 0.04), (0.42, -0.06), (0.68, -0.08), (0.93, 0.09)),
    ((0.2, -0.18), (0.42, -0.28), (0.72, -0.3), (0.96, -0.13)),
    ((0.2, -0.36), (0.42, -0.49), (0.7, -0.49), (0.9, -0.32)),
)
RADIUS = 0.135  # of a finger, in hand widths
HOLLOW = -0.75  # the light in the palm, which shows between thumb and fingers


def fingers(regions: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """Logarithms of brightness (H, W): the fingers at the end of each arm, drawn or else loose."""
    light = np.zeros(regions.shape, np.float32)
    arms, _ = ndimage.label(regions == Region.ARM)
    middle = float(np.average(np.arange(regions.shape[1]), weights=(regions > 0).sum(0) + 1e-9))
    for index, span in enumerate(ndimage.find_objects(arms), 1):
        arm = arms[span] == index
        if _clasped(arm, middle - span[1].start) and lines[span][arm].sum() <= FINGER:
            light[span][arm] = _pair(np.argwhere(arm))
            continue
        way = -1 if _raised(arms == index, regions, span[0].start) else 1
        left = _steps_from_top(arm[::way])[::way]
        left = left.max() - left  # how far each pixel is from the fingertips
        tips, palm = arm & (left < FINGER), arm & (left >= FINGER // 2) & (left < 2 * FINGER)
        if lines[span][tips].sum() > FINGER:
            light[span][tips] = -0.5 * cv2.GaussianBlur(np.float32(lines[span]), (3, 3), 0.5)[tips]
        elif palm.any():
            heading = np.argwhere(tips).mean(0) - np.argwhere(palm).mean(0)
            points = np.argwhere(hand := arm & (left < HAND + 4))
            inwards = way * (middle - span[1].start - points[:, 1].mean())
            light[span][hand] = _loose(points, heading, 1 if inwards > 0 else -1)
    return light


def _clasped(arm: np.ndarray, middle: float) -> bool:
    """Whether a piece of skin lies across the body's `middle` column, and so is two hands."""
    height, width = arm.shape
    centred = abs(middle - width / 2) < HAND / 2
    return centred and height < 1.5 * HAND and width > max(WIDTHS[1], 0.7 * height)


def _pair(points: np.ndarray) -> np.ndarray:
    """The light on two hands that fill `points` (N, 2), and meet along a slanting line."""
    down, across = (points - points.mean(0)).T
    beyond = across - 0.6 * down
    light = -0.45 * np.exp(-((beyond - 1) ** 2) / np.where(beyond > 1, 14, 1.5))
    for side in (1, -1):
        own = (side * beyond < 0) & (side * beyond > -HAND)
        light[own] += _loose(points[own], np.array([0.35, side]), side) if own.sum() > HAND else 0
    return light


def _raised(arm: np.ndarray, regions: np.ndarray, top: int) -> bool:
    """Whether an arm hangs on to the body only below its upper end, which is then the hand."""
    beside = cv2.dilate(arm.view(np.uint8), np.ones((5, 5), np.uint8)) > arm
    return bool((beside & (regions > 0)).any(1).argmax() > top + FINGER)


def _loose(points: np.ndarray, heading: np.ndarray, thumb: int) -> np.ndarray | float:
    """The light on a hand that fills `points` (N, 2). Hanging, a `thumb` of 1 is on the right."""
    down, right = heading / (np.hypot(*heading) + 1e-6)
    along, across = ((points - points.mean(0)) @ axis for axis in ((down, right), (-right, down)))
    along = 1 + (along - along.max()) / HAND
    width = 3.7 * across[along > 0.2].std()
    if not WIDTHS[0] < width < WIDTHS[1] or np.ptp(along) < 0.3:
        return 0.0
    across = thumb * (across - np.polyval(np.polyfit(along, across, 2), along))  # it may be bent
    places, scale = np.stack([along * HAND, across], 1), (HAND, width)
    light = np.full(len(points), HOLLOW)
    for joints in DIGITS[::-1]:
        away = _distances(places, np.multiply(joints, scale)) / (RADIUS * width)
        cover = np.clip(0.5 + (1 - away) * RADIUS * width, 0, 1)
        light += cover * (0.2 - 0.55 * np.minimum(away, 1.2) ** 2 - light)
    parted = np.clip((along - 0.3 + 0.3 * across / width) / 0.25, 0, 1)
    return parted * light * min(1, width / 16) ** 2


def _distances(places: np.ndarray, joints: np.ndarray) -> np.ndarray:
    """How far each of some places (N, 2) is from the line through some joints (K, 2)."""
    bones, offsets = np.diff(joints, axis=0), places[:, None] - joints[:-1]
    shares = ((offsets * bones).sum(2) / (bones**2).sum(1)).clip(0, 1)
    return np.linalg.norm(offsets - shares[..., None] * bones, axis=2).min(1)


def _steps_from_top(mask: np.ndarray) -> np.ndarray:
    """How many steps within a connected mask each of its pixels is from the first row."""
    inside, square = mask.astype(np.uint8), np.ones((3, 3), np.uint8)
    reached, steps = np.zeros_like(inside), np.zeros(mask.shape, np.int16)
    reached[0] = inside[0]
    while cv2.countNonZero(waiting := inside - reached):
        steps += waiting
        reached = cv2.dilate(reached, square) & inside
    return steps
