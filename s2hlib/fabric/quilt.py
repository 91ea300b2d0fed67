"""Irregular prints: image quilting (Efros and Freeman, 2001) on a tile that wraps around.

Square patches of the sample are laid in rows. Each is chosen to agree with what it overlaps, and
is cut along the line where the two differ least, which tends to run between the motifs.
"""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from s2hlib.fabric.measures import directions
from s2hlib.fabric.sample import Sample
from s2hlib.frame import resize

LARGEST, SMALLEST = 0.125, 0.012  # a patch's side, in body heights
TILE = (0.6, 0.45)  # in body heights: more than most garments show
MOST = (10, 8)  # rows and columns of patches, which bounds the time
THUMB = 20  # patches are compared at about this many pixels a side
CHOICES, FINALISTS = 1200, 40  # patches considered, and those of them whose seams are tried
OVERLAP = 0.3  # of a patch's side: room for a seam to go round a motif


def quilt(sample: Sample, median: np.ndarray, largest: float = LARGEST) -> np.ndarray | None:
    """A float32 RGB tile around the Lab colour `median`, or None if no patch fits the sample."""
    side = _patch_side(sample, largest)
    if side is None:
        return None
    corners, thumbs, excess = _patches(sample, side, median)
    overlap = round(OVERLAP * side)
    step = side - overlap
    rows, columns = (
        min(round(sample.length(t) / step), n) for t, n in zip(TILE, MOST, strict=True)
    )
    tile = np.zeros((rows * step, columns * step, 3), np.float32)
    squares = (thumbs**2).reshape(len(thumbs), -1, 3) @ np.ones(3, np.float32)
    wear, imbalance = np.zeros(len(corners)), np.zeros(3)

    for row, column in np.ndindex(rows, columns):
        # Rows are staggered like bricks, or the motifs would line up in columns.
        y, x = (np.arange(side) + int(index * step) for index in (row, column + row % 2 / 2))
        place = np.ix_(y % tile.shape[0], x % tile.shape[1])
        # Top, left, bottom, right. The last row and column wrap around to meet the first.
        laid = np.array([row > 0, column > 0, row == rows - 1, column == columns - 1])
        old = tile[place]
        known = _frame(laid)
        seen = (resize(old, (THUMB, THUMB)) * known[..., None]).ravel()
        error = squares @ known.ravel() - 2 * thumbs @ seen + seen @ seen
        error /= np.median(error) + 1e-6
        # Agreement alone would choose the same few empty patches again and again.
        penalty = 0.15 * wear + 0.2 * ((imbalance + excess) ** 2).sum(1)
        # What shows in the end is only the error along the seam, so that decides among the best.
        few = np.argsort(error + penalty)[:FINALISTS]
        best = few[np.argmin(_seam_errors(thumbs[few], seen, laid) + penalty[few])]
        wear += np.exp(-((corners - corners[best]) ** 2).sum(1) / (0.3 * side) ** 2)
        imbalance += excess[best]
        top, left = corners[best]
        new = sample.pixels[top : top + side, left : left + side].astype(np.float32)
        tile[place] = old + (new - old) * _cut(old, new, laid)[..., None]
    return tile


def _patch_side(sample: Sample, share: float) -> int | None:
    """The largest side that leaves a fair choice of patches. Large patches keep motifs whole."""
    small = sample.coarse
    while share >= SMALLEST and small.length(share) >= 6:
        if len(small.corners(small.length(share) + 2)) >= 0.12 * small.clean.sum():
            return sample.length(share)
        share *= 0.87
    return None


