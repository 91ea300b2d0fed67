"""Painting the face, hair, glasses and hat.

Shapes are laid out on a head one unit tall, with the crown at (0, 0) and the chin at (0, 1).
"""

from math import cos, radians, sin

import numpy as np

from s2hlib.data.mannequin.anatomy import SIDES, Anatomy
from s2hlib.data.mannequin.canvas import Canvas, Points, curve, ellipse, mix
from s2hlib.data.mannequin.figure import CHIN, Head
from s2hlib.labels import Region

# From the crown down the right side to the chin, and up the left.
_OVAL = np.array([(0, 0), (0.25, 0.09), (0.35, 0.35), (0.335, 0.62), (0.245, 0.84), (0.1, 0.975),
                  (0, 1), (-0.1, 0.975), (-0.245, 0.84), (-0.335, 0.62), (-0.35, 0.35),
                  (-0.25, 0.09), (0, 0)])  # fmt: skip
_PROFILE = np.array([(0, 0), (0.28, 0.1), (0.39, 0.35), (0.4, 0.62), (0.38, 0.84), (0.34, 0.97),
                     (0.24, 1), (0.1, 0.95), (-0.1, 0.84), (-0.35, 0.65), (-0.44, 0.38),
                     (-0.3, 0.09), (0, 0)])  # fmt: skip
_ROUND = ellipse((0, 0.5), 0.48, 0.5, -90, 270)[np.linspace(0, 32, 13).round().astype(int)]
_NOSE = np.array([(0.3, 0.45), (0.39, 0.47), (0.485, 0.65), (0.39, 0.71), (0.3, 0.7)])


