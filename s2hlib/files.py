"""Where files live, and how they are written without ever being half there."""

import json
import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from s2hlib.errors import InputError

ASSETS = Path(__file__).parent / "assets"


def cache_folder() -> Path:
    """The home of downloads and prepared data: `S2H_CACHE`, or `~/.cache/s2hlib`."""
    return Path(os.environ.get("S2H_CACHE") or Path.home() / ".cache" / "s2hlib")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` if, and only if, the block succeeds."""
    path = Path(path)
    scratch = path.parent / f".{uuid.uuid4().hex}{path.suffix}"  # short, however long the name
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot write it ({error.strerror or error})") from error


def check_writable(path: Path, folder: bool = False) -> None:
    """Refuse, before any work is done, a file or a `folder` that could not be written.

    It tries, since permissions alone do not tell, and leaves nothing behind.
    """
    try:
        if path.exists() and not (path.is_dir() if folder else path.is_file()):
            raise InputError(f"{path}: exists, and is not a {'folder' if folder else 'file'}")
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"{path}: cannot write it (it is read-only)")
        places = (path, *path.absolute().parents) if folder else path.absolute().parents
        home = next(place for place in places if place.exists() or place.is_symlink())
        if not home.is_dir():
            raise InputError(f"{path}: cannot write it ({home} is not a folder)")
        with tempfile.TemporaryDirectory(prefix=".", dir=home) as trial:
            for name in set(path.absolute().parts[len(home.absolute().parts) :]) - {".."}:
                Path(trial, name).mkdir()  # it may be too long, or have a forbidden letter
    except OSError as error:
        raise InputError(f"{path}: cannot write it ({error.strerror or error})") from error


def read_json(path: Path, version: int, otherwise: str) -> dict[str, Any]:
    """One of our JSON files, of this `version` or an earlier one. `otherwise` is the complaint."""
    try:
        saved = json.loads(path.read_text("utf-8"))
        newer = saved["version"] > version
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(otherwise) from error
    if newer:
        raise InputError(f"{path}: written by a newer s2hlib; upgrade to open it")
    return saved
