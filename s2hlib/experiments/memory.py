"""Results kept in the cache, so that an evaluation resumes and no picture is parsed twice.

Each is filed under a digest of all that it depends on. A change therefore never meets a stale one.
"""

import hashlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np

from s2hlib.files import ASSETS, cache_folder, replacing
from s2hlib.weights import Models

VERSION = 1
PACKAGE = ASSETS.parent
FITTED = ("semantic-branch", "photo-encoder")  # weights that only a user's generator has


def digest(*parts: object) -> str:
    """A name for some arrays, bytes and settings."""
    total = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            total.update(repr((part.shape, part.dtype)).encode() + part.tobytes())
        else:
            total.update(part if isinstance(part, bytes) else repr(part).encode())
    return total.hexdigest()[:32]


@cache
def weights_digest(models: Models, *names: str) -> str:
    """A name for some of the weight files in use, by default all of Sketch2Human's."""
    shipped = sorted(path.stem for path in (ASSETS / "weights").glob("*.safetensors"))
    shipped = [name for name in shipped if not name.startswith("clothnet")]
    paths = map(models.path, names or (*shipped, *FITTED))
    return digest(*(path.read_bytes() for path in paths if path.exists()))


@cache
def code_digest(*files: str) -> str:
    """A name for some of the library's source files, by default all."""
    paths: list[Path] = [PACKAGE / file for file in files] or sorted(PACKAGE.rglob("*.py"))
    return digest(*(path.read_bytes() for path in paths))


def remembered(key: tuple, compute: Callable[[], Mapping[str, Any]]) -> dict[str, np.ndarray]:
    """Named numbers and arrays: from the cache if `key` is known, or else computed and kept."""
    path = cache_folder() / f"evaluation-{VERSION}" / f"{digest(*key)}.npz"
    unreadable = suppress(OSError, ValueError, EOFError, BadZipFile, ZlibError)
    with unreadable, path.open("rb") as file:
        return dict(np.load(file))
    arrays: dict[str, Any] = {name: np.asarray(value) for name, value in compute().items()}
    with replacing(path) as scratch:
        np.savez_compressed(scratch, **arrays)
    return arrays
