"""The stages by name, and the entry point behind `s2h train`."""

from collections.abc import Mapping
from pathlib import Path

import torch

from s2hlib.errors import InputError
from s2hlib.stages import encoder_losses
from s2hlib.stages.clothnet_portray import PortrayStage
from s2hlib.stages.clothnet_sketch import ConditionalSketchStage, LatentSketchStage
from s2hlib.stages.cocosnet import CoCosNetStage
from s2hlib.stages.generator import GeneratorStage, HeadGeneratorStage
from s2hlib.stages.head_polish import HeadPolishStage
from s2hlib.stages.layout import LayoutStage
from s2hlib.stages.mapping import HeadMappingStage, MappingStage
from s2hlib.stages.parser import ParserStage
from s2hlib.stages.polish import PolishStage
from s2hlib.stages.reader import ReaderStage
from s2hlib.stages.renderer import RendererStage
from s2hlib.stages.retoucher import RetoucherStage
from s2hlib.stages.rival_encoders import E4eStage, PspStage
from s2hlib.stages.run import Run
from s2hlib.stages.sketch_encoder import SketchEncoderStage
from s2hlib.stages.sketcher import SketcherStage
from s2hlib.stages.stage import Setup, Stage, configured
from s2hlib.weights import Models

STAGES: dict[str, type[Stage]] = {
    "parser": ParserStage,
    "sketcher": SketcherStage,
    "generator": GeneratorStage,
    "polish": PolishStage,
    "mapping": MappingStage,
    "sketch-encoder": SketchEncoderStage,
    "layout": LayoutStage,
    "reader": ReaderStage,
    "renderer": RendererStage,
    "retoucher": RetoucherStage,
    "head-generator": HeadGeneratorStage,
    "head-polish": HeadPolishStage,
    "head-mapping": HeadMappingStage,
    "clothnet-latent": LatentSketchStage,
    "clothnet-conditional": ConditionalSketchStage,
    "clothnet-portray": PortrayStage,
    "psp": PspStage,
    "e4e": E4eStage,
    "cocosnet": CoCosNetStage,
    "encoder-start": encoder_losses.StartStage,
    "encoder-l2": encoder_losses.L2Stage,
    "encoder-lpips": encoder_losses.LpipsStage,
    "encoder-l2-lpips": encoder_losses.L2AndLpipsStage,
    "encoder-all": encoder_losses.AllLossesStage,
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
    config = configured(kind.Config(), settings, name)
    torch.manual_seed(seed)
    models = Models(folder, "cuda" if torch.cuda.is_available() else "cpu")
    return Run(name, kind(config, Setup(models, data, fresh)), folder, seed)
