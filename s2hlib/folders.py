"""Folders of pictures that belong together by name."""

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
