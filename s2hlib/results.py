"""The figures that `s2h evaluate` wrote, and the papers' own, and tables of them."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from s2hlib.files import ASSETS, read_json, replacing

VERSION = 1
# A wheel carries a copy of the repository's folder.
FOLDER = ASSETS / "results" if (ASSETS / "results").is_dir() else ASSETS.parents[1] / "data/results"


def read(name: str, folder: Path = FOLDER) -> dict[str, Any]:
    """The figures in `folder/name.json`."""
    path = Path(folder) / f"{name}.json"
    return read_json(path, VERSION, f"{path}: not a file from `s2h evaluate`")


def write(path: Path, command: str, figures: Mapping[str, Any], digits: int | None = None) -> str:
    """Save the figures that a command gave, rounded to `digits` if given. Returns the text."""
    if digits is not None:
        figures = json.loads(json.dumps(figures), parse_float=lambda x: round(float(x), digits))
    text = json.dumps({"version": VERSION, "command": command, **figures}, indent=2)
    with replacing(path) as scratch:
        scratch.write_text(text + "\n")
    return text


def markdown(figures: Mapping[str, Any], columns: Sequence[str]) -> str:
    """A table of the rows that have any of these columns, with their intervals in brackets."""
    lines = [["", *columns], ["---"] * (1 + len(columns))]
    for name, row in figures.items():
        if name != "resolution" and isinstance(row, dict):
            cells = [_cell(row.get(key), row.get("intervals", {}).get(key)) for key in columns]
            label = f"{name} ({row['pairs']} pairs)" if "pairs" in row else name
            lines += [[label, *cells]] if any(cells) else []
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(value: Any, interval: Sequence[float] | None) -> str:
    if not isinstance(value, int | float):
        return ""
    if interval is None:
        return f"{value:g}"
    digits = 0 if value >= 100 else 1 if value >= 10 else 2 if value >= 1 else 3
    return f"{value:.{digits}f} ({interval[0]:.{digits}f} to {interval[1]:.{digits}f})"
