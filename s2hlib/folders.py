"""Folders of pictures: those that belong together by name, and those that can be read."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from s2hlib import images
from s2hlib.errors import InputError


def by_stem(folder: Path) -> dict[str, Path]:
    """A folder's images, by their names without the suffix."""
    files: dict[str, Path] = {}
    for path in images.listed(folder):
        if files.setdefault(path.stem, path) != path:
            raise InputError(f"{path}: {files[path.stem].name} has the same name; rename one")
    return files


@contextmanager
def readable(folder: Path | None) -> Iterator[list[Path]]:
    """A folder's images that open. Others are reported, and raise an error after the block."""
    files, good = images.listed(folder) if folder else [], []
    for path in files:
        try:
            images.read(path, enough=64)
            good.append(path)
        except InputError as error:
            logging.getLogger("s2hlib").error("%s", error)
    if files and not good:
        raise InputError(f"{folder}: none of its images can be read")
    yield good
    if len(good) < len(files):
        raise InputError(f"{folder}: {len(files) - len(good)} left out, for the reasons above")
