"""ClothNet's training data: the prepared people, with sketches and silhouettes that are cached."""

import hashlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from s2hlib.clothnet.annotate import annotate
from s2hlib.clothnet.figures import dressed_figures
from s2hlib.clothnet.fitting import fit_bodies
from s2hlib.data.people import People, default_folder
from s2hlib.errors import InputError
from s2hlib.files import cache_folder, replacing

VERSION = 1  # of the cached arrays, and of the code that makes them
Arrays = dict[str, np.ndarray]


class Corpus:
    """The people of a folder from `s2h data` who pass the face check, 256×128 and on the CPU."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or default_folder()
        arrays = self._cached("sketches", self._annotate)
        self.kept = torch.from_numpy(arrays["kept"])  # bool, for each person in the folder
        self.sketches = torch.from_numpy(arrays["sketches"])  # uint8 (N, 256, 128)

    @cached_property
    def pictures(self) -> Tensor:
        """uint8 (N, 256, 128, 3), on white."""
        return People.load(self.folder, "bodies").shrunk(2).pictures[self.kept]

    @cached_property
    def silhouettes(self) -> Tensor:
        """uint8 (N, 256, 128): the body fitted to each sketch."""
        return torch.from_numpy(self._cached("silhouettes", self._fit)["silhouettes"])

    def _annotate(self) -> Arrays:
        people = People.load(self.folder, "bodies")
        pairs = zip(people.regions.numpy(), people.pictures.numpy(), strict=True)
        found = [annotate(*pair) for pair in tqdm(pairs, "sketches", len(people.regions))]
        if not (sketches := [sketch for sketch in found if sketch is not None]):
            raise InputError(f"{self.folder}: no face in these photos could be matched")
        return {"kept": np.array([s is not None for s in found]), "sketches": np.stack(sketches)}

    def _fit(self) -> Arrays:
        chunks = tqdm(self.sketches.split(48), "bodies")
        bodies = [body for chunk in chunks for body in fit_bodies(chunk.numpy())]
        return {"silhouettes": np.stack([body.draw() for body in bodies])}

    def _cached(self, name: str, make: Callable[[], Arrays]) -> Arrays:
        """The file is named after the people, so it is never stale."""
        pack = self.folder / "bodies.zip"
        digest = hashlib.sha256(pack.read_bytes() if pack.is_file() else b"").hexdigest()[:16]
        return _once(f"{name}-{VERSION}-{digest}", make)


def mannequins(count: int) -> tuple[Tensor, Tensor]:
    """The sketches and silhouettes of the first `count` dressed figures."""

    def make() -> Arrays:
        starts = tqdm(range(0, count, 200), "mannequins")
        chunks = [dressed_figures(range(start, min(start + 200, count))) for start in starts]
        sketches, silhouettes = map(np.concatenate, zip(*chunks, strict=True))
        return {"sketches": sketches, "silhouettes": silhouettes}

    arrays = _once(f"mannequins-{VERSION}-{count}", make)
    return torch.from_numpy(arrays["sketches"]), torch.from_numpy(arrays["silhouettes"])


def _once(name: str, make: Callable[[], Arrays]) -> Arrays:
    path = cache_folder() / "clothnet" / f"{name}.npz"
    if not path.exists():
        arrays = make()
        with replacing(path) as scratch:
            np.savez_compressed(scratch, allow_pickle=False, **arrays)
    with np.load(path) as file:
        return dict(file)
