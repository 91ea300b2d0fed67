"""Laying real cloth and the real face over the renderer's figure, at any size.

Light changes slowly across a body, so it can be predicted small. Detail is copied, not predicted.
"""

from collections.abc import Mapping

import cv2
import numpy as np
from scipy import ndimage

from s2hlib.frame import Size, resize
from s2hlib.guided.head import Fitted
from s2hlib.guided.textures import Box, draped, strands, stretched, sunglasses
from s2hlib.guided.wardrobe import Look
from s2hlib.labels import SKIN, Region

SHEEN = 35.0  # grey levels that all cloth reflects, which is why folds show in black
WHITEST = 240  # white cloth has to show against white paper
BOLDER = 1.4  # a print hides its shading, so it needs more
TREMOR = 5.0  # pixels of layout along which an outline's tremor is evened out


def composite(
    painted: np.ndarray,
    regions: np.ndarray,
    looks: Mapping[Region, Look],
    fitted: Fitted | None,
    size: Size,
    seed: int,
) -> np.ndarray:
    """The final picture, uint8 (*size, 3), from the renderer's `painted` (H, W, 3) in [0, 255]."""
    picture, covered = np.zeros((*size, 3), np.float32), np.zeros(size, np.float32)
    height = cv2.boundingRect((regions > 0).astype(np.uint8))[3]
    grey = cv2.cvtColor(painted, cv2.COLOR_RGB2GRAY) + SHEEN
    bare = (*SKIN, Region.GLASSES)
    layers = {region: regions == region for region in looks if region not in bare}
    layers[Region.FACE] = np.isin(regions, bare)  # skin has no seams
    for region, mask in layers.items():
        if not mask.any():
            continue
        box, look = Box.around(mask, size), looks.get(region)
        if look and (look.fabric or look.thing):
            layer = _lit(look, grey, mask, box, height, seed + region)
        else:
            layer = box.enlarged(_extended(painted, mask))
        if region == Region.HAIR:
            face = regions == Region.FACE
            shine = strands(face if face.any() else mask, box, seed + region)[..., None]
            layer = (layer + SHEEN / 2) * shine - SHEEN / 2
        near = cv2.dilate(mask.astype(np.float32), np.ones((5, 5), np.uint8))
        alpha = _coverage(mask, box) + 0.002 * box.enlarged(near)  # no chinks between regions
        picture[box.here] += layer.clip(0, 255) * alpha[..., None]
        covered[box.here] += alpha
    picture /= np.maximum(covered, 1e-6)[..., None]
    if fitted:
        frame = fitted.box.scaled(size)
        here = frame.on_canvas
        alpha = cv2.resize(fitted.alpha, size[::-1])[here][..., None]
        photo = resize(fitted.face.picture, (frame.height, frame.width))[frame.inverse().on_canvas]
        picture[here] += alpha * (photo - picture[here])
    glasses = regions == Region.GLASSES
    if glasses.any() and not (fitted and (fitted.face.regions == Region.GLASSES).any()):
        box = Box.around(glasses, size)
        tint = 127.5 * (looks[Region.GLASSES].cue[:3] + 1)
        picture[box.here] = sunglasses(picture[box.here], glasses, tint, box)
    whole = Box(0, 0, size, size[0] / len(regions))
    outline = np.minimum(_coverage(regions > 0, whole), 1000 * covered)[..., None]
    return (255.5 + outline * (picture - 255)).clip(0, 255).astype(np.uint8)


def _lit(
    look: Look, grey: np.ndarray, mask: np.ndarray, box: Box, height: int, seed: int
) -> np.ndarray:
    """Real cloth or a real shoe, float (*box.size, 3), under the light of the painted `grey`."""
    light = _extended(grey / np.median(grey[mask]), mask)
    if look.fabric:
        light = light if look.fabric.kind == "plain" else light**BOLDER
        pixels = draped(look.fabric, mask, light, box, height, look.scale, seed)
    elif look.thing:
        pixels = stretched(*look.thing, mask, box)
    pixels = np.minimum(pixels, WHITEST) + np.float32(SHEEN)
    return np.minimum(pixels * box.enlarged(light)[..., None] - SHEEN, WHITEST + 7)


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
    core = cv2.erode(mask.astype(np.float32), np.ones((5, 5), np.uint8))
    weight = core + 0.003 * mask  # a strap too thin to have a core keeps its own pixels
    if values.ndim == 3:
        core, weight = (cv2.merge([plane] * 3) for plane in (core, weight))
    total, share = (cv2.GaussianBlur(x, (15, 15), 1.6) for x in (values * weight, weight))
    return np.where(core > 0, values, total / (share + 1e-20)).astype(np.float32)
