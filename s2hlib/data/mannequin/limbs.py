"""Painting arms with their hands and sleeves, and legs with their shoes."""

from dataclasses import replace

import numpy as np

from s2hlib.data.mannequin.anatomy import ALONG, Anatomy, Limb
from s2hlib.data.mannequin.canvas import Canvas, curve, ellipse, mix
from s2hlib.data.mannequin.figure import ARMPIT, Outfit, Sleeve
from s2hlib.labels import Region

# From the wrist: x outward, y towards the fingertips. The thumb is on the inside.
_HAND = curve(
    (0.07, -0.03), (0.1, 0.13), (0.115, 0.3), (0.07, 0.49), (-0.01, 0.63), (-0.05, 0.6),
    (-0.045, 0.45), (-0.06, 0.32), (-0.1, 0.41), (-0.135, 0.4), (-0.125, 0.2), (-0.07, -0.03),
)  # fmt: skip
_FINGERS = [curve((0.04, 0.33), (0.025, 0.46), (-0.03, 0.6))]

# From the ankle, round the heel, sole and toe and back up; then the middle of a shoe's opening.
_FOOT_FRONT = [(-0.092, -0.03), (-0.105, 0.14), (-0.125, 0.28), (-0.14, 0.41), (-0.1, 0.54),
               (0.0, 0.63), (0.135, 0.44), (0.11, 0.18), (0.092, -0.03), (0.0, 0.4)]  # fmt: skip
_FOOT_HEELED = [(-0.092, -0.03), (-0.18, 0.13), (-0.16, 0.28), (0.02, 0.39), (0.2, 0.6),
                (0.56, 0.6), (0.35, 0.43), (0.18, 0.2), (0.092, -0.03), (0.14, 0.39)]  # fmt: skip
_FOOT_FLAT = [(-0.092, -0.03), (-0.15, 0.2), (-0.14, 0.42), (0.12, 0.45), (0.42, 0.47),
              (0.72, 0.43), (0.47, 0.27), (0.22, 0.14), (0.092, -0.03), (0.2, 0.31)]  # fmt: skip


def _from_shoulder(anatomy: Anatomy, side: int, arm: Limb, end: float, lift: float) -> np.ndarray:
    """The outline of an arm or sleeve, from the tip of the shoulder to `end`."""
    tip = anatomy.shoulders[side] - (0, lift)
    raised = 1 - side * arm.outward[0, 0]  # 0 hanging, 1 level
    start = min(0.03 + 0.22 * raised, end / 2)
    outer, inner = arm.down(1, start, end), arm.down(-1, end, 0.1)
    direction = arm.centre[1] - arm.centre[0]
    bulge = outer[0] - direction / np.hypot(*direction) * np.hypot(*(outer[0] - tip)) * 0.5
    share = np.linspace(0, 1, 10)[:, None]
    cap = mix(mix(tip, bulge, share), mix(bulge, outer[0], share), share)
    armhole = curve(inner[-1], mix(inner[-1], tip, 0.6) - (side * 0.04 * anatomy.turned, 0), tip)
    if raised > 0.5 and anatomy.body.novice < 0.6:  # the armpit opens
        inner = arm.down(-1, end, min(0.3, end))
        armhole = anatomy.torso.at(side * 0.93, ARMPIT)
    return np.vstack([cap, outer, arm.across(end), inner, armhole])


def paint_arm(canvas: Canvas, anatomy: Anatomy, side: int, start: float = 0.0) -> None:
    """The bare arm from `start` on, and its hand."""
    arm, body = anatomy.arms[side], anatomy.body
    outline = arm.tube(start, 2) if start else _from_shoulder(anatomy, side, arm, 2, 0)
    piece = canvas.fill(Region.ARM, outline)
    wrist, outward = arm.centre[-1], arm.outward[-1]
    axes = np.array([outward, side * outward[::-1] * (-1, 1)])
    if body.novice > 0.6:
        canvas.fill(Region.ARM, ellipse((0, 0.1), 0.15, 0.17) @ axes + wrist, piece=piece)
        for tip in ellipse((0, 0.1), 0.36, 0.38, 10, 170)[::8]:
            finger = np.array([(-0.06, 0.06), tip - (0.03, 0), tip + (0.03, 0.02), (0.06, 0.06)])
            canvas.fill(Region.ARM, finger @ axes + wrist, piece=piece)
        return
    axes *= [[arm.widths[0, -1] / 0.072], [0.95 + 0.1 * body.male]]
    canvas.fill(Region.ARM, _HAND @ axes + wrist, piece=piece)
    canvas.stroke(*(finger @ axes + wrist for finger in _FINGERS))
    if body.jointed:
        canvas.stroke(arm.across(2), [arm.at(-0.9, 1), arm.at(0.1, 1.02)])


