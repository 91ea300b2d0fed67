"""Prepared people: aligned on white, with region maps, packed into two small zip files."""

import io
import zipfile
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor

from s2hlib import edges, images
from s2hlib.errors import InputError
from s2hlib.files import cache_folder, replacing
from s2hlib.frame import Frame, Size, resize
from s2hlib.labels import REGION_COLOURS

Kind = Literal["bodies", "heads"]
SIZES: dict[Kind, Size] = {"bodies": (512, 256), "heads": (128, 128)}
Aligned = tuple[np.ndarray, np.ndarray]  # a picture (H, W, 3) and its regions (H, W)


def default_folder() -> Path:
    """Where `s2h data` puts CCP's people."""
    return cache_folder() / "people"


def align(photo: np.ndarray, regions: np.ndarray, frame: Frame, size: Size) -> Aligned:
    """Cut a person out onto white, in a frame. The edge moves in a little, to leave no halo."""
    person = cv2.GaussianBlur(frame.crop((regions > 0).astype(np.float32), size, 0), (0, 0), 0.7)
    alpha = np.clip((person - 0.45) * 2.2, 0, 1)[..., None]
    picture = np.rint(255 + alpha * (frame.crop(photo, size) - np.float32(255)))
    return picture.astype(np.uint8), frame.crop_labels(regions, size)


def encode(person: Aligned) -> tuple[bytes, bytes]:
    """A person as WebP and PNG files."""
    picture, regions = io.BytesIO(), io.BytesIO()
    Image.fromarray(person[0]).save(picture, "webp", quality=82)
    images.paletted(person[1], REGION_COLOURS).save(regions, "png", optimize=True)
    return picture.getvalue(), regions.getvalue()


def write(folder: Path, kind: Kind, people: Sequence[tuple[bytes, bytes]]) -> None:
    """Pack encoded people."""
    with replacing(folder / f"{kind}.zip") as scratch, zipfile.ZipFile(scratch, "w") as pack:
        for index, (picture, regions) in enumerate(people):
            pack.writestr(f"{index}.webp", picture)
            pack.writestr(f"{index}.png", regions)


@dataclass(frozen=True)
class People:
    """A whole pack in a device's memory."""

    pictures: Tensor  # uint8 (N, H, W, 3)
    regions: Tensor  # uint8 (N, H, W)

    @classmethod
    def load(cls, folder: Path | None, kind: Kind, device: torch.device | str = "cpu") -> "People":
        """Unpack the bodies or the heads in a folder made by `s2h data`, by default CCP's."""
        path = (folder or default_folder()) / f"{kind}.zip"
        if not zipfile.is_zipfile(path):
            raise InputError(f"{path}: no prepared people here; run `s2h data` first")
        with zipfile.ZipFile(path) as pack:
            files = [io.BytesIO(pack.read(name)) for name in pack.namelist()]
        if not files:
            raise InputError(f"{path}: none of the photos showed a face")
        parts = (_stack(lambda file: np.asarray(Image.open(file)), files[i::2]) for i in (0, 1))
        return cls(*(part.to(device) for part in parts))

    @cached_property
    def lines(self) -> Tensor:
        """Each picture's simplified Sobel edges, bool (N, H, W)."""
        return self.each(lambda picture: edges.simplify(*edges.sobel(picture)))

    def each(self, function: Callable[[np.ndarray], np.ndarray]) -> Tensor:
        """A function of one picture, for every picture."""
        return _stack(function, self.pictures.cpu().numpy()).to(self.pictures.device)

    def shrunk(self, factor: int) -> "People":
        """The same people, `factor` times smaller."""
        height, width = self.regions.shape[1:]
        pictures = self.each(lambda picture: resize(picture, (height // factor, width // factor)))
        return People(pictures, self.regions[:, ::factor, ::factor].contiguous())

    def pick(self, count: int) -> Tensor:
        """Random indices."""
        return torch.randint(len(self.regions), (count,), device=self.regions.device)


def _stack(function: Callable, items: Iterable) -> Tensor:
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        return torch.from_numpy(np.stack(list(pool.map(function, items))))
