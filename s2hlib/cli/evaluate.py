"""`s2h evaluate`, for the experiments that compare systems on pairs."""

import logging
import shlex
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from s2hlib import results
from s2hlib.data import ccp
from s2hlib.errors import InputError, check_range
from s2hlib.experiments import ablations, outside, pairs
from s2hlib.experiments.pairs import Photo
from s2hlib.folders import by_stem
from s2hlib.pipeline import Sketch2Human

log = logging.getLogger("s2hlib")
COUNTS: dict[str, Any] = {"pairs": None, "figure-1": None, "fidelity": 4, "tuned": 4}
COUNTS |= dict.fromkeys(("methods", "strokes", "parts"), pairs.FEW)


def check(arguments: Namespace) -> None:
    """Refuse options that the named experiment would ignore."""
    name = arguments.name
    if (arguments.images or arguments.export) and name != "pairs":
        raise InputError(f"{name}: --images and --export go only with pairs")
    if arguments.also and not arguments.export:
        raise InputError("--also needs --export")
    if arguments.data and (name not in COUNTS or name == "fidelity"):
        raise InputError(f"{name}: this experiment does not take --data")
    if arguments.generator and name not in COUNTS:
        raise InputError(f"{name}: this experiment does not take --generator")
    if name == "figure-1" and (arguments.count or not arguments.data):
        raise InputError("figure-1 needs --data DIR with the paper's pictures, and takes no -n")
    if arguments.count is not None:
        check_range("count", arguments.count, 1, 10**6)


def evaluate(model: Sketch2Human, arguments: Namespace) -> None:
    """Run one of the experiments in `COUNTS`, and write and print its JSON."""
    name, sheets = arguments.name, arguments.sheets
    count = arguments.count or COUNTS[name]
    if name == "figure-1":
        figures = outside.figure_1(model, arguments.data, sheets)
    elif name == "fidelity":
        figures = ablations.fidelity(model, count, sheets)
    else:
        photos, real = chosen(model, arguments.data, arguments.split)
        if arguments.export:
            outside.export(model, photos, count, real, arguments.export, arguments.also)
            print(f"{len(photos[:count])} pairs in {arguments.export}")
            return
        if arguments.images:
            figures = outside.evaluate(model, photos, count, real, arguments.images, sheets)
        elif name == "pairs":
            figures = pairs.evaluate(model, photos, sheets, count, real)
        else:
            figures = ablations.evaluate(model, name, photos, count, real, sheets)
    command, stem = described(arguments)
    print(results.write(arguments.output / f"{stem}.json", command, figures, 4))


def chosen(
    model: Sketch2Human, folder: Path | None, split: str
) -> tuple[Sequence[Photo], Sequence[Photo]]:
    """The photos to pair, and others to stand for the real thing: of a folder, its last third."""
    if folder is None:
        return ccp.SPLITS[split], pairs.held_out(ccp.SPLITS[split])
    photos = []
    for path in tqdm(by_stem(folder).values(), "parsing", disable=None):
        try:
            pairs.parsed(model, path)
        except InputError as error:
            log.warning("skipped %s", error)
        else:
            photos.append(path)
    if len(photos) < 2:
        raise InputError(f"{folder}: a pair needs two photos of people, and it has {len(photos)}")
    paired = len(photos) - (len(photos) // 3 if len(photos) >= 6 else 0)
    return photos[:paired], photos[paired:]


def described(arguments: Namespace) -> tuple[str, str]:
    """The command, without the user's paths, and a name for its file that is this run's alone."""
    words, stem = ["s2h", "evaluate", arguments.name], [arguments.name]
    if arguments.name == "figure-1":
        words += ["--data", "DIR"]
    elif arguments.name != "fidelity" and not arguments.data:
        words += ["--split", arguments.split]
        stem += [] if arguments.split == "test" else [arguments.split]
    for option in ("images", "data", "models", "generator"):
        if (path := getattr(arguments, option)) and f"--{option}" not in words:
            words += [f"--{option}", Path(path).resolve().name]
            stem.append(words[-1])
    if arguments.count not in (None, COUNTS[arguments.name]):
        words += ["-n", str(arguments.count)]
        stem.append(str(arguments.count))
    return shlex.join(words), "-".join(stem)