def paint_sleeve(
    canvas: Canvas, anatomy: Anatomy, side: int, sleeve: Sleeve, region: Region, start: float = 0.0
) -> None:
    """A sleeve, which begins below the shoulder if `start` is above zero."""
    arm, end = anatomy.arms[side], min(sleeve.length, 1.97)
    share = np.clip((ALONG - start) / (end - start), 0, 1)
    hanging = np.maximum(arm.widths, arm.widths[:, 30:31] * np.interp(ALONG, [1, 2], [1.1, 0.8]))
    widths = mix(arm.widths, hanging, min(sleeve.ease / 0.05, 1)) + sleeve.ease
    gathered = np.abs(np.sin(np.pi * share ** (1.7 if end > 1 else 1))) ** 0.7
    widths += sleeve.puff * gathered * [[1], [0.5]] + sleeve.bell * share**2.5
    widths -= sleeve.ease * np.interp(ALONG, [0, 0.5], [1, 0]) * [[0.5], [1]]
    cloth = replace(arm, widths=widths)
    lift = 0.05 if region == Region.OUTER else 0.025
    if start:
        canvas.fill(region, cloth.tube(start, end))
    else:
        canvas.fill(region, _from_shoulder(anatomy, side, cloth, end, lift))
    if sleeve.puff or sleeve.bell:
        canvas.stroke(*(cloth.down(u, mix(start, end, 0.62).item(), end) for u in (-0.25, 0.4)))
    elif end > 1.4 and sleeve.ease > 0.035:
        canvas.stroke(cloth.across(end - 0.14), [cloth.at(-1, 1), cloth.at(0.1, 1.06)])


def paint_leg(canvas: Canvas, anatomy: Anatomy, side: int, outfit: Outfit, start: float) -> None:
    """The leg from `start` on, with its foot and shoe."""
    leg, toe = anatomy.legs[side], anatomy.pose.legs[side > 0].toe
    region = Region.LEGWEAR if outfit.legwear else Region.LEG
    piece = canvas.fill(region, leg.tube(start, 2))
    ankle, way = leg.centre[-1], np.sign(toe) or side
    if anatomy.body.novice > 0.6:
        canvas.fill(Region.SHOE, ellipse(ankle + (way * 0.16, 0.1), 0.2 + 0.2 * abs(toe), 0.17))
        return
    heeled = outfit.shoes == "heels" or (outfit.shoes == "boots" and outfit.straps)
    front = np.multiply(_FOOT_FRONT, (1, 1 if heeled else 0.85))
    foot = mix(front, _FOOT_HEELED if heeled else _FOOT_FLAT, abs(toe))
    closed = outfit.shoes in ("laced", "boots")
    foot[1:8, 0] *= 1.25 - 0.25 * abs(toe) if closed else 1
    foot[:, 0] *= way * mix(leg.widths[0, -1] / 0.092, 1, 0.6 * abs(toe))
    foot[:, 1] += (foot[:, 0] * leg.outward[-1, 1] * side) * np.interp(foot[:, 1], [0, 0.3], [1, 0])
    foot += ankle
    outline = curve(*foot[:9])  # six samples from each point to the next
    if not closed:
        canvas.fill(region, outline, piece=piece)
        if outfit.straps:
            canvas.fill(Region.SHOE, leg.across(1.96), leg.across(2)[::-1])
        shoe = canvas.fill(Region.SHOE, outline[7:40], curve(outline[39], foot[9], outline[7]))
    else:
        shoe = canvas.fill(Region.SHOE, outline)
        if outfit.shoes == "boots":
            shaft = replace(leg, widths=leg.widths + np.interp(ALONG, [1.8, 2], [0.025, 0.01]))
            canvas.fill(Region.SHOE, shaft.tube(max(2 - outfit.shaft, start), 2), piece=shoe)
        else:
            laces = [mix(mix(ankle, foot[8], abs(toe)), foot[5], k) for k in (0.25, 0.42)]
            canvas.stroke(*([lace - (0.05, 0), lace + (0.05, 0)] for lace in laces))
        canvas.stroke(outline[12:34] - (0, 0.06))
    if heeled and abs(toe) > 0.45:
        x, floor = foot[2, 0] + way * 0.03, foot[4, 1]
        heel = [foot[1], foot[2], (x - way * 0.015, floor), (x + way * 0.03, floor)]
        canvas.fill(Region.SHOE, heel, [mix(foot[2], foot[3], 0.5)], piece=shoe)
