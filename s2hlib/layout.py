"""The layout model: from a drawing's strokes, labelled or plain, to a region map."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from scipy import ndimage
from torch import Tensor

from s2hlib import images
from s2hlib.cells import snap
from s2hlib.device import device_of, one_hot
from s2hlib.drawing import SIZE, Drawing, find_figure
from s2hlib.errors import InputError
from s2hlib.frame import Frame, figure_columns, used_width
from s2hlib.ink import on_light
from s2hlib.labels import GARMENTS, STROKE_OF, Region, Stroke
from s2hlib.maps import (
    NOT_A_DRESS,
    as_region_map,
    check_colours,
    names_garments,
    outlines,
    region_image,
)
from s2hlib.nets.unet import UNet, UNetConfig
from s2hlib.outfits import one_outfit, with_short_sleeves, without_half_jacket, without_patches
from s2hlib.reader import Reader, with_opinion
from s2hlib.strokes import inner

NETWORK = UNetConfig(len(Stroke), len(Region), (32, 64, 96, 128, 128), 256)
STRAY = 20  # pixels: less of a colour than this is where two other colours mixed
BLOT = 13  # pixels across; a larger one keeps its rim, as any filled area does
MARGIN = 12  # pixels of paper beside the strokes, which outvote the figure in an open cell
INSTEP, SOLE = 24, 2  # pixels from a strap down to a sole, and through that
MOST_PARTS = 12  # that are tied to a figure; each costs a distance transform


@dataclass(frozen=True)
class Layout:
    """What a drawing says, in its frame: all that either method needs to know of it."""

    regions: np.ndarray  # uint8 (512, 256) of `Region`
    lines: np.ndarray  # bool (512, 256): the inner strokes
    frame: Frame

    def image(self) -> Image.Image:
        """The region map, as a palette image that lies over the drawing."""
        return region_image(self.frame.paste_labels(self.regions))


def read_layout(network: UNet, source: images.Source, reader: Reader | None = None) -> Layout:
    """The layout of a drawing, or of a region map, which is taken at its word."""
    picture, name = images.read(source, "sketch"), images.describe(source, "sketch")
    check_colours(source, picture, name)
    picture = on_light(picture)
    if (fills := as_region_map(picture)) is None:
        return _drawn(network, picture, name, reader)
    if not names_garments(source, picture, fills):
        layout = _drawn(network, outlines(picture, fills), name)
        if layout.lines.any() or np.isin(layout.regions, NOT_A_DRESS).any():
            return layout  # or else it is a dress either way, and the fills are the more exact
    frame = Frame.around(fills)
    return Layout(frame.crop_labels(fills, SIZE), np.zeros(SIZE, bool), frame)


def _drawn(network: UNet, picture: np.ndarray, name: str, reader: Reader | None = None) -> Layout:
    drawing = find_figure(picture, name)
    opinion = reader(drawing.shades) if reader and _is_plain(drawing.strokes) else None
    regions = lay_out(network, drawing.strokes, opinion)
    if np.count_nonzero(regions) < 0.01 * regions.size:
        raise InputError(f"{name}: no figure in the sketch; draw the outline of a whole person")
    ink = (drawing.strokes > 0) | (blots(drawing) & np.isin(regions, GARMENTS))
    lines = inner(torch.as_tensor(ink)[None], torch.as_tensor(regions)[None])
    return Layout(regions, lines[0].numpy(), drawing.frame)


def blots(drawing: Drawing) -> np.ndarray:
    """Solid dots and buttons (H, W), of which thinning to an even pen leaves nothing."""
    dark = drawing.shades > 0.4 * drawing.shades.max()
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(dark.view(np.uint8))
    shortest, longest = np.sort(stats[:, 2:4]).T
    pen = 2 * np.count_nonzero(dark) / np.count_nonzero(drawing.strokes)
    solid = (longest <= 1.4 * shortest) & (stats[:, cv2.CC_STAT_AREA] > 0.6 * shortest * longest)
    return (solid & (shortest > max(2, 1.4 * pen)) & (longest <= BLOT)).take(pieces)


def stroke_channels(strokes: Tensor) -> Tensor:
    """Stroke labels (B, 512, 256) to (B, 11, 256, 128): all the ink, then each label's."""
    channels = F.avg_pool2d(one_hot(strokes, len(Stroke)), 2)
    return torch.cat([1 - channels[:, :1], channels[:, 1:]], 1)


def _is_plain(strokes: np.ndarray) -> bool:
    return bool(np.count_nonzero(strokes == Stroke.PLAIN) > 0.5 * np.count_nonzero(strokes))


@torch.no_grad()
def believed(network: UNet, strokes: np.ndarray) -> Tensor:
    """The network's probabilities (18, 256, 128). Plain strokes get a second look, in a mirror."""
    channels = stroke_channels(torch.as_tensor(strokes, device=device_of(network))[None])
    if not _is_plain(strokes):
        return network(channels, used=used_width(strokes, MARGIN))[0].contiguous().softmax(0)
    logits, mirrored = network(torch.cat([channels, channels.flip(3)]))
    return ((logits + mirrored.flip(2)) / 2).contiguous().softmax(0)


