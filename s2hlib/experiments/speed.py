"""How long a picture takes once the networks are loaded."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from PIL import Image

from s2hlib.experiments.bench import random_generator
from s2hlib.pipeline import Sketch2Human
from s2hlib.samples import DRAWINGS, SWATCHES
from s2hlib.settings import METHODS
from s2hlib.stylegan import textbook


def seconds(*jobs: Callable[[], object]) -> float:
    """The median time of some jobs, on their second run."""
    times = []
    for job in jobs * 2:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return float(np.median(times[len(jobs) :]))


def stand_in_photo(model: Sketch2Human, size: int) -> Image.Image:
    """A person in stripes and denim, `size` pixels tall."""
    wear = {"top": SWATCHES["stripes"], "trousers": SWATCHES["denim"]}
    return model.generate(DRAWINGS["trousers"], wear=wear, size=size)


def evaluate(model: Sketch2Human) -> dict[str, Any]:
    """From the shipped drawings' files to pictures of 1024×512, with a prepared reference.

    A machine's speed drifts, so each redraw takes turns with a pass of a generator of the official
    size, and is also given as a share of that pass.
    """
    photo = stand_in_photo(model, 1024)
    reference = model.prepare(photo)
    times = {"prepare a reference": seconds(*[partial(model.prepare, photo)] * 3)}
    generator = random_generator().to(model.models.device)
    codes, rounds = generator.sample(1, seed=0), []
    for path in DRAWINGS.values():
        redraws = [seconds(partial(model.generate, path, reference, method)) for method in METHODS]
        rounds.append([*redraws, seconds(lambda: textbook.synthesis(generator, codes).cpu())])
    names, table = [f"redraw, {method}" for method in METHODS], np.array(rounds)
    times |= dict(zip([*names, "textbook generator"], np.median(table, 0).tolist(), strict=True))
    pencil = [name.startswith("pencil") for name in DRAWINGS]  # these take the reader too
    times["redraw, guided, pencil"] = float(np.median(table[pencil, METHODS.index("guided")]))
    shares = np.median(table[:, :-1] / table[:, -1:], 0).tolist()
    return {
        "device": str(model.models.device),
        "threads": torch.get_num_threads(),
        "seconds": times,
        "share of the generator's pass": dict(zip(names, shares, strict=True)),
    }
