"""Which garments go together. A network judges each spot alone; a person wears one outfit."""

from collections.abc import Iterable

import numpy as np
from scipy import ndimage

from s2hlib.labels import GARMENTS, Region, Stroke, region_named

_BASICS = (
    (Region.DRESS,),
    (Region.TOP, Region.SKIRT),
    (Region.TOP, Region.TROUSERS),
    (Region.DRESS, Region.TROUSERS),
)
OUTFITS = np.array(
    [np.isin(GARMENTS, (*basic, *outer)) for basic in _BASICS for outer in ((), (Region.OUTER,))],
    np.float32,
)
# In log-likelihood per pixel. A stray sleeve makes no jacket, and few wear a dress over trousers.
COSTS = 0.1 * OUTFITS.sum(1) + 0.25 * np.repeat([0, 0, 0, 1], 2)
CLOTHES = (*GARMENTS, Region.LEGWEAR, Region.SCARF, Region.BAG)
ELBOW = 0.32  # of the way down a figure: an elbow is never so high
PATCH = 0.015  # of the figure


def one_outfit(belief: np.ndarray) -> np.ndarray:
    """Probabilities (18, H, W), with all of the cloth's share given to the likeliest outfit."""
    types = belief[list(GARMENTS)] + 1e-9
    cloth = types.sum(0)
    sample, weight = types[:, ::2, ::2].reshape(len(GARMENTS), -1), cloth[::2, ::2].ravel()
    fits = np.log(OUTFITS @ sample / weight + 0.03) @ weight / weight.sum()
    types *= OUTFITS[np.argmax(fits - COSTS)][:, None, None]
    belief = belief.copy()
    belief[list(GARMENTS)] = types * (cloth / types.sum(0))
    return belief


def as_separates(regions: np.ndarray, names: Iterable[str]) -> np.ndarray:
    """A belted dress as a top and a skirt, if `names` asks for one: drawn, they look the same."""
    named = set(map(region_named, names))
    belt, dress = np.nonzero(regions == Region.BELT)[0], regions == Region.DRESS
    if not (belt.size and named & {Region.TOP, Region.SKIRT}) or Region.DRESS in named:
        return regions
    above = np.arange(len(regions))[:, None] < np.median(belt)
    if min((dress & above).sum(), (dress & ~above).sum()) < 0.1 * dress.sum():
        return regions
    return np.where(dress, np.where(above, Region.TOP, Region.SKIRT), regions).astype(np.uint8)


def without_half_jacket(regions: np.ndarray) -> np.ndarray:
    """A jacket on one side of the body only is half of a buttoned blouse, or of a dress."""
    outer = regions == Region.OUTER
    inner = max((Region.TOP, Region.DRESS), key=lambda region: (regions == region).sum())
    if not 0 < 0.6 * outer.sum() < (regions == inner).sum():
        return regions
    middle = np.median(np.nonzero(outer | (regions == inner))[1])
    left = (np.nonzero(outer)[1] < middle).mean()
    return regions if 0.15 < left < 0.85 else np.where(outer, np.uint8(inner), regions)


def with_short_sleeves(regions: np.ndarray, strokes: np.ndarray) -> np.ndarray:
    """A plain stroke right across an upper arm ends a sleeve, however tight that is."""
    rows, regions = np.flatnonzero(regions.any(1)), regions.copy()
    pieces, _ = ndimage.label((regions == Region.ARM) & (strokes != Stroke.PLAIN))
    for index, (down, _) in enumerate(ndimage.find_objects(pieces), 1):
        if down.stop < rows[0] + ELBOW * len(rows) and (piece := pieces == index).sum() > 100:
            near = ndimage.binary_dilation(piece, iterations=4)
            worn = regions[near & np.isin(regions, (Region.TOP, Region.DRESS))]
            lower = ((pieces > index) & near)[(down.start + down.stop) // 2 :]
            if worn.size and lower.sum() > 8:
                regions[near & (piece | (pieces == 0)) & (regions == Region.ARM)] = worn[0]
    return regions


def without_patches(regions: np.ndarray) -> np.ndarray:
    """A scrap of one cloth with another all around it is a pocket or a fold, and no garment."""
    regions, least = regions.copy(), PATCH * np.count_nonzero(regions)
    for region in np.intersect1d(regions[::3, ::3], (*CLOTHES, Region.BELT)):
        pieces, _ = ndimage.label(regions == region)
        for index, span in enumerate(ndimage.find_objects(pieces), 1):
            near = tuple(slice(max(axis.start - 1, 0), axis.stop + 1) for axis in span)
            if (piece := pieces[near] == index).sum() < least:
                around = regions[near][ndimage.binary_dilation(piece) & ~piece]
                if _is_patch(region, around):
                    regions[near][piece] = np.bincount(around[around > 0]).argmax()
    return regions


def _is_patch(region: int, around: np.ndarray) -> bool:
    """Whether a scrap with these labels `around` it belongs to the cloth beside it."""
    if not around.any():
        return False
    if region == Region.BELT:  # a real one reaches a side, or runs on under a jacket
        return np.bincount(around).max() > 0.95 * around.size
    if region in GARMENTS and (around > 0).mean() > 0.4:  # it may lie at the figure's edge
        around = around[around > 0]
    return np.isin(around, CLOTHES).mean() > 0.95
