"""Laying real cloth and the real face over the renderer's figure, at any size.

Light changes slowly across a body, so it can be predicted small. Detail is copied, not predicted.
"""

from collections.abc import Mapping

import cv2
import numpy as np

from s2hlib.frame import Size, resize
from s2hlib.guided.face import Fitted
from s2hlib.guided.textures import Box, draped, strands, stretched
from s2hlib.guided.wardrobe import Look
from s2hlib.labels import SKIN, Region

SHEEN = 25.0  # grey levels that all cloth reflects, which is why folds show in black
WHITEST = 243  # white cloth has to show against white paper
SMOOTH = 1.3  # pixels of layout over which an outline's tremor is evened out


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
    layers = {region: regions == region for region in looks if region not in SKIN}
    layers[Region.FACE] = np.isin(regions, SKIN)  # skin has no seams
    for region, mask in layers.items():
        if mask.any():
            box = Box.around(mask, size)
            layer = _layer(painted, regions, mask, region, looks.get(region), box, seed + region)
            alpha = _coverage(mask, box)
            picture[box.here] += layer.clip(0, 255) * alpha[..., None]
            covered[box.here] += alpha
    picture /= np.maximum(covered, 1e-6)[..., None]
    if fitted:
        frame = fitted.box.scaled(size)
        here = frame.on_canvas
        alpha = cv2.resize(fitted.alpha, size[::-1])[here][..., None]
        photo = resize(fitted.face.picture, (frame.height, frame.width))[frame.inverse().on_canvas]
        picture[here] += alpha * (photo - picture[here])
    whole = Box(0, 0, size, size[0] / len(regions))
    outline = np.minimum(_coverage(regions > 0, whole), 100 * covered)[..., None]
    return (255.5 + outline * (picture - 255)).clip(0, 255).astype(np.uint8)


def _layer(
    painted: np.ndarray,
    regions: np.ndarray,
    mask: np.ndarray,
    region: Region,
    look: Look | None,
    box: Box,
    seed: int,
) -> np.ndarray:
    """One region's pixels, float (*box.size, 3), reaching a little past its mask."""
    if look and (look.fabric or look.thing):
        grey = cv2.cvtColor(painted, cv2.COLOR_RGB2GRAY) + SHEEN
        light = _extended(grey / np.median(grey[mask]), mask)
        height = cv2.boundingRect((regions > 0).astype(np.uint8))[3]
        if look.fabric:
            pixels = draped(look.fabric, mask, light, box, height, look.scale, seed)
        elif look.thing:
            pixels = stretched(*look.thing, mask, box)
        pixels = np.minimum(pixels, WHITEST) + np.float32(SHEEN)
        return np.minimum(pixels * box.enlarged(light)[..., None] - SHEEN, WHITEST + 7)
    pixels = box.enlarged(_extended(painted, mask))
    if region == Region.HAIR:
        face = regions == Region.FACE
        shine = strands(face if face.any() else mask, box, seed)[..., None]
        return (pixels + SHEEN / 2) * shine - SHEEN / 2
    return pixels


def _coverage(mask: np.ndarray, box: Box) -> np.ndarray:
    """A mask's smooth outline in a box, with an edge about one pixel soft: float (*box.size)."""
    soft = box.enlarged(cv2.GaussianBlur(mask.astype(np.float32), (0, 0), SMOOTH))
    return np.clip((soft - 0.45) * SMOOTH * max(1.7, 1.6 * box.zoom) + 0.5, 0, 1)


def _extended(values: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Replace a mask's rim and surroundings from within, so no neighbour's colour bleeds in."""
    core = cv2.erode(mask.astype(np.float32), np.ones((5, 5), np.uint8))
    weight = core + 0.003 * mask  # a strap too thin to have a core keeps its own pixels
    if values.ndim == 3:
        core, weight = (cv2.merge([plane] * 3) for plane in (core, weight))
    total, share = (cv2.GaussianBlur(x, (15, 15), 1.6) for x in (values * weight, weight))
    return np.where(core > 0, values, total / (share + 1e-20)).astype(np.float32)
