"""Prepared people: aligned on white, with region maps, packed into two small zip files."""

import io
import zipfile
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Literal, cast

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor

from s2hlib import edges, images
from s2hlib.errors import InputError
from s2hlib.files import cache_folder, replacing
from s2hlib.frame import Frame, Size, resize, resize_labels
from s2hlib.labels import REGION_COLOURS

Kind = Literal["bodies", "heads"]
SIZES: dict[Kind, Size] = {"bodies": (512, 256), "heads": (128, 128)}
LARGE = 4 * 2**30  # bytes of unpacked people that a device is not asked to hold
Aligned = tuple[np.ndarray, np.ndarray]  # a picture (H, W, 3) and its regions (H, W)


def default_folder() -> Path:
    """Where `s2h data` puts CCP's people."""
    return cache_folder() / "people"


def pack_path(folder: Path | None, kind: Kind) -> Path:
    """Where a pack is, in a folder made by `s2h data`."""
    path = (folder or default_folder()) / f"{kind}.zip"
    if not zipfile.is_zipfile(path):
        raise InputError(f"{path}: no prepared people here; run `s2h data` first")
    return path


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
class Packed:
    """Stands for a tensor (N, ...) too large to hold. `packed[index]` makes those rows."""

    files: Sequence[bytes]
    unpack: Callable[[bytes], np.ndarray]
    device: torch.device

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: Tensor) -> Tensor:
        return _stack(self.unpack, [self.files[i] for i in index.tolist()]).to(self.device)


@dataclass(frozen=True)
class People:
    """A whole pack in a device's memory."""

    pictures: Tensor  # uint8 (N, H, W, 3)
    regions: Tensor  # uint8 (N, H, W)

    @classmethod
    def load(
        cls,
        folder: Path | None,
        kind: Kind,
        device: torch.device | str = "cpu",
        size: Size | None = None,
        batches_only: bool = False,
    ) -> "People":
        """Unpack the bodies or the heads in a folder made by `s2h data`, by default CCP's.

        They come at `size`, or else at that in `SIZES`, however they were packed. If the caller
        will take `batches_only`, a large pack is unpacked a batch at a time.
        """
        path = pack_path(folder, kind)
        with zipfile.ZipFile(path) as pack:
            files = [pack.read(name) for name in pack.namelist()]
        if not files:
            raise InputError(f"{path}: none of the photos showed a face")
        size = size or SIZES[kind]
        unpack = partial(_unpacked, size=size)
        if batches_only and 2 * len(files) * size[0] * size[1] > LARGE:
            packed = (Packed(files[i::2], unpack, torch.device(device)) for i in (0, 1))
            return cls(*(cast(Tensor, part) for part in packed))
        return cls(*(_stack(unpack, files[i::2]).to(device) for i in (0, 1)))

    @cached_property
    def lines(self) -> Tensor:
        """Each picture's simplified Sobel edges, bool (N, H, W)."""
        return self.each(lambda picture: edges.simplify(*edges.sobel(picture)))

    def each(self, function: Callable[[np.ndarray], np.ndarray]) -> Tensor:
        """A function of one picture, for every picture."""
        if isinstance(packed := self.pictures, Packed):
            return replace(packed, unpack=lambda file: function(packed.unpack(file)))
        return _stack(function, self.pictures.cpu().numpy()).to(self.pictures.device)

    def shrunk(self, factor: int) -> "People":
        """The same people, `factor` times smaller."""
        height, width = self.regions.shape[1:]
        pictures = self.each(lambda picture: resize(picture, (height // factor, width // factor)))
        return People(pictures, self.regions[:, ::factor, ::factor].contiguous())

    def pick(self, count: int) -> Tensor:
        """Random indices."""
        return torch.randint(len(self.regions), (count,), device=self.regions.device)


def _unpacked(file: bytes, size: Size) -> np.ndarray:
    image = np.asarray(Image.open(io.BytesIO(file)))
    if image.shape[:2] == size:
        return image
    if image.ndim == 3:
        return resize(image, size)
    step, rest = divmod(len(image), size[0])
    return resize_labels(image, size) if rest else image[::step, ::step]


def _stack(function: Callable, items: Iterable) -> Tensor:
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        return torch.from_numpy(np.stack(list(pool.map(function, items))))
