"""Test pairs, with the sketch from one photo and the reference from the next, and their scores.

Every result is parsed afresh, as if it were a photo. No method's own layout is trusted.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from tqdm import tqdm

from s2hlib import images, metrics
from s2hlib.data import ccp
from s2hlib.data.people import Aligned, align
from s2hlib.device import seeded
from s2hlib.drawing import thin
from s2hlib.errors import NoPersonError
from s2hlib.experiments import seeing
from s2hlib.experiments.memory import digest
from s2hlib.experiments.parser import CLASS_OF, CLASSES
from s2hlib.experiments.summaries import NINE, summary
from s2hlib.frame import Frame
from s2hlib.guided.face import pose_of
from s2hlib.labels import GARMENTS, STROKE_COLOURS, STROKE_OF, Region, Stroke
from s2hlib.parsing import shrunk
from s2hlib.pipeline import Sketch2Human
from s2hlib.reference import Reference
from s2hlib.strokes import patches
from s2hlib.warps import warp, wobble

__all__ = ["NINE", "Pair", "pairs", "score", "summary"]

SIZE = (1024, 512)
KINDS = ("coloured", "black", "rough")
COLOURED = (*GARMENTS, Region.HAIR, Region.FACE, Region.SHOE)
Photo = int | Path  # one of CCP's, or a user's own


def roughened(strokes: np.ndarray, seed: int) -> np.ndarray:
    """A sketch (H, W) in black, with wobble, a tenth missing, and a pen of 1 to 8 pixels."""
    ink = torch.as_tensor(strokes > 0)[None]
    with seeded(seed):
        ink = warp(ink, wobble(ink, 40, 2.5)) & ~patches(ink, 12, 0.1)
    return Stroke.PLAIN * cv2.dilate(thin(ink[0].numpy()), np.ones((1 + seed % 8,) * 2, np.uint8))


@dataclass(frozen=True, eq=False)
class Pair:
    """A photo, what is known of its shape, and the reference that its sketch is to wear."""

    photo: np.ndarray
    regions: np.ndarray  # the parser's
    truth: np.ndarray | None  # the dataset's own mask, if it has one
    strokes: np.ndarray
    reference: Reference
    name: str = ""
    seed: int = 0  # of its rough sketch

    def sketch(self, kind: str) -> np.ndarray:
        """The sketch (H, W, 3) in one of the `KINDS`. If `photo` is a drawing, it is "drawn"."""
        if kind == "drawn":
            return self.photo
        if kind == "rough":
            return STROKE_COLOURS[roughened(self.strokes, self.seed)]
        black = Stroke.PLAIN * (self.strokes > 0)
        return STROKE_COLOURS[{"coloured": self.strokes, "black": black}[kind]]

    def on_white(self) -> np.ndarray:
        """The photo without its background: a perfect shape, in a stranger's clothes."""
        height, width = self.regions.shape
        whole = Frame(0, 0, height, width, (height, width))
        return align(self.photo, self.regions, whole, whole.canvas)[0]

    def framed(self, picture: np.ndarray) -> np.ndarray:
        """The part of a picture where the person should be, for a sheet."""
        return Frame.around(self.regions).crop(picture, seeing.SIZE)

    @cached_property
    def lines(self) -> np.ndarray:
        """Its strokes, as Chamfer distance takes them."""
        return _lines(self.strokes, self.regions)

    @cached_property
    def look(self) -> Aligned:
        """Its reference, as texture distance takes it."""
        return seeing.cut_out(self.reference.photo, self.reference.regions)

    @cached_property
    def digest(self) -> str:
        """A name for all of it."""
        look = self.reference.photo, self.reference.regions
        return digest(self.photo, self.regions, self.truth, self.strokes, *look, self.seed)


def _lines(strokes: np.ndarray, regions: np.ndarray) -> np.ndarray:
    """Strokes one pixel wide, in the frame of the person in `regions`."""
    return thin(Frame.around(regions).crop((strokes > 0).astype(np.float32), SIZE, 0) > 0.4) > 0


def parsed(model: Sketch2Human, photo: Photo) -> tuple[np.ndarray, np.ndarray]:
    """A photo, no larger than the parser needs it, and its regions."""
    path = photo if isinstance(photo, Path) else ccp.photo_path(photo)
    picture = shrunk(images.read(path, "photo"))
    if not (regions := seeing.regions_in(model, picture, str(path))).any():
        raise NoPersonError(f"{path}: no person found")
    return picture, regions


def name_for(photo: Photo) -> str:
    """What a photo's pair is called in the names of files."""
    return photo.stem if isinstance(photo, Path) else f"{photo:04d}"


def pairs(model: Sketch2Human, photos: Sequence[Photo], count: int | None = None) -> Iterator[Pair]:
    """Each of these photos, or of the first `count`, with the next as its reference."""
    for index, each in enumerate(tqdm(photos[:count], "pairs", disable=None)):
        photo, regions = parsed(model, each)
        truth = None if isinstance(each, Path) else ccp.mask(each)
        reference = Reference.cut_from(*parsed(model, photos[(index + 1) % len(photos)]))
        strokes = seeing.strokes_in(model, photo, regions)
        yield Pair(photo, regions, truth, strokes, reference, name_for(each), index)


def held_out(photos: Sequence[Photo]) -> list[int]:
    """Photos of CCP to stand for the real thing. None lends a sketch or a reference."""
    usual = ccp.SPLITS["validation"]
    return usual if set(usual).isdisjoint(photos) else ccp.SPLITS["train"][-len(usual) :]


def score(model: Sketch2Human, picture: np.ndarray, pair: Pair) -> dict[str, Any]:
    """How well a picture in the photo's framing has its shape, and the reference's look.

    A picture that shows no one gets the worst geometry, and is not left out.
    """
    found, reference = seeing.regions_in(model, picture), pair.reference
    lines = _lines(seeing.strokes_in(model, picture, found), pair.regions)
    errors = metrics.colour_errors(picture, found, reference.photo, reference.regions, COLOURED)
    truth = pair.regions if pair.truth is None else pair.truth
    scores = {
        "person found": float(found.any()),
        "silhouette IoU": metrics.silhouette_iou(found, truth),
        "confusion": metrics.confusion(STROKE_OF[found], STROKE_OF[pair.regions], len(Stroke)),
        "mIoU of each picture": metrics.mean_iou(STROKE_OF[found], STROKE_OF[pair.regions], NINE),
        "Chamfer distance": min(metrics.chamfer(pair.lines, lines), SIZE[1]),
        "colour errors": [errors.get(region, np.nan) for region in Region],
        "texture distance": metrics.texture_distance(*seeing.cut_out(picture, found), *pair.look),
        "face similarity": np.nan,
    }
    wanted = seeing.face_features(model, reference)
    if wanted is not None and pose_of(pair.regions):
        face = seeing.face_features(model, Reference(picture, found))
        scores["face similarity"] = 0.0 if face is None else metrics.cosine(face, wanted)
    if pair.truth is not None:
        counts = metrics.confusion(CLASS_OF[found], CLASS_OF[pair.truth], len(CLASSES))
        scores["dataset confusion"] = counts
    return scores
