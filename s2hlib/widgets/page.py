"""The pad's page: a backdrop, strokes and label corrections, and the PNG that keeps them."""

import base64
import io
import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import Image

from s2hlib.errors import InputError, check_range
from s2hlib.labels import STROKE_COLOURS, Region, Stroke, name_of
from s2hlib.widgets.transfer import decode, png

SIZE = (1024, 512)
VERSION = 1
CHUNK = "s2hlib-drawing"
BRUSHES = {name_of(stroke): STROKE_COLOURS[stroke].tolist() for stroke in Stroke}  # paper erases
REGIONS = {name_of(region): region for region in Region}


class Line(NamedTuple):
    """One stroke."""

    colour: list[int]
    width: int
    points: np.ndarray  # (N, 2): x and y on the page


class Correction(NamedTuple):
    """What lies under these points is this region."""

    region: Region
    after: int  # how many strokes the page had at the time
    points: np.ndarray


def new_state(backdrop: np.ndarray | None = None) -> dict[str, Any]:
    """The state of a page with no strokes, over a picture (*SIZE, 3) or blank."""
    text = "" if backdrop is None else base64.b64encode(png(Image.fromarray(backdrop))).decode()
    return {"version": VERSION, "backdrop": text, "strokes": [], "corrections": []}


@dataclass(frozen=True)
class Page:
    """A state that has been checked. docs/widgets.md describes its fields."""

    state: dict[str, Any]
    backdrop: np.ndarray
    strokes: list[Line]
    corrections: list[Correction]

    @classmethod
    def of(cls, state: Any) -> "Page":
        """Check a state from the browser or from a file."""
        try:
            if state["version"] <= VERSION:
                strokes = [_line(**stroke) for stroke in state["strokes"]]
                corrections = [_correction(**correction) for correction in state["corrections"]]
                return cls(state, _backdrop(state["backdrop"]), strokes, corrections)
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise InputError("the drawing: its saved strokes are damaged") from error
        raise InputError("the drawing: saved by a newer s2hlib; upgrade to open it")

    @classmethod
    def saved_in(cls, content: bytes) -> "Page | None":
        """The page in an image file. None if it has none, or was since changed elsewhere."""
        picture, state = decode(content), None
        with Image.open(io.BytesIO(content)) as image:
            if CHUNK not in image.info:
                return None
            with suppress(ValueError, RecursionError):
                state = json.loads(image.info[CHUNK])
        page = cls.of(state)
        same = picture.shape[:2] == SIZE and cv2.absdiff(picture, page.sketch).max() < 100
        return page if same else None

    def drawn(self, count: int) -> np.ndarray:
        """The picture (*SIZE, 3) after the first `count` strokes."""
        picture = self.backdrop.copy()
        for colour, width, points in self.strokes[:count]:
            path = np.rint(16 * (points[[0, *range(len(points))]] - 0.5)).astype(np.int32)
            # Smoothing adds a pixel to OpenCV's lines. The doubled first point makes a tap a dot.
            cv2.polylines(picture, [path], False, colour, max(width - 1, 1), cv2.LINE_AA, shift=4)
        return picture

    @cached_property
    def sketch(self) -> np.ndarray:
        """The picture with every stroke."""
        return self.drawn(len(self.strokes))

    def image(self) -> Image.Image:
        """An ordinary sketch, with the state in its `info` for a PNG to keep."""
        image = Image.fromarray(self.sketch)
        image.info[CHUNK] = json.dumps(self.state, separators=(",", ":"))
        return image


def _line(brush: str, width: int, points: list[list[float]]) -> Line:
    check_range("width", width, 1, 100)
    return Line(BRUSHES[brush], width, _points(points))


def _correction(region: str, after: int, points: list[list[float]]) -> Correction:
    check_range("after", after, 0, 10**9)
    return Correction(REGIONS[region], after, _points(points))


def _points(points: list[list[float]]) -> np.ndarray:
    array = np.array(points, float)
    if array.shape[1:] != (2,) or not (abs(array) < 10**5).all():
        raise ValueError("not a list of points")
    return array


def _backdrop(text: str) -> np.ndarray:
    if text == "":
        return np.full((*SIZE, 3), 255, np.uint8)
    picture = decode(base64.b64decode(text, validate=True))
    if picture.shape[:2] != SIZE:
        raise ValueError("not the page's size")
    return picture
