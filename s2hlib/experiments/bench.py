"""`s2h bench`: our synthesis against the textbook's, on the same weights, taking turns."""

import copy
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from s2hlib.device import seeded
from s2hlib.stylegan import textbook
from s2hlib.stylegan.generator import STYLEGAN_HUMAN, Generator, GeneratorConfig
from s2hlib.stylegan.graphs import replayed
from s2hlib.stylegan.mixing import cuts_for
from s2hlib.training import adam
from s2hlib.tuning.optimise import convolutions
from s2hlib.weights import place

Job = Callable[[], Tensor]


def random_generator(config: GeneratorConfig = STYLEGAN_HUMAN) -> Generator:
    """Like an official file, but untrained. Its noise and biases are not zero."""
    with seeded(0):
        generator = Generator(replace(config, parsed=0)).requires_grad_(False)
        for name, tensor in generator.state_dict().items():
            if name.endswith(("bias", "noise_strength", "w_avg")):
                tensor.add_(0.2 * torch.randn_like(tensor))
    return generator


def race(jobs: dict[str, Job], repeats: int) -> dict[str, float]:
    """Two jobs' median times after a first run, and how far their first results differ."""
    wanted, got = (job().detach() for job in jobs.values())
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(repeats):
        for name, job in jobs.items():
            start = time.perf_counter()
            job().flatten()[0].item()  # reading a number waits for a GPU to finish
            times[name].append(time.perf_counter() - start)
    slow, fast = (float(np.median(seconds)) for seconds in times.values())
    error = float((got - wanted).abs().max() / wanted.abs().max())
    return {**dict(zip(jobs, (slow, fast), strict=True)), "ratio": slow / fast, "error": error}


def tuning_step(generator: Generator, paint: Job) -> Job:
    """Forward, backward and Adam for the convolutions above the cut, under a loss that is free."""
    layers = convolutions(generator)[cuts_for(generator.config.styles).output :]
    tuned = [tensor.requires_grad_() for layer in layers for tensor in (layer.weight, layer.bias)]
    optimizer = adam(tuned, 1e-4)

    def step() -> Tensor:
        picture = paint()
        picture.square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()
        return picture

    return step


def bench(generator: Generator, device: torch.device, batch: int, repeats: int) -> dict[str, Any]:
    """Seconds for one picture, for a batch, and for a tuning step."""
    ours = place(copy.deepcopy(generator), device)
    plain = copy.deepcopy(generator).to(device, memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    ws, rows = ours.sample(batch, seed=0), {}
    for name, codes in (("one picture", ws[:1]), (f"batch of {batch}", ws)):
        jobs: dict[str, Job] = {
            "textbook": partial(textbook.synthesis, plain, codes),
            "s2hlib": partial(lambda codes: replayed(ours, codes).picture, codes),
        }
        rows[name] = race(jobs, repeats)
    kept = ours.begin(ws[:1], cuts_for(ours.config.styles).output)
    jobs = {
        "textbook": tuning_step(plain, lambda: textbook.synthesis(plain, ws[:1])),
        "s2hlib": tuning_step(ours, lambda: ours.finish(kept, ws[:1]).picture),
    }
    rows["tuning step"] = race(jobs, repeats)
    setting = {"device": str(device), "threads": torch.get_num_threads()}
    return {"size": ours.config.size, **setting, "seconds": rows}


def table(result: dict[str, Any]) -> str:
    """`bench`'s result as text."""
    title = "{}×{} on {device}, {threads} threads".format(*result["size"], **result)
    lines = [f"{title:<30}{'textbook':>10}{'s2hlib':>10}{'ratio':>8}{'error':>8}"]
    for name, row in result["seconds"].items():
        lines.append(
            f"{name:<30}"
            + "{textbook:8.3f} s{s2hlib:8.3f} s{ratio:7.1f}x{error:8.0e}".format(**row)
        )
    return "\n".join(lines)
