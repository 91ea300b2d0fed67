"""Painting the garments that hang on the torso and legs."""

from dataclasses import replace

import numpy as np

from s2hlib.data.mannequin.anatomy import ALONG, LEVELS, SIDES, Anatomy, Panel, along_leg
from s2hlib.data.mannequin.canvas import Canvas, curve, ellipse, mix, soften
from s2hlib.data.mannequin.figure import (
    ARMPIT,
    CROTCH,
    HIP,
    KNEE,
    WAIST,
    Coat,
    Skirt,
    Top,
    Trousers,
)
from s2hlib.labels import Region


def drape(anatomy: Anatomy, cloth: Panel, skirt: Skirt) -> Panel:
    """Let cloth fall from the waist to the skirt's hem, instead of clinging to the legs."""
    reach = cloth.edges * [[-1], [1]]
    start = KNEE - 0.3 if skirt.cut == "mermaid" else mix(3.35, WAIST, min(skirt.flare, 1)).item()
    start = min(mix(start, WAIST, anatomy.body.novice).item(), skirt.hem - 0.4)
    share = np.clip((LEVELS - start) / (skirt.hem - start), 0, 1.1)
    power = {"straight": 0.85, "mermaid": 1.6, "ball": 0.5}[skirt.cut]
    for row in reach:
        top, bottom = np.interp([start, skirt.hem], LEVELS, row)
        fall = top + (bottom + skirt.flare - top) * share ** mix(power, 1, anatomy.body.novice)
        row[share > 0] = np.maximum(row, fall)[share > 0]
        row[:] = mix(row, soften(row, 4), np.interp(LEVELS, [3.1, 3.6], [0, 1]))
    return replace(cloth, edges=reach * [[-1], [1]])


def _buttons(canvas: Canvas, cloth: Panel, u: float, top: float, bottom: float) -> None:
    canvas.stroke(*(ellipse(at, 0.028, 0.028) for at in cloth.at(u, np.arange(top, bottom, 0.42))))


def _bodice_edge(anatomy: Anatomy, cloth: Panel, top: Top, side: int) -> np.ndarray:
    """Half of a bodice's upper edge: from the middle of the neckline to the armpit."""
    armpit = cloth.at(side, ARMPIT)
    if top.neckline == "strapless":
        dip = 1.9 + 0.25 * top.depth
        return np.vstack([cloth.line((0, dip), (side * 0.5, 1.86), (side, 1.95)), armpit])
    if top.neckline == "off-shoulder":
        dip = 1.8 + 0.25 * top.depth
        return np.vstack([cloth.line((0, dip), (side * 0.5, 1.82), (side, 1.78)), armpit])
    shoulder = anatomy.shoulder_line(side, 0.025)
    depth = 0.28 if top.neckline == "collar" else top.depth
    first = 0 if top.neckline == "collar" else round(min(depth * 11, 6))
    strap, middle = shoulder[first], cloth.at(0, 1.5) + (0, depth - 0.15)
    middle[1] = max(middle[1], strap[1] + 0.06)
    corner = np.array([strap[0], middle[1]])
    bow = {"round": 0.5, "square": 1.0}.get(top.neckline, 0.08)
    neck = curve(middle, mix((middle + strap) / 2, corner, bow), strap)
    if top.neckline == "round":
        neck = ellipse((middle[0], strap[1]), strap[0] - middle[0], middle[1] - strap[1], 90, 0)
    elif top.neckline == "square":
        neck = np.array([middle, corner, strap])
    if top.sleeve or anatomy.body.novice > 0.6 or anatomy.facing < 0.5:
        return np.vstack([neck, shoulder[first:], cloth.down(side, 1.6, ARMPIT)])
    end = shoulder[first + 4]
    armhole = curve(end, (mix(end[0], armpit[0], 0.2), mix(end[1], armpit[1], 0.6)), armpit)
    return np.vstack([neck, shoulder[first : first + 4], armhole])


