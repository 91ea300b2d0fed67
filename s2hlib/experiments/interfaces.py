"""Each feature through each interface, on a small input and on a large one."""

import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil
import torch
from PIL import Image

from s2hlib.experiments.speed import seconds, stand_in_photo
from s2hlib.pipeline import Sketch2Human
from s2hlib.samples import DRAWINGS
from s2hlib.settings import METHODS
from s2hlib.widgets import drawing_pad, explorer

Row = dict[str, float]


def process(*arguments: object) -> Row:
    """The time and the peak memory of a new Python process."""
    start, peak = time.perf_counter(), 0
    with psutil.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL) as child:
        while child.poll() is None:
            with suppress(psutil.NoSuchProcess):  # it has just ended
                peak = max(peak, child.memory_info().rss)
            time.sleep(0.01)
    if child.returncode:
        raise RuntimeError(f"python {' '.join(map(str, arguments))} failed")
    return {"seconds": time.perf_counter() - start, "megabytes": peak / 1e6}


def inputs(model: Sketch2Human, folder: Path) -> dict[str, tuple[Path, Path]]:
    """A drawing and a photo: small, and as a scanner and a 48-megapixel phone would save them."""
    files = {}
    for name, drawn, taken in (("small", 512, 820), ("large", 4096, 8000)):
        sketch, photo = files[name] = folder / f"{name}.png", folder / f"{name}.jpg"
        Image.open(DRAWINGS["coat"]).convert("RGB").resize((drawn // 2, drawn)).save(sketch)
        person = stand_in_photo(model, min(taken, 4000)).resize((taken // 2, taken))
        scene = Image.new("RGB", (taken * 3 // 4, taken), "white")
        scene.paste(person, (taken // 8, 0))
        grain = np.random.default_rng(0).integers(8, size=(*scene.size[::-1], 1), dtype=np.uint8)
        Image.fromarray(np.asarray(scene).clip(8) - grain).save(photo, quality=90)
    return files


def commands(sketch: Path, photo: Path) -> dict[str, Row]:
    """Cold starts."""
    s2h = partial(process, "-m", "s2hlib")
    out = "-o", sketch.with_name("out.png")
    rows = {
        f"generate, {method}": s2h(
            "generate", sketch, "--reference", photo, "--method", method, *out
        )
        for method in METHODS
    }
    return rows | {name: s2h(name, photo, *out) for name in ("parse", "sketch")}


def python(model: Sketch2Human, sketch: Path, photo: Path) -> dict[str, Row]:
    """Calls, once the networks are loaded."""
    reference = model.prepare(photo)
    jobs = {"generate, guided": partial(model.generate, sketch, photo)}
    jobs |= {f"redraw, {m}": partial(model.generate, sketch, reference, m) for m in METHODS}
    jobs |= {"parse": partial(model.parse, photo), "sketch": partial(model.sketch, photo)}
    return {name: {"seconds": seconds(job)} for name, job in jobs.items()}


def widgets(model: Sketch2Human, sketch: Path) -> dict[str, Row]:
    """The kernel's share of a widget's answer."""
    pad, mixer = drawing_pad(model), explorer(model)
    jobs: dict[str, Callable[[], object]] = {
        "pad, open a drawing": partial(pad.load, sketch),
        "explorer, move the cut": lambda: setattr(mixer.cut, "value", 11 - mixer.cut.value),
    }
    return {name: {"seconds": seconds(job)} for name, job in jobs.items()}


def folder_run(sketch: Path, photo: Path, count: int) -> Row:
    """`s2h generate` on a folder of `count` drawings."""
    (folder := sketch.with_name(f"{count} drawings")).mkdir()
    for index in range(count):
        (folder / f"{index}.png").write_bytes(sketch.read_bytes())
    return process("-m", "s2hlib", "generate", folder, "--reference", photo, "-o", folder / "out")


def bench(model: Sketch2Human, count: int) -> dict[str, Any]:
    """Every row, by interface. Folder runs make a tenth of `count` pictures, and all of it."""
    rows = {
        "import torch": process("-c", "import torch"),
        "s2h --help": process("-m", "s2hlib", "--help"),
    }
    with TemporaryDirectory() as folder:
        files = inputs(model, Path(folder))
        for size, (sketch, photo) in files.items():
            parts = {
                "command": commands(sketch, photo),
                "Python": python(model, sketch, photo),
                "widget": widgets(model, sketch),
            }
            for interface, part in parts.items():
                rows |= {f"{interface}: {name}, {size}": row for name, row in part.items()}
        for size, (_, photo) in files.items():  # the gap between these two is near the noise
            command = "generate", files["small"][0], "--reference", photo, "-o", f"{folder}/out.png"
            runs = sorted(
                (process("-m", "s2hlib", *command) for _ in range(5)), key=itemgetter("seconds")
            )
            rows[f"command: small drawing, {size} photo"] = runs[2]
        for pictures in sorted({max(1, count // 10), count}):
            rows[f"command: a folder of {pictures}"] = folder_run(*files["small"], pictures)
    return {"device": str(model.models.device), "threads": torch.get_num_threads(), "rows": rows}


def table(result: dict[str, Any]) -> str:
    """`bench`'s result as text."""
    return "\n".join(
        f"{name:<44}{row['seconds']:8.2f} s"
        + (f"{row['megabytes']:8.0f} MB" if "megabytes" in row else "")
        for name, row in result["rows"].items()
    )