def lay_out(network: UNet, strokes: np.ndarray, opinion: Tensor | None = None) -> np.ndarray:
    """A region map (512, 256) with the network's labels and the strokes' own borders.

    Where the strokes are plain, the reader's `opinion` has a say too.
    """
    belief = believed(network, strokes)
    if opinion is not None:
        belief = with_opinion(belief, opinion, strokes)
    whole, here = np.zeros_like(strokes), figure_columns(strokes, MARGIN)
    coarse, strokes = belief[..., here.start // 2 : here.stop // 2].cpu().numpy(), strokes[:, here]
    possible = one_outfit(bare_legged(as_coloured(coarse, strokes), strokes))
    regions = snap(
        np.stack([cv2.resize(plane, strokes.shape[::-1]) for plane in possible]), strokes
    )
    regions = without_patches(without_half_jacket(with_short_sleeves(regions, strokes)))
    whole[:, here] = joined(with_soles(with_straps(regions, strokes)))
    return whole


def as_coloured(belief: np.ndarray, strokes: np.ndarray) -> np.ndarray:
    """Probabilities (18, H, W) with no hat or glasses on a head that is coloured without them."""
    top = np.flatnonzero(strokes.any(1)).min(initial=len(strokes))
    head = np.bincount(strokes[top : top + len(strokes) // 6].ravel(), minlength=len(Stroke))
    if head[Stroke.PLAIN] > 0.1 * head[1:].sum():
        return belief
    for worn, under in ((Region.HAT, Region.HAIR), (Region.GLASSES, Region.FACE)):
        belief = _only_if_drawn(belief, strokes, worn, under)
    return belief


def bare_legged(belief: np.ndarray, strokes: np.ndarray) -> np.ndarray:
    """Probabilities (18, H, W) with no tights in a plain drawing, where they look like legs."""
    return _only_if_drawn(belief, strokes, Region.LEGWEAR, Region.LEG)


def _only_if_drawn(
    belief: np.ndarray, strokes: np.ndarray, worn: Region, under: Region
) -> np.ndarray:
    """Give the share of something `worn` to what is `under` it, if no stroke has its colour."""
    if np.count_nonzero(strokes == STROKE_OF[worn]) < STRAY:
        belief = belief.copy()
        belief[under] += belief[worn]
        belief[worn] = 0
    return belief


def with_straps(regions: np.ndarray, strokes: np.ndarray) -> np.ndarray:
    """Lines in the shoes' colour on a bare foot are a sandal's straps and toe. Fill them out."""
    near_shoe = cv2.dilate(np.uint8(regions == Region.SHOE), np.ones((7, 7), np.uint8))
    loose, straps = np.uint8(strokes == Stroke.SHOE) & (1 - near_shoe), np.zeros_like(regions)
    for line in cv2.findContours(loose, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
        if len(line) > STRAY / 2:
            cv2.fillConvexPoly(straps, cv2.convexHull(line), 1)
    straps = cv2.dilate(straps, np.ones((2, 7), np.uint8)) & (regions == Region.LEG)
    return np.where(straps, np.uint8(Region.SHOE), regions)


def with_soles(regions: np.ndarray) -> np.ndarray:
    """A strap holds a sole, which a drawing shows as no more than a foot's outline."""
    above = np.ones((INSTEP, 1), np.uint8)
    strapped = cv2.dilate(np.uint8(regions == Region.SHOE), above, anchor=(0, INSTEP - 1)) > 0
    lowest = (regions == Region.LEG) & (np.roll(regions, -SOLE, 0) == Region.BACKGROUND)
    return np.where(strapped & lowest, np.uint8(Region.SHOE), regions)


def joined(regions: np.ndarray) -> np.ndarray:
    """Tie each loose part, such as the hand on a faint arm, to the rest by the shortest way."""
    count, parts, stats, _ = cv2.connectedComponentsWithStats((regions > 0).astype(np.uint8))
    if count <= 2:
        return regions
    body, regions = parts == 1 + stats[1:, cv2.CC_STAT_AREA].argmax(), regions.copy()
    for _ in range(min(count - 2, MOST_PARTS)):
        away, nearest = ndimage.distance_transform_edt(~body, return_indices=True)
        y, x = np.unravel_index(np.where((parts > 0) & ~body, away, np.inf).argmin(), body.shape)
        tie = cv2.line(np.zeros_like(regions), (x, y), nearest[::-1, y, x].tolist(), 1, 3)
        ends = regions[y, x], regions[tuple(nearest[:, y, x])]
        # What joins a head to a body is a neck, and a shoe to a body a leg.
        label = (
            Region.TORSO_SKIN
            if Region.FACE in ends
            else Region.LEG
            if ends[0] == Region.SHOE
            else ends[0]
        )
        regions[(tie > 0) & (regions == 0)] = label
        body |= parts == parts[y, x]
    return regions
