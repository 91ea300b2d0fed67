"""A finished fabric, and how any amount of cloth is cut from it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import cv2
import numpy as np

from s2hlib.errors import InputError
from s2hlib.frame import Size, resize

Kind = Literal["plain", "stripes", "checks", "print"]


@dataclass(frozen=True, eq=False)
class Fabric:
    """A tile whose opposite edges join, and its size on a person."""

    tile: np.ndarray  # RGB uint8 (H, W, 3)
    body_height: float  # how many of the tile's pixels a person is tall
    colour: tuple[int, int, int]  # the median, taken in Lab and given in RGB
    kind: Kind

    def cloth(
        self, size: Size, body_height: float, scale: float = 1.0, seed: int = 0
    ) -> np.ndarray:
        """Cloth, uint8 (*size, 3), for a person `body_height` pixels tall.

        The print is `scale` times its natural size. The seed chooses where the cut begins.
        """
        zoom = scale * body_height / self.body_height
        if not 0 < zoom < math.inf:
            raise InputError(f"a fabric's scale must be a positive number, not {scale}")
        tile = self._reduced(zoom) if zoom < 1 else self.tile
        top, left = np.random.default_rng(seed).integers(tile.shape[:2])
        rows, columns = (np.arange(math.ceil(side / max(zoom, 1)) + 2) for side in size)
        cut = tile.take(top + rows, axis=0, mode="wrap")
        cut = cut.take((left + columns) % tile.shape[1], axis=1)
        if zoom > 1:  # OpenCV's own wrapping gives out after a repeat or two
            cut = cv2.resize(cut, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
        return np.ascontiguousarray(cut[: size[0], : size[1]])

    def _reduced(self, zoom: float) -> np.ndarray:
        """The tile averaged down, from the smallest of its halvings that is large enough."""
        level = self._halvings[min(int(-math.log2(zoom)), len(self._halvings) - 1)]
        height, width = (max(1, round(side * zoom)) for side in self.tile.shape[:2])
        method = cv2.INTER_CUBIC if zoom > 0.75 else cv2.INTER_AREA  # averaging a little blurs much
        return cv2.resize(level, (width, height), interpolation=method)

    @cached_property
    def _halvings(self) -> list[np.ndarray]:
        levels = [self.tile]
        while min(size := levels[-1].shape[:2]) >= 256:  # smaller ones are quick to reduce anyway
            levels.append(resize(levels[-1], (size[0] // 2, size[1] // 2)))
        return levels
