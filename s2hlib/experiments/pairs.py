"""Table I. Methods on real photos: the sketch from one photo, the reference from the next.

Every result is parsed afresh, as if it were a photo. No method's own layout is trusted.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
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
from s2hlib.errors import InputError, NoPersonError
from s2hlib.experiments import seeing
from s2hlib.experiments.memory import code_digest, digest, remembered, weights_digest
from s2hlib.experiments.parser import CLASS_OF, CLASSES
from s2hlib.experiments.summaries import FEWEST, NINE, realism, summary, table
from s2hlib.experiments.systems import METHODS, SEED, Method
from s2hlib.frame import Frame
from s2hlib.guided.face import pose_of
from s2hlib.labels import GARMENTS, STROKE_COLOURS, STROKE_OF, Region, Stroke
from s2hlib.layout import Layout
from s2hlib.parsing import shrunk
from s2hlib.pipeline import Sketch2Human
from s2hlib.reference import Reference
from s2hlib.sheets import sheet
from s2hlib.strokes import patches
from s2hlib.warps import warp, wobble

__all__ = ["NINE", "Pair", "compare", "evaluate", "pairs", "score", "summary"]

SIZE = (1024, 512)
ON_SHEET, ON_PAGE = 24, 8
FEW = 12  # pairs, for the rows and tables that do not take them all
KINDS = ("coloured", "black", "rough")
COLOURED = (*GARMENTS, Region.HAIR, Region.FACE, Region.SHOE)
SOURCE = "the source itself, on white"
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


@dataclass(frozen=True)
class System:
    """A row of a table: what it makes of a pair, in the photo's framing."""

    paint: Callable[[Pair], np.ndarray]
    recipe: tuple | None = None  # if it is ours: with the code and the weights, this fixes it
    kind: str = "coloured"  # of sketch


@lru_cache(len(KINDS))
def _layout(model: Sketch2Human, pair: Pair, kind: str) -> Layout | None:
    try:
        return model.layout(pair.sketch(kind))
    except InputError:
        return None


def ours(model: Sketch2Human, name: str, kind: str, method: Method | None = None) -> System:
    """One of `METHODS`, or else `method`, on one kind of sketch. A refusal is a blank picture."""

    def paint(pair: Pair) -> np.ndarray:
        if (layout := _layout(model, pair, kind)) is None:
            return np.full_like(pair.photo, 255)
        return np.array((method or METHODS[name])(model, layout, pair.reference, len(pair.photo)))

    return System(paint, (name, kind), kind)


def judged(model: Sketch2Human, system: System, pair: Pair) -> dict[str, np.ndarray]:
    """The `score` of a system's picture, with the picture "shown" and its "person" cut out."""
    given = None if system.recipe else system.paint(pair)

    def judge() -> dict[str, Any]:
        picture = system.paint(pair) if given is None else given
        person, _ = seeing.cut_out(picture, seeing.regions_in(model, picture))
        return score(model, picture, pair) | {"shown": pair.framed(picture), "person": person}

    key = code_digest(), weights_digest(model.models), pair.digest, system.recipe, given
    return remembered(key, judge)


def compare(
    model: Sketch2Human,
    systems: Mapping[str, System],
    some: Iterable[Pair],
    sheets: Mapping[Path, Sequence[str]],
    real: Sequence[Photo] = (),
) -> dict[str, Any]:
    """A table of systems on the same pairs. `real` photos add realism, for coloured sketches.

    Each sheet has the results of the systems that it names, under their sketches and references.
    """
    scores, features, shown = defaultdict(list), defaultdict(list), defaultdict(list)
    sizes = []
    for index, pair in enumerate(some):
        sizes.append(pair.regions.shape)
        pictures = {}
        for name, system in systems.items():
            found = judged(model, system, pair)
            pictures[name], person = found.pop("shown"), found.pop("person")
            scores[name].append(found)
            if system.kind == "coloured" and len(real) >= FEWEST:
                features[name].append(seeing.person_features(model, person))
        for path, names in sheets.items() if index < ON_SHEET else ():
            kinds = dict.fromkeys(systems[name].kind for name in names)
            inputs = [*(pair.framed(pair.sketch(kind)) for kind in kinds), pair.reference.photo]
            shown[path].append(inputs + [pictures[name] for name in names])
    for path, columns in shown.items():
        for page, start in enumerate(range(0, len(columns), ON_PAGE), 1):
            page_rows = zip(*columns[start : start + ON_PAGE], strict=True)
            images.save(sheet(page_rows, 512), path.with_name(f"{path.name}-{page}.png"))

    rows, count = table(scores), len(sizes)
    facts: dict[str, Any] = {"pairs": count, "seed": SEED, "weights": weights_digest(model.models)}
    facts["resolution"] = {
        "pictures": np.median(sizes, 0).astype(int).tolist(),
        "Chamfer distance": SIZE,
        "texture distance": seeing.SIZE,
    }
    facts["extractors"] = seeing.EXTRACTORS
    if features and count >= FEWEST:
        people = (seeing.cut_out(*parsed(model, p))[0] for p in tqdm(real, "real", disable=None))
        photos = [seeing.person_features(model, person) for person in people]
        facts["real photos"] = len(photos)
        for name, made in features.items():
            figures = realism(photos, made)
            rows[name] |= figures | {"intervals": rows[name]["intervals"] | figures["intervals"]}
    return facts | rows


def lineup(model: Sketch2Human, *rows: tuple[str, str]) -> dict[str, System]:
    """Our systems, each given as a method and a kind of sketch, under their rows' names."""
    return {f"{method}, {kind} strokes": ours(model, method, kind) for method, kind in rows}


def evaluate(
    model: Sketch2Human,
    photos: Sequence[Photo],
    sheets: Path,
    count: int | None = None,
    real: Sequence[Photo] | None = None,
) -> dict[str, Any]:
    """Both methods on extracted sketches, the guided one on worse ones, and the ceilings."""
    methods = ("guided", "latent")
    systems = lineup(
        model, *((m, "coloured") for m in methods), ("guided", "black"), ("guided", "rough")
    )
    systems["parser on the source"] = System(lambda pair: pair.photo, ("the photo",))
    pages = {sheets / f"pairs-{method}": [f"{method}, coloured strokes"] for method in methods}
    real = held_out(photos) if real is None else real
    figures = compare(model, systems, pairs(model, photos, count), pages, real)
    few = pairs(model, photos, min(FEW, figures["pairs"]))
    part = compare(model, {SOURCE: System(Pair.on_white, (SOURCE,))}, few, {})
    figures[SOURCE] = {"pairs": part["pairs"], **part[SOURCE]}
    return figures
