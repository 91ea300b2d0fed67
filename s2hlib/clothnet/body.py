"""A jointed body with pose and shape parameters, which stands in for SMPL.

It is flat: a skeleton carries discs, and the flesh is stretched from each disc to the next.
Lengths are in heads, x points right and y down, and the origin is the middle of the hips.
"""

from dataclasses import astuple, dataclass, field, fields
from itertools import pairwise
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from s2hlib.clothnet.labels import SIZE, Part
from s2hlib.errors import check_range
from s2hlib.frame import Frame, Size, resize_labels

CROWN, SOLE = -3.7, 3.9


def _setting(usual: float, low: float, high: float, spread: float) -> Any:
    """A parameter with its limits, and how far it commonly strays: the prior of a fit."""
    return field(default=usual, metadata={"limits": (low, high), "spread": spread})


@dataclass(frozen=True)
class Body:
    """A limb's angle is in degrees from hanging straight down, and positive away from the body."""

    left_arm: float = _setting(8.0, -40.0, 160.0, 14)
    left_forearm: float = _setting(3.0, -170.0, 230.0, 40)
    right_arm: float = _setting(8.0, -40.0, 160.0, 14)
    right_forearm: float = _setting(3.0, -170.0, 230.0, 40)
    left_thigh: float = _setting(-1.0, -35.0, 35.0, 9)
    left_shin: float = _setting(-1.0, -60.0, 60.0, 12)
    right_thigh: float = _setting(-1.0, -35.0, 35.0, 9)
    right_shin: float = _setting(-1.0, -60.0, 60.0, 12)
    left_foot: float = _setting(0.2, -1.2, 1.2, 0.7)  # 0 points at the viewer, and 1 outward
    right_foot: float = _setting(0.2, -1.2, 1.2, 0.7)
    lean: float = _setting(0.0, -20.0, 20.0, 5)  # of the trunk, to the right
    nod: float = _setting(0.0, -35.0, 35.0, 12)  # of the head, to the right
    turn: float = _setting(20.0, 0.0, 85.0, 25)  # 0 faces the viewer
    # The share of a limb's length that is lost because it points at the viewer, or away.
    left_reach: float = _setting(0.0, -0.1, 0.6, 0.2)
    right_reach: float = _setting(0.0, -0.1, 0.6, 0.2)
    left_step: float = _setting(0.0, -0.1, 0.5, 0.08)
    right_step: float = _setting(0.0, -0.1, 0.5, 0.08)
    # The shape.
    weight: float = _setting(0.0, -0.5, 1.0, 0.25)
    shoulders: float = _setting(0.0, -1.0, 1.0, 0.5)
    hips: float = _setting(0.0, -1.0, 1.0, 0.4)
    legs: float = _setting(0.0, -1.0, 1.0, 0.4)  # their length

    def __post_init__(self) -> None:
        for name, (low, high) in LIMITS.items():
            check_range(name, getattr(self, name), low, high)

    def draw(self) -> np.ndarray:
        """The silhouette (256, 128) of `Part`, framed as a photo would be."""
        return framed(Placed(self, 256.0, 340.0, 56.0).paint((640, 512)))


LIMITS: dict[str, tuple[float, float]] = {f.name: f.metadata["limits"] for f in fields(Body)}
SPREADS = tuple(float(f.metadata["spread"]) for f in fields(Body))
SHAPE = ("weight", "shoulders", "hips", "legs")

POSES = {
    "standing": Body(),
    "apart": Body(14, 14, 14, 14, 7, 6, 7, 6, 0.6, 0.6, turn=0),
    "hand-on-hip": Body(38, -42, 7, 5, 6, 5, -5, -4, 0.6, lean=-3, nod=6, left_reach=0.1),
    "akimbo": Body(38, -42, 38, -42, 4, 3, 4, 3, turn=0, left_reach=0.1, right_reach=0.1),
    "crossed": Body(7, 0, 9, -70, -8, -13, -5, -3, -0.3, 0.0, lean=2, right_reach=0.25),
    "walking": Body(14, 4, 6, 30, 7, 24, 15, 9, -0.8, 1.0, lean=2, turn=70),
    "waving": Body(9, 5, 55, 160, 2, 1, 0, 0, nod=-5, turn=10),
}


