"""Driving a stage: progress, checkpoints, weight files, sample sheets and loss curves."""

import copy
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from matplotlib.figure import Figure
from torch import nn
from tqdm import tqdm

from s2hlib import images, processes, weights
from s2hlib.errors import InputError
from s2hlib.files import replacing
from s2hlib.sheets import sheet
from s2hlib.stages.stage import Stage
from s2hlib.training import Terms, fit, follow

VERSION = 1
LOG_EVERY = 20  # steps
SAVE_EVERY = 60  # seconds
WARM_UP = 100  # steps over which the learning rate rises from nothing


@contextmanager
def _stop_requests() -> Iterator[list[int]]:
    """Note a first Ctrl-C, or a scheduler's SIGTERM, without dying in the middle of a step."""
    requests: list[int] = []

    def note(number: int, _: object) -> None:
        if requests:
            raise KeyboardInterrupt
        requests.append(number)

    usual = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield requests
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)


class Run:
    """A stage's run in `folder`. If its checkpoint is there, the run picks up where it stopped."""

    def __init__(self, name: str, stage: Stage, folder: Path, seed: int = 0) -> None:
        self.name, self.stage, self.folder, self.seed = name, stage, folder, seed
        self.average = copy.deepcopy(stage.products).eval().requires_grad_(False)
        self.rates = [group["lr"] for group in self._groups()]
        self.step, self.seconds = 0, 0.0
        self.command, self.interrupted, self.batches = f"s2h train {name}", False, 1
        self.history: list[dict[str, float]] = []
        self.checkpoint = folder / name / "checkpoint.pt"
        if self.checkpoint.exists():
            self._resume()

    def train(
        self, steps: int, minutes: float = float("inf"), compiled: bool = False, accumulate: int = 1
    ) -> None:
        """Train until step number `steps`, or for `minutes`, or until asked to stop. Then save.

        Of several processes, only the first shows progress and writes files.
        """
        stage, team = self.stage, processes.team()
        self.batches = accumulate * team.num_processes
        steps_in_all = processes.total(torch.tensor(self.step, device=stage.device))
        if processes.anyone(int(steps_in_all) != self.step * team.num_processes):
            raise InputError(f"{self.checkpoint}: the processes do not all see the same file")
        networks, todo = nn.ModuleList([stage.products, stage.helpers]), range(self.step, steps)
        run = fit(stage.phases, stage.draw, todo, self.seed, True, compiled, accumulate, networks)
        started = saved = ticked = time.monotonic()
        window: list[Terms] = []
        self._set_rates()
        quiet = not team.is_main_process
        bar = tqdm(total=steps, initial=self.step, desc=self.name, mininterval=1, disable=quiet)
        with bar, _stop_requests() as requests:
            for terms in run:
                follow(self.average, stage.products, self.step)
                now = time.monotonic()
                self.step, self.seconds, ticked = self.step + 1, self.seconds + now - ticked, now
                self._set_rates()
                bar.update()
                window.append(terms)
                last = self.step == steps or now - started > 60 * minutes or bool(requests)
                last = processes.anyone(last)
                if self.step % LOG_EVERY == 0 or last:
                    bar.set_postfix(self._log(window), refresh=False)
                    window.clear()
                    if team.is_main_process and (now - saved > SAVE_EVERY or last):
                        self.save()
                        saved = now
                if last:
                    break
            self.interrupted = processes.anyone(bool(requests))  # which also waits for the files

    def save(self) -> None:
        """Write the checkpoint, the averaged weights, the sample sheet and the loss curves."""
        state = {
            "version": VERSION,
            "progress": (self.step, self.seconds, self.history, self.stage.earlier),
            "parts": [part.state_dict() for part in self._parts()],
        }
        with replacing(self.checkpoint) as scratch:
            torch.save(state, scratch)
        on_gpu = self.stage.device.type == "cuda"
        record = {
            "command": self.command,
            "config": asdict(self.stage.config),
            "seed": self.seed,
            "steps": self.step,
            "batches": self.batches,  # in a step, over all processes
            "minutes": round(self.seconds / 60, 1),
            "device": torch.cuda.get_device_name() if on_gpu else "CPU",
        }
        products: dict[str, Any] = dict(self.average.items())
        for name, model in products.items():
            path = self.folder / f"{name}.safetensors"
            weights.save(model, path, [*self.stage.earlier[name], record])
        with torch.no_grad():
            torch.manual_seed(self.seed)
            rows = self.stage.sheet(products)
        images.save(sheet(rows, rows[0].shape[1]), self.checkpoint.with_name("samples.png"))
        self._plot(self.checkpoint.with_name("losses.png"))

    def _parts(self) -> list[Any]:
        optimizers = [phase.optimizer for phase in self.stage.phases]
        return [self.stage.products, self.stage.helpers, self.average, *optimizers]

    def _resume(self) -> None:
        try:
            state = torch.load(self.checkpoint, self.stage.device, weights_only=True)
            if state["version"] > VERSION:
                raise ValueError("it was written by a newer s2hlib")
            for part, saved in zip(self._parts(), state["parts"], strict=True):
                part.load_state_dict(saved)
        except Exception as error:  # torch reports a damaged file in many ways
            cause = str(error).partition("\n")[0]
            advice = "use its run's settings, or delete it to go on from the weight files"
            raise InputError(f"{self.checkpoint}: cannot resume ({cause}); {advice}") from error
        self.step, self.seconds, self.history, self.stage.earlier = state["progress"]

    def _groups(self) -> list[dict[str, Any]]:
        return [group for phase in self.stage.phases for group in phase.optimizer.param_groups]

    def _set_rates(self) -> None:
        for group, rate in zip(self._groups(), self.rates, strict=True):
            group["lr"] = rate * min(1, (self.step + 1) / WARM_UP)

    def _log(self, window: list[Terms]) -> dict[str, float]:
        means = {key: torch.stack([t[key] for t in window]).mean().item() for key in window[0]}
        if not np.isfinite(list(means.values())).all():
            raise FloatingPointError(f"{self.name} diverged by step {self.step}: {means}")
        self.history.append({"step": self.step, **means})
        return means

    def _plot(self, path: Path) -> None:
        figure = Figure(figsize=(7, 4), layout="tight")
        axes = figure.subplots()
        steps = [row["step"] for row in self.history]
        for key in list(self.history[-1])[1:]:
            axes.plot(steps, [row.get(key, np.nan) for row in self.history], label=key)
        axes.set_yscale("symlog", linthresh=0.01)
        axes.set(xlabel="step", ylabel="weighted loss", title=self.name)
        axes.legend()
        with replacing(path) as scratch:
            figure.savefig(scratch)
