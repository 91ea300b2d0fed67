"""The posed body, as surfaces to hang clothes on. Lengths are in heads, and y points down.

`side` is -1 for the left of the picture and 1 for the right.
"""

from dataclasses import dataclass, replace
from math import acos, atan2, cos, hypot, radians, sin

import numpy as np

from s2hlib.data.mannequin.canvas import Points, curve, mix, profile, soften
from s2hlib.data.mannequin.figure import ANKLE, ARMPIT, HIP, KNEE, WAIST, Arm, Body, Leg, Pose

SIDES = (-1, 1)
LEVELS = np.linspace(1.5, 8.3, 137)  # where a panel's edges are sampled
ALONG = np.linspace(0, 2, 61)  # where a limb's are: 0 root, 1 elbow or knee, 2 wrist or ankle

# Distances from the spine: half a woman's and a man's width, their fronts, then their backs.
_WOMAN, _MAN, _HER_FRONT, _HIS_FRONT, _HER_BACK, _HIS_BACK, _FAT, _SWAY, _TILT = profile(
    np.minimum(LEVELS, 4.1),
    [1.5, 1.9, 2.15, 2.45, 2.85, 3.3, 3.75, 4.1],
    [
        [0.62, 0.58, 0.60, 0.51, 0.42, 0.59, 0.72, 0.73],
        [0.78, 0.74, 0.72, 0.67, 0.61, 0.63, 0.68, 0.69],
        [0.20, 0.42, 0.53, 0.40, 0.33, 0.36, 0.35, 0.34],
        [0.25, 0.46, 0.49, 0.46, 0.42, 0.41, 0.39, 0.37],
        [0.33, 0.42, 0.40, 0.34, 0.27, 0.39, 0.53, 0.47],
        [0.38, 0.50, 0.49, 0.44, 0.37, 0.41, 0.49, 0.45],
        [0.08, 0.15, 0.20, 0.24, 0.30, 0.30, 0.27, 0.25],  # added by weight
        [-0.03, -0.04, -0.03, 0.0, 0.06, 0.15, 0.21, 0.21],  # the spine in contrapposto
        [0.10, 0.09, 0.07, 0.02, -0.07, -0.12, -0.13, -0.12],  # and the slope across the body
    ],
)
# Outer and inner half-widths.
_ARM = profile(
    ALONG,
    [0, 0.2, 0.55, 0.95, 1.25, 1.6, 1.9, 2],
    [
        [0.175, 0.185, 0.155, 0.125, 0.14, 0.105, 0.074, 0.072],
        [0.12, 0.15, 0.15, 0.12, 0.13, 0.10, 0.074, 0.072],
    ],
)
_LEG = profile(
    ALONG,
    [0, 0.2, 0.5, 0.85, 1.05, 1.3, 1.6, 1.88, 2],
    [
        [0.36, 0.37, 0.315, 0.215, 0.185, 0.225, 0.155, 0.092, 0.092],
        [0.36, 0.345, 0.29, 0.21, 0.175, 0.20, 0.135, 0.088, 0.092],
    ],
)


@dataclass(frozen=True)
class Panel:
    """The torso, or cloth around it: a point is named by `u` (-1 to 1 across) and a level."""

    edges: np.ndarray  # (2, len(LEVELS)): x of the left and right outlines
    slope: np.ndarray  # (len(LEVELS),): of lines that run across
    turned: float  # sine of the turn, which moves the centre line

    def at(self, u: Points, level: Points) -> np.ndarray:
        """Points (..., 2) on the surface."""
        left, right = (np.interp(level, LEVELS, edge) for edge in self.edges)
        x = (u + 0.5 * self.turned * (1 - u * u)) * (right - left) / 2
        y = level + np.interp(level, LEVELS, self.slope) * x
        return np.array([x + (left + right) / 2, y]).T

    def line(self, *points: Points) -> np.ndarray:
        """A smooth line through (u, level) points."""
        return self.at(*curve(*points).T)

    def down(self, u: float, start: float, end: float) -> np.ndarray:
        """A line from one level to another; u = -1 and 1 are the outlines."""
        return self.at(u, start + (end - start) / 47 * np.arange(48))

    def across(self, level: float, sag: float = 0.05) -> np.ndarray:
        """A line from left to right."""
        return self.line((-1, level), (-0.5, level + 0.75 * sag), (0, level + sag),
                         (0.5, level + 0.75 * sag), (1, level))  # fmt: skip

    def band(self, top: float, bottom: float) -> np.ndarray:
        """The outline of the part between two levels."""
        right, left = self.down(1, top, bottom), self.down(-1, bottom, top)
        return np.vstack([self.across(top), right, self.across(bottom)[::-1], left])

    def eased(self, ease: float) -> "Panel":
        """The same panel, wider on both sides."""
        return replace(self, edges=self.edges + [[-ease], [ease]])


