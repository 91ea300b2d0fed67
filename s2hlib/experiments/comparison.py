"""Systems side by side on the same pairs: a table with intervals, and sheets of pictures."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from s2hlib import images
from s2hlib.errors import InputError
from s2hlib.experiments import seeing
from s2hlib.experiments.memory import code_digest, remembered, weights_digest
from s2hlib.experiments.pairs import KINDS, SIZE, Pair, Photo, parsed, score
from s2hlib.experiments.summaries import FEWEST, realism, table
from s2hlib.experiments.systems import METHODS, SEED, Method
from s2hlib.layout import Layout
from s2hlib.pipeline import Sketch2Human
from s2hlib.sheets import sheet

ON_SHEET, ON_PAGE = 24, 8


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
