"""Moving a face, with its glasses and hairline, onto a drawn head as one rigid piece."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage

from s2hlib.frame import Frame
from s2hlib.labels import HEAD, Region

FEATURES = (Region.FACE, Region.GLASSES)
SPAN = 3.0  # a piece is a square this many face widths across


class Pose(NamedTuple):
    """Where a face is in a region map, in pixels."""

    chin: float  # row
    middle: float  # column
    width: float
    height: float
    area: float
    turn: float  # in face widths: positive when it looks towards the right of the picture

    def box(self, width: float, canvas: tuple[int, int]) -> Frame:
        """The square of a piece whose face is `width` wide and rests on this chin."""
        return Frame.centred(self.chin - 0.6 * width, self.middle, SPAN * width, 1.0, canvas)


def pose_of(regions: np.ndarray) -> Pose | None:
    """Measure the face in a region map. None if there is none to speak of, as in a back view."""
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(
        np.isin(regions, FEATURES).astype(np.uint8)
    )
    areas = stats[1:, cv2.CC_STAT_AREA]
    if areas.max(initial=0) < max(20, 0.006 * np.count_nonzero(regions)):
        return None
    rows, columns = np.nonzero(pieces == 1 + areas.argmax())
    top, chin = rows.min(), rows.max() + 1
    width = float(np.quantile(np.bincount(rows - top), 0.8))
    # A turned face lies to one side of its own hair and neck.
    level = regions[(top + chin) // 2 : chin + round(0.3 * width)]
    behind = np.nonzero(np.isin(level, (*HEAD, Region.TORSO_SKIN)))[1]
    turn = (columns.mean() - behind.mean()) / width
    return Pose(
        float(chin), float(columns.mean()) + 0.5, width, float(chin - top), len(rows), float(turn)
    )


@dataclass(frozen=True)
class Face:
    """A square around someone's face, at its photo's own resolution."""

    picture: np.ndarray  # uint8 (S, S, 3)
    regions: np.ndarray  # uint8 (S, S)
    pose: Pose

    @classmethod
    def cut_from(cls, photo: np.ndarray, regions: np.ndarray) -> "Face | None":
        """The face of a parsed photo, if it shows one."""
        if (pose := pose_of(regions)) is None:
            return None
        box = pose.box(pose.width, regions.shape)
        return cls(box.cut(photo, 255), box.cut(regions), pose)

    def mirrored(self) -> "Face":
        """The same face, looking the other way."""
        pose = self.pose._replace(turn=-self.pose.turn)
        return replace(
            self, picture=self.picture[:, ::-1], regions=self.regions[:, ::-1], pose=pose
        )


class Fitted(NamedTuple):
    """A face on a drawn head. Maps have the layout's size."""

    face: Face
    box: Frame
    regions: np.ndarray  # the layout, with the drawn face reshaped to this one
    known: np.ndarray  # bool: the pixels that the renderer is given
    alpha: np.ndarray  # float: how much of the final picture is the photo


def fit(face: Face, drawn: np.ndarray) -> Fitted | None:
    """Put a face on the head of a layout (H, W). None if the figure is seen from behind."""
    if (pose := pose_of(drawn)) is None:
        return None
    if pose.turn * face.pose.turn < 0 and min(abs(pose.turn), abs(face.pose.turn)) > 0.03:
        face = face.mirrored()
    bald = np.isin(drawn, (Region.HAIR, Region.HAT)).sum() < 0.1 * pose.area
    by_width, by_area = pose.width / face.pose.width, (pose.area / face.pose.area) ** 0.5
    scale = 0.92 * by_width if bald else np.clip(by_area, 0.9 * by_width, 1.1 * by_width)
    head_height = pose.chin - np.flatnonzero(drawn.any(1))[0]
    scale = min(scale, 0.88 * head_height / face.pose.height)  # a round head takes no taller face
    if bald:  # the photo's hair comes too, and has to fit under the frame's top
        crown = np.flatnonzero(np.isin(face.regions, HEAD).any(1))[0] / len(face.regions)
        scale = min(scale, (pose.chin - 2) / ((0.6 + SPAN * (0.5 - crown)) * face.pose.width))
    box = pose.box(scale * face.pose.width, drawn.shape)
    moved = box.paste_labels(face.regions)

    # Rub out the drawn face. What lay around it closes in, except where the photo knows better.
    old = drawn == Region.FACE
    if (moved == Region.GLASSES).any():
        old |= drawn == Region.GLASSES
    around = ndimage.distance_transform_edt(
        np.isin(drawn, FEATURES), return_distances=False, return_indices=True
    )
    regions = np.where(old, drawn[tuple(around)], drawn)
    regions[old & np.isin(moved, (Region.HAIR, Region.HAT))] = Region.HAIR
    regions[old & (moved == Region.TORSO_SKIN)] = Region.TORSO_SKIN
    if bald:  # a blank head is a designer's shorthand, not a shaved one
        regions[(regions == Region.BACKGROUND) & (moved == Region.HAIR)] = Region.HAIR
    free = old | np.isin(drawn, (Region.BACKGROUND, Region.HAIR, Region.TORSO_SKIN))
    new = np.isin(moved, FEATURES) & free
    regions[new] = moved[new]

    # The photo's hair and neck fade into the painted ones, over a fraction of the face's width.
    away = cv2.distanceTransform((~new).astype(np.uint8), cv2.DIST_L2, 3) / pose.width
    shared = (moved == regions) & np.isin(regions, (Region.HAIR, Region.TORSO_SKIN))
    reach = np.where(regions == Region.HAIR, 2.0 if bald else 0.3, 0.12)
    usable = (new | shared).astype(np.uint8)
    depth = cv2.distanceTransform(usable, cv2.DIST_L2, 3)
    alpha = np.clip(1.3 - away / reach, 0, 1) * np.clip((depth - 0.5) / 2, 0, 1)
    known = cv2.erode(new.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    return Fitted(face, box, regions, known, np.maximum(alpha, known).astype(np.float32))
