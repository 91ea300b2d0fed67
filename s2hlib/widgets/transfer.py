"""What passes between browser and kernel: uploads, pictures and messages."""

import io
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from PIL import Image

from s2hlib import images
from s2hlib.drawing import find_figure
from s2hlib.errors import InputError, NoPersonError
from s2hlib.maps import as_region_map
from s2hlib.pipeline import Sketch2Human


def static(*names: str) -> str:
    """The text of the browser's files, one after another."""
    folder = Path(__file__).parent / "static"
    return "\n".join((folder / name).read_text("utf-8") for name in names)


def decode(content: bytes, enough: int | None = None) -> np.ndarray:
    """An uploaded file as a picture (H, W, 3), with all the checks of `images.read`."""
    return images.read(io.BytesIO(content), enough=enough)


def jpeg(picture: Image.Image) -> bytes:
    """A preview. It encodes several times faster than a PNG."""
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=92, subsampling=0)
    return file.getvalue()


def png(picture: Image.Image) -> bytes:
    """A PNG that keeps the text in `picture.info`."""
    file = io.BytesIO()
    picture.save(file, "PNG", pnginfo=images.png_text(picture))
    return file.getvalue()


def as_sketch(model: Sketch2Human, picture: np.ndarray) -> np.ndarray:
    """A drawing or a region map as it is, and a photo as its sketch."""
    try:
        if as_region_map(picture) is None:
            find_figure(picture, "the sketch")
    except InputError:
        with suppress(NoPersonError):
            return np.array(model.sketch(picture))
        raise
    return picture


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Make errors name an upload, which the library knows only as "the sketch" or the like."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {re.sub(r'^the [a-z]+: ', '', str(error))}") from error


def explain(error: Exception) -> str:
    """The line that a widget shows. A callback's traceback would only reach a hidden log."""
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"


def unused(name: str, taken: Collection[str]) -> str:
    """A menu entry for an upload that hides no other: `photo.jpg`, then `photo.jpg (2)`."""
    names = [name, *(f"{name} ({number})" for number in range(2, len(taken) + 2))]
    return next(candidate for candidate in names if candidate not in taken)
