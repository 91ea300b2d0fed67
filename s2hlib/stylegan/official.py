"""Opening StyleGAN-Human's and StyleGAN2-ADA's checkpoints as our own `Generator`."""

import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from s2hlib.errors import InputError
from s2hlib.stylegan import pickles
from s2hlib.stylegan.doubling import BLUR
from s2hlib.stylegan.generator import Generator, GeneratorConfig
from s2hlib.weights import place

WANTED = "use a StyleGAN2 file, such as stylegan_human_v2_1024.pkl"


def load(path: str | os.PathLike[str], device: torch.device | str = "cpu") -> Generator:
    """The averaged generator in an official pickle, frozen. It has no semantic branch yet."""
    contents = pickles.read(Path(path))
    try:
        modules = dict(_modules(_network(contents)))
        tensors = dict(_tensors(modules))
        config = _config(modules, tensors)
        with torch.device("meta"):  # shapes only, so a wrong file cannot ask for much memory
            generator = Generator(config)
        _compare(tensors, generator.state_dict())
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (LookupError, TypeError, AttributeError, ValueError, ArithmeticError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else "its layout is unknown"
        raise InputError(f"{path}: not a StyleGAN2 generator ({cause:.80}); {WANTED}") from error
    generator.load_state_dict(tensors, assign=True)
    return place(generator, device).eval().requires_grad_(False)


def _network(contents: Any) -> pickles.Record:
    if not isinstance(contents, dict) or contents.get("G_ema") is None:
        raise InputError(f"this pickle holds no generator under G_ema; {WANTED}")
    return contents["G_ema"]


def _modules(record: pickles.Record, prefix: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    """Each module's attributes, under the prefix that its tensors' names have."""
    if prefix.count(".") > 4:
        raise ValueError("nested too deeply")
    yield prefix, record.state
    for name, child in record.state["_modules"].items():
        yield from _modules(child, f"{prefix}{name}.")


def _tensors(modules: dict[str, dict[str, Any]]) -> Iterator[tuple[str, Tensor]]:
    """The state dict in full precision, less the blur, which is fixed in our layers."""
    if "synthesis.input." in modules:
        raise InputError(f"this is StyleGAN3, whose layers differ; {WANTED}")
    for prefix, state in modules.items():
        for name, saved in (state["_parameters"] | state["_buffers"]).items():
            tensor = saved.detach().float()
            if name != "resample_filter":
                yield prefix + name, tensor
            elif tensor.shape != (4, 4) or not torch.allclose(4 * tensor, torch.tensor(BLUR)):
                raise InputError(f"its {prefix}{name} is not the blur [1, 3, 3, 1]")


def _config(modules: dict[str, dict[str, Any]], tensors: dict[str, Tensor]) -> GeneratorConfig:
    """Sizes come from the tensors. Only the clamp and the mapping's rate are attributes."""
    if "mapping.embed." in modules:
        raise InputError(f"this generator needs class labels; {WANTED}")
    for prefix, state in modules.items():
        activation = "linear" if prefix.endswith("affine.") else "lrelu"
        if state.get("activation", activation) != activation:
            raise InputError(f"its {prefix[:-1]} does not use StyleGAN2's activation")
    limits = {state["conv_clamp"] for state in modules.values() if "conv_clamp" in state}
    if len(limits) > 1:
        raise InputError("its layers are clamped to different limits")
    limit = limits.pop() if limits else None
    _, height, width = tensors["synthesis.b4.const"].shape
    blocks = sum(name.endswith(".conv1.") for name in modules)
    return GeneratorConfig(
        channels=tuple(len(tensors[f"synthesis.b{4 << i}.conv1.weight"]) for i in range(blocks)),
        aspect=height // width,
        z_dim=tensors["mapping.fc0.weight"].shape[1],
        w_dim=len(tensors["mapping.w_avg"]),
        mapping_layers=sum(name.startswith("mapping.fc") for name in modules),
        mapping_rate=float(modules["mapping.fc0."]["bias_gain"]),
        limit=None if limit is None else float(limit),
        parsed=0,
    )


def _compare(found: dict[str, Tensor], wanted: dict[str, Tensor]) -> None:
    """Strict loading, with the first difference in plain words."""
    for name in sorted(found.keys() | wanted.keys()):
        if name not in found:
            raise InputError(f"its generator lacks {name}")
        if name not in wanted:
            raise InputError(f"its generator has {name!r:.80}, which StyleGAN2 does not")
        if found[name].shape != wanted[name].shape:
            shapes = (list(tensors[name].shape) for tensors in (found, wanted))
            raise InputError("its {} has shape {}, and should have {}".format(name, *shapes))
        if not math.isfinite(found[name].sum()):
            raise InputError(f"its {name} is not all finite numbers")
