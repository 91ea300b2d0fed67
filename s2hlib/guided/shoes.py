"""The reference's shoe on the drawn foot: turned the same way, and fitted row by row."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage

from s2hlib.drawing import SIZE

STRETCH = 1.25  # how much taller or flatter than it was a shoe may be made
STRAIN = (0.45, 0.7)  # between which a shoe that does not fit loses its detail; see `_fitted`
GAPS = 0.2  # the share of a shoe that may be street, or skin
BARE = 0.3  # a shoe whose colour is within this share of the skin's is a sandal
STRAP = 9  # pixels of layout: a piece that is no taller is a strap. A sandal needs twice that
TRIM = 2  # pixels of layout: a sole below, and a collar or an ankle strap above
# By how far a shoe's own highlights rise above its median, in grey levels, those that it is given.
POLISH = ((15, 70), (90, 0))
Foot = tuple[tuple[slice, slice], np.ndarray]  # its rows and columns, and its mask there


class Shoe(NamedTuple):
    pixels: np.ndarray  # float (H, W, 3)
    outline: np.ndarray  # bool (H, W)
    tone: np.ndarray  # (3,): its usual colour
    darkest: np.ndarray  # and that of its sole and its straps
    sandal: bool  # whether its usual colour is the foot's
    frame: int  # the height of the photo that it was cut from

    @property
    def leather(self) -> np.ndarray:
        """The colour (3,) of what it is made of."""
        return self.darkest if self.sandal else self.tone


def shod(shoe: Shoe, cover: np.ndarray, zoom: float) -> np.ndarray:
    """A `cut_out` shoe on each shoe under a `cover` (H, W), at `zoom` times the layout's size.

    One that fits neither foot would look smeared, so it lends only its leather, as to a strap.
    """
    result = np.full((*cover.shape, 3), shoe.leather, np.float32)
    parts, feet = _feet(cover, zoom, 2 * STRAP if shoe.sandal else STRAP)
    fits = [_fitted(shoe, foot, zoom) for _, foot in feet]
    detail = np.interp(min((strain for _, strain in fits), default=0), STRAIN, (1, 0))
    for (span, foot), (worn, _) in zip(feet, fits, strict=True):
        result[span][foot] += detail * (worn[foot] - shoe.leather)
    touching = (np.diff(parts, axis=1, prepend=0) != 0) & (np.roll(parts, 1, 1) * parts > 0)
    shadow = 4 * zoom * cv2.GaussianBlur(np.float32(touching), (0, 0), 1.5 * zoom)
    reach = round(TRIM * zoom)
    edged = cover - np.minimum(np.roll(cover, reach, 0), np.roll(cover, -reach, 0))
    result += 0.8 * edged.clip(0)[..., None] * (shoe.darkest - result)
    return result * np.exp(-shadow)[..., None]


def polished(pixels: np.ndarray, cover: np.ndarray, zoom: float) -> np.ndarray:
    """Shoes (H, W, 3) with the highlights that they lack. A dark one would be a blot."""
    pixels = pixels.copy()
    for span, foot in _feet(cover, zoom, 2 * TRIM)[1]:
        middle, bright = np.quantile(pixels[span][foot].mean(1), (0.5, 0.95))
        polish = np.interp(bright - middle, *POLISH) * (1 - middle / 255) ** 2
        pixels[span] += (polish * foot * _highlights(foot, zoom))[..., None]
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


def _feet(cover: np.ndarray, zoom: float, least: float) -> tuple[np.ndarray, list[Foot]]:
    """The `_numbered` shoes under a `cover`, and each one that is the `least` tall on average."""
    parts = _numbered(cover > 0.05, zoom * SIZE[0])
    feet = [(span, parts[span] == n) for n, span in enumerate(ndimage.find_objects(parts), 1)]
    return parts, [(span, f) for span, f in feet if f.sum() >= least * zoom * f.shape[1]]


def cut_out(photo: np.ndarray, source: np.ndarray, skin: np.ndarray) -> Shoe:
    """The larger shoe under the mask `source`. Street and `skin` at its rim are painted over."""
    frame, top = len(source), source.any(1).argmax()
    photo, source = photo[top:], source[top:]
    pieces = _numbered(source, frame)
    largest = 1 + np.bincount(pieces[source])[1:].argmax()
    here = ndimage.find_objects(pieces)[largest - 1]
    picture, outline = photo[here].astype(np.float32), pieces[here] == largest
    depth = cv2.distanceTransform(np.pad(outline, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    rim = depth < 0.2 * depth.max()
    street = skin if outline.all() else np.median(picture[~outline], 0)
    rim |= _gaps(picture, rim, street) | _gaps(picture, rim, skin)
    tone = np.median(picture[~rim], 0)
    sandal = np.linalg.norm(tone - skin) < BARE * np.linalg.norm(skin)
    away, nearest = ndimage.distance_transform_edt(rim, return_indices=True)
    kept = np.exp(-away / (0.4 * depth.max()))[..., None]  # or the paint would run in streaks
    pixels = (tone + kept * (picture[*nearest] - tone)).astype(np.float32)
    own = pixels[outline]
    darkest = own[np.argsort(own.sum(1))[: len(own) // 6 + 1]].mean(0)
    return Shoe(pixels, outline, tone, darkest, bool(sandal), frame)


def _gaps(picture: np.ndarray, rim: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """Where a colour reaches in from a shoe's `rim`, as the street does under a heel."""
    own = np.median(picture[~rim], 0)
    alike = np.linalg.norm(picture - colour, axis=2) < 0.4 * np.linalg.norm(own - colour)
    gaps = ndimage.binary_dilation(
        ndimage.binary_propagation(rim & alike, mask=alike), iterations=2
    )
    return gaps & (gaps[~rim].mean() < GAPS)  # any more, and it is the shoe's own pattern


