"""The drawings, references and swatches that ship with the package. All are our own work."""

from pathlib import Path

from s2hlib.files import ASSETS


def _by_name(folder: str) -> dict[str, Path]:
    return {path.stem: path for path in sorted((ASSETS / folder).glob("*.png"))}


DRAWINGS = _by_name("drawings")  # procedural figures, in the paper's colours or in pencil
REFERENCES = _by_name("references")  # `s2h sample -n 8`
SWATCHES = _by_name("swatches")  # procedural cloth
