"""Laying real cloth and the real face over the renderer's figure, at any size.

Light changes slowly across a body, so it can be predicted small. Detail is copied, not predicted.
"""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, cast

import cv2
import numpy as np

from s2hlib.fabric import Fabric, wrinkles
from s2hlib.frame import Size, resize
from s2hlib.guided.bags import carried
from s2hlib.guided.buttons import sew
from s2hlib.guided.complexion import BLUSH, toned
from s2hlib.guided.exposure import (
    SHEEN,
    blurred_within,
    crisp,
    exposed,
    flare,
    in_chinks,
    on_cloth,
    thrice,
)
from s2hlib.guided.face import FEATURES
from s2hlib.guided.hair import strands, wisps
from s2hlib.guided.hands import gaps
from s2hlib.guided.head import Fitted
from s2hlib.guided.light import Light
from s2hlib.guided.outlines import coverage
from s2hlib.guided.pleats import pleated
from s2hlib.guided.seams import finished
from s2hlib.guided.shoes import polished, shod
from s2hlib.guided.textures import Box, displaced, draped, pores, sunglasses
from s2hlib.guided.wardrobe import Look
from s2hlib.guided.weave import dyed, woven
from s2hlib.labels import HEAD, SKIN, Region

BROAD = 15  # pixels of layout: a change of light that is wider than this is no fold
BEHIND = 0.002  # the weight of a region just beyond its outline, where it fills chinks and gaps
SOFT = 0.5  # the share of a seam's light that shows on skin, which glows from within
Share = np.ndarray | float


class Layer(NamedTuple):
    box: Box
    pixels: np.ndarray  # times their weight
    weight: np.ndarray
    paper: Share  # that shows through it


def composite(
    painted: np.ndarray,
    light: Light,
    regions: np.ndarray,
    looks: Mapping[Region, Look],
    fitted: Fitted | None,
    buttons: Sequence[np.ndarray],
    size: Size,
    seed: int,
) -> np.ndarray:
    """The final picture, uint8 (*size, 3), from the networks' figure (H, W, 3) in [0, 255]."""
    picture = np.zeros((*size, 3), np.float32)
    covered, stray, parted = np.zeros((3, *size), np.float32)
    height = cv2.boundingRect((regions > 0).astype(np.uint8))[3]
    grey = np.log(cv2.cvtColor(painted, cv2.COLOR_RGB2GRAY) / 128 + SHEEN / 128)
    painted, broad = toned(painted, light.logs, regions, looks, light.bones)
    bare = (*SKIN, Region.GLASSES)
    parts = [(region, regions == region) for region in looks if region not in bare]
    parts += [(Region.FACE, limb) for limb in _limbs(np.isin(regions, bare))]  # skin has no seams
    # The renderer leaves a face's rim in its flat colour, which would show as a pale ring.
    jaw = np.isin(regions, FEATURES) & (~fitted.known if fitted else False)

    def layer(part: tuple[Region, np.ndarray]) -> Layer:
        region, mask = part
        own = seed + region
        box, look = Box.around(mask, size), looks.get(region)
        alpha, logs = coverage(mask, box), _extended(broad, mask & ~jaw, 0)
        solid: Share = 1.0
        paper: Share = 0.0
        if region == Region.HAIR:
            locks, hairs = strands(np.isin(regions, HEAD), box, own)
            fine = 0.17 * locks + 0.12 * hairs
            stray[box.here] = alpha = wisps(alpha, hairs, box.zoom)
        elif region == Region.FACE:
            fine = SOFT * finished(light.kinds, mask, alpha, box, own)
            digits = box._replace(zoom=box.zoom / 2).enlarged(light.fingers)
            fine += digits
            if (regions[mask] == Region.ARM).any():
                solid, paper = _parted(digits, alpha, regions, mask, box)
        else:
            fine = finished(light.kinds, mask, alpha, box, own)
            fine += pleated(box.enlarged(light.banks, cv2.INTER_CUBIC), box.zoom)
        if look and (look.fabric or look.shoe):
            logs += _extended(grey, mask)
            logs -= np.median(logs[mask])
            if (thing := _thing(look, mask, alpha, box)) is None:
                pixels = _worn(look, logs, fine, mask, light.room, box, height, own)
            else:
                pixels = exposed(thing, thrice(np.exp(box.enlarged(logs) + fine)))
        else:
            fine += box.enlarged(logs, cv2.INTER_CUBIC)
            if region != Region.HAIR:
                fine += pores(box, own)
            powers = BLUSH if region == Region.FACE else (1, 1, 1)
            lit = np.exp(cv2.merge([power * fine for power in powers]))
            pixels = exposed(box.enlarged(_extended(painted, mask & ~jaw)), lit)
        if region == Region.SHOE:
            pixels = polished(pixels, alpha, box.zoom)
        near = cv2.dilate(mask.astype(np.float32), np.ones((9, 9), np.uint8))
        alpha = solid * (alpha + BEHIND * box.enlarged(near))
        return Layer(box, pixels * thrice(alpha), alpha, paper)

    whole = Box.around(regions > 0, size)
    with ThreadPoolExecutor(2) as pool:
        layers = pool.map(layer, [part for part in parts if part[1].any()])
        silhouette = pool.submit(coverage, regions > 0, whole)
        for box, pixels, alpha, paper in layers:
            picture[box.here] += pixels
            covered[box.here] += alpha
            parted[box.here] += paper
    picture[whole.here] /= thrice(np.maximum(covered[whole.here], 1e-9))
    sew(picture, buttons)
    if fitted:
        frame = fitted.box.scaled(size)
        here = frame.on_canvas
        alpha = cv2.resize(cv2.GaussianBlur(fitted.alpha, (3, 3), 0.6), size[::-1])[here][..., None]
        photo = resize(fitted.face.picture, (frame.height, frame.width))[frame.inverse().on_canvas]
        shadow = cv2.erode(np.exp(broad * np.isin(regions, FEATURES)), np.ones((3, 3)))
        shadow = cv2.resize(shadow, size[::-1])[here][..., None]
        picture[here] += alpha * (photo * shadow - picture[here])
    glasses = regions == Region.GLASSES
    if glasses.any() and not (fitted and (fitted.face.regions == Region.GLASSES).any()):
        box = Box.around(glasses, size)
        picture[box.here] = sunglasses(
            picture[box.here], glasses, looks[Region.GLASSES].colour, box
        )
    outline = np.minimum(silhouette.result() * (1 - parted[whole.here]), 1e5 * covered[whole.here])
    outline = thrice(np.maximum(outline, stray[whole.here]))
    page = np.full((*size, 3), 255, np.uint8)
    page[whole.here] = (255.5 + outline * (picture[whole.here] - 255)).clip(0, 255)
    return page


