"""Laying real cloth and the real face over the renderer's figure, at any size.

Light changes slowly across a body, so it can be predicted small. Detail is copied, not predicted.
"""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
from scipy import ndimage

from s2hlib.frame import Size, resize
from s2hlib.guided.buttons import sew
from s2hlib.guided.face import FEATURES
from s2hlib.guided.head import Fitted
from s2hlib.guided.textures import Box, draped, strands, stretched, sunglasses
from s2hlib.guided.wardrobe import Look
from s2hlib.labels import SKIN, Region

SHEEN = 35.0  # grey levels that all cloth reflects, which is why folds show in black
WHITEST = 240  # white cloth has to show against white paper
KNEE = 222  # the level above which highlights are squeezed
# By grey level, how strongly light shows. Pale cloth lights up its own folds.
CONTRAST = ((20, 110, 235), (1.25, 0.95, 0.6))
BLUSH = (0.8, 1.1, 1.2)  # red light travels furthest under skin, so its shadows are warm
TREMOR = 5.0  # pixels of layout along which an outline's tremor is evened out


def composite(
    painted: np.ndarray,
    light: np.ndarray,
    regions: np.ndarray,
    looks: Mapping[Region, Look],
    fitted: Fitted | None,
    buttons: Sequence[np.ndarray],
    size: Size,
    seed: int,
) -> np.ndarray:
    """The final picture, uint8 (*size, 3).

    `painted` (H, W, 3) is the networks' figure in [0, 255], and `light` (H, W) the logarithm of
    the light to add.
    """
    picture, covered = np.zeros((*size, 3), np.float32), np.zeros(size, np.float32)
    height = cv2.boundingRect((regions > 0).astype(np.uint8))[3]
    shaded = (cv2.cvtColor(painted, cv2.COLOR_RGB2GRAY) + SHEEN) * np.exp(light)
    bare = (*SKIN, Region.GLASSES)
    masks = {region: regions == region for region in looks if region not in bare}
    masks[Region.FACE] = np.isin(regions, bare)  # skin has no seams

    def layer(region: Region) -> tuple[Box, np.ndarray, np.ndarray]:
        mask = masks[region]
        box, look = Box.around(mask, size), looks.get(region)
        if look and (look.fabric or look.thing):
            lit = _extended(shaded, mask)
            pixels = _worn(look, lit / np.median(lit[mask]), mask, box, height, seed + region)
        else:
            logs = box.enlarged(_extended(light, mask))
            if region == Region.HAIR:
                face = regions == Region.FACE
                logs += strands(face if face.any() else mask, box, seed + region)
            powers = BLUSH if region == Region.FACE else (1, 1, 1)
            lit = np.exp(cv2.merge([power * logs for power in powers]))
            pixels = exposed(box.enlarged(_extended(painted, mask)), lit)
        near = cv2.dilate(mask.astype(np.float32), np.ones((5, 5), np.uint8))
        alpha = _coverage(mask, box) + 0.002 * box.enlarged(near)  # no chinks between regions
        return box, pixels * _thrice(alpha), alpha

    with ThreadPoolExecutor(2) as pool:
        for box, pixels, alpha in pool.map(layer, [r for r in masks if masks[r].any()]):
            picture[box.here] += pixels
            covered[box.here] += alpha
    picture /= _thrice(np.maximum(covered, 1e-6))
    for button in buttons:
        sew(picture, button)
    if fitted:
        frame = fitted.box.scaled(size)
        here = frame.on_canvas
        alpha = cv2.resize(fitted.alpha, size[::-1])[here][..., None]
        photo = resize(fitted.face.picture, (frame.height, frame.width))[frame.inverse().on_canvas]
        shadow = cv2.erode(np.exp(light * np.isin(regions, FEATURES)), np.ones((3, 3)))
        shadow = cv2.resize(shadow, size[::-1])[here][..., None]
        picture[here] += alpha * (photo * shadow - picture[here])
    glasses = regions == Region.GLASSES
    if glasses.any() and not (fitted and (fitted.face.regions == Region.GLASSES).any()):
        box = Box.around(glasses, size)
        tint = 127.5 * (looks[Region.GLASSES].cue[:3] + 1)
        picture[box.here] = sunglasses(picture[box.here], glasses, tint, box)
    whole = Box(0, 0, size, size[0] / len(regions))
    outline = _thrice(np.minimum(_coverage(regions > 0, whole), 1000 * covered))
    return (255.5 + outline * (picture - 255)).clip(0, 255).astype(np.uint8)