def chains(values: Tensor) -> list[tuple[Part, Tensor]]:
    """Bodies' parameters (B, 21) to rows of discs (B, n, 3): x, y and radius. Differentiable."""
    body = dict(zip(LIMITS, values.T[..., None], strict=True))
    facing, weight = body["turn"].deg2rad().cos(), body["weight"]

    def bone(degrees: Tensor, length: Tensor | float) -> Tensor:
        return length * torch.cat([degrees.deg2rad().sin(), degrees.deg2rad().cos()], 1)

    def trunk(across: Tensor | float, up: float) -> Tensor:
        return bone(90 - body["lean"], across * facing) + bone(180 - body["lean"], up)

    def row(*discs: tuple[Tensor, float], fat: float = 0.3) -> Tensor:
        return torch.stack([torch.cat([at, r * (1 + fat * weight)], 1) for at, r in discs], 1)

    def head(up: float) -> Tensor:
        return trunk(0, 2.3) + bone(180 - body["lean"] - body["nod"], up)

    legs, torso, arms = [], [(Part.TORSO, row((head(0.4), 0.17), (trunk(0, 2.2), 0.21)))], []
    for name, side in (("left", -1), ("right", 1)):
        broad = side * (1 + 0.15 * body["shoulders"] + 0.2 * weight)
        wide, long = side * (1 + 0.3 * body["hips"] + 0.3 * weight), 1 + 0.08 * body["legs"]
        hip = trunk(0.29 * wide, 0)
        knee = hip + bone(side * body[f"{name}_thigh"], 1.75 * long)
        shin = bone(side * body[f"{name}_shin"], 1.65 * long * (1 - body[f"{name}_step"]))
        toe = body[f"{name}_foot"]
        foot = knee + shin + torch.cat([0.45 * side * toe, 0.38 - 0.08 * toe**2], 1)
        calf, ankle = (knee + 0.3 * shin, 0.2), (knee + shin, 0.105)
        leg = row((hip, 0.34), (knee, 0.19), calf, ankle, (foot, 0.13))
        legs.append((Part[f"{name}_leg".upper()], leg))

        chest, waist = trunk(0.26 * broad, 1.93), trunk(side * (0.17 + 0.15 * weight), 0.95)
        flank = row((chest, 0.35), (waist, 0.31), (trunk(0.26 * wide, 0.12), 0.37))
        shoulder = trunk(0.57 * broad, 2.05)
        torso += [(Part.TORSO, flank), (Part.TORSO, row((head(0.05), 0.15), (shoulder, 0.16)))]

        elbow = shoulder + bone(side * (body[f"{name}_arm"] + 5 * weight), 1.15)
        fore = bone(side * body[f"{name}_forearm"], 1 - body[f"{name}_reach"])
        arm = row((shoulder, 0.18), (elbow, 0.14), (elbow + fore, 0.09), (elbow + 1.4 * fore, 0.1))
        arms.append((Part[f"{name}_arm".upper()], arm))
    skull = row((head(1.02), 0.36), (head(0.64), 0.29), fat=0.05)
    return [*legs, *torso, (Part.HEAD, skull), *arms]


class Placed(NamedTuple):
    """A body on a canvas: where its hips are, and how tall its head is, in pixels."""

    body: Body
    x: float
    y: float
    head: float

    def paint(self, size: Size, zoom: int = 1) -> np.ndarray:
        """The map of `Part` on a canvas of this size, with every length multiplied by `zoom`."""
        canvas = np.zeros(size, np.uint8)
        rim = np.exp(1j * np.linspace(0, 2 * np.pi, 24))
        for part, discs in chains(torch.tensor([astuple(self.body)], dtype=torch.float32)):
            rings = [x + 1j * y + radius * rim for x, y, radius in discs[0].tolist()]
            for pair in pairwise(rings):
                points = zoom * (self.head * np.concatenate(pair) + self.x + 1j * self.y)
                corners = np.rint(16 * (np.column_stack([points.real, points.imag]) - 0.5))
                hull = cv2.convexHull(corners.astype(np.int32))
                cv2.fillConvexPoly(canvas, hull, int(part), shift=4)
        return canvas

    def draw(self) -> np.ndarray:
        """The silhouette (256, 128) of a body that was placed on a sketch."""
        return resize_labels(self.paint((2 * SIZE[0], 2 * SIZE[1]), 2), SIZE)


def framed(parts: np.ndarray) -> np.ndarray:
    """A silhouette of any size, in the networks' frame."""
    return Frame.around(parts).crop_labels(parts, SIZE)
