"""Detail that the renderer is too small to paint: draped prints, strands of hair, shoes, lenses.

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
    """Logarithms of brightness (*size) for hair, which arches over a `head` and then hangs."""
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
    return 0.17 * np.add(*locks)


def stretched(photo: np.ndarray, source: np.ndarray, mask: np.ndarray, box: Box) -> np.ndarray:
    """The larger of a photo's shoes under `source`, fitted to each shoe of `mask`."""
    pieces = _shoes(source)
    largest = 1 + np.bincount(pieces[source])[1:].argmax()
    here = ndimage.find_objects(pieces)[largest - 1]
    depth = cv2.distanceTransform(np.pad(pieces[here] == largest, 1).view(np.uint8), cv2.DIST_L2, 3)
    rim = depth[1:-1, 1:-1] < 0.25 * depth.max()  # where the street shows through
    nearest = ndimage.distance_transform_edt(rim, return_distances=False, return_indices=True)
    thing = photo[here][tuple(nearest)]

    result = np.empty((*box.size, 3), np.float32)
    result[:] = thing.mean((0, 1))
    parts = _shoes(box.enlarged(mask.astype(np.float32)) > 0)
    for index, span in enumerate(ndimage.find_objects(parts), 1):
        inside = parts[span] == index
        result[span][inside] = resize(_as_tall(thing, inside.shape), inside.shape)[inside]
    touching = np.float32(
        (np.diff(parts, axis=1, prepend=0) != 0) & (np.roll(parts, 1, 1) * parts > 0)
    )
    return (
        result
        * np.exp(-4 * box.zoom * cv2.GaussianBlur(touching, (0, 0), 1.5 * box.zoom))[..., None]
    )


def _as_tall(shoe: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """A shoe (H, W, 3) with nearly this shape: a boot cut down, or a shoe given a plain shaft."""
    wanted = shoe.shape[1] * size[0] / size[1]
    rows = round(np.clip(len(shoe), wanted / 1.25, wanted * 1.25)) or 1
    if rows <= len(shoe):
        return shoe[-rows:]
    plain = np.median(shoe, (0, 1))
    own = np.clip(np.arange(len(shoe)) / (0.3 * len(shoe)), 0, 1)[:, None, None]
    return plain + np.pad(own * (shoe - plain), ((rows - len(shoe), 0), (0, 0), (0, 0)))


def _shoes(mask: np.ndarray) -> np.ndarray:
    """Number a mask's shoes from 1. A single wide piece is a pair that touch."""
    pieces, count = ndimage.label(mask)
    left, _, width, height = cv2.boundingRect(mask.astype(np.uint8))
    if count == 1 and width > max(4, 0.6 * height):
        pieces[:, left + width // 2 :] *= 2
    return pieces


def sunglasses(face: np.ndarray, mask: np.ndarray, tint: np.ndarray, box: Box) -> np.ndarray:
    """A `face` (*size, 3) behind two glossy lenses, with the size, tilt and outline of a mask."""
    points = np.argwhere(mask).astype(np.float32)
    slope = 0.7 * np.cov(points.T)[0, 1] / (points[:, 1].var() + 1) if len(points) > 1 else 0
    half_width = np.ptp(points[:, 1]) / 2 + 1
    half_height = max(1.15 * len(points) / (4 * half_width), 0.3 * half_width)
    y, x = box.grid()
    y, x = y - points[:, 0].mean(), x - (points[:, 1].min() + points[:, 1].max()) / 2
    v, u = (y - slope * x) / half_height, (x + slope * y) / half_width
    side = (np.abs(u) - 0.55) / 0.47
    lenses = 1 - (np.abs(side) ** 2.6 + np.abs(v) ** np.where(v < 0, 4, 2.2)) ** (1 / 2.6)
    drawn = box.enlarged(cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 1))
    depth = half_height * np.minimum(lenses, 1.2 * drawn + 0.1)
    depth = np.maximum(depth, np.minimum(4 * (drawn - 0.5), half_width * (np.abs(u) - 0.2)))
    bridge = np.minimum(0.8 - half_height * np.abs(v + 0.45), half_width * (1 - np.abs(u)))
    cover, glass = (
        np.clip(d * box.zoom + 0.5, 0, 1)[..., None]
        for d in (np.maximum(depth, bridge), depth - 1.1)
    )
    glint = 70 * np.exp(-(((u + 0.75) % 1.1 - 0.05) ** 2) / 0.01 - (v + 0.35) ** 2 / 0.08)
    through = 0.5 * tint + face * (0.17 + 0.1 * v.clip(-1, 1))[..., None] + glint[..., None]
    return face + cover * (0.45 * tint + glass * (through - 0.45 * tint) - face)
