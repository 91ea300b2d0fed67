"""The stages by name, and the entry point behind `s2h train`."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

import torch

from s2hlib.errors import InputError
from s2hlib.stages.generator import GeneratorStage, HeadGeneratorStage
from s2hlib.stages.layout import LayoutStage
from s2hlib.stages.mapping import HeadMappingStage, MappingStage
from s2hlib.stages.parser import ParserStage
from s2hlib.stages.renderer import RendererStage
from s2hlib.stages.retoucher import RetoucherStage
from s2hlib.stages.run import Run
from s2hlib.stages.sketch_encoder import SketchEncoderStage
from s2hlib.stages.sketcher import SketcherStage
from s2hlib.stages.stage import Setup, Stage
from s2hlib.weights import Models

STAGES: dict[str, type[Stage]] = {
    "parser": ParserStage,
    "sketcher": SketcherStage,
    "generator": GeneratorStage,
    "mapping": MappingStage,
    "sketch-encoder": SketchEncoderStage,
    "layout": LayoutStage,
    "renderer": RendererStage,
    "retoucher": RetoucherStage,
    "head-generator": HeadGeneratorStage,
    "head-mapping": HeadMappingStage,
}


def start(
    name: str,
    folder: Path,
    settings: Mapping[str, str],
    data: Path | None = None,
    fresh: bool = False,
    seed: int = 0,
) -> Run:
    """Build the stage `name` with some of its config's fields changed, ready to train or resume."""
    if name not in STAGES:
        raise InputError(f"{name}: unknown stage; choose from {', '.join(STAGES)}")
    kind = STAGES[name]
    values = asdict(kind.Config())
    for key, text in settings.items():
        if key not in values:
            raise InputError(f"{key}: not a setting of {name}; choose from {', '.join(values)}")
        try:
            value = type(values[key])(text)
            if not 0 <= value < float("inf"):
                raise ValueError(value)
            values[key] = value
        except ValueError as error:
            raise InputError(f"{key}={text}: expected a value like {values[key]}") from error
    torch.manual_seed(seed)
    models = Models(folder, "cuda" if torch.cuda.is_available() else "cpu")
    return Run(name, kind(kind.Config(**values), Setup(models, data, fresh)), folder, seed)