@dataclass(frozen=True)
class Limb:
    """An arm or leg, or cloth around it: a point is named by `u` (-1 inner, 1 outer) and `t`."""

    centre: np.ndarray  # (len(ALONG), 2)
    outward: np.ndarray  # (len(ALONG), 2)
    widths: np.ndarray  # (2, len(ALONG)): outer and inner

    @classmethod
    def through(cls, joints: Points, side: int, widths: np.ndarray) -> "Limb":
        """The limb through three joints (3, 2)."""
        joints = np.array(joints)
        bones = np.diff(joints, axis=0)
        first, second = side * bones[:, ::-1] * (1, -1) / np.hypot(*bones.T)[:, None]
        mitre = (first + second) / max(1 + first @ second, 0.9)
        normals = np.array([first, first, mitre, second, second])
        centre = np.array([np.interp(ALONG, [0, 1, 2], axis) for axis in joints.T])
        outward = np.array([np.interp(ALONG, [0, 0.5, 1, 1.5, 2], axis) for axis in normals.T])
        centre[:, 10:-10] = soften(centre, 2)[:, 10:-10]
        return cls(centre.T, soften(outward, 2).T, widths)

    def at(self, u: float, t: Points) -> np.ndarray:
        """Points (..., 2) on the surface."""
        line = self.centre + u * self.widths[int(u < 0), :, None] * self.outward
        return np.array([np.interp(t, ALONG, axis) for axis in line.T]).T

    def down(self, u: float, start: float, end: float) -> np.ndarray:
        """A line along the limb; u = -1 and 1 are the outlines."""
        return self.at(u, start + (end - start) / 47 * np.arange(48))

    def across(self, t: float) -> np.ndarray:
        """A slightly bowed line from the outer outline to the inner."""
        bow = self.at(0, t) - self.at(0, t - 0.02)
        outer, inner = self.at(1, t), self.at(-1, t)
        return curve(outer, (outer + inner) / 2 + bow, inner)

    def tube(self, start: float, end: float) -> np.ndarray:
        """The outline of a stretch: down the outside and back up the inside."""
        return np.vstack([self.down(1, start, end), self.across(end), self.down(-1, end, start)])


def along_leg(level: float) -> float:
    """The `t` of a leg at a level."""
    return float(np.interp(level, [HIP, KNEE, ANKLE], [0, 1, 2]))


