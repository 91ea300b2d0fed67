"""Aligning heads by their eyes and mouths, with no landmark detector.

Each face is fitted to the average face, which sharpens as they line up ("congealing").
A generator learns in minutes from aligned faces what takes it days from unaligned ones.
"""

from contextlib import suppress

import cv2
import numpy as np
import torch

from s2hlib.data.people import People
from s2hlib.labels import Region

FACE = 54  # the square root of a face's area, in pixels of the 128×128 result
CENTRE = (64, 70)  # the face's column and row there
FEATURES = np.s_[46:100, 41:87]  # the part that holds the brows, eyes, nose and mouth
KEPT = 0.5  # the share of faces most like the average, which are those that look at us


def frontal(heads: People) -> People:
    """Those of the heads that wear no glasses or hat and face the camera, aligned."""
    pictures, maps = heads.pictures.cpu().numpy(), heads.regions.cpu().numpy()
    covered = np.isin(maps, (Region.GLASSES, Region.HAT)).mean((1, 2))
    bare = covered <= max(0.002, covered.min())
    pictures, maps = pictures[bare], maps[bare]
    moves = [_first_guess(regions == Region.FACE) for regions in maps]
    for _ in range(4):
        details = [_detail(_moved(*pair)) for pair in zip(pictures, moves, strict=True)]
        average = np.mean(details, 0)[FEATURES]
        likeness, steps = zip(*(_fit(average + average[:, ::-1], d) for d in details), strict=True)
        moves = [move @ step for move, step in zip(moves, steps, strict=True)]
    best = np.argsort(likeness)[int((1 - KEPT) * len(moves)) :]
    aligned = (
        np.stack([_moved(pictures[i], moves[i]) for i in best]),
        np.stack([_moved(maps[i], moves[i], cv2.INTER_NEAREST) for i in best]),
    )
    return People(*(torch.as_tensor(part, device=heads.regions.device) for part in aligned))


def _first_guess(face: np.ndarray) -> np.ndarray:
    """The 3×3 map from aligned pixels to a head's own, by its face's middle and area."""
    rows, columns = np.nonzero(face if face.any() else ~face)
    zoom = len(rows) ** 0.5 / FACE
    x, y = columns.mean() - zoom * CENTRE[0], rows.mean() - zoom * CENTRE[1]
    return np.array([[zoom, 0, x], [0, zoom, y], [0, 0, 1]])


def _moved(picture: np.ndarray, move: np.ndarray, method: int = cv2.INTER_CUBIC) -> np.ndarray:
    flags = method | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(picture, move[:2], (128, 128), None, flags, cv2.BORDER_REPLICATE)


def _detail(picture: np.ndarray) -> np.ndarray:
    """Grey levels without the lighting."""
    grey = np.log(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) + np.float32(30))
    return grey - cv2.GaussianBlur(grey, (0, 0), 6)


def _fit(template: np.ndarray, detail: np.ndarray) -> tuple[float, np.ndarray]:
    """How like the template a face can be made, and the turn, zoom and shift that does it."""
    corner = np.array([[1, 0, FEATURES[1].start], [0, 1, FEATURES[0].start]], np.float32)
    with suppress(cv2.error):  # no fit was found
        likeness, warp = cv2.findTransformECC(template, detail, corner.copy(), cv2.MOTION_AFFINE)
        cos, sin = (warp[0, 0] + warp[1, 1]) / 2, (warp[1, 0] - warp[0, 1]) / 2
        turn = np.array([[cos, -sin], [sin, cos]])
        middle = np.array(template.shape[::-1]) / 2
        shift = warp[:, :2] @ middle + warp[:, 2] - turn @ (middle + corner[:, 2])
        if abs(cos - 1) < 0.25 and abs(sin) < 0.4:
            return likeness, np.vstack([np.column_stack([turn, shift]), [0, 0, 1]])
    return -1.0, np.eye(3)
