"""A frame full of each of the reference's cloths, for the generator's inlet."""

import cv2
import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from s2hlib.device import to_pictures, to_tensor
from s2hlib.frame import MARGIN, Size
from s2hlib.labels import GARMENTS, Region
from s2hlib.reference import Reference
from s2hlib.statistics import donors

CLOTHED = [*GARMENTS, Region.SCARF]


def cloth_of(reference: Reference, size: Size) -> Tensor:
    """Cloth for each of the `CLOTHED` regions, (6, 3, *size).

    A pattern is repeated flat. Plain cloth is known only by its creases, so it keeps the photo's.
    """
    picture, masks = reference.tensors(size)
    photo, lenders, pieces = to_pictures(picture)[0], donors(masks)[0], []
    for region in CLOTHED:
        if (fabric := reference.fabric(region)) is None:
            piece = np.full((*size, 3), 45, np.uint8)
        else:
            piece = fabric.cloth(size, size[0] / (1 + 2 * MARGIN))
            if fabric.kind == "plain":
                piece = _creased(piece, photo, masks[0, lenders[region]].numpy() > 0)
        pieces.append(to_tensor(piece))
    return torch.cat(pieces)


def _creased(cloth: np.ndarray, photo: np.ndarray, garment: np.ndarray) -> np.ndarray:
    """Cloth (H, W, 3) with a garment's fine light and shade, mirrored outwards to fill it."""
    rim = 1 + 2 * max(1, len(photo) // 128)
    inside = cv2.erode(garment.astype(np.uint8), np.ones((rim, rim), np.uint8)) > 0
    if inside.mean() < 0.005:  # too little to tell creases from its neighbours' edges
        return cloth
    grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY).astype(np.float32)
    total, area = (
        ndimage.gaussian_filter(x * inside, len(photo) / 64) for x in (grey, 0 * grey + 1)
    )
    detail = grey - total / (area + 1e-6)
    most = np.quantile(abs(detail[inside]), 0.9)  # a strap or a button is no crease
    nearest = ndimage.distance_transform_edt(~inside, return_distances=False, return_indices=True)
    at, last = np.indices(inside.shape), np.array(inside.shape)[:, None, None] - 1
    for _ in range(12):
        at = last - abs(last - abs(2 * nearest[:, at[0], at[1]] - at))
    creases = np.where(inside, detail.clip(-most, most), 0)[at[0], at[1], None]
    return (np.median(cloth, (0, 1)) + creases).clip(0, 255).astype(np.uint8)


def worn(cloth: Tensor, masks: Tensor) -> Tensor:
    """Cut `cloth_of` to region masks (B, 18, H, W), and join the pieces: (B, 3, H, W)."""
    return (masks[:, CLOTHED, None] * cloth).sum(1)
