"""Fingers for hands that are drawn as mittens. Lengths are in pixels of the layout."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy import ndimage

from s2hlib.guided.exposure import blurred_within
from s2hlib.labels import Region

FINGER = 21  # from the knuckles to the tips, when the hand hangs loose
HAND = 32  # and from the root of the thumb
WIDTHS = (7, 27)  # an arm that ends narrower is a stick, and one that ends wider an elbow
# A loose hand, nearest part first. A joint is a share of `HAND` along it, and of its width across.
DIGITS = (
    ((0.0, 0.14), (0.3, 0.33), (0.52, 0.35), (0.7, 0.29)),  # the thumb
    ((0.1, 0.06), (0.45, -0.02), (0.72, -0.01), (0.91, 0.15)),
    ((0.1, -0.14), (0.45, -0.2), (0.74, -0.21), (0.93, -0.07)),
    ((0.1, -0.3), (0.44, -0.35), (0.7, -0.36), (0.86, -0.25)),
    ((0.1, -0.42), (0.42, -0.48), (0.62, -0.48), (0.75, -0.42)),
)
RADIUS = 0.118  # of a finger, in hand widths
HOLLOW = -0.6  # the light in the palm, which shows between thumb and fingers
THROUGH, RIM = -0.47, 4  # a light that is no finger's, and how far in it parts them
# Along the hand, the light on it: knuckles catch some, and fingers curl away from it.
CURL = ((0, 0.3, 0.45, 0.6, 0.72, 0.82, 1), (0, 0, 0.08, -0.06, -0.01, -0.16, -0.2))


def fingers(regions: np.ndarray, lines: np.ndarray, zoom: int = 1) -> np.ndarray:
    """Logarithms of brightness: the fingers at the end of each arm, drawn or else loose.

    They come at `zoom` times the size of the layout (H, W), in which a finger is 4 pixels wide.
    """
    whole = np.zeros(np.add(regions.shape, 2) * zoom, np.float32)
    arms, _ = ndimage.label(regions == Region.ARM)
    middle = float(np.average(np.arange(regions.shape[1]), weights=(regions > 0).sum(0) + 1e-9))

    for index, span in enumerate(ndimage.find_objects(arms), 1):
        arm, way = arms[span] == index, -1 if raised(arms == index, regions, span[0].start) else 1
        light = np.pad(_hand(arm, lines[span], way, middle - span[1].start, zoom), zoom)
        # The final outline may stray a pixel beyond the layout's, and would show a bright fringe.
        own = np.pad(finer(arm, zoom), zoom)
        here = tuple(slice(zoom * side.start, zoom * (side.stop + 2)) for side in span)
        whole[here] += np.where(own, light, blurred_within(light, own, (zoom + 1) | 1))
    return whole[zoom:-zoom, zoom:-zoom]


def _hand(arm: np.ndarray, lines: np.ndarray, way: int, middle: float, zoom: int) -> np.ndarray:
    """The light on one `arm` (H, W), whose `way` is 1 if it hangs and -1 if it is raised."""
    light = np.zeros(np.multiply(arm.shape, zoom), np.float32)
    if _clasped(arm, middle) and lines[arm].sum() <= FINGER:
        light[finer(arm, zoom)] = _pair(np.argwhere(finer(arm, zoom)) / zoom)
        return light
    left = steps_from_top(arm[::way])[::way]
    left = left.max() - left  # how far each pixel is from the fingertips
    tips, palm = arm & (left < FINGER), arm & (left >= FINGER // 2) & (left < 2 * FINGER)
    if lines[tips].sum() > FINGER:
        ink = finer(lines & tips, zoom).astype(np.float32)
        light -= 0.5 * cv2.GaussianBlur(ink, (0, 0), 0.5 * zoom) * finer(tips, zoom)
    elif palm.any():
        heading = np.argwhere(tips).mean(0) - np.argwhere(palm).mean(0)
        points = np.argwhere(hand := finer(arm & (left < HAND + 4), zoom)) / zoom
        light[hand] = _loose(points, heading, 1 if way * (middle - points[:, 1].mean()) > 0 else -1)
    return light


def finer(values: np.ndarray, zoom: int) -> np.ndarray:
    """A map (H, W) with each pixel `zoom` times as tall and as wide."""
    return values.repeat(zoom, 0).repeat(zoom, 1)


def gaps(light: np.ndarray, cover: np.ndarray, zoom: float) -> np.ndarray:
    """How far one sees through a mitten's `cover` (H, W), under the `light` of its fingers.

    That is near its outline, wherever the light is the hollow's: beside and between the tips.
    """
    depth = cv2.distanceTransform((cover > 0.5).view(np.uint8), cv2.DIST_L2, 3) / zoom
    through = np.clip(0.5 + 6 * (THROUGH - light), 0, 1) * np.clip(RIM + 0.5 - depth, 0, 1)
    return cv2.GaussianBlur(through, (3, 3), 0.55)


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


def raised(arm: np.ndarray, regions: np.ndarray, top: int) -> bool:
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
    digits = [(np.dot(joints, (HAND, 1j * width)), RADIUS * width) for joints in DIGITS]
    light = tubes(along * HAND + 1j * across, digits)
    parted = np.clip((along - 0.4 + 0.35 * across / width) / 0.22, 0, 1)
    return (parted * light + np.interp(along, *CURL)) * min(1, width / 13) ** 2


def tubes(places: np.ndarray, digits: Sequence[tuple[np.ndarray, float]]) -> np.ndarray:
    """The light at complex places (N,) on digits, nearest first. Each has joints and a radius."""
    light = np.full(len(places), HOLLOW)
    for joints, radius in digits[::-1]:
        away = _distances(places, joints) / radius
        cover = np.clip(0.5 + 1.6 * (1 - away) * radius, 0, 1)
        light -= 0.3 * np.exp(-2.5 * np.abs(away - 1))  # its shadow on those behind it
        light += cover * (0.13 - 0.4 * np.minimum(away, 1.1) ** 2.5 - light)
    return light


def _distances(places: np.ndarray, joints: np.ndarray) -> np.ndarray:
    """How far each of some places (N,) is from the line through some joints (K,), all complex."""
    bones, offsets = np.diff(joints)[:, None], places - joints[:-1, None]
    return np.abs(offsets - (offsets / bones).real.clip(0, 1) * bones).min(0)


def steps_from_top(mask: np.ndarray) -> np.ndarray:
    """How many steps within a connected mask each of its pixels is from the first row."""
    inside, square = mask.astype(np.uint8), np.ones((3, 3), np.uint8)
    reached, since = np.zeros_like(inside), np.zeros(mask.shape, np.float32)
    reached[0], whole = inside[0], cv2.countNonZero(inside)
    while cv2.countNonZero(reached) < whole:
        cv2.accumulate(reached, since)
        reached = cv2.dilate(reached, square) & inside
    return (since.max() - since).astype(np.int16) * inside
