"""Putting a face on a drawn head.

Brows, eyes, nose and mouth move as one rigid piece. Only the skin around them gives, to meet the
drawn hairline, and where that is not enough, the drawing gives.
"""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage

from s2hlib.frame import Frame
from s2hlib.guided.face import FEATURES, SPAN, Face, Pose, pose_of
from s2hlib.labels import HEAD, Region

RAYS = 72  # directions in which outlines are compared
MESH = 96  # points across a face's square, at which the give of its skin is worked out
NECK = 0.29  # half the width of a slim one, in face sizes
BROWS = 0.2  # how far they reach above the eyes, in face sizes
TUFT = 70  # pixels
GIVE = (0.4, 2.0)  # the factors by which the skin around the features may shrink and stretch


class Fitted(NamedTuple):
    """A face on a drawn head. Maps have the layout's size."""

    face: Face
    box: Frame
    regions: np.ndarray  # the layout, with the drawn face reshaped to this one
    known: np.ndarray  # bool: the pixels that the renderer is given
    alpha: np.ndarray  # float: how much of the final picture is the photo


def fit(face: Face, drawn: np.ndarray, own_hair: bool = True) -> Fitted | None:
    """Put a face on the head of a layout (H, W). None if the figure is seen from behind.

    Without `own_hair`, all of the hair is left to be painted.
    """
    if (pose := pose_of(drawn)) is None:
        return None
    eyes = face.eyes
    if pose.turn * face.pose.turn < 0 and min(abs(pose.turn), abs(face.pose.turn)) > 0.03:
        face = face.mirrored()
    bald = np.isin(drawn, (Region.HAIR, Region.HAT)).sum() < 0.1 * pose.area
    pose, size = _under_brim(pose, _size(face, pose, drawn, bald), eyes, drawn)
    if (glasses := drawn == Region.GLASSES).any():  # they and the eyes meet halfway
        gap = float(np.nonzero(glasses)[0].mean()) + 0.5 - (pose.chin - eyes * size)
        shift = float(np.clip(gap / 2, -0.08 * size, 0.08 * size))
        pose = pose._replace(chin=pose.chin + shift)
    box = pose.box(size, drawn.shape)
    if not bald:
        face = eased(face, np.isin(box.cut(drawn), FEATURES), eyes)
    moved = box.paste_labels(face.regions)
    # Drawn hair may hang over a forehead and cheeks, but not over the features.
    y, x = np.ogrid[: len(drawn), : drawn.shape[1]]
    up, across = (pose.chin - y) / size - eyes, (x + 0.5 - pose.middle) / size
    fringe = (up.clip(0) / 0.22) ** 3 + np.abs(across / (0.42 + 0.5 * abs(face.pose.turn))) ** 3 > 1
    covered = fringe & (drawn == Region.HAIR) & (moved == Region.FACE)
    regions = _reshaped(drawn, np.where(covered, Region.BACKGROUND, moved).astype(np.uint8), bald)
    new = np.isin(regions, FEATURES)
    regions[_neck(regions, pose.chin, size) & (regions == Region.BACKGROUND)] = Region.TORSO_SKIN

    # The photo's hair and neck fade into the painted ones, over a fraction of the face's size.
    away = cv2.distanceTransform((~new).astype(np.uint8), cv2.DIST_L2, 3) / size
    shared = (moved == regions) & np.isin(regions, (Region.HAIR, Region.TORSO_SKIN))
    reach = np.where(regions == Region.HAIR, 2.0 if bald else 1.0, 0.15)
    depth = cv2.distanceTransform((new | shared).astype(np.uint8), cv2.DIST_L2, 3)
    fade = 2 if bald else 2 + 10 * away  # pixels
    alpha = np.clip(1.3 - away / reach, 0, 1) * np.clip((depth - 0.5) / fade, 0, 1)
    known = cv2.erode(new.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    if glasses.any() and not (moved == Region.GLASSES).any():
        regions[_worn(glasses, new, pose.chin - eyes * size)] = Region.GLASSES
    alpha *= own_hair | (regions != Region.HAIR)
    return Fitted(face, box, regions, known, np.maximum(alpha, _hairline(regions, moved, known)))


def _neck(regions: np.ndarray, chin: float, size: float) -> np.ndarray:
    """The slimmest neck (H, W) that could carry a face of this `size`, where one is drawn."""
    y, x = np.ogrid[: len(regions), : regions.shape[1]]
    down = (y - chin) / size
    drawn = np.nonzero((regions == Region.TORSO_SKIN) & (np.abs(down - 0.1) < 0.1))[1]
    if not drawn.size:
        return np.zeros(regions.shape, bool)
    return (np.abs(down - 0.1) < 0.45) & (np.abs(x - drawn.mean()) < size * (NECK + 0.2 * down**2))


def _hairline(regions: np.ndarray, moved: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The least share (H, W) of the photo: all of the `known` pixels, fading out under the hair."""
    head = np.isin(regions, (*FEATURES, Region.HAIR)) & np.isin(moved, (*FEATURES, Region.HAIR))
    reach = cv2.GaussianBlur(cv2.dilate(np.float32(known), np.ones((5, 5))), (0, 0), 0.8)
    return np.maximum(known, reach * cv2.erode(np.float32(head), np.ones((3, 3))))


def eased(face: Face, outline: np.ndarray, eyes: float) -> Face:
    """The face with its forehead and cheeks eased towards a mask that covers the same square."""
    angles = np.linspace(-np.pi, np.pi, RAYS, endpoint=False)
    down, across = np.sin(angles), np.cos(angles)
    centre = 0.6 - 0.55 * eyes  # between eyes and mouth, in face sizes below the square's middle

    def radii(mask: np.ndarray) -> np.ndarray:
        steps = np.arange(0, 1.1, 0.02)[:, None]
        points = (np.stack([centre + steps * down, steps * across]) / SPAN + 0.5) * len(mask) - 0.5
        return (steps * ndimage.map_coordinates(mask, points, order=0)).max(0)

    tall, wide = np.where(down < 0, 0.45 * eyes + 0.16, 0.25), np.where(down < 0, 0.35, 0.3)
    rigid = ((down / tall) ** 4 + (across / wide) ** 4) ** -0.25
    rigid = np.maximum(rigid, radii(face.regions == Region.GLASSES))
    rim = np.maximum(radii(np.isin(face.regions, FEATURES)) - rigid, 0.01)
    move = np.clip(radii(outline) - rigid, GIVE[0] * rim, GIVE[1] * rim) - rim
    sideways = 0.14 * np.clip(1 - 2.5 * abs(face.pose.turn), 0.2, 1)  # a profile is a feature
    most = np.interp(down, [-0.8, -0.4, 0.3, 0.7], [0.3, sideways, sideways, 0.04])  # so is a jaw
    move = np.clip(move, -most * np.clip(1 + 4 * down, 0, 1), most)  # squeezed brows look sad
    rigid, rim, move = ndimage.gaussian_filter1d([rigid, rim, move], 3, mode="wrap")

    y, x = (np.indices((MESH, MESH), np.float32) + 0.5) * (SPAN / MESH) - SPAN / 2
    radius, angle = np.hypot(y - centre, x), np.arctan2(y - centre, x)
    rigid, rim, move = (np.interp(angle, angles, r, period=2 * np.pi) for r in (rigid, rim, move))
    pull = move * np.clip((radius - rigid) / (rim + move), 0, 1) / np.maximum(radius, 0.01)
    size = face.regions.shape
    y, x = np.indices(size, np.float32) - [
        cv2.resize(np.float32(pull * way * size[0] / SPAN), size) for way in (y - centre, x)
    ]
    return replace(
        face,
        picture=cv2.remap(face.picture, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE),
        regions=cv2.remap(face.regions, x, y, cv2.INTER_NEAREST),
    )


def _worn(glasses: np.ndarray, face: np.ndarray, eyes: float) -> np.ndarray:
    """Drawn glasses (H, W), moved to the row of a face's `eyes`, and resized if they do not fit."""
    left, top, width, height = cv2.boundingRect(glasses.astype(np.uint8))
    start, _, span, _ = cv2.boundingRect(face[: round(eyes) + 3].astype(np.uint8))
    if 0.75 * span < width < 1.15 * span:
        start, span = left, width
    across, down = span / width, max(1, 0.28 * span / height)
    move = [
        [across, 0, start + span / 2 - across * (left + width / 2) + (across - 1) / 2],
        [0, down, eyes - down * (top + height / 2) + (down - 1) / 2],
    ]
    return cv2.warpAffine(np.float32(glasses), np.array(move), glasses.shape[::-1]) > 0.5


def _size(face: Face, pose: Pose, drawn: np.ndarray, bald: bool) -> float:
    """How large the photo's face should be in the layout."""
    size = 0.92 * pose.width * face.pose.size / face.pose.width if bald else pose.size
    head_height = pose.chin - np.flatnonzero(drawn.any(1))[0]
    size = min(size, 0.72 * head_height)  # a round head takes no taller face
    if bald:  # the photo's hair comes too, and has to fit under the frame's top
        crown = np.flatnonzero(np.isin(face.regions, HEAD).any(1))[0] / len(face.regions)
        size = min(size, (pose.chin - 2) / (0.6 + SPAN * (0.5 - crown)))
    return float(size)


def _under_brim(pose: Pose, size: float, eyes: float, drawn: np.ndarray) -> tuple[Pose, float]:
    """A face's place and size, a little lower and smaller if a hat would cut through its brows."""
    hat = np.flatnonzero(drawn[: int(pose.chin), int(pose.middle)] == Region.HAT)
    room = pose.chin - hat[-1] - 1 if hat.size else np.inf
    lacking = float(np.clip((eyes + BROWS) * size - room, 0, 0.3 * size))
    return pose._replace(chin=pose.chin + 0.6 * lacking), size - 0.4 * lacking


def _reshaped(drawn: np.ndarray, moved: np.ndarray, bald: bool) -> np.ndarray:
    """The layout with its face rubbed out, and the one that `moved` shows put in."""
    old = np.isin(drawn, FEATURES)
    regions, below = drawn.copy(), np.flatnonzero(old.any(1))[-1] + 2
    _, around = ndimage.distance_transform_edt(old[:below], return_indices=True)
    regions[:below] = drawn[tuple(around)]  # its surroundings close in, unless the photo knows best
    hair = old & np.isin(moved, (Region.HAIR, Region.HAT))
    thick = (
        cv2.morphologyEx(np.uint8(hair | (drawn == Region.HAIR)), cv2.MORPH_OPEN, np.ones((3, 3)))
        > 0
    )
    regions[hair & thick] = Region.HAIR  # a sliver would be a smudge on the jaw
    regions[old & (moved == Region.TORSO_SKIN)] = Region.TORSO_SKIN
    if bald:  # a blank head is a designer's shorthand, not a shaved one
        regions[(regions == Region.BACKGROUND) & (moved == Region.HAIR)] = Region.HAIR
    free = old | np.isin(drawn, (Region.BACKGROUND, Region.HAIR, Region.TORSO_SKIN))
    return _without_tufts(np.where(np.isin(moved, FEATURES) & free, moved, regions))


def _without_tufts(regions: np.ndarray) -> np.ndarray:
    """Regions less each scrap of hair that hangs from a cheek alone, and would look like a wart."""
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(np.uint8(regions == Region.HAIR))
    for index in np.flatnonzero(stats[:, cv2.CC_STAT_AREA] < TUFT):
        tuft = np.uint8(pieces == index)
        around = regions[cv2.dilate(tuft, np.ones((3, 3), np.uint8)) > tuft]
        if (around == Region.BACKGROUND).mean() > 0.3 and Region.HAT not in around:
            regions[tuft > 0] = Region.BACKGROUND
    return regions
