"""Contact sheets."""

from collections.abc import Iterable

import numpy as np
from PIL import Image

from s2hlib.frame import resize


def sheet(rows: Iterable[Iterable[np.ndarray | Image.Image]], height: int = 256) -> Image.Image:
    """Rows of pictures side by side on white, each scaled to `height` pixels."""
    strips = [np.hstack([_scaled(picture, height) for picture in row]) for row in rows]
    page = Image.new("RGB", (max(s.shape[1] for s in strips), height * len(strips)), "white")
    for index, strip in enumerate(strips):
        page.paste(Image.fromarray(strip), (0, index * height))
    return page


def _scaled(picture: np.ndarray | Image.Image, height: int) -> np.ndarray:
    image = picture if isinstance(picture, Image.Image) else Image.fromarray(picture)
    width = max(1, round(image.width * height / image.height))
    return resize(np.asarray(image.convert("RGB")), (height, width))
