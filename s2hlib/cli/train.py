"""`s2h train`, in one process or in many."""

import time
from argparse import Namespace
from collections.abc import Iterable

import torch

from s2hlib import processes
from s2hlib.device import LAST_SEED
from s2hlib.errors import InputError, check_range
from s2hlib.stages import catalogue, fit, presets
from s2hlib.stages.run import Run

STEPS = 20_000


def train(arguments: Namespace) -> None:
    """Train one stage, or for `fit` four in turn. They share `--minutes` equally."""
    check_range("steps", STEPS if arguments.steps is None else arguments.steps, 1, 10**9)
    check_range("minutes", arguments.minutes, 0.0, 1e6)
    check_range("seed", arguments.seed, 0, LAST_SEED)
    check_range("accumulate", arguments.accumulate, 1, 1024)
    team = processes.team()  # before any network is built, since it picks this process's card
    count = len(fit.STAGES) if arguments.stage == "fit" else 1
    minutes = arguments.minutes
    for index, (run, steps) in enumerate(_runs(arguments)):
        started, share = time.monotonic(), minutes / (count - index)
        run.train(arguments.steps or steps, share, arguments.compile, arguments.accumulate)
        minutes -= (time.monotonic() - started) / 60
        team.print(f"{run.name} is at step {run.step}; its weights are in {arguments.output}")
        if run.interrupted:
            break
    team.destroy_process_group()


def _runs(arguments: Namespace) -> Iterable[tuple[Run, int]]:
    name, folder, settings = arguments.stage, arguments.output, dict(arguments.set)
    if (name == "fit") != (arguments.generator is not None):
        raise InputError("fit and --generator go together: s2h train fit --generator FILE -o DIR")
    if name == "fit":
        preset = arguments.preset or ("shhq" if torch.cuda.is_available() else "cpu")
        return fit.runs(
            arguments.generator, folder, preset, settings, arguments.data, arguments.seed
        )
    if (folder / fit.fitted.MANIFEST).exists():
        raise InputError(f"{folder}: belongs to `s2h train fit`; choose another folder")
    plan = presets.plan(arguments.preset, name) if arguments.preset else presets.Plan(STEPS)
    settings = {key: str(value) for key, value in plan.settings.items()} | settings
    fresh = arguments.fresh or (plan.fresh and not (folder / f"{name}.safetensors").exists())
    return [
        (catalogue.start(name, folder, settings, arguments.data, fresh, arguments.seed), plan.steps)
    ]