def _patches(sample: Sample, side: int, median: np.ndarray) -> tuple[np.ndarray, ...]:
    """Typical patches: corners (N, 2), flattened thumbnails, and each one's excess (N, 3).

    The excess is the share of a patch that lies above the median in L, a and b, less one half.
    While the excesses sum to zero, the tile keeps the proportions of the garment's colours.
    """
    corners = sample.corners(side)
    corners = corners[np.random.default_rng(0).integers(len(corners), size=CHOICES)]
    height, width = (max(THUMB, round(length * THUMB / side)) for length in sample.clean.shape)
    small = resize(sample.pixels.astype(np.float32), (height, width))
    y, x = np.minimum(np.rint(corners * THUMB / side), (height - THUMB, width - THUMB)).T.astype(
        int
    )
    thumbs = sliding_window_view(small, (THUMB, THUMB, 3))[y, x, 0].reshape(len(y), -1)

    coarse = sample.coarse
    share = side / sample.body_height
    y, x = ((corners + side / 2) * coarse.body_height / sample.body_height).T.astype(int)
    excess = coarse.average((coarse.lab > median).astype(np.float32), share)[y, x] - 0.5
    means = coarse.average(coarse.lab, share)[y, x]
    oddness = np.linalg.norm(means - np.median(means, axis=0), axis=1)
    # Folds, straps and plackets are long lines: there, nearby edges all run the same way.
    lines = coarse.average(directions(coarse, 0.03)[1] ** 2, share)[y, x]
    oddness = oddness / (oddness.std() + 1) + 1.5 * lines / (lines.std() + 0.01)
    typical = oddness <= np.percentile(oddness, 70)
    return corners[typical], thumbs[typical], excess[typical]


def _frame(laid: np.ndarray) -> np.ndarray:
    """Ones along those sides of a thumbnail (THUMB, THUMB) that overlap earlier patches."""
    known = np.zeros((THUMB, THUMB), np.float32)
    for band, is_laid in zip(_bands(known), laid, strict=True):
        band[:] = np.maximum(band, is_laid)
    return known


def _bands(squares: np.ndarray) -> list[np.ndarray]:
    """Views (..., S, W) of the top, left, bottom and right overlaps, each from its edge inward."""
    width = int(OVERLAP * squares.shape[-1])
    turned = squares.swapaxes(-1, -2)
    return [view[..., :width] for view in (turned, squares, turned[..., ::-1], squares[..., ::-1])]


def _seam_errors(thumbs: np.ndarray, seen: np.ndarray, laid: np.ndarray) -> np.ndarray:
    """The error (N,) along the best seams between thumbnails and what they overlap, around 1."""
    error = ((thumbs - seen) ** 2).reshape(-1, THUMB, THUMB, 3) @ np.ones(3, np.float32)
    errors = _path_costs(np.array(_bands(error))[laid])[-1].min(-1).sum(0)
    return errors / (np.median(errors) + 1)


def _cut(old: np.ndarray, new: np.ndarray, laid: np.ndarray) -> np.ndarray:
    """How much of the new patch to show, (side, side), from 0 outside the seams to 1 inside."""
    size = min(len(new), 64)  # finer seams look no better
    error = resize(cv2.transform(cv2.absdiff(old, new), np.ones((1, 3))), (size, size))
    totals = _path_costs(np.array(_bands(error)) ** 2)
    shown = np.ones((size, size), np.float32)
    for index in np.flatnonzero(laid):
        band = _bands(shown)[index]
        band *= (np.arange(band.shape[1]) - _path(totals[:, index])[:, None] + 0.5).clip(0, 1)
    return cv2.resize(shown, new.shape[:2])


def _path_costs(cost: np.ndarray) -> np.ndarray:
    """For costs (..., H, W), the cheapest way from the top row to each pixel: (H, ..., W + 2).

    The two extra columns are infinite, and keep paths within the band.
    """
    rows = np.moveaxis(cost, -2, 0)
    total = np.full((*rows.shape[:-1], rows.shape[-1] + 2), np.inf, np.float32)
    total[..., 1:-1] = rows
    for above, row in zip(total, total[1:], strict=False):
        row[..., 1:-1] += np.minimum(np.minimum(above[..., :-2], above[..., 2:]), above[..., 1:-1])
    return total


def _path(total: np.ndarray) -> np.ndarray:
    """The column (H,) in each row of the cheapest path, traced back through costs (H, W + 2)."""
    columns = [total[-1].argmin()]
    for row in total[-2::-1]:
        columns.append(columns[-1] - 1 + row[columns[-1] - 1 : columns[-1] + 2].argmin())
    return np.array(columns[::-1]) - 1
