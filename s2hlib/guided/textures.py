"""Detail that the renderer is too small to paint: draped cloth, and lenses.

Each function is given a mask (H, W) in the layout's frame, and a `Box` of the final picture.
"""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from s2hlib.fabric import Fabric
from s2hlib.frame import Size
from s2hlib.guided.exposure import thrice

SLACK = 16  # pixels of layout: the furthest that draping moves a thread
WEAVE = 2.6  # grey levels
STRAW = (180, 146, 102)
PORES = 0.016  # a share of the brightness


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

    def enlarged(self, values: np.ndarray, method: int = cv2.INTER_LINEAR) -> np.ndarray:
        """This part of a float map that has the layout's size."""
        top, left = ((start + 0.5) / self.zoom - 0.5 for start in (self.top, self.left))
        move = np.array([[1 / self.zoom, 0, left], [0, 1 / self.zoom, top]])
        flags = method | cv2.WARP_INVERSE_MAP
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
        cloth = fabric.cloth(box.size, height * box.zoom, scale, seed)
        return _woven(cloth, box.zoom, seed) if fabric.tile.shape[:2] == (1, 1) else cloth
    slack = round(SLACK * box.zoom)
    flat = fabric.cloth(
        (box.size[0] + 2 * slack, box.size[1] + 2 * slack), height * box.zoom, scale, seed
    )
    down, across = displaced(mask, light, box)
    y, x = np.indices(box.size, np.float32) + slack
    return cv2.remap(flat, x + box.zoom * across, y + box.zoom * down, cv2.INTER_CUBIC)


def displaced(mask: np.ndarray, light: np.ndarray, box: Box) -> tuple[np.ndarray, np.ndarray]:
    """How far down and across (*box.size) each thread would lie if the cloth were flat."""
    # Seen from the front, a tube's print crowds towards its sides, and its level lines bow.
    tube = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 9, sigmaY=3)
    sides = cv2.Sobel(cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 4), -1, 1, 0) / 8
    folds = cv2.GaussianBlur(light.clip(0.5, 1.3) - 1, (0, 0), 1.5)
    return box.enlarged(-6 * tube - 6.5 * folds), box.enlarged(-30 * sides + 4 * folds)


def _woven(cloth: np.ndarray, zoom: float, seed: int) -> np.ndarray:
    """One colour with the faint slubs of warp and weft, without which it looks like plastic."""
    height, width = (round(side / max(1, zoom / 2)) for side in cloth.shape[:2])
    noise = np.random.default_rng(seed).standard_normal((height, width), np.float32)
    threads = 0.5 * noise + cv2.blur(noise, (5, 1)) + cv2.blur(noise, (1, 5))
    threads = cv2.resize(WEAVE * min(1, zoom / 2) * threads, cloth.shape[1::-1])
    return cloth + thrice(threads)


@cache
def straw() -> Fabric:
    """Rows of plait, for a hat that the reference lacks."""
    y, x = np.indices((72, 72)) * (2 * np.pi / 6)
    stalks = cv2.resize(np.random.default_rng(0).standard_normal((12, 24)), (72, 72), None, 0, 0, 0)
    plait = (
        0.13 * np.cos(y) + 0.07 * np.cos(x + np.abs(y % (4 * np.pi) - 2 * np.pi)) + 0.05 * stalks
    )
    return Fabric((np.exp(plait)[..., None] * STRAW).astype(np.uint8), 1150, STRAW, "print")


def pores(box: Box, seed: int) -> np.ndarray:
    """The faint grain of skin and leather, as logarithms of brightness (*box.size)."""
    zoom = max(1, box.zoom / 2)
    noise = np.random.default_rng(seed).standard_normal((128, 128), np.float32)
    grain = cv2.resize(0.4 * noise + 1.5 * cv2.blur(noise, (3, 3)), None, fx=zoom, fy=zoom)
    rows, columns = (np.arange(side) for side in box.size)
    tiled = grain.take(rows, 0, mode="wrap").take(columns, 1, mode="wrap")
    return PORES * min(1, box.zoom / 2) * tiled


def sunglasses(face: np.ndarray, mask: np.ndarray, tint: np.ndarray, box: Box) -> np.ndarray:
    """A `face` (*size, 3) behind two glossy lenses, with the size of a mask.

    They take only a little of its tilt, since the face that they sit on does not turn with it.
    """
    points = np.argwhere(mask).astype(np.float32)
    slope = 0.25 * np.cov(points.T)[0, 1] / (points[:, 1].var() + 1) if len(points) > 1 else 0
    half_width = np.ptp(points[:, 1]) / 2 + 0.25
    half_height = half_width * np.clip(0.27 * len(points) / half_width**2, 0.32, 0.4)
    y, x = box.grid()
    y, x = y - points[:, 0].mean(), x - (points[:, 1].min() + points[:, 1].max()) / 2
    v, u = (y - slope * x) / half_height, (x + slope * y) / half_width
    side = (np.abs(u) - 0.55) / 0.44 - 0.07 * v  # a lens is narrower beside the nose
    lenses = 1 - (np.abs(side) ** 2.6 + np.abs(v) ** np.where(v < 0, 4.5, 2.3)) ** (1 / 2.6)
    bridge = np.minimum(1.1 - half_height * np.abs(v + 0.5), half_width * (1 - np.abs(u)))
    depth = half_height * lenses
    cover, glass = (
        np.clip(0.7 * d * box.zoom + 0.5, 0, 1) for d in (np.maximum(depth, bridge), depth - 1)
    )
    shadow = cv2.GaussianBlur(np.roll(cover, round(1.5 * box.zoom), 0), (0, 0), box.zoom)
    face = face * (1 - 0.35 * shadow * (v > -0.5))[..., None]
    glint = 55 * np.exp(-(((u + 0.8) % 1.06 - 0.1) ** 2) / 0.012 - (v + 0.4) ** 2 / 0.05)
    through = 0.45 * tint + face * (0.3 + 0.2 * v.clip(-1, 1))[..., None] + glint[..., None]
    frame = 0.45 * tint + 22 * (-v).clip(0, 1)[..., None] ** 2
    return face + cover[..., None] * (frame + glass[..., None] * (through - frame) - face)
