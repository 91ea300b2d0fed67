"""Label corrections, applied afresh to each new reading of the drawing.

A correction is kept as the place that was clicked, not as pixels. So it follows its garment when
the hem is redrawn, and covers both halves when a later fold divides it.
"""

from dataclasses import replace

import cv2
import numpy as np
from scipy import ndimage

from s2hlib.cells import find_cells
from s2hlib.labels import Region
from s2hlib.layout import Layout
from s2hlib.widgets.page import Page


def corrected(layout: Layout, page: Page) -> Layout:
    """The layout of `page.sketch`, with the page's corrections applied in order."""
    if not page.corrections:
        return layout
    now = len(page.strokes)
    counts = {now, *(min(correction.after, now) for correction in page.corrections)}
    cells = {count: _cells(page.drawn(count), layout) for count in counts}
    regions = layout.regions.copy()
    for region, after, points in page.corrections:
        then = cells[min(after, now)]
        done = np.zeros(regions.shape, bool)
        for point in _in_frame(points, layout):
            if not done[point]:
                area = _area_at(point, layout.regions, cells[now], then)
                done |= area
                outside = layout.regions[point] == Region.BACKGROUND and area[[0, -1]].any()
                if not outside:
                    regions[area] = region
    return replace(layout, regions=regions, lines=layout.lines & (regions > 0))


def _cells(sketch: np.ndarray, layout: Layout) -> np.ndarray:
    """Number the areas (512, 256) that strokes enclose. Each reaches to its strokes' middles."""
    grey = cv2.cvtColor(sketch, cv2.COLOR_RGB2GRAY)
    free = layout.frame.crop(grey, layout.regions.shape) > 225
    cells = find_cells(cv2.distanceTransform(free.astype(np.uint8), cv2.DIST_L2, 3))
    _, nearest = ndimage.distance_transform_edt(cells == 0, return_indices=True)
    return cells[tuple(nearest)]


def _in_frame(points: np.ndarray, layout: Layout) -> list[tuple[int, int]]:
    """Points (N, 2) on the page as rows and columns of the layout, without those beyond it."""
    frame, (height, width) = layout.frame, layout.regions.shape
    moved = np.floor((points - [frame.left, frame.top]) * height / frame.height).astype(int)
    return [(y, x) for x, y in moved.tolist() if 0 <= y < height and 0 <= x < width]


def _area_at(
    point: tuple[int, int], regions: np.ndarray, now: np.ndarray, then: np.ndarray
) -> np.ndarray:
    """The cells that lie mostly in the one that was clicked, as far as they share its label."""
    inside = np.bincount(now.ravel(), (then == then[point]).ravel())
    heirs = 2 * inside > np.bincount(now.ravel())
    heirs[now[point]] = True
    # A later line may make the model call the two halves different things.
    split_off = (now != now[point]) & ((regions > 0) == (regions[point] > 0))
    area = heirs[now] & ((regions == regions[point]) | split_off)
    _, parts = cv2.connectedComponents(area.astype(np.uint8), connectivity=4)
    return parts == parts[point]
