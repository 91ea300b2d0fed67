"""`s2h bench interfaces`: each feature through each interface, on a small and a large input."""

import re
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil
import torch
from tqdm import tqdm

from s2hlib.errors import InputError
from s2hlib.experiments.features import ACTIONS, CALLS, COMMANDS, Inputs
from s2hlib.pipeline import Sketch2Human
from s2hlib.widgets.panel import Panel

Row = dict[str, float]
SIZES = {"small": (512, 820, 1), "large": (4096, 8000, 32)}  # as a scanner and a phone save them
ONCE = ("tune", "face montage", "explorer, upload and tune")  # too long to run twice


def process(*arguments: object, folder: Path | None = None) -> Row:
    """The time and the peak memory of a new Python process."""
    start, peak = time.perf_counter(), 0
    words = [sys.executable, *map(str, arguments)]
    with psutil.Popen(words, stdout=subprocess.DEVNULL, cwd=folder) as child:
        while child.poll() is None:
            with suppress(psutil.NoSuchProcess):  # it has just ended
                peak = max(peak, child.memory_info().rss)
            time.sleep(0.01)
    if child.returncode:
        raise RuntimeError(f"python {' '.join(map(str, arguments))} failed")
    return {"seconds": time.perf_counter() - start, "megabytes": peak / 1e6}


def command(line: str, given: Inputs) -> Row:
    """A cold start."""
    words = (re.sub(r"{(\w+)}", lambda m: str(getattr(given, m[1])), w) for w in line.split())
    return process("-m", "s2hlib", *words, folder=given.new_folder())


def call(job: Callable[[Inputs], object], given: Inputs, once: bool) -> Row:
    """A second call, for which the networks are loaded; or a first, if it is to run `once`."""
    _ = given.sketch, given.photo
    for _run in range(1 if once else 2):
        start = time.perf_counter()
        result = job(given)
        seconds = time.perf_counter() - start
    if isinstance(result, Panel) and result.message.value:  # a widget shows its errors
        raise RuntimeError(result.message.value)
    return {"seconds": seconds}


def photos_cost(small: Inputs, given: Inputs) -> Row:
    """The small drawing with a photo of either size. The gap is near the noise, so a median."""
    words = "-m", "s2hlib", "generate", small.sketch, "--reference", given.photo, "-o", "out.png"
    runs = (process(*words, folder=given.folder) for _ in range(3))
    return sorted(runs, key=itemgetter("seconds"))[1]


def folder_run(given: Inputs, count: int) -> Row:
    """`s2h generate` on a folder of `count` drawings."""
    folder = given.new_folder()
    for index in range(count):
        (folder / f"{index}.png").write_bytes(given.sketch.read_bytes())
    words = "generate", folder, "--reference", given.photo, "-o", folder / "out"
    return process("-m", "s2hlib", *words)


def jobs(model: Sketch2Human, folder: Path, count: int) -> dict[str, Callable[[], Row]]:
    """Every row, not yet run. Folder runs make a tenth of `count` pictures, and all of it."""
    sizes = {name: Inputs(model, folder, *size) for name, size in SIZES.items()}
    found: dict[str, Callable[[], Row]] = {
        "import torch": partial(process, "-c", "import torch"),
        "s2h --help": partial(process, "-m", "s2hlib", "--help"),
    }
    for name, line in COMMANDS.items():
        found |= {f"command: {name}, {s}": partial(command, line, i) for s, i in sizes.items()}
    for size, given in sizes.items():
        found[f"command: small drawing, {size} photo"] = partial(photos_cost, sizes["small"], given)
    for pictures in sorted({max(1, count // 10), count}):
        found[f"command: a folder of {pictures}"] = partial(folder_run, sizes["small"], pictures)
    for interface, features in (("Python", CALLS), ("widget", ACTIONS)):
        for name, job in features.items():
            for size, given in sizes.items():
                found[f"{interface}: {name}, {size}"] = partial(call, job, given, name in ONCE)
    return found


def bench(model: Sketch2Human, count: int, only: Sequence[str] = ()) -> dict[str, Any]:
    """Run the rows, or `only` those whose name holds one of these words."""
    with TemporaryDirectory() as folder:
        every = jobs(model, Path(folder), count)
        named = {word: [name for name in every if word.lower() in name.lower()] for word in only}
        if unknown := [word for word, names in named.items() if not names]:
            raise InputError(f"{unknown[0]}: no row has this word; try command, Python or widget")
        chosen = [name for name in every if not only or any(name in n for n in named.values())]
        rows = {name: every[name]() for name in tqdm(chosen, "timing", disable=None)}
    return {"device": str(model.models.device), "threads": torch.get_num_threads(), "rows": rows}


def table(result: dict[str, Any]) -> str:
    """`bench`'s result as text."""
    return "\n".join(
        f"{name:<48}{row['seconds']:8.2f} s"
        + (f"{row['megabytes']:8.0f} MB" if "megabytes" in row else "")
        for name, row in result["rows"].items()
    )
