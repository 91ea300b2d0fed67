"""A study's folder: its pictures, and the steps that each participant takes through them."""

import hashlib
import json
import os
import random
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import Image
from tqdm import tqdm

from s2hlib import images
from s2hlib.data.people import align
from s2hlib.errors import InputError, check_range
from s2hlib.files import read_json, replacing
from s2hlib.folders import by_stem
from s2hlib.frame import Frame, resize
from s2hlib.labels import Region

VERSION = 1
MANIFEST = "study.json"
HEIGHT = 512
QUESTIONS = {  # Sketch2Human, Section IV-D
    "geometry": "Which picture follows the sketch best?",
    "appearance": "Which has the reference's colours and fabrics best?",
    "quality": "Which is the most realistic?",
    "preference": "Which do you prefer overall?",
}
KINDS = ("real", "generated")
GLIMPSE = 1000  # milliseconds. ClothNet, Section 5.4.2
WARM_UP = 10  # answers that do not count


class Step(NamedTuple):
    """One question about one trial, with its choices in the order shown."""

    trial: int
    question: str
    choices: tuple[str, ...]


@dataclass(frozen=True)
class Study:
    """A preference trial is {"name": ...}, and a realism trial also has its true "kind"."""

    folder: Path
    protocol: str
    seed: int
    systems: list[str]
    trials: list[dict[str, str]]

    @classmethod
    def open(cls, folder: str | os.PathLike[str]) -> "Study":
        """The study in a folder from `s2h study`."""
        path = Path(folder) / MANIFEST
        if not path.is_file():
            raise InputError(f"{folder}: no study here; make one with s2h study preference|realism")
        saved = read_versioned(path)
        try:
            study = cls(Path(folder), **{k: v for k, v in saved.items() if k != "version"})
            study.steps("")
        except (TypeError, KeyError) as error:
            raise InputError(f"{path}: damaged") from error
        return study

    def save(self) -> "Study":
        """Write the manifest. It comes last, so a folder that has one is complete."""
        fields = {key: value for key, value in asdict(self).items() if key != "folder"}
        with replacing(self.folder / MANIFEST) as scratch:
            scratch.write_text(json.dumps({"version": VERSION, **fields}, indent=1) + "\n")
        return self

    def picture(self, trial: int, column: int = 0) -> Path:
        """A trial's file. A preference trial's columns are sketch, reference, then `systems`."""
        return self.folder / "pictures" / f"{trial}-{column}.png"

    def steps(self, participant: str) -> list[Step]:
        """Trials and choices in a random order, which is the same whenever this person returns."""

        def shuffled(items: list, *salt: object) -> list:
            # By digest, since `random.shuffle` may change with Python's version.
            def rank(item: object) -> bytes:
                text = json.dumps([self.seed, participant, *salt, item])
                return hashlib.sha256(text.encode()).digest()

            return sorted(items, key=rank)

        order = shuffled(list(range(len(self.trials))))
        if self.protocol == "realism":
            return [Step(trial, "realism", KINDS) for trial in order]
        places = {trial: tuple(shuffled(self.systems, trial)) for trial in order}
        return [Step(trial, question, places[trial]) for trial in order for question in QUESTIONS]


def read_versioned(path: Path) -> dict[str, Any]:
    """A study's manifest, or a file of its answers."""
    return read_json(path, VERSION, f"{path}: damaged, or not a study's file")


def preference(
    folder: Path,
    sketches: Path,
    references: Path,
    systems: Mapping[str, Path],
    count: int = 50,
    seed: int = 0,
) -> Study:
    """Sketch2Human's vote, on up to `count` sketches. Files of the same name belong together."""
    _check_new(folder, count, seed)
    if len(systems) < 2:
        raise InputError("a vote needs the results of at least two systems")
    columns = [(source, by_stem(source)) for source in (sketches, references, *systems.values())]
    names = _some(list(columns[0][1]), count, seed)
    for source, files in columns:
        if missing := [name for name in names if name not in files]:
            raise InputError(f"{source}: no picture called {missing[0]}, to go with that sketch")
    study = Study(folder, "preference", seed, list(systems), [{"name": name} for name in names])
    for trial, name in enumerate(names):
        for column, (_, files) in enumerate(columns):
            picture = images.read(files[name])
            size = HEIGHT, max(1, round(HEIGHT * picture.shape[1] / len(picture)))
            images.save(Image.fromarray(resize(picture, size)), study.picture(trial, column))
    return study.save()


def realism(
    folder: Path,
    real: Path,
    generated: Path,
    read: Callable[[Path], tuple[np.ndarray, np.ndarray]],
    count: int = 75,
    seed: int = 0,
) -> Study:
    """ClothNet's test, on up to `count` pictures of each kind. `read` is `Parser.read`."""
    _check_new(folder, count, seed)
    files = [images.listed(source) for source in (real, generated)]
    count = min(count, *map(len, files))
    if 2 * count <= WARM_UP:
        advice = f"the first {WARM_UP} answers are dropped, so it needs {WARM_UP // 2 + 1}"
        raise InputError(f"only {count} pictures of each kind; {advice}")
    chosen = [
        (kind, path)
        for kind, paths in zip(KINDS, files, strict=True)
        for path in _some(paths, count, seed)
    ]
    trials = [{"name": path.stem, "kind": kind} for kind, path in chosen]
    study = Study(folder, "realism", seed, [], trials)
    for trial, (_, path) in enumerate(tqdm(chosen, "blanking faces", disable=None)):
        images.save(Image.fromarray(faceless(*read(path))), study.picture(trial))
    return study.save()


def faceless(photo: np.ndarray, regions: np.ndarray) -> np.ndarray:
    """The person on white, with a grey box over the face: neither backdrop nor face may tell."""
    picture, labels = align(photo, regions, Frame.around(regions), (HEIGHT, HEIGHT // 2))
    face = np.isin(labels, (Region.FACE, Region.GLASSES)).astype(np.uint8)
    left, top, width, height = cv2.boundingRect(cv2.dilate(face, np.ones((7, 7), np.uint8)))
    picture[top : top + height, left : left + width] = 128
    return picture


def _some(items: list, count: int, seed: int) -> list:
    return sorted(random.Random(seed).sample(items, min(count, len(items))))


def _check_new(folder: Path, count: int, seed: int) -> None:
    """Allow an empty folder, or one with only the pictures of an attempt that failed."""
    check_range("count", count, 1, 10**4)
    check_range("seed", seed, 0, 2**31 - 1)
    ours = {folder / "pictures", *folder.glob("pictures/[0-9]*-[0-9]*.png")}
    if folder.is_file() or any(path not in ours for path in folder.rglob("*")):
        raise InputError(f"{folder}: already holds a study or other files; choose a new folder")
