"""Buttons: the small rings that a drawing has in a column. Lengths are in pixels of the layout."""

from collections.abc import Sequence

import cv2
import numpy as np

from s2hlib.guided.textures import Box
from s2hlib.labels import GARMENTS

SIDES = (4, 13)  # of a ring, pen included
MOST = 14  # any more are a pattern of dots


def find_buttons(regions: np.ndarray, lines: np.ndarray) -> list[np.ndarray]:
    """A mask (H, W) for each round mark on a garment that has another above or below it."""
    _, marks, stats, centres = cv2.connectedComponentsWithStats(
        np.uint8(lines & np.isin(regions, GARMENTS))
    )
    _, _, width, height, area = stats.T
    small = (np.minimum(width, height) >= SIDES[0]) & (np.maximum(width, height) <= SIDES[1])
    rings = np.flatnonzero(small & (abs(width - height) <= 2) & (area > 0.5 * width * height))
    across, down = np.abs(centres[rings, None] - centres[rings]).T
    in_column = ((across < 0.25 * down) & (down < 60)).any(1)
    return [marks == ring for ring in rings[in_column]] if len(rings) <= MOST else []


def sew(picture: np.ndarray, buttons: Sequence[np.ndarray]) -> None:
    """Paint buttons into a float picture: all of horn on pale cloth, and all of shell on dark."""
    size = picture.shape[0], picture.shape[1]
    if boxes := [Box.around(button, size) for button in buttons]:
        cloth = np.median(np.concatenate([picture[box.here].reshape(-1, 3) for box in boxes]), 0)
        for button, box in zip(buttons, boxes, strict=True):
            _button(picture[box.here], button, box, 0.45 * cloth + 95 * (cloth.mean() < 110))


def _button(cloth: np.ndarray, mask: np.ndarray, box: Box, tone: np.ndarray) -> None:
    points = np.argwhere(mask)
    radius = 0.4 * (np.ptp(points, axis=0).mean() + 1)
    y, x = ((a - mean) / radius for a, mean in zip(box.grid(), points.mean(0), strict=True))
    away = np.hypot(y, x)
    lit = 1 - 0.3 * (y + x) * np.tanh(6 * (away - 0.6))  # a dish with a raised rim
    cloth *= 1 - 0.4 * np.clip(2.6 - 2 * np.hypot(y - 0.3, x - 0.25), 0, 1)[..., None]
    cover = np.clip((1 - away) * radius * box.zoom + 0.5, 0, 1)[..., None]
    cloth += cover * (tone * lit[..., None] - cloth)