def _limbs(skin: np.ndarray) -> list[np.ndarray]:
    """The pieces of skin that lie well apart. One box round them all would be mostly empty."""
    count, pieces = cv2.connectedComponents(cv2.dilate(np.uint8(skin), np.ones((25, 25), np.uint8)))
    return [skin & (pieces == index) for index in range(1, count)]


def _parted(
    digits: np.ndarray, cover: np.ndarray, regions: np.ndarray, limb: np.ndarray, box: Box
) -> tuple[np.ndarray, np.ndarray]:
    """A factor for a limb's `cover`, and how much paper shows between its fingers: (*box.size).

    The factor is so low in a gap that the regions `BEHIND` get their share.
    """
    hands = cv2.dilate(np.float32(regions == Region.ARM), np.ones((5, 5)))
    through = gaps(digits, cover, box.zoom) * box.enlarged(hands)
    paper, worn = (
        cv2.blur(np.float32(each), (11, 11)) for each in (regions == 0, (regions > 0) & ~limb)
    )
    empty = (0.5 + 3 * (paper - worn) / (paper + worn + 1e-3)).clip(0, 1)
    return (1.01 - through) / (1.01 + through / BEHIND), through * box.enlarged(empty)


def _thing(look: Look, mask: np.ndarray, cover: np.ndarray, box: Box) -> np.ndarray | None:
    """A look's photographed shoes or bag, float (*box.size, 3), if it has any."""
    if look.shoe:
        return shod(look.shoe, cover, box.zoom)
    return None if look.bag is None else carried(look.bag, mask, box)


def _worn(
    look: Look,
    logs: np.ndarray,
    fine: np.ndarray,
    mask: np.ndarray,
    room: np.ndarray,
    box: Box,
    height: int,
    seed: int,
) -> np.ndarray:
    """Real cloth, float (*box.size, 3), under a light's logarithms (H, W).

    Those of the `fine` light have the box's size. The cloth's own wrinkles show as far as there is
    `room` (H, W) for them.
    """
    cloth, near = cast(Fabric, look.fabric), Box.around(mask, mask.shape).here
    form = blurred_within(logs[near], mask[near], BROAD)
    lit = np.zeros((*mask.shape, 3), np.float32)
    lit[near] = np.exp(on_cloth(crisp(logs[near]) - form, form, cloth))
    lit = box.enlarged(lit, cv2.INTER_CUBIC)
    fine = in_chinks(fine, cloth)
    if look.wrinkles is not None:
        fine += box.enlarged(room) * wrinkles.laid(look.wrinkles, mask, box.enlarged)
    pixels = draped(cloth, mask, np.exp(logs), box, height, look.scale, seed)
    if look.motif and cloth.kind == "plain":
        rows, columns = np.add(box.grid(), displaced(mask, np.exp(logs), box))
        motif = look.motif._replace(pitch=look.scale * look.motif.pitch)
        pixels = dyed(pixels, cloth.colour, woven(motif, rows, columns, box.zoom))
    return exposed(pixels + flare(cloth), lit * thrice(np.exp(fine)))


def _extended(values: np.ndarray, mask: np.ndarray, rim: int = 2) -> np.ndarray:
    """Replace a mask's rim and surroundings from within, so no neighbour's colour bleeds in."""
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    near = np.s_[max(top - 8, 0) : top + height + 8, max(left - 8, 0) : left + width + 8]
    core = cv2.erode(mask[near].astype(np.float32), np.ones((2 * rim + 1,) * 2, np.uint8))
    weight = core + np.float32(0.003) * mask[near]  # a strap with no core keeps its own pixels
    share = cv2.GaussianBlur(weight, (15, 15), 1.6) + 1e-20
    if values.ndim == 3:
        core, weight, share = map(thrice, (core, weight, share))
    total, values = cv2.GaussianBlur(values[near] * weight, (15, 15), 1.6), values.copy()
    values[near] = np.where(core > 0, values[near], total / share)
    return values
