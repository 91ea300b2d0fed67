"""From a region map to a sketch (Section 3): fill its holes, and mark the facial features."""

from functools import cache
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage

from s2hlib.clothnet.labels import SIZE, Feature
from s2hlib.frame import Frame, resize_labels
from s2hlib.labels import Region
from s2hlib.metrics import iou

KERNEL = 7  # pixels, in a map 512 tall
LEAST_IOU = 0.3
VIEW, EYES = 48, 9.0  # faces are matched in a square this wide, with eyes about this far apart

# x, y, height above the face, and two radii, in distances between the eyes.
_SHAPES = {
    Feature.NOSE: (0.0, 0.5, 0.3, 0.25, 0.27),
    Feature.LIPS: (0.0, 1.08, 0.12, 0.43, 0.21),
    Feature.LEFT_EYE: (-0.5, 0.0, 0.0, 0.28, 0.19),
    Feature.RIGHT_EYE: (0.5, 0.0, 0.0, 0.28, 0.19),
}


def fill_holes(regions: np.ndarray, kernel: int = KERNEL) -> np.ndarray:
    """Give each gap narrower than `kernel` the nearest label.

    *Closing* a mask grows it and shrinks it again. The *blackhat* is what that added: the holes.
    """
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (kernel, kernel))
    holes = cv2.morphologyEx((regions > 0).astype(np.uint8), cv2.MORPH_BLACKHAT, disc) > 0
    nearest = ndimage.distance_transform_edt(regions == 0, None, False, True)
    return np.where(holes, regions[tuple(nearest)], regions)


class Face(NamedTuple):
    """Where a face is: the point between its eyes, their distance, and two angles in radians."""

    x: float
    y: float
    size: float
    turn: float = 0.0
    tilt: float = 0.0

    def point(self, x: float, y: float, depth: float = 0.0) -> np.ndarray:
        """The pixel (x, y) of a point on the face."""
        across = x * np.cos(self.turn) + depth * np.sin(self.turn)
        cos, sin = self.size * np.cos(self.tilt), self.size * np.sin(self.tilt)
        return np.array([self.x + cos * across - sin * y, self.y + sin * across + cos * y])

    def features(self, shape: tuple[int, ...]) -> np.ndarray:
        """A map (H, W) of `Feature`, and 0 elsewhere."""
        marks = np.zeros(shape, np.uint8)
        for feature, (*place, wide, tall) in _SHAPES.items():
            axes = 2 * self.size * wide * np.cos(self.turn) ** 0.5, 2 * self.size * tall
            cv2.ellipse(marks, (self.point(*place), axes, np.degrees(self.tilt)), int(feature), -1)
        return marks

    def box(self, shape: tuple[int, ...]) -> np.ndarray:
        """The mask (H, W) of the box that a face detector would report."""
        rows, columns = np.ogrid[: shape[0], : shape[1]]
        x, y = self.point(0, 0.35, -0.7)
        return (abs(columns - x) < 1.05 * self.size) & (abs(rows - y) < 1.35 * self.size)


@cache
def _template(size: float, turn: float, tilt: float) -> np.ndarray:
    """A schematic face (24, 24, 2): dark eyes and mouth, a light nose and cheeks, and red lips."""
    face = Face(12, 8, size, turn, tilt)
    rows, columns = np.mgrid[:24, :24]

    def spot(x: float, y: float, depth: float, wide: float, tall: float) -> np.ndarray:
        column, row = face.point(x, y, depth)
        return np.exp(-(((columns - column) / wide) ** 2 + ((rows - row) / tall) ** 2) / size**2)

    light = 0.5 * spot(0, 0.3, 0.25, 0.18, 0.35) - 0.5 * spot(0, 0.72, 0.2, 0.25, 0.12)
    for side in (-1, 1):
        light += 0.4 * spot(0.6 * side, 0.5, 0, 0.3, 0.25) - spot(0.5 * side, -0.05, 0, 0.3, 0.2)
    lips = spot(0, 1.08, 0.12, 0.4, 0.17)
    template = np.dstack([light - 0.7 * lips, lips])
    template -= template.mean((0, 1))
    return (template / np.linalg.norm(template)).astype(np.float32)


def find_face(picture: np.ndarray, regions: np.ndarray) -> tuple[Face, float]:
    """The face in a picture that has face pixels, and the IoU of its box with those pixels.

    As in the paper, the matcher proposes several faces, and the highest IoU wins.
    """
    skin = np.isin(regions, (Region.FACE, Region.GLASSES))
    middle = average_face(regions)
    frame = Frame.centred(middle.y, middle.x, middle.size * VIEW / EYES, 1.0, skin.shape)
    inside = frame.crop(skin.astype(np.float32), (VIEW, VIEW), 0).clip(0, 1)[..., None]
    red, green, _ = np.log(frame.crop(picture, (VIEW, VIEW)) + np.float32(40)).transpose(2, 0, 1)
    view = np.dstack([green, 3 * (red - green)])
    around = cv2.GaussianBlur(np.dstack([view * inside, inside]), (0, 0), 3)
    detail = (view - around[..., :2] / (around[..., 2:] + 1e-4)).clip(-0.35, 0.35) * inside

    proposals = []
    for pose in product((0.92 * EYES, 1.08 * EYES), (-0.7, -0.35, 0, 0.35, 0.7), (-0.17, 0, 0.17)):
        response = cv2.matchTemplate(detail, _template(*pose), cv2.TM_CCORR)
        _, score, _, (x, y) = cv2.minMaxLoc(response)
        proposals.append((score, Face(x + 12, y + 8, *pose)))
    overlap, (x, y, size, turn, tilt) = max(
        (iou(face.box((VIEW, VIEW)), inside[..., 0] > 0.5), face)
        for _, face in sorted(proposals)[-5:]
    )
    zoom = frame.height / VIEW
    x, y = frame.left + (x + 0.5) * zoom - 0.5, frame.top + (y + 0.5) * zoom - 0.5
    return Face(x, y, size * zoom, turn, tilt), overlap


def average_face(regions: np.ndarray) -> Face:
    """Where the features of a face with these pixels usually are."""
    rows, columns = np.nonzero(np.isin(regions, (Region.FACE, Region.GLASSES)))
    size = np.clip(0.4 * len(rows) ** 0.5, 0.024 * len(regions), 0.033 * len(regions))
    return Face(columns.mean(), rows.mean() - 0.3 * size, size)


def annotate(regions: np.ndarray, picture: np.ndarray | None = None) -> np.ndarray | None:
    """The sketch (256, 128) of a prepared person (512, 256), or None if the face fails the check.

    A drawn figure has no picture, and gets average features.
    """
    sketch = fill_holes(regions)
    if (regions == Region.FACE).any():
        face, overlap = (
            (average_face(regions), 1.0) if picture is None else find_face(picture, regions)
        )
        if overlap < LEAST_IOU:
            return None
        marks = face.features(regions.shape)
        sketch = np.where((sketch == Region.FACE) & (marks > 0), marks, sketch)
    return resize_labels(sketch, SIZE)