class Anatomy:
    """A body in a pose. Limbs and shoulders are looked up by side."""

    def __init__(self, body: Body, pose: Pose) -> None:
        self.body, self.pose = body, pose
        self.turned, self.facing = sin(radians(pose.turn)), cos(radians(pose.turn))
        self.slim = float(np.interp(body.heads, [7, 8, 9.5], [1.06, 1, 0.88]))
        self.torso = self._torso()
        self.head_size = 7.1 / (body.heads - 1)
        self.neck_width = (0.165 + 0.06 * body.male + 0.05 * body.weight) * self.slim
        self.neck_width *= 1 - 0.25 * body.novice
        self.neck = np.array([-0.03 * pose.sway - 0.04 * self.turned, 1.27])
        self.shoulders: dict[int, np.ndarray] = {}
        self.arms = {s: self._arm(s, arm) for s, arm in zip(SIDES, pose.arms, strict=True)}
        self.legs = {s: self._leg(s, leg) for s, leg in zip(SIDES, pose.legs, strict=True)}

    def _torso(self) -> Panel:
        body, fat = self.body, self.body.weight * _FAT
        width = mix(_WOMAN, _MAN, body.male) + fat
        depth = mix([_HER_BACK, _HER_FRONT], [_HIS_BACK, _HIS_FRONT], body.male) + 0.8 * fat
        reach = np.hypot(width * self.facing, depth * self.turned) * self.slim
        reach = mix(reach, 0.66 + 0.4 * body.weight, body.novice)
        edges = reach * [[-1], [1]] + self.pose.sway * _SWAY
        slope = self.pose.sway * self.facing * _TILT * np.interp(LEVELS, [HIP, ANKLE], [1, 0.15])
        return Panel(edges, slope, self.turned)

    def _arm(self, side: int, arm: Arm) -> Limb:
        body = self.body
        girth = (1 + 0.3 * body.male + 0.45 * body.weight) * self.slim
        widths = mix(_ARM * girth, 0.075, body.novice)
        widths[1] = mix(widths[1], widths[0], self.turned)
        x, y = self.torso.at(side, 1.52)
        x = mix(self.neck[0] - 0.04 * self.turned, x - side * 0.01, self.facing**0.7)
        self.shoulders[side] = np.array([x, y - 0.02])
        root = np.array([x, y + widths[0, 0] * 1.15])
        upper, fore = 1.22, 1.06
        if arm.on_hip:
            wrist = self.torso.at(side, WAIST + 0.27) + (side * 0.25, 0)
            dx, dy = wrist - root
            upper, fore = 1.17, 0.95  # foreshortened, since the elbow points back
            span = hypot(dx, dy)
            bend = acos(min((upper**2 + span**2 - fore**2) / (2 * upper * span), 1))
            angle = atan2(side * dx, dy) + bend
            elbow = root + (side * upper * sin(angle), upper * cos(angle))
        else:
            clear = 5 * body.weight * self.facing  # of the hips
            a, b = radians(arm.upper + clear), radians(arm.fore + clear)
            elbow = root + (side * upper * sin(a), upper * cos(a))
            wrist = elbow + (side * fore * sin(b), fore * cos(b))
        return Limb.through([root, elbow, wrist], side, widths)

    def _leg(self, side: int, leg: Leg) -> Limb:
        body = self.body
        left, right = self.torso.at(-1, HIP), self.torso.at(1, HIP)
        thigh = (right[0] - left[0]) / (2 + 2 * self.facing**0.5)
        shin = (1 + 0.17 * body.male + 0.3 * body.weight) * self.slim
        widths = _LEG * np.interp(ALONG, [0, 1], [thigh / _LEG[0, 0], shin])
        widths = mix(widths, 0.09, body.novice)
        root = (left if side < 0 else right) - (side * thigh, 0)
        ankle = np.array([leg.foot * (1 + 0.4 * body.weight), ANKLE - leg.lift])
        return Limb.through([root, (root + ankle) / 2 + (leg.knee, 0), ankle], side, widths)

    def shoulder_line(self, side: int, lift: float = 0.0) -> np.ndarray:
        """From the side of the neck to the tip of the shoulder."""
        tip = self.shoulders[side]
        if side * (tip[0] - self.neck[0]) < self.neck_width + 0.2:  # seen from the side
            tip = self.torso.at(side, 1.55)
        start = self.neck + (side * self.neck_width, 0.25 * self.body.novice - 0.07)
        dip = mix(start, tip, 0.35) + (0, 0.05 * (1 - self.body.novice))
        return curve(start, dip, tip) + (side * lift / 2, -lift)

    def cloth(self, ease: float, loose: float = 0.0) -> Panel:
        """Cloth that wraps the torso and both legs. If `loose`, it hangs from the bust."""
        reach = self.torso.edges * [[-1], [1]]
        low = LEVELS > HIP
        outlines = [leg.down(u, 0, 2).T for leg in self.legs.values() for u in SIDES]
        legs = np.array([np.interp(LEVELS[low], y, x) for x, y in outlines])
        reach[:, low] = mix([-legs.min(0), legs.max(0)], reach[:, low], self.body.novice)
        hollow = (LEVELS > ARMPIT + 0.1) & ~low
        for row in reach:
            taut = np.linspace(row[hollow][0], row[hollow][-1], hollow.sum())
            row[hollow] = mix(row[hollow], np.maximum(row[hollow], taut), loose)
        return replace(self.torso, edges=(soften(reach, 1.2) + ease) * [[-1], [1]])