class HeadPainter:
    """Paints in two passes: `behind` before the body, and `in_front` after it."""

    def __init__(self, canvas: Canvas, anatomy: Anatomy, head: Head) -> None:
        self.canvas, self.anatomy, self.head = canvas, anatomy, head
        self.turned, self.novice = anatomy.turned, anatomy.body.novice
        c, s = cos(radians(head.tilt)), sin(radians(head.tilt))
        self.axes = anatomy.head_size * np.array([(c, s), (-s, c)])
        self.chin = np.array([anatomy.neck[0] + 0.05 * self.turned, CHIN + 0.06])
        self.wide = 1 + 0.37 * self.novice + 0.06 * anatomy.body.weight + 0.15 * self.turned**2
        self.bulk = 0.06 + 0.03 * head.volume
        self.hair: int | None = None  # pieces that both passes add to
        self.brim: int | None = None

    def _place(self, points: Points, wide: float | None = None) -> np.ndarray:
        return (np.multiply(points, (wide or self.wide, 1)) - (0, 1)) @ self.axes + self.chin

    def _on_face(self, points: Points) -> np.ndarray:
        """Slide points of a front view round the turned head."""
        x, y = np.array(points, float).T
        angle = np.arcsin(np.clip(x / 0.36, -1, 1)) + 0.7 * radians(self.anatomy.pose.turn)
        return np.array([0.36 * np.sin(np.minimum(angle, np.pi / 2)), y]).T

    def _fill_hair(self, *outline: Points) -> None:
        self.hair = self.canvas.fill(Region.HAIR, self._place(np.vstack(outline)), piece=self.hair)

    def _stroke(self, *lines: Points) -> None:
        self.canvas.stroke(*map(self._place, lines))

    def behind(self) -> None:
        """The far part of a brim, and hair that hangs behind the shoulders."""
        if self.head.hat == "brimmed":
            brim = ellipse((0, 0.3), self.head.brim / self.wide, 0.1 + 0.2 * self.head.brim)
            self.brim = self.canvas.fill(Region.HAT, self._place(brim))
        if not self.anatomy.pose.back:
            self._hanging_hair()

    def in_front(self) -> None:
        """The face and all that lies over it."""
        head, back = self.head, self.anatomy.pose.back
        if not back or head.hair == "bald":
            self._face()
        if back:
            self._hanging_hair()
        if head.hair != "bald":
            self._scalp()
        if head.glasses and not back:
            self._glasses()
        if head.hat:
            self._hat()

    def _face(self) -> None:
        oval = _OVAL.copy()
        oval[[4, 5, 7, 8], 0] *= 1 + 0.18 * self.anatomy.body.male + 0.1 * self.anatomy.body.weight
        outline = curve(*mix(mix(oval, _PROFILE, self.turned**1.5), _ROUND, self.novice))
        face = self.canvas.fill(Region.FACE, self._place(outline, 1))
        if self.turned > 0.9:
            self.canvas.fill(Region.FACE, self._place(_NOSE, 1), piece=face)
        elif self.head.hair in ("bald", "short", "bun", "ponytail") and self.novice < 0.6:
            for side in SIDES if self.turned < 0.3 else ():
                ear = ellipse((side * 0.34, 0.56), 0.05, 0.095)
                self.canvas.fill(Region.FACE, self._place(ear), piece=face)
        if not self.head.features or self.anatomy.pose.back:
            return
        if self.novice > 0.6:
            marks = [ellipse((side * 0.13, 0.46), 0.02, 0.03) for side in SIDES]
            marks.append(ellipse((0, 0.62), 0.16, 0.18, 20, 160))
        else:
            marks = [
                curve((-0.08, 0.81), (0, 0.83), (0.08, 0.81)),
                curve((-0.02, 0.7), (0.03, 0.69)),
            ]
            for side in SIDES if self.turned < 0.9 else (-1,):
                marks.append(ellipse((side * 0.15, 0.53), 0.06, 0.02))
                marks.append(ellipse((side * 0.16, 0.46), 0.09, 0.03, 200, 340))
        self._stroke(*map(self._on_face, marks))

    def _hanging_hair(self) -> None:
        head, r = self.head, 0.35 + self.bulk
        behind = np.array([-0.12 * self.turned, 0])
        if head.hair in ("bob", "long"):
            end = 0.85 + 0.15 * head.length if head.hair == "bob" else 1.1 + 0.7 * head.length
            y = np.linspace(0.4, end, 24)
            share = (y - 0.4) / (end - 0.4)
            wave = 0.025 * max(head.volume, 0) * np.sin(9 * (y - 0.4))
            x = r + (0.07 + 0.05 * head.volume) * np.sin(2.2 * share) - 0.13 * share**6 + wave
            locks = [np.array([s * x, y]).T for s in SIDES]
            locks[1][:, 0] *= 1 - 0.9 * self.turned**3
            tips = curve(locks[0][-1], (-0.2 * self.turned, end + 0.08), locks[1][-1])
            self._fill_hair(locks[0], tips, locks[1][::-1])
            strands = (0.12, 0.3, 0.7, 0.88) if self.anatomy.pose.back else (0.11, 0.89)
            self._stroke(*(mix(locks[0], locks[1], k)[5:-2] for k in strands))
        elif head.hair == "curly":
            angle = np.linspace(0, 2 * np.pi, 121)
            radius = 1 + 0.1 * np.abs(np.sin(7.5 * angle))
            tall = 0.4 + 0.2 * head.length
            cloud = radius * np.array([(r + 0.12) * np.cos(angle), tall * np.sin(angle)])
            centre = behind + (0, tall - 0.14)
            self._fill_hair(cloud.T + centre)
            curls = 0.82 * cloud.T[::10] + centre
            self._stroke(
                *(ellipse(c, 0.04, 0.05, 70 * i, 70 * i + 220) for i, c in enumerate(curls))
            )
        elif head.hair == "bun" and not head.hat:
            bun = ellipse(behind * 3.2 + (0, -0.11 + 0.16 * self.turned**2), 0.19, 0.16)
            self.canvas.fill(Region.HAIR, self._place(bun))
        elif head.hair in ("ponytail", "pigtails"):
            end = 0.7 + 0.6 * head.length
            for side in SIDES if head.hair == "pigtails" else (-1,):
                outer = curve(
                    (0.2, 0.1), (0.48, 0.08), (0.66, 0.42), (0.66, end - 0.3), (0.56, end)
                )
                inner = curve((0.2, 0.2), (0.38, 0.26), (0.44, 0.5), (0.45, end - 0.3), (0.56, end))
                self._fill_hair(outer * (side, 1), inner[::-1] * (side, 1))
                self._stroke(mix(outer, inner, 0.5)[8:-4] * (side, 1))

    def _scalp(self) -> None:
        head = self.head
        bulk = self.bulk if head.hair in ("bob", "long", "curly") else 0.6 * self.bulk + 0.01
        dome = ellipse((0, 0.4), 0.35 + bulk, 0.4 + bulk, 180, 360)
        if self.anatomy.pose.back:
            self._fill_hair(dome, ellipse((0, 0.4), 0.35 + bulk, 0.5, 0, 180))
            self._stroke(
                *(curve((0, 0.05), (x, 0.35), (x * 0.8, 0.8)) for x in (-0.22, 0.03, 0.25))
            )
            return
        part = (0.2 * head.parting, 0.17)
        low = 0.68 if head.hair in ("bob", "long", "curly") else 0.5
        halves = []
        for side in SIDES:
            temple = (side * 0.335, low)
            if head.fringe:
                half = curve((0, 0.37), (side * 0.17, 0.36), (side * 0.29, 0.38), temple)
            elif head.hair == "short":
                half = curve((0, 0.22), (side * 0.2, 0.2), (side * 0.29, 0.32), temple)
            else:
                sweep = (side * 0.19 + 0.07 * head.parting, 0.3 - 0.03 * side * head.parting)
                half = curve(part, sweep, (side * 0.3, 0.44), temple)
            halves.append(self._on_face(half))
        nape = (-0.33 + 0.1 * self.turned, low + (0.85 - low) * self.turned)
        rim = curve(halves[0][-1], nape, dome[0]) if self.turned > 0.3 else dome[:1]
        self._fill_hair(dome, halves[1][::-1], halves[0], rim)
        if head.hair != "curly":
            root = self._on_face([part])[0]
            self._stroke([root, root * (0.8, 0) - (0, bulk / 2)])
            self._stroke(curve(root - (0.08, 0.08), (-0.2, 0.17), (-0.33, 0.36)))

    def _glasses(self) -> None:
        bridge = np.array([(-0.34, 0.48), (0.34, 0.48), (0.34, 0.52), (-0.34, 0.52)])
        piece = self.canvas.fill(Region.GLASSES, self._place(self._on_face(bridge)))
        for side in SIDES:
            lens = self._on_face(ellipse((side * 0.16, 0.54), 0.13, 0.09))
            self.canvas.fill(Region.GLASSES, self._place(lens), piece=piece)

    def _hat(self) -> None:
        hat, r = self.head.hat, 0.38 + self.bulk
        if hat == "brimmed":
            reach, depth = self.head.brim / self.wide, 0.1 + 0.2 * self.head.brim
            edge = curve((reach, 0.3), (0.45, 0.32), (0, 0.26), (-0.45, 0.32), (-reach, 0.3))
            brim = np.vstack([ellipse((0, 0.3), reach, depth, 180, 360), edge])
            self.canvas.fill(Region.HAT, self._place(brim), piece=self.brim)
            crown = curve((-r, 0.13), (-0.34, -0.17), (0, -0.26), (0.34, -0.17), (r, 0.13))
            self.canvas.fill(Region.HAT, self._place(crown), piece=self.brim)
            self._stroke(crown, curve((-r, 0.13), (0, 0.13), (r, 0.13)))
            self._stroke(curve((-r, 0.02), (0, 0.01), (r, 0.02)))
            return
        if hat == "toque":  # flat on top, and pushed to the side of the parting
            flare, top = r * (0.6 + 0.7 * self.head.brim), -0.12 - 0.08 * self.head.volume
            lid = curve((-flare, top + 0.05), (0, top), (flare, top + 0.05))
            outline = np.vstack([lid, curve((r, 0.3), (0, 0.27), (-r, 0.3))])
            outline[:, 1] += 0.35 * self.head.parting * outline[:, 0]
            self.canvas.fill(Region.HAT, self._place(outline))
            return
        edge = curve((r, 0.36), (0, 0.3), (-r, 0.36))
        dome = ellipse((0, 0.36), r, 0.62 if hat == "beanie" else 0.48, 180, 360)
        self.canvas.fill(Region.HAT, self._place(np.vstack([dome, edge])))
        if hat == "beanie":
            self._stroke(edge - (0, 0.16))
        elif not self.anatomy.pose.back:
            peak = ellipse((0.4 * self.turned, 0.32), 0.4, 0.09)
            self.canvas.fill(Region.HAT, self._place(peak))
