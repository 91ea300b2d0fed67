"""All the light that no network paints: from the drawing, from the reference, and by rule."""

from collections.abc import Mapping
from typing import NamedTuple

import cv2
import numpy as np
import torch

from s2hlib.drawing import thin
from s2hlib.fabric import colour, wrinkles
from s2hlib.frame import figure_columns
from s2hlib.guided import relief
from s2hlib.guided.dents import dents
from s2hlib.guided.drapery import drapery
from s2hlib.guided.face import FEATURES
from s2hlib.guided.folds import folds
from s2hlib.guided.hands import fingers
from s2hlib.guided.partings import between_legs, under_arms
from s2hlib.guided.pleats import banks
from s2hlib.guided.seams import edge_kinds
from s2hlib.guided.skin import anatomy
from s2hlib.guided.toes import toes
from s2hlib.guided.wardrobe import Look
from s2hlib.labels import SKIN, STROKE_OF, Region, Stroke
from s2hlib.strokes import borders, seamless

# The retoucher paints both too. At full strength, they would make the figure look like clay.
ROUND, UNDRAWN = 0.5, 0.45
ROUND_SKIN = 0.55  # the retoucher may change skin only a little
REAL = 0.09  # a spread of the reference's own wrinkles that leaves no need for those by rule
FURROW = 1.0  # the shade in a parting. Any deeper, and it would show as a line that nobody drew
ALIKE = 24  # in Lab: two garments that are closer than this need a hem to part them
BARE = np.isin(np.arange(len(Region)), SKIN)
_GLOSS = {Region.HAIR: 0.2, Region.SHOE: 0.3, Region.BAG: 0.25, Region.BELT: 0.25}
GLOSS = np.array([_GLOSS.get(region, 0.09 * (region in SKIN)) for region in Region], np.float32)


class Light(NamedTuple):
    """Maps with the layout's size. All but the first become light only at the picture's size."""

    logs: np.ndarray  # of brightness. Each region's are about 0, so that it keeps its colour
    room: np.ndarray  # a weight for folds that nobody drew
    banks: np.ndarray  # see `pleats`
    kinds: np.ndarray  # see `seams`
    fingers: np.ndarray  # and toes, at twice the size
    bones: np.ndarray  # up to 1, at knees and knuckles


def figure_light(
    regions: np.ndarray,
    lines: np.ndarray,
    cast: np.ndarray,
    hemmed: np.ndarray,
    looks: Mapping[Region, Look],
    seed: int,
) -> Light:
    """The light on a layout (H, W) with these inner `lines`, `hems` and looks."""
    width, here = regions.shape[1], figure_columns(regions)
    regions = regions[:, here].copy()
    skin, face = BARE[regions], np.isin(regions, FEATURES)
    edges = borders(seamless(torch.as_tensor(regions)[None]))[0].numpy()
    drawn, creased = thin(lines[:, here]) > 0, thin((lines | hemmed)[:, here]) > 0
    parting = between_legs(regions, drawn)
    parting |= under_arms(regions, drawn)

    # A body is a bundle of upright tubes, so a hem does not hold it down as a side seam does.
    upright = np.square(np.square(relief.normals((drawn | edges).astype(np.float32))[1]))
    held = upright * (0.3 * edges + np.where(skin, 0.5, 0.04) * drawn)
    stiffness = (4 * (regions == 0) + held + 0.25 * parting).astype(np.float32)
    shadows = relief.overlaps(regions)
    light = relief.roundness(stiffness, GLOSS[regions])
    light = np.where(skin, ROUND_SKIN * light, ROUND * light) + shadows
    soft = np.where(skin, 0.22 + 0.4 * upright, 0.45)  # on skin, only a parting is a hard line
    light += relief.creases(creased, edges, relief.layers_at(hemmed[:, here], regions)) * np.where(
        skin | (regions == Region.HAIR), soft, 1
    )
    light += drapery(regions, creased, drawn, seed)
    light += relief.overhangs(regions)
    furrows = np.where(drawn, upright * (regions == Region.LEG), parting)
    furrows *= cv2.erode(cast[:, here], np.ones((5, 5), np.uint8)) > -0.3  # or it has a shadow
    light -= FURROW * cv2.GaussianBlur(furrows, (0, 0), 4.5)
    joints, digits = anatomy(regions, drawn), fingers(regions, drawn, 2) + toes(regions, 2)
    light += joints + cast[:, here]
    bones = np.tanh(cv2.blur(-30 * joints.clip(max=0) - 8 * digits[::2, ::2].clip(max=0), (11, 15)))

    # Undrawn folds keep away from strokes, which bring their own.
    room = 1 - (30 * cv2.blur(np.float32(lines[:, here]), (45, 55))).clip(0, 0.8)
    ruled, dented = np.log(folds(regions, seed)) * room, dents(regions, seed) * room
    for region, look in looks.items():
        if region in SKIN or not (mask := regions == region).any():
            continue
        # A photo of white or black cloth may show no wrinkles at all.
        real = 0 if look.wrinkles is None else wrinkles.fitting(look.wrinkles, mask).std()
        lacking = max(0.3, 1 - real / REAL)
        light[mask] += UNDRAWN * lacking * ruled[mask] + lacking**0.5 * dented[mask]
        light[mask] -= light[mask].mean()
    if skin.any():
        light[skin] -= np.quantile(light[skin], 0.55)
    # A face comes with its photo's light, and lacks only the shade of its new hair or hat.
    hair = cv2.GaussianBlur(np.float32(regions == Region.HAIR), (0, 0), 1.5)
    light = np.where(face, 0.25 * shadows.clip(max=0) - 0.5 * hair, light).astype(np.float32)

    def framed(part: np.ndarray) -> np.ndarray:
        zoom = len(part) // len(regions)
        sides = zoom * here.start, zoom * (width - here.start) - part.shape[1]
        return cv2.copyMakeBorder(part, 0, 0, *sides, cv2.BORDER_CONSTANT)

    folded = banks(creased, edges, ~skin & (regions != Region.HAIR) & ~hemmed[:, here])
    parts = light, room, folded, edge_kinds(regions), digits, bones
    return Light(*map(framed, parts))


def hems(regions: np.ndarray, looks: Mapping[Region, Look]) -> np.ndarray:
    """The borders (H, W) where cloth ends over cloth of much the same colour.

    Other borders show by themselves. There a lit lip would look like piping.
    """
    colours, square = np.zeros((len(Region), 3), np.float32), np.ones((3, 3), np.uint8)
    for region, look in looks.items():
        colours[region] = look.colour
    lab = colour.to_lab(colours)
    alike = np.linalg.norm(lab[:, None] - lab, axis=2) < ALIKE
    cloth = cv2.erode(np.uint8(STROKE_OF[regions] == Stroke.GARMENT), square) > 0
    found = borders(torch.as_tensor(regions)[None])[0].numpy() & cloth
    found[found] = alike[cv2.dilate(regions, square)[found], cv2.erode(regions, square)[found]]
    return found
