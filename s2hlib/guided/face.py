"""Finding a face, and cutting it out with its glasses and hairline."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage

from s2hlib.frame import Frame, resize, resize_labels
from s2hlib.guided.tones import unshaded
from s2hlib.labels import HEAD, SKIN, Region
from s2hlib.reference import FACE_SIZE, Reference

FEATURES = (Region.FACE, Region.GLASSES)
SPAN = 3.0  # a piece is a square this many face sizes across


class Pose(NamedTuple):
    """Where a face is in a region map, in pixels."""

    chin: float  # row
    middle: float  # column
    width: float
    height: float
    area: float
    turn: float  # in face widths: positive when it looks towards the right of the picture
    size: float  # the square root of its area, with an allowance for what the hair hides

    def box(self, size: float, canvas: tuple[int, int]) -> Frame:
        """The square of a piece whose face has this `size` and rests on this chin."""
        return Frame.centred(self.chin - 0.6 * size, self.middle, SPAN * size, 1.0, canvas)


def pose_of(regions: np.ndarray) -> Pose | None:
    """Measure the face in a region map. None if there is none to speak of, as in a back view."""
    features = np.isin(regions, FEATURES).astype(np.uint8)
    _, first, _, tall = cv2.boundingRect(features)
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(features[: first + tall + 1])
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
    # A face that is small for its body is partly hidden, as far as there is hair to hide it.
    seen, hair = len(rows) ** 0.5, np.isin(regions[:chin], (Region.HAIR, Region.HAT)).sum()
    most = min(1.6, (1 + 0.4 * hair / len(rows)) ** 0.5)
    size = (
        seen * np.clip(FACE_SIZE * np.ptp(np.flatnonzero(regions.any(1))) / seen, 0.92, most) ** 0.8
    )
    return Pose(*map(float, (chin, columns.mean() + 0.5, width, chin - top, len(rows), turn, size)))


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
        box = pose.box(pose.size, regions.shape)
        return cls(box.cut(photo, 255), box.cut(regions), pose)

    @cached_property
    def eyes(self) -> float:
        """How far the eyes are above the chin, in face sizes: at the darkest band, or glasses."""
        side, middle = 60, slice(23, 37)
        grey = cv2.cvtColor(resize(self.picture, (side, side)), cv2.COLOR_RGB2GRAY)
        heights = 0.6 + SPAN * (0.5 - (np.arange(side) + 0.5) / side)
        regions = resize_labels(self.regions, (side, side))
        if (glasses := np.nonzero(regions == Region.GLASSES)[0]).size:
            return float(heights[glasses].mean())
        skin = regions[:, middle] == Region.FACE
        light = (grey[:, middle] * skin).sum(1) / np.maximum(skin.sum(1), 1)
        hollow = ndimage.gaussian_filter1d(light, 1) / (np.roll(light, -3) + 1)  # over the cheeks
        likely = (abs(heights - 0.76) < 0.12) & (skin.mean(1) > 0.6)
        return float(heights[likely][hollow[likely].argmin()]) if likely.any() else 0.72

    def mirrored(self) -> "Face":
        """The same face, looking the other way."""
        pose = self.pose._replace(turn=-self.pose.turn)
        return replace(
            self, picture=self.picture[:, ::-1], regions=self.regions[:, ::-1], pose=pose
        )


@lru_cache(1)
def face_of(person: Reference) -> Face | None:
    """A reference's face, which is cut out once for any number of sketches."""
    if (face := Face.cut_from(person.photo, person.regions)) is None:
        return None
    skin = cv2.GaussianBlur(np.float32(np.isin(face.regions, (*FEATURES, *SKIN))), (0, 0), 1)
    change = skin[..., None] * (unshaded(face.picture, person) - face.picture)
    return replace(face, picture=np.rint(face.picture + change).astype(np.uint8))
