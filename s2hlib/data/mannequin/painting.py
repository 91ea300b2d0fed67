"""Putting a mannequin together, from the back of the picture to the front."""

import numpy as np

from s2hlib.data.mannequin import clothes
from s2hlib.data.mannequin.anatomy import SIDES, Anatomy, along_leg
from s2hlib.data.mannequin.canvas import Canvas, Mannequin, curve
from s2hlib.data.mannequin.figure import CROTCH, WAIST, Figure, Outfit
from s2hlib.data.mannequin.head import HeadPainter
from s2hlib.data.mannequin.limbs import paint_arm, paint_leg, paint_sleeve
from s2hlib.frame import Size
from s2hlib.labels import Region


def render(figure: Figure, size: Size = (512, 256)) -> Mannequin:
    """Draw a figure. Its lines are 2 pixels wide for each 512 of height."""
    canvas, anatomy, outfit = Canvas(), Anatomy(figure.body, figure.pose), figure.outfit
    head = HeadPainter(canvas, anatomy, figure.head)
    far_arm_hidden = figure.pose.turn > 20

    head.behind()
    if far_arm_hidden:
        _dressed_arm(canvas, anatomy, outfit, 1)
    if outfit.coat:
        clothes.paint_lining(canvas, anatomy, outfit.coat)
    _legs(canvas, anatomy, outfit)
    _torso(canvas, anatomy, outfit)
    _garments(canvas, anatomy, outfit)
    if outfit.bag:
        clothes.paint_bag(canvas, anatomy)
    for side in (-1,) if far_arm_hidden else SIDES:
        _dressed_arm(canvas, anatomy, outfit, side)
    if outfit.scarf:
        clothes.paint_scarf(canvas, anatomy)
    head.in_front()
    return canvas.rasterise(size, figure.pose.mirrored)


def _top_region(outfit: Outfit) -> Region:
    return Region.DRESS if outfit.dress and outfit.skirt else Region.TOP


def _legs(canvas: Canvas, anatomy: Anatomy, outfit: Outfit) -> None:
    """Only what may show is painted, so that no skin pokes through the side of a garment."""
    for side in (1, -1):
        hem = outfit.trousers.hem if outfit.trousers else 0.0
        if outfit.skirt and not (outfit.skirt.slit and side < 0):
            hem = max(hem, outfit.skirt.hem - 0.3)
        paint_leg(canvas, anatomy, side, outfit, along_leg(hem - 0.2))


def _torso(canvas: Canvas, anatomy: Anatomy, outfit: Outfit) -> None:
    bottom = outfit.waistline + 0.1 if outfit.skirt or outfit.trousers else CROTCH
    halves = []
    for side in SIDES:
        shoulder = anatomy.shoulder_line(side)
        jaw = (shoulder[0, 0] - side * 0.012 + 0.06 * anatomy.turned, 0.7)
        neck = curve(jaw, shoulder[0] - (side * 0.014, 0.12), shoulder[0])
        halves.append(np.vstack([neck, shoulder, anatomy.torso.down(side, 1.6, bottom)]))
    canvas.fill(Region.TORSO_SKIN, halves[0], halves[1][::-1])
    bare = outfit.top.neckline in ("strapless", "off-shoulder")
    if bare and not anatomy.pose.back:  # collarbones
        canvas.stroke(*(anatomy.torso.line((s * 0.13, 1.55), (s * 0.55, 1.51)) for s in SIDES))


def _garments(canvas: Canvas, anatomy: Anatomy, outfit: Outfit) -> None:
    top, region, waist = outfit.top, _top_region(outfit), outfit.waistline
    if outfit.trousers:
        clothes.paint_trousers(canvas, anatomy, outfit.trousers, waist)
    if outfit.skirt and not outfit.dress:
        clothes.paint_skirt(canvas, anatomy, outfit.skirt, waist, Region.SKIRT, None)
    bodice = clothes.paint_top(canvas, anatomy, top, region)
    if outfit.skirt and outfit.dress:
        seamless = outfit.skirt.flare < 0.3 or outfit.skirt.cut == "mermaid"
        join = min(waist, top.hem) - 0.03
        clothes.paint_skirt(
            canvas, anatomy, outfit.skirt, join, region, bodice if seamless else None
        )
    belted_coat = outfit.coat is not None and not outfit.coat.gap
    if outfit.belt and not belted_coat:
        clothes.paint_belt(canvas, anatomy.cloth(0.02 + 0.04 * top.loose, top.loose), waist)
    if outfit.coat:
        clothes.paint_coat(canvas, anatomy, outfit.coat)
        if outfit.belt and belted_coat:
            clothes.paint_belt(canvas, clothes.coat_cloth(anatomy, outfit.coat), WAIST)


def _dressed_arm(canvas: Canvas, anatomy: Anatomy, outfit: Outfit, side: int) -> None:
    sleeve, region, start = outfit.top.sleeve, _top_region(outfit), 0.0
    if outfit.coat:
        sleeve, region = outfit.coat.sleeve, Region.OUTER
    elif outfit.top.neckline in ("off-shoulder", "strapless"):
        start = 0.1
    paint_arm(canvas, anatomy, side, sleeve.length - 0.15 if sleeve and not start else 0.0)
    if sleeve:
        paint_sleeve(canvas, anatomy, side, sleeve, region, start)
