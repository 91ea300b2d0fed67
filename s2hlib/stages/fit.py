"""`s2h train fit`: everything that the paper trains around a frozen generator, in turn."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from s2hlib import processes
from s2hlib.data import people
from s2hlib.errors import InputError, check_range
from s2hlib.fitting import folder as fitted
from s2hlib.fitting.samples import labelled, sample_codes
from s2hlib.parsing import Parser
from s2hlib.stages.photo_encoder import PhotoEncoderStage
from s2hlib.stages.presets import plan
from s2hlib.stages.run import Run
from s2hlib.stages.semantic_branch import BranchStage
from s2hlib.stages.sketch_encoder import FittedSketchEncoderStage
from s2hlib.stages.sketcher import SketcherStage
from s2hlib.stages.stage import Setup, Stage, configured
from s2hlib.stylegan.generator import Generator

STAGES: dict[str, type[Stage]] = {
    "sketcher": SketcherStage,
    "semantic-branch": BranchStage,
    "sketch-encoder": FittedSketchEncoderStage,
    "photo-encoder": PhotoEncoderStage,
}


@dataclass(frozen=True)
class Length:
    steps: int  # for `samples`, how many of the generator's people the parser labels


def runs(
    source: Path,
    folder: Path,
    preset: str,
    settings: Mapping[str, str],
    data: Path | None = None,
    seed: int = 0,
) -> Iterator[tuple[Run, int]]:
    """Each stage's run and its number of steps. Train one before asking for the next.

    `settings` are named `STAGE.FIELD`. Real people in `data` teach the sketcher, in place of
    samples, and join the samples that teach the photo encoder.
    """
    (configs, steps), team = _plans(preset, settings), processes.team()
    fitted.choose_models(None, source, "cpu")
    if data:
        people.pack_path(data, "bodies")
    fitted.check_folder(folder, source)
    models, samples = fitted.WithGenerator(None, team.device, folder), folder / "samples"
    team.wait_for_everyone()
    if team.is_main_process:
        fitted.create(folder, source)
        if not (samples / "bodies.zip").exists():
            _label_samples(models, samples, steps["samples"])
    team.wait_for_everyone()
    folders = {"sketcher": data or samples, "semantic-branch": samples}
    for name, kind in STAGES.items():
        if (
            kind is BranchStage
            and fitted.open_generator(models.path("generator")).config.parsed != 0
        ):
            continue  # one of our own generators, which has its branch
        torch.manual_seed(seed)
        part, begun = plan(preset, name), (folder / f"{name}.safetensors").exists()
        setup = Setup(models, folders.get(name, data), part.fresh and not begun)
        run = Run(name, kind(configs[name], setup), folder, seed)
        run.command = f"s2h train fit --preset {preset}"
        yield run, steps[name]


def _plans(preset: str, settings: Mapping[str, str]) -> tuple[dict[str, Any], dict[str, int]]:
    """Every stage's config and steps, so that a mistake shows before any work is done."""
    lengths = {name: Length(plan(preset, name).steps) for name in ("samples", *STAGES)}
    configs = {n: replace(kind.Config(), **plan(preset, n).settings) for n, kind in STAGES.items()}
    configs["sketch-encoder"] = replace(configs["sketch-encoder"], layouts=0)
    for key, text in settings.items():
        name, _, setting = key.partition(".")
        if name == "samples" and not setting or name in STAGES and setting == "steps":
            lengths[name] = configured(lengths[name], {"steps": text}, name)
            check_range(key, lengths[name].steps, 1, 10**9)
        elif name in STAGES:
            configs[name] = configured(configs[name], {setting: text}, name)
        else:
            raise InputError(f"{key}: write samples, or STAGE.SETTING for {', '.join(STAGES)}")
    return configs, {name: length.steps for name, length in lengths.items()}


def _label_samples(models: fitted.WithGenerator, folder: Path, count: int) -> None:
    generator = models.load(Generator, "generator")
    found = labelled(generator, Parser(models), sample_codes(generator, count))
    people.write(folder, "bodies", [people.encode(p) for p in tqdm(found, "samples", count)])