def _fitted(shoe: Shoe, foot: np.ndarray, zoom: float) -> tuple[np.ndarray, float]:
    """A shoe with its sides on those of `foot`, and the strain of blowing it up and shearing it.

    A boot is cut down, and a pump gets a shaft.
    """
    way = -1 if _lean(foot) * _lean(shoe.outline) < 0 else 1
    (middles, widths), (own_middles, own_widths) = _sides(foot), _sides(shoe.outline[:, ::way])
    ratio, tall = np.quantile(own_widths, 0.8) / np.quantile(widths, 0.8), len(shoe.pixels)
    step = np.clip(tall / len(foot), ratio / STRETCH, ratio * STRETCH)
    y = tall - (len(foot) - np.arange(len(foot)) - 0.5) * step - 0.5
    middle, width = (np.interp(y, np.arange(tall), each) for each in (own_middles, own_widths))
    x = np.arange(foot.shape[1]) + 0.5 - middles[:, None]
    x = middle[:, None] + x * np.sqrt(ratio * width / widths)[:, None] - 0.5
    smooth = cv2.GaussianBlur(shoe.pixels[:, ::way], (0, 0), 0.4 * step)
    places = np.array(np.broadcast_arrays(x, y[:, None]), np.float32)
    worn = cv2.remap(smooth, *places, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)
    shown = np.clip((y + 1) / max(min(0.3 * tall, 1 - y[0]), 0.5), 0, 1)

    blown = max(np.log(shoe.frame / (zoom * SIZE[0]) / ratio), 0)
    shifts = (middles - middle / ratio)[-max(int(np.count_nonzero(shown)), 1) :]
    worn = shoe.tone + (worn - shoe.tone) * shown[:, None, None]
    return worn, np.hypot(1.5 * blown, np.ptp(shifts) / len(shifts))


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
    if count == 1 and width > 0.05 * frame and (boots or width > 0.6 * height):
        pieces[:, left + width // 2 :] *= 2
    return pieces
