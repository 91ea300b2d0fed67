"""Pictures made of flat fills: region maps, and drawings that are filled in the paper's colours.

The two share nine colours, and purple is a dress in one but any garment in the other. So the maps
that we write are marked, by a background that is one level off white. Editors keep that.
"""

import cv2
import numpy as np
from PIL import Image
from scipy.spatial import KDTree

from s2hlib import images
from s2hlib.errors import InputError
from s2hlib.ink import square, strongest
from s2hlib.labels import REGION_COLOURS, STROKE_COLOURS, STROKE_OF, Region, Stroke
from s2hlib.sketching import RANK

MARK = (255, 254, 255)
NEAR = 12  # levels that a fill may stray from its colour
NOT_A_DRESS = [r for r in Region if STROKE_OF[r] == Stroke.GARMENT and r != Region.DRESS]


def region_image(regions: np.ndarray) -> Image.Image:
    """Regions (H, W) as a palette image, which is read back as it is, also after editing."""
    return images.paletted(regions, np.vstack([np.array(MARK, np.uint8), REGION_COLOURS[1:]]))


def as_region_map(picture: np.ndarray) -> np.ndarray | None:
    """The regions (H, W) of a picture that is areas filled with `REGION_COLOURS`, else None.

    Colours decide, not the file's palette, which most editors drop. Soft edges and thin lines go
    to the fill beside them, since purple that fades to white is no skirt.
    """
    colours = _glance(picture)
    glance, marked = np.zeros(colours.shape[:2], int), strongest(255 - colours) > 0
    glance[marked] = KDTree(REGION_COLOURS).query(colours[marked], distance_upper_bound=NEAR)[1]
    marked = glance != Region.BACKGROUND
    exact = marked & (glance < len(Region))
    filled = cv2.erode(exact.astype(np.uint8), square(7))
    if filled.sum() <= 0.25 * marked.sum() or exact.sum() < 0.85 * marked.sum():
        return None
    if np.count_nonzero(np.bincount(glance[exact]) > 0.002 * exact.sum()) < 2:  # a silhouette
        return None
    palette = images.paletted(np.zeros((1, 1)), REGION_COLOURS)
    nearest = Image.fromarray(picture).quantize(palette=palette, dither=Image.Dither.NONE)
    regions = np.array(nearest)
    gap = cv2.absdiff(picture, np.asarray(nearest.convert("RGB")))
    if (stray := 255 - cv2.inRange(gap, (0, 0, 0), (NEAR,) * 3)).any():
        stray = cv2.dilate(stray, square(3))  # between a leg and a shoe lies a hat's red
        stray = cv2.morphologyEx(stray, cv2.MORPH_TOPHAT, square(max(7, len(stray) / 50)))
        _, source = cv2.distanceTransformWithLabels(
            stray, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
        )
        regions = regions[stray == 0][source - 1]
    return regions


def names_garments(source: images.Source, picture: np.ndarray, regions: np.ndarray) -> bool:
    """Whether flat fills, read from `source`, are a region map and not a filled drawing."""
    glance = _glance(regions)
    other = cv2.erode(np.isin(glance, NOT_A_DRESS).astype(np.uint8), np.ones((2, 2), np.uint8))
    return bool(other.any()) or Region.DRESS not in glance or _is_ours(source, picture)


def check_colours(source: images.Source, picture: np.ndarray, name: str) -> None:
    """Refuse a region map with an area whose colour says nothing, and a map of bare indices."""
    glance = _glance(picture)
    if 2 < glance.max() < 32 and (glance == glance[..., :1]).all() and not np.median(glance):
        raise InputError(f"{name}: holds label numbers, not colours; paint it as s2h parse does")
    if _is_ours(source, picture):
        unknown = KDTree(REGION_COLOURS).query(glance)[0] > 4 * NEAR
        if (area := cv2.erode(unknown.astype(np.uint8), square(5)) > 0).any():
            colour = glance[area][area.sum() // 2].tobytes().hex().upper()
            raise InputError(f"{name}: #{colour} is no region's colour; see docs/formats.md")


def _is_ours(source: images.Source, picture: np.ndarray) -> bool:
    """Whether a picture has the mark, or else the regions' palette."""
    glance = _glance(picture)
    marked, white = cv2.inRange(glance, MARK, MARK), strongest(255 - glance) < 5
    if np.count_nonzero(marked) > 0.25 * np.count_nonzero(white):
        return True
    return images.palette_of(source).startswith(REGION_COLOURS.tobytes())


def outlines(picture: np.ndarray, regions: np.ndarray) -> np.ndarray:
    """A filled drawing (H, W, 3) as strokes in the palette: its borders, and any black lines."""
    pen, order = square(max(3, cv2.boundingRect(regions)[3] / 250)), RANK[0].byte().numpy()
    ranks = order[STROKE_OF].take(regions)
    top = cv2.dilate(ranks, pen)
    border = top != cv2.erode(ranks, pen, borderValue=0)
    black = cv2.inRange(picture, (0, 0, 0), (48, 48, 48)) > 0
    drawn = images.paletted(top * (border | black), STROKE_COLOURS[order.argsort()])
    return np.array(drawn.convert("RGB"))


def _glance(array: np.ndarray) -> np.ndarray:
    step = 1 + max(array.shape) // 256
    return array[::step, ::step]
