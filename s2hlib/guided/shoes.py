"""The reference's shoe on the drawn foot: turned the same way, and fitted row by row."""

import cv2
import numpy as np
from scipy import ndimage

from s2hlib.guided.textures import Box

STRETCH = 1.25  # how much taller or flatter than it was a shoe may be made
GAPS = 0.2  # the share of a shoe that may be street
TRIM = 2  # pixels of layout: a sole below, and a collar or an ankle strap above
# By how far a shoe's own highlights rise above its median, in grey levels, those that it is given.
POLISH = ((15, 70), (90, 0))
Foot = tuple[tuple[slice, slice], np.ndarray]  # its rows and columns, and its mask there


def shod(photo: np.ndarray, source: np.ndarray, mask: np.ndarray, box: Box) -> np.ndarray:
    """The larger of a photo's shoes under `source` on each shoe of `mask`: (*box.size, 3)."""
    shoe, outline = _cut_out(photo, source)
    result = np.empty((*box.size, 3), np.float32)
    result[:] = np.median(shoe[outline], 0)
    cover = box.enlarged(mask.astype(np.float32))
    parts, feet = _feet(cover, box.zoom, len(mask))
    for span, foot in feet:
        way = -1 if _lean(foot) * _lean(outline) < 0 else 1
        result[span][foot] = _fitted(shoe[:, ::way], outline[:, ::way], foot)[foot]
    touching = (np.diff(parts, axis=1, prepend=0) != 0) & (np.roll(parts, 1, 1) * parts > 0)
    shadow = 4 * box.zoom * cv2.GaussianBlur(np.float32(touching), (0, 0), 1.5 * box.zoom)
    reach, pixels = round(TRIM * box.zoom), shoe[outline]
    edged = cover - np.minimum(np.roll(cover, reach, 0), np.roll(cover, -reach, 0))
    darkest = pixels[np.argsort(pixels.sum(1))[: len(pixels) // 6 + 1]].mean(0)
    result += 0.8 * edged.clip(0)[..., None] * (darkest - result)
    return result * np.exp(-shadow)[..., None]


def polished(pixels: np.ndarray, mask: np.ndarray, box: Box) -> np.ndarray:
    """Shoes (*box.size, 3) with the highlights that they lack. A dark one would be a blot."""
    pixels = pixels.copy()
    for span, foot in _feet(box.enlarged(mask.astype(np.float32)), box.zoom, len(mask))[1]:
        middle, bright = np.quantile(pixels[span][foot].mean(1), (0.5, 0.95))
        polish = np.interp(bright - middle, *POLISH) * (1 - middle / 255) ** 2
        pixels[span] += (polish * foot * _highlights(foot, box.zoom))[..., None]
    return pixels


def _highlights(foot: np.ndarray, zoom: float) -> np.ndarray:
    """Where a shoe (H, W) shines, up to 1: on its toe, down its shaft, and along its welt."""
    (middles, widths), (rows, columns) = _sides(foot), np.indices(foot.shape)
    across = (columns - middles[:, None]) / widths[:, None] + 0.1
    up = ndimage.gaussian_filter1d((rows * foot).max(0) / zoom, zoom) - rows / zoom  # from the sole
    toe = np.exp(-(((up - 9) / 3) ** 2) - (across / 0.17) ** 2)
    shaft = np.exp(-np.abs(across) / 0.1) * np.clip(up / 8 - 1.4, 0, 1)
    welt = np.exp(-((up - TRIM - 1) ** 2) / 0.5)
    return toe + shaft * (0.5 + 0.12 * np.sin(0.9 * up) + 0.1 * np.sin(0.37 * up)) + 0.3 * welt


def _feet(cover: np.ndarray, zoom: float, frame: int) -> tuple[np.ndarray, list[Foot]]:
    """The `_numbered` shoes under a `cover`, and each one that is more than a strap."""
    parts = _numbered(cover > 0, zoom * frame)
    feet = [(span, parts[span] == n) for n, span in enumerate(ndimage.find_objects(parts), 1)]
    return parts, [(span, f) for span, f in feet if f.sum() >= 2 * TRIM * zoom * f.shape[1]]


def _cut_out(photo: np.ndarray, source: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The larger shoe (H, W, 3) and its mask. Its rim, where the street shows, is painted over."""
    frame, top = len(source), source.any(1).argmax()
    photo, source = photo[top:], source[top:]
    pieces = _numbered(source, frame)
    largest = 1 + np.bincount(pieces[source])[1:].argmax()
    here = ndimage.find_objects(pieces)[largest - 1]
    outline = pieces[here] == largest
    depth = cv2.distanceTransform(np.pad(outline, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    rim = depth < 0.2 * depth.max()
    rim |= _gaps(photo[here].astype(np.float32), outline, rim)
    nearest = ndimage.distance_transform_edt(rim, return_distances=False, return_indices=True)
    return photo[here][tuple(nearest)].astype(np.float32), outline


def _gaps(picture: np.ndarray, outline: np.ndarray, rim: np.ndarray) -> np.ndarray:
    """Where the street reaches in from a shoe's `rim`, as it does under a heel."""
    if outline.all():
        return ~outline
    street, shoe = (np.median(picture[part], 0) for part in (~outline, ~rim))
    alike = np.linalg.norm(picture - street, axis=2) < 0.4 * np.linalg.norm(shoe - street)
    gaps = ndimage.binary_dilation(
        ndimage.binary_propagation(rim & alike, mask=alike), iterations=2
    )
    return gaps & (gaps[~rim].mean() < GAPS)  # any more, and it is the shoe's own pattern


def _fitted(shoe: np.ndarray, outline: np.ndarray, foot: np.ndarray) -> np.ndarray:
    """A shoe with its sides on those of `foot`. A boot is cut down, and a pump gets a shaft."""
    (middles, widths), (own_middles, own_widths) = _sides(foot), _sides(outline)
    zoom = np.quantile(own_widths, 0.8) / np.quantile(widths, 0.8)
    step = np.clip(len(shoe) / len(foot), zoom / STRETCH, zoom * STRETCH)
    y, x = np.indices(foot.shape) + 0.5
    y = len(shoe) - (len(foot) - y) * step - 0.5
    middle, width = (np.interp(y, np.arange(len(shoe)), each) for each in (own_middles, own_widths))
    x = middle + (x - middles[:, None]) * np.sqrt(zoom * width / widths[:, None]) - 0.5
    smooth = cv2.GaussianBlur(shoe, (0, 0), 0.4 * step)
    worn = cv2.remap(
        smooth, np.float32(x), np.float32(y), cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE
    )
    plain, fade = np.median(shoe[outline], 0), min(0.3 * len(shoe), 1 - y.min())
    return plain + (worn - plain) * np.clip((y + 1) / max(fade, 0.5), 0, 1)[..., None]


def _sides(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The middle and the width of each row of a mask, changing smoothly downwards."""
    columns = np.arange(mask.shape[1]) + 0.5
    count, first, second = (
        ndimage.gaussian_filter1d(mask @ columns**n, 0.06 * len(mask), mode="nearest") + 1e-6
        for n in range(3)
    )
    middles = first / count
    return middles, np.sqrt(12 * (second / count - middles**2).clip(0) + 1)


def _lean(mask: np.ndarray) -> float:
    """Positive if a shoe's toe points to the right of its ankle."""
    return cv2.moments(np.uint8(mask))["mu11"]


def _numbered(mask: np.ndarray, frame: float) -> np.ndarray:
    """Number the shoes in a `frame` so tall, from 1. A single wide piece is a pair that touch."""
    pieces, count = ndimage.label(mask)
    left, _, width, height = cv2.boundingRect(mask.astype(np.uint8))
    boots = mask.sum() > 0.07 * frame * height  # however tall, one shaft is never so wide
    if count == 1 and width > 4 and (boots or width > 0.6 * height):
        pieces[:, left + width // 2 :] *= 2
    return pieces
