"""Laying real cloth and the real face over the renderer's figure, at any size.

Light changes slowly across a body, so it can be predicted small. Detail is copied, not predicted.
"""

from collections.abc import Mapping

import cv2
import numpy as np

from s2hlib.frame import Size, resize
from s2hlib.guided.face import Fitted
from s2hlib.guided.wardrobe import Look
from s2hlib.labels import Region

SHEEN = 25.0  # grey levels that all cloth reflects, which is why folds show in black


def composite(
    painted: np.ndarray,
    regions: np.ndarray,
    looks: Mapping[Region, Look],
    fitted: Fitted | None,
    size: Size,
    seed: int,
) -> np.ndarray:
    """The final picture, uint8 (*size, 3), from the renderer's `painted` (H, W, 3) in [0, 255]."""
    zoom = size[0] / len(regions)
    body_height = zoom * cv2.boundingRect((regions > 0).astype(np.uint8))[3]
    clothed = [region for region, look in looks.items() if look.fabric]
    rest = (regions > 0) & ~np.isin(regions, clothed)

    figure = resize(_extended(painted, rest), size)
    if fitted:
        box = fitted.box.scaled(size)
        here = box.on_canvas
        alpha = cv2.resize(fitted.alpha, size[::-1])[here][..., None]
        photo = resize(fitted.face.picture, (box.height, box.width))[box.inverse().on_canvas]
        figure[here] += alpha * (photo - figure[here])
    covered = _coverage(rest, size)
    picture = figure * covered[..., None]

    grey = cv2.cvtColor(painted, cv2.COLOR_RGB2GRAY) + SHEEN
    for region, look in looks.items():
        if look.fabric is None:
            continue
        mask = regions == region
        light = resize(_extended(grey / np.median(grey[mask]), mask), size)
        alpha = _coverage(mask, size)
        left, top, width, height = cv2.boundingRect((alpha > 0).astype(np.uint8))
        here = slice(top, top + height), slice(left, left + width)
        cloth = look.fabric.cloth((height, width), body_height, look.scale, seed + region)
        shaded = (cloth + np.float32(SHEEN)) * light[here][..., None] - SHEEN
        picture[here] += shaded.clip(0, 255) * alpha[here][..., None]
        covered += alpha
    picture /= np.maximum(covered, 1e-6)[..., None]
    outline = np.minimum(_coverage(regions > 0, size), 100 * covered)[..., None]
    return (255.5 + outline * (picture - 255)).clip(0, 255).astype(np.uint8)


def _coverage(mask: np.ndarray, size: Size) -> np.ndarray:
    """A mask's smooth outline at another size, with an edge about one pixel soft: float (*size)."""
    soft = resize(cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 0.9), size)
    steepness = max(1.5, 1.3 * size[0] / len(mask))
    return np.clip((soft - 0.45) * steepness + 0.5, 0, 1)


def _extended(values: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Replace a mask's rim and surroundings from within, so no neighbour's colour bleeds in."""
    core = cv2.erode(mask.astype(np.float32), np.ones((3, 3), np.uint8))
    weight = core + 0.02 * mask  # a strap too thin to have a core keeps its own pixels
    if values.ndim == 3:
        core, weight = (cv2.merge([plane] * 3) for plane in (core, weight))
    total, share = (cv2.GaussianBlur(x, (11, 11), 1.1) for x in (values * weight, weight))
    return np.where(core > 0, values, total / (share + 1e-20))