def paint_top(canvas: Canvas, anatomy: Anatomy, top: Top, region: Region) -> int:
    """A top or bodice, without its sleeves. Returns its piece."""
    cloth = anatomy.cloth(0.02 + 0.04 * top.loose, top.loose)
    if top.hem > HIP:
        cloth = drape(anatomy, cloth.eased(0.03), Skirt(top.hem, 0.12 * top.loose))
    left, right = (
        np.vstack([_bodice_edge(anatomy, cloth, top, s), cloth.down(s, ARMPIT, top.hem)])
        for s in SIDES
    )
    piece = canvas.fill(region, left, cloth.across(top.hem), right[::-1])
    if anatomy.pose.back:
        return piece
    if top.buttons:
        canvas.stroke(cloth.down(-0.1, 1.6, top.hem + 0.05))
        _buttons(canvas, cloth, 0.06, 1.85, top.hem - 0.1)
    for u in (-0.5, 0.5, -0.2, 0.22)[: top.folds]:
        canvas.stroke(
            cloth.line((u, top.hem), (u * 1.03, top.hem - 0.25), (u * 1.15, top.hem - 0.5))
        )
    if top.neckline == "collar":
        for side in SIDES:
            nape, middle = anatomy.shoulder_line(side)[0], cloth.at(0, 1.63)
            wing = [nape - (0, 0.08), nape + (side * 0.13, 0.06), middle + (side * 0.26, 0.1)]
            canvas.fill(region, wing, middle)
    return piece


def paint_skirt(
    canvas: Canvas, anatomy: Anatomy, skirt: Skirt, waist: float, region: Region, piece: int | None
) -> None:
    """A skirt. Given the bodice's `piece`, it continues that without a seam."""
    cloth = drape(anatomy, anatomy.cloth(0.025), skirt)
    u = np.linspace(-1, 1, 81)
    grace = (1 - anatomy.body.novice) * min(skirt.flare + 0.2, 1.2)
    ripple = 0.045 * grace * np.sin(u * np.pi * skirt.folds / 2 + 1) * (1 - u**4)
    hem = cloth.at(u, np.full(81, skirt.hem))
    hem[:, 1] += 0.15 * grace * (1 - u * u) + (ripple if skirt.folds else 0)
    if skirt.slit:
        leg = anatomy.legs[-1]
        apex, foot = leg.at(0.1, 0.5), leg.at(0, along_leg(skirt.hem))
        half = 0.1 * (skirt.hem - apex[1]) + 0.04
        before, after = np.searchsorted(hem[:, 0], (foot[0] - half, foot[0] + half)).clip(3, 78)
        hem = np.vstack([hem[:before], apex, hem[after:]])
    outline = cloth.down(-1, waist, skirt.hem), hem, cloth.down(1, skirt.hem, waist)
    canvas.fill(region, *outline, cloth.across(waist)[::-1], piece=piece)
    if region == Region.SKIRT:
        canvas.stroke(cloth.across(waist + 0.14))
    start = KNEE if skirt.cut == "mermaid" else waist + 0.3
    for index in range(skirt.folds):
        across = (2 * index + 1) / skirt.folds - 1
        stagger = 0 if skirt.folds > 6 else (0.12, 0.4, 0.02, 0.3, 0.18, 0.45)[index]
        fold = cloth.down(0.92 * across, start + stagger * (skirt.hem - start), skirt.hem + 0.3)
        canvas.stroke(fold)


def paint_trousers(canvas: Canvas, anatomy: Anatomy, trousers: Trousers, waist: float) -> None:
    """Two legs, each a piece that runs up to the waist."""
    seat, end = anatomy.cloth(0.025), along_leg(trousers.hem)
    piece: int | None = canvas.fill(Region.TROUSERS, seat.band(waist, HIP + 0.15))
    for side in (1, -1):
        leg = anatomy.legs[side]
        thigh = mix(leg.widths[0, 0], 0.33, anatomy.body.novice).item()
        straight = np.interp(ALONG, [0, 1, 2], [thigh, 0.3 * thigh + 0.62 * trousers.width, 0])
        straight += np.interp(ALONG, [1, 2], [0, trousers.width])
        widths = soften(np.maximum(leg.widths, straight), 2.5) + 0.025
        cloth = replace(leg, widths=widths)
        fork = min(0.25, end)
        outer, inner = cloth.down(1, 0.06, end), cloth.down(-1, end, fork)
        if trousers.hem > 7.5:  # the hem breaks over the shoe
            outer[:, 1] += np.linspace(0, trousers.hem - 7.5, 48)
            inner[:, 1] += np.linspace(trousers.hem - 7.5, 0, 48)
        hem = curve(outer[-1], (outer[-1] + inner[0]) / 2 + (0, 0.04), inner[0])
        outline = seat.down(side, waist, HIP - 0.1), outer, hem, inner
        top = seat.line((0, waist + 0.05), (side / 2, waist + 0.04), (side, waist))
        canvas.fill(Region.TROUSERS, *outline, seat.down(0, CROTCH - 0.1, waist + 0.05), top,
                    piece=piece)  # fmt: skip
        piece = None
        canvas.stroke(top + (0, 0.14))
        if trousers.pockets:
            pocket = (side * 0.55, waist + 0.18), (side * 0.67, waist + 0.45), (side, waist + 0.6)
            canvas.stroke(seat.line(*pocket))
        if trousers.crease:
            canvas.stroke(cloth.down(0.05, 0.15, end))
        if trousers.cuffs:
            canvas.stroke(hem - (0, 0.15))


