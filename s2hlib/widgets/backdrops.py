"""From any sketch to something to draw on: clean ink on white, at the page's size."""

import numpy as np

from s2hlib.drawing import find_figure
from s2hlib.frame import Frame, resize
from s2hlib.ink import find_ink, on_light, shrink
from s2hlib.maps import as_region_map, outlines
from s2hlib.widgets.page import SIZE


def backdrop_from(sketch: np.ndarray) -> np.ndarray:
    """A drawing's figure, or a region map's outlines, filling the page: uint8 (*SIZE, 3)."""
    sketch = on_light(sketch)
    if (regions := as_region_map(sketch)) is not None:
        frame = Frame.around(regions)
        return outlines(frame.crop(sketch, SIZE), frame.crop_labels(regions, SIZE))
    sketch = shrink(sketch, 1 + max(sketch.shape) // 2400)
    ink = find_ink(sketch)  # the eraser paints white, so a scan's paper must be white too
    clean = 255 - ink.absorbed * ink.mask[..., None]
    if clean.shape[:2] == SIZE:
        return clean
    figure = find_figure(sketch, "the sketch").frame.cut(clean, 255)
    return resize(shrink(figure, max(1, len(figure) // SIZE[0])), SIZE)
