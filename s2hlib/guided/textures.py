"""Detail that the renderer is too small to paint: draped prints, strands of hair, real shoes.

Each function is given a mask (H, W) in the layout's frame, and a `Box` of the final picture.
"""

from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage

from s2hlib.fabric import Fabric
from s2hlib.frame import Size, resize

SLACK = 16  # pixels of layout: the furthest that draping moves a thread


class Box(NamedTuple):
    """Part of a picture that is `zoom` times as large as the layout."""

    top: int
    left: int
    size: Size
    zoom: float

    @classmethod
    def around(cls, mask: np.ndarray, size: Size) -> "Box":
        """The part of a picture of this `size` that a mask covers, with room for a soft edge."""
        zoom = size[0] / len(mask)
        x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
        top, left = (max(0, int((start - 4) * zoom)) for start in (y, x))
        bottom, right = np.minimum(size, np.ceil(np.array([y + height + 4, x + width + 4]) * zoom))
        return cls(top, left, (int(bottom) - top, int(right) - left), zoom)

    @property
    def here(self) -> tuple[slice, slice]:
        """Its rows and columns in the picture."""
        return slice(self.top, self.top + self.size[0]), slice(self.left, self.left + self.size[1])

    def grid(self) -> tuple[np.ndarray, np.ndarray]:
        """Where each of its pixels lies in the layout: rows and columns, both (*size)."""
        y, x = np.indices(self.size, np.float32)
        return (y + self.top + 0.5) / self.zoom - 0.5, (x + self.left + 0.5) / self.zoom - 0.5

    def enlarged(self, values: np.ndarray) -> np.ndarray:
        """This part of a float map that has the layout's size."""
        top, left = ((start + 0.5) / self.zoom - 0.5 for start in (self.top, self.left))
        move = np.array([[1 / self.zoom, 0, left], [0, 1 / self.zoom, top]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(
            values, move, self.size[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE
        )


def draped(
    fabric: Fabric,
    mask: np.ndarray,
    light: np.ndarray,
    box: Box,
    height: float,
    scale: float,
    seed: int,
) -> np.ndarray:
    """Cloth (*size, 3) that curves round a body `height` pixels of layout tall, and into folds."""
    if fabric.kind == "plain":
        return fabric.cloth(box.size, height * box.zoom, scale, seed)
    slack = round(SLACK * box.zoom)
    flat = fabric.cloth(
        (box.size[0] + 2 * slack, box.size[1] + 2 * slack), height * box.zoom, scale, seed
    )
    # Seen from the front, a tube's print crowds towards its sides, and its level lines bow.
    tube = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 9, sigmaY=3)
    sides = cv2.Sobel(cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 4), -1, 1, 0) / 8
    folds = cv2.GaussianBlur(light.clip(0.5, 1.3) - 1, (0, 0), 1.5)
    down, across = -6 * tube - 8 * folds, -30 * sides + 4 * folds
    y, x = np.indices(box.size, np.float32) + slack
    y, x = y + box.zoom * box.enlarged(down), x + box.zoom * box.enlarged(across)
    return cv2.remap(flat, x, y, cv2.INTER_LINEAR)


def strands(head: np.ndarray, box: Box, seed: int) -> np.ndarray:
    """Brightness factors (*size) for hair, which arches over a `head` and then hangs."""
    rows, columns = np.nonzero(head)
    y, x = box.grid()
    y, x = y - float(rows.mean()), x - float(columns.mean())
    across = np.hypot(x, 0.6 * np.minimum(y, 0))
    along = 20 * np.arctan2(x, -np.minimum(y, 0)) + np.sign(x) * np.maximum(y, 0)
    across += 1.2 * np.sin(along / 8 + across / 9)
    noise = np.random.default_rng(seed).standard_normal((64, 64), np.float32)
    locks = (
        cv2.remap(noise, across / width, along / length, cv2.INTER_LINEAR, None, cv2.BORDER_WRAP)
        for width, length in ((3.5, 36), (max(1.0, 1.3 / box.zoom), 22))
    )
    return np.exp(0.17 * sum(locks))


def stretched(photo: np.ndarray, source: np.ndarray, mask: np.ndarray, box: Box) -> np.ndarray:
    """A photo's largest thing under `source`, such as a shoe, fitted to each part of `mask`."""
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(source.astype(np.uint8))
    largest = 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
    left, top, width, height = stats[largest, :4]
    here = slice(top, top + height), slice(left, left + width)
    depth = cv2.distanceTransform(np.pad(pieces[here] == largest, 1).view(np.uint8), cv2.DIST_L2, 3)
    rim = depth[1:-1, 1:-1] < 0.25 * depth.max()  # where the street shows through
    nearest = ndimage.distance_transform_edt(rim, return_distances=False, return_indices=True)
    thing = photo[here][tuple(nearest)]

    result = np.empty((*box.size, 3), np.float32)
    result[:] = thing.mean((0, 1))
    parts, _ = ndimage.label(box.enlarged(mask.astype(np.float32)) > 0)
    for index, span in enumerate(ndimage.find_objects(parts), 1):
        inside = parts[span] == index
        result[span][inside] = resize(thing, inside.shape)[inside]
    return result