def coat_cloth(anatomy: Anatomy, coat: Coat) -> Panel:
    """The surface of a coat."""
    cloth = anatomy.cloth(0.075, coat.loose)
    return drape(anatomy, cloth, Skirt(coat.hem, coat.flare)) if coat.hem > 3.5 else cloth


def paint_lining(canvas: Canvas, anatomy: Anatomy, coat: Coat) -> None:
    """The back of a coat, which shows behind the legs when the front is open."""
    canvas.fill(Region.OUTER, coat_cloth(anatomy, coat).eased(-0.1).band(ARMPIT, coat.hem - 0.12))


def paint_coat(canvas: Canvas, anatomy: Anatomy, coat: Coat) -> None:
    """Two front halves, without sleeves. They meet in the middle unless the coat is open."""
    cloth, back = coat_cloth(anatomy, coat), anatomy.pose.back
    gap, button = (0.0, 1.5) if back else (coat.gap, 2.55 if coat.lapels else 1.6)
    for side in SIDES:
        shoulder = anatomy.shoulder_line(side, 0.05)
        shoulder[0, 1] -= 0.04
        hem = cloth.line((side, coat.hem), (side * (1 + gap) / 2, coat.hem + 0.06),
                         (side * gap * 1.15, coat.hem + 0.08))  # fmt: skip
        front = cloth.line(
            (side * gap * 1.15, coat.hem + 0.08), (side * gap, min(button, coat.hem))
        )
        outline = shoulder, cloth.down(side, 1.62, coat.hem), hem, front
        canvas.fill(Region.OUTER, *outline)
        if back:
            continue
        if coat.lapels:
            notch = mix(shoulder[0], front[-1], 0.3) + (side * 0.16, -0.03)
            collar = [shoulder[2], notch + (side * 0.12, -0.08), notch, notch + (side * 0.15, 0.06)]
            canvas.stroke([*collar, front[-1]])
        if coat.pockets and coat.hem > 3.6:
            flap = np.array([(0.5, 3.3), (0.86, 3.3), (0.86, 3.42), (0.5, 3.42), (0.5, 3.3)])
            canvas.stroke(cloth.at(side * (flap[:, 0] + 0.15 * gap), flap[:, 1]))
        if side > 0:
            _buttons(canvas, cloth, gap + 0.14, button + 0.12, min(coat.hem - 0.3, 4.2))


def paint_belt(canvas: Canvas, cloth: Panel, level: float) -> None:
    """A belt with its buckle."""
    canvas.fill(Region.BELT, cloth.eased(0.01).band(level - 0.03, level + 0.15))
    canvas.stroke(*(cloth.down(u, level, level + 0.22) for u in (-0.18, 0.18)))


def paint_scarf(canvas: Canvas, anatomy: Anatomy) -> None:
    """A loop around the neck, with one end hanging."""
    end = np.array([(0.05, 0.1), (0.36, 0.1), (0.44, 1.5), (0.1, 1.55)])
    canvas.fill(Region.SCARF, end + anatomy.neck)
    canvas.fill(Region.SCARF, ellipse(anatomy.neck + (0, 0.07), anatomy.neck_width + 0.2, 0.26))
    canvas.stroke(ellipse(anatomy.neck, 0.3, 0.17, 20, 160))


def paint_bag(canvas: Canvas, anatomy: Anatomy) -> None:
    """A bag that hangs from the left hand."""
    hand = anatomy.arms[-1].centre[-1] + (0, 0.35)
    handle = ellipse((0, 0.45), 0.24, 0.45, 180, 360), ellipse((0, 0.45), 0.18, 0.39, 360, 180)
    canvas.fill(Region.BAG, np.vstack(handle) + hand)
    canvas.fill(Region.BAG, np.array([(-0.38, 0.4), (0.38, 0.4), (0.46, 1.1), (-0.46, 1.1)]) + hand)
    canvas.stroke(curve((-0.42, 0.62), (0, 0.74), (0.42, 0.62)) + hand)
