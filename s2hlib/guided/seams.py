"""Where one thing ends over another: the chink of shadow under it, and a hem's stitching.

The layout says only what kind of edge each stretch of an outline is. The light is a function of the
distance from the final outline, and so is sharp at any size. Lengths are in pixels of the layout,
of which about three make a centimetre.
"""

import cv2
import numpy as np
import torch
from scipy import ndimage

from s2hlib.guided.hands import raised
from s2hlib.guided.relief import LAYER
from s2hlib.guided.textures import Box
from s2hlib.labels import GARMENTS, Region
from s2hlib.strokes import seamless

CHINK = ((0.5, 1.0), (0.2, 5.0))  # the depth and the reach of two shadows: narrow and wide
LIP = (0.2, 3.0)  # and of the light on the edge that casts them
HEM = 4.5  # from the edge to the stitches
STITCH, PUCKER = 0.15, 0.075  # logarithms of brightness
CUFF = 12  # so much of an arm lies under its sleeve's edge. The rest lies over the clothes
STEPS = 12  # to a pixel, in the table of distances
SEWN = np.isin(np.arange(len(Region)), (*GARMENTS, Region.BAG))


def edge_kinds(regions: np.ndarray) -> np.ndarray:
    """Flags (H, W, 4) on each region's rim: tucked under, lying over, hemmed, and of any kind."""
    layer, square = _layers(regions), np.ones((3, 3), np.uint8)
    joined = seamless(torch.as_tensor(regions)).numpy()
    rim = cv2.dilate(joined, square) != cv2.erode(joined, square)
    tucked = cv2.dilate(layer * (regions > 0), square) > layer
    over = cv2.erode(layer, square) < layer
    body = cv2.blur(np.float32(regions > 0), (9, 9))
    lowest = -cv2.Sobel(body, -1, 0, 1) > 1.2 * np.abs(cv2.Sobel(body, -1, 1, 0)) + 0.3
    hemmed = SEWN.take(regions) & (over | lowest | (regions == Region.BAG))
    return np.dstack([rim & tucked, rim & over, rim & hemmed, rim]).astype(np.float32)


def _layers(regions: np.ndarray) -> np.ndarray:
    """How far out each pixel (H, W) lies. The top of a hanging arm is innermost."""
    layer, (arms, _) = LAYER.take(regions) + np.uint8(1), ndimage.label(regions == Region.ARM)
    for index, (rows, columns) in enumerate(ndimage.find_objects(arms), 1):
        hanging = rows.stop - rows.start > 0.8 * (columns.stop - columns.start)
        if hanging and not raised(arms == index, regions, rows.start):
            root = slice(rows.start, rows.start + CUFF)
            layer[root][arms[root] == index] = 0
    return layer


def profiles(away: np.ndarray, thread: float) -> tuple[np.ndarray, ...]:
    """The light at distances from an edge: a chink, a lip, stitches, and the reach of puckers."""
    chink = -np.sum([depth * np.exp(-away / reach) for depth, reach in CHINK], 0)
    groove = -STITCH * 0.45 / thread * np.exp(-np.minimum(((away - HEM) / thread) ** 2, 20))
    return chink, LIP[0] * np.exp(-away / LIP[1]), groove, PUCKER / (1 + ((away - HEM) / 3) ** 4)


def finished(
    kinds: np.ndarray, mask: np.ndarray, cover: np.ndarray, box: Box, seed: int
) -> np.ndarray:
    """Logarithms of brightness (*box.size) for a layout's `mask`, whose final shape is `cover`."""
    near, shares = Box.around(mask, mask.shape).here, np.zeros(kinds.shape, np.float32)
    own = cv2.copyTo(kinds[near], mask[near].view(np.uint8))
    *nearby, rim = cv2.split(cv2.blur(cv2.blur(own, (9, 9)), (9, 9)))
    tucked, over, hemmed = (share / (rim + 0.002) for share in nearby)
    noise = cv2.blur(np.random.default_rng(seed).standard_normal(rim.shape, np.float32), (1, 3))
    shares[near] = cv2.merge([tucked, over, hemmed**2, hemmed**2 * noise])

    away = cv2.distanceTransform((cover > 0.5).view(np.uint8), cv2.DIST_L2, 5)
    steps = cv2.convertScaleAbs(cv2.GaussianBlur(away, (5, 5), 0), None, STEPS / box.zoom)
    distances = (np.arange(256) / STEPS - 0.5 / box.zoom).clip(0)
    table = np.dstack(profiles(distances, max(0.45, 0.9 / box.zoom))).astype(np.float32)
    lights = cv2.LUT(cv2.merge([steps] * 4), table - table[:, -1:]) * box.enlarged(shares)
    return cv2.transform(lights, np.ones((1, 4), np.float32))