def _worn(
    look: Look, light: np.ndarray, mask: np.ndarray, box: Box, height: int, seed: int
) -> np.ndarray:
    """Real cloth or a real shoe, float (*box.size, 3), under a `light` (H, W) that is about 1."""
    if look.fabric:
        tone = np.mean(look.fabric.colour)
        light = light ** float(np.interp(tone, *CONTRAST) if look.fabric.kind == "plain" else 1.15)
        pixels = draped(look.fabric, mask, light, box, height, look.scale, seed)
    elif look.thing:
        pixels = stretched(*look.thing, mask, box)
    return exposed(pixels, _thrice(box.enlarged(light)))


def exposed(pixels: np.ndarray, light: np.ndarray) -> np.ndarray:
    """Colours in [0, 255] under a light that is usually 1. Highlights roll off, as on film."""
    lit = np.minimum(pixels, WHITEST) * light + SHEEN / 2 * (light**2 - 1)
    return lit.clip(0, KNEE) + (250 - KNEE) * np.tanh((lit - KNEE).clip(0) / (250 - KNEE))


def _thrice(plane: np.ndarray) -> np.ndarray:
    """A map (H, W) in three channels, which NumPy multiplies far faster than it broadcasts."""
    return cv2.merge([plane] * 3)


def _coverage(mask: np.ndarray, box: Box) -> np.ndarray:
    """A mask in a box, float (*box.size), with the tremor out of its outline but its corners in."""
    fine = cv2.resize(mask.astype(np.uint8), None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
    outlines = []
    for contour in cv2.findContours(fine, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        near = ndimage.gaussian_filter1d((contour[:, 0] + 0.5) / 2, 3, axis=0, mode="wrap")
        far = ndimage.gaussian_filter1d(near, 2 * TREMOR, axis=0, mode="wrap")
        far = 2 * far - ndimage.gaussian_filter1d(far, 2 * TREMOR, axis=0, mode="wrap")  # unshrunk
        gap = np.linalg.norm(far - near, axis=1, keepdims=True)
        points = near + (far - near) / np.sqrt(1 + (gap / 0.8) ** 2)
        outlines.append(np.int32(16 * (points * box.zoom - (box.left + 0.5, box.top + 0.5))))
    filled = cv2.fillPoly(np.zeros(box.size, np.uint8), outlines, 255, cv2.LINE_AA, 4)
    return cv2.GaussianBlur(filled / np.float32(255), (3, 3), 0.5)


def _extended(values: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Replace a mask's rim and surroundings from within, so no neighbour's colour bleeds in."""
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    near = np.s_[max(top - 8, 0) : top + height + 8, max(left - 8, 0) : left + width + 8]
    core = cv2.erode(mask[near].astype(np.float32), np.ones((5, 5), np.uint8))
    weight = core + np.float32(0.003) * mask[near]  # a strap with no core keeps its own pixels
    share = cv2.GaussianBlur(weight, (15, 15), 1.6) + 1e-20
    if values.ndim == 3:
        core, weight, share = map(_thrice, (core, weight, share))
    total, values = cv2.GaussianBlur(values[near] * weight, (15, 15), 1.6), values.copy()
    values[near] = np.where(core > 0, values[near], total / share)
    return values
